package openaitool

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
)

// requestError explains a failed request. The SDK has retried all that it
// should, except a body that broke off after a good status.
func requestError(ctx context.Context, err error, head *http.Response) error {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		// The SDK's text is only the status. A refusal of the key may quote it.
		if e.Message == "" || e.StatusCode == http.StatusUnauthorized || e.StatusCode == http.StatusForbidden {
			return err
		}
		return fmt.Errorf("%w: %s", err, e.Message)
	}
	if head != nil && head.StatusCode == http.StatusOK {
		return translate.Dropped(ctx, err)
	}
	return err
}

// streamError explains a stream that ended with err, or with none before its
// last event.
func streamError(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return reportedError(err, gjson.GetBytes(e.Event.Data, "error"))
	}
	return translate.Dropped(ctx, err)
}

// reportedError marks err as transient if report, an error object that came
// under a good status, blames the server. Compatible servers give an HTTP
// status as the code.
func reportedError(err error, report gjson.Result) error {
	code := report.Get("code")
	switch {
	case code.Str == "server_error", code.Str == "rate_limit_exceeded", report.Get("type").Str == "server_error",
		code.Int() == http.StatusTooManyRequests, code.Int() >= http.StatusInternalServerError:
		return &agent.TransientError{Err: err}
	}
	return err
}

// failure is the error for an error object that stands in place of a reply.
func failure(report gjson.Result) error {
	return reportedError(fmt.Errorf("the reply failed: %s", report.Raw), report)
}
