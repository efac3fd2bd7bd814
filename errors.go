package tooltag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/wire"
)

// Code says why a call failed. Handlers may add their own.
type Code string

// The codes that tooltag gives. With those up to CodeSkipped, the handler did not run.
const (
	CodeToolNotFound       Code = "TOOL_NOT_FOUND"
	CodeMalformedArguments Code = "MALFORMED_ARGUMENTS"
	CodeTruncatedArguments Code = "TRUNCATED_ARGUMENTS"
	CodeArgumentsTooLarge  Code = "ARGUMENTS_TOO_LARGE"
	CodeValidationFailed   Code = "VALIDATION_FAILED"
	CodeApprovalRequired   Code = "APPROVAL_REQUIRED"
	CodeApprovalDenied     Code = "APPROVAL_DENIED"
	CodeSkipped            Code = "SKIPPED"
	CodeRateLimitExceeded  Code = "RATE_LIMIT_EXCEEDED"
	CodeTimeout            Code = "TIMEOUT"
	CodeCanceled           Code = "CANCELED"
	CodeAuthFailed         Code = "AUTH_FAILED"
	CodeNetworkError       Code = "NETWORK_ERROR"
	CodeExecutionFailed    Code = "EXECUTION_FAILED"
	CodeInvalidOutput      Code = "INVALID_OUTPUT"
	CodeInternalError      Code = "INTERNAL_ERROR"
)

// ToolError is why a call failed, in a form that a model can act on. A handler returns one, wrapped or not, to
// choose what the model is told.
type ToolError struct {
	Code       Code
	Message    string
	Retryable  bool // the same call, unchanged, might succeed and is safe to repeat
	RetryAfter time.Duration
	Issues     []Issue
	Details    map[string]any
	Cause      error // for the host and errors.Is; never serialised
}

// Issue is one bad argument.
type Issue struct {
	Path    string `json:"path"` // a JSON pointer
	Message string `json:"message"`
}

func failure(code Code, format string, args ...any) *ToolError {
	return &ToolError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *ToolError) Error() string {
	var text strings.Builder
	text.WriteString(string(e.Code) + ": " + e.Message)
	for _, found := range e.Issues {
		text.WriteString("; " + strings.TrimSpace(found.Path+" "+found.Message))
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *ToolError) Unwrap() error { return e.Cause }

// Is makes errors.Is match a *ToolError with the same code and, if that has one, the same message. So a sentinel
// is found in a result, even after a JSON round trip.
func (e *ToolError) Is(target error) bool {
	other, ok := target.(*ToolError)
	return ok && other != nil && cmp.Or(other.Code, CodeExecutionFailed) == e.Code && (other.Message == "" || other.Message == e.Message)
}

// Result returns the failed result that carries e.
func (e *ToolError) Result() ToolResult {
	output := make([]Content, 1)
	shown := struct {
		Error errorJSON `json:"error"`
	}{e.wire()}
	if guard(func() error { return wire.Write(&output[0].Text, &shown) }) != nil {
		plain := *e // without the details that JSON cannot carry
		plain.Details = nil
		return plain.Result()
	}
	return ToolResult{Error: e, Output: output}
}

type errorJSON struct {
	Code         Code           `json:"code"`
	Message      string         `json:"message"`
	Retryable    bool           `json:"retryable"`
	RetryAfterMs float64        `json:"retryAfterMs,omitempty"`
	Issues       []Issue        `json:"issues,omitempty"`
	Details      map[string]any `json:"details,omitempty"`
}

func (e *ToolError) wire() errorJSON {
	return errorJSON{e.Code, e.Message, e.Retryable, milliseconds(e.RetryAfter), e.Issues, e.Details}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func duration(ms float64) time.Duration {
	return time.Duration(math.Round(ms * float64(time.Millisecond)))
}

// MarshalJSON writes everything but the cause.
func (e ToolError) MarshalJSON() ([]byte, error) { return wire.Marshal(e.wire()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *ToolError) UnmarshalJSON(data []byte) error {
	var w errorJSON
	err := wire.Unmarshal(data, &w)
	*e = ToolError{w.Code, w.Message, w.Retryable, duration(w.RetryAfterMs), w.Issues, w.Details, nil}
	return err
}

// panicError is a recovered panic. Only the host sees it.
type panicError struct {
	value any
	stack []byte
}

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", p.value, p.stack) }

func (p *panicError) Unwrap() error {
	err, _ := p.value.(error)
	return err
}

// guard runs code of the user's, and returns its panic as an error.
func guard(run func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &panicError{p, debug.Stack()}
		}
	}()
	return run()
}

// crashed turns a recovered panic into a result that tells the model nothing of it.
func crashed(value any) ToolResult {
	cause := &panicError{value, debug.Stack()}
	return (&ToolError{Code: CodeInternalError, Message: "the tool failed unexpectedly", Cause: cause}).Result()
}

// interrupted says that ctx ended. If the handler had started, its work may go on, and only some calls are then
// safe to repeat.
func (t *Tool) interrupted(ctx context.Context, started bool) *ToolError {
	e := &ToolError{Code: CodeCanceled, Message: "the call was canceled", Cause: ctx.Err()}
	if errors.Is(e.Cause, context.DeadlineExceeded) {
		e.Code, e.Message, e.Retryable = CodeTimeout, "the call timed out", !started || t.def.Hints.repeatable()
	}
	if cause := context.Cause(ctx); !errors.Is(cause, e.Cause) {
		e.Cause = errors.Join(e.Cause, cause)
	}
	if started {
		e.Message += "; the work may still complete"
	} else {
		e.Message += " before the tool ran"
	}
	return e
}

// handlerError decides what the model is told of a handler's error.
func (t *Tool) handlerError(ctx context.Context, err error) *ToolError {
	var chosen *ToolError
	switch {
	case errors.As(err, &chosen) && chosen != nil:
		if isApproval(chosen.Code) {
			return nestedApproval(err)
		}
		return chosen.from(err, CodeExecutionFailed)
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		e := t.interrupted(ctx, true)
		e.Cause = errors.Join(err, e.Cause)
		return e
	}
	return &ToolError{Code: CodeExecutionFailed, Message: issue.Scrub(err.Error()), Cause: err}
}

// from copies an error that the user's code chose, and may share, so that errors.Is finds all of err in the copy.
func (e ToolError) from(err error, fallback Code) *ToolError {
	if _, bare := err.(*ToolError); !bare { //nolint:errorlint // a wrapped one has more to keep
		e.Cause = err
	}
	e.Code = cmp.Or(e.Code, fallback)
	return &e
}

func isApproval(code Code) bool { return code == CodeApprovalRequired || code == CodeApprovalDenied }

// nestedApproval keeps a host from approving and resuming the outer call, which would repeat its work.
func nestedApproval(cause error) *ToolError {
	return &ToolError{Code: CodeExecutionFailed, Message: "the tool ran, but a call that it made needed approval and did not have it", Cause: cause}
}
