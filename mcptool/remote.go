package mcptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
)

// call runs a tool on the server. It sends the call a second time only if the server certainly did not act on it.
func (c *client) call(caller context.Context, name string, call tooltag.Call) (any, error) {
	ctx := caller
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, timeoutError(c.timeout))
		defer cancel()
	}

	params := mcp.CallToolParams{Name: name, Arguments: call.Arguments}
	s, out := c.send(ctx, params)
	refusal, refused := errors.AsType[*statusError](out.err)
	if out.err != nil && !out.reached && ctx.Err() == nil && (!refused || refusal.sessionLost) {
		if out.err = c.replace(ctx, s); out.err == nil {
			s, out = c.send(ctx, params)
		}
	}
	if call.Decision == tooltag.Approved && c.confirm == nil {
		if params.RequestState = approvalState(out.result); params.RequestState != "" {
			params.InputResponses = mcp.InputResponseMap{questionKey: &mcp.ElicitResult{Action: actionAccept}}
			s, out = c.send(ctx, params)
		}
	}
	switch {
	case out.err == nil:
		return importResult(out.result, call)
	case caller.Err() != nil:
		return nil, caller.Err()
	}
	return nil, c.toolError(ctx, s, out)
}

func (c *client) send(ctx context.Context, params mcp.CallToolParams) (*session, outcome) {
	s := c.acquire()
	defer s.calls.Done()
	if s.ctx.Err() != nil {
		return s, outcome{err: context.Cause(s.ctx)}
	}
	return s, s.do(ctx, func(ctx context.Context, token int) error {
		if c.confirm == nil {
			params.Meta = mcp.Meta{metaApproval: true}
		}
		params.SetProgressToken(token)
		_, err := s.sdk.CallTool(ctx, &params)
		return err
	})
}

// approvalState returns the state of a result in which a tooltag server says that the call awaits approval, or "".
func approvalState(result json.RawMessage) string {
	var wire struct {
		IsError bool           `json:"isError"`
		Meta    map[string]any `json:"_meta"`
	}
	if decode(result, &wire) != nil || !wire.IsError {
		return ""
	}
	state, _ := wire.Meta[metaApproval].(string)
	return state
}

// toolError says why a call has no result, and whether it may have run.
func (c *client) toolError(ctx context.Context, s *session, out outcome) *tooltag.ToolError {
	if c.child && s.ctx.Err() != nil {
		select {
		case <-s.released: // for its exit status
		case <-ctx.Done():
		}
	}
	cause, ok := errors.AsType[*sessionError](out.err)
	if !ok {
		cause = s.explain(out.err)
	}
	_, tool, _ := tooltag.FromContext(ctx)
	e := &tooltag.ToolError{
		Code:      tooltag.CodeNetworkError,
		Retryable: !out.reached || tool.Hints().ReadOnly || tool.Hints().Idempotent,
		Cause:     cause,
	}

	refusal, _ := errors.AsType[*statusError](out.err)
	refusal = cmp.Or(refusal, &statusError{})
	switch {
	case refusal.status == http.StatusUnauthorized || refusal.status == http.StatusForbidden:
		e.Code, e.Retryable = tooltag.CodeAuthFailed, false
	case refusal.status == http.StatusTooManyRequests:
		e.Code = tooltag.CodeRateLimitExceeded
	case refusal.status == http.StatusRequestEntityTooLarge:
		e.Code, e.Retryable = tooltag.CodeArgumentsTooLarge, false
	case out.reached && out.rpcError() != nil:
		return c.protocolError(out.rpcError(), cause)
	case errors.Is(out.err, errUnfinished), errors.Is(out.err, errAnswerTooLarge):
		e.Code, e.Retryable = tooltag.CodeExecutionFailed, false
	case errors.Is(out.err, context.DeadlineExceeded):
		e.Code = tooltag.CodeTimeout
	case c.ctx.Err() != nil:
		e.Retryable = false
	}
	fate := "The call did not run."
	if out.reached {
		fate = "The call may have run."
	}
	e.Message, e.RetryAfter = fmt.Sprintf("MCP server %s: %s. %s", c.label, cause.text, fate), refusal.retryAfter
	return e
}

// rpcError returns the server's own JSON-RPC error, if it sent one. The SDK wraps errors of that type round others.
func (o outcome) rpcError() *jsonrpc.Error {
	err := o.err
	if refusal, ok := errors.AsType[*statusError](err); ok {
		err = refusal.rpc
	}
	rpc, _ := err.(*jsonrpc.Error) //nolint:errorlint // a wrapped one is the SDK's
	return rpc
}

func (c *client) protocolError(rpc *jsonrpc.Error, cause error) *tooltag.ToolError {
	var data map[string]*tooltag.ToolError
	if json.Unmarshal(rpc.Data, &data) == nil && data[metaToolError] != nil {
		return data[metaToolError]
	}
	e := &tooltag.ToolError{Code: tooltag.CodeExecutionFailed, Message: rpc.Message, Cause: cause}
	if rpc.Code == jsonrpc.CodeInvalidParams {
		e.Code = tooltag.CodeValidationFailed
	}
	if c.redact != nil {
		e.Message = c.redact(e.Message)
	}
	return e
}

// importResult turns the protocol's result into the registry's.
func importResult(raw json.RawMessage, call tooltag.Call) (tooltag.ToolResult, error) {
	var wire struct {
		Content    []json.RawMessage          `json:"content"`
		Structured json.RawMessage            `json:"structuredContent"`
		IsError    bool                       `json:"isError"`
		Meta       map[string]json.RawMessage `json:"_meta"`
	}
	if err := decode(raw, &wire); err != nil {
		return tooltag.ToolResult{}, &tooltag.ToolError{
			Code: tooltag.CodeInvalidOutput, Message: "The tool did run, but its server's result is malformed.", Cause: err,
		}
	}
	var output, media []tooltag.Content
	var texts []string
	for _, block := range wire.Content {
		c, caption := importContent(block)
		parts := []tooltag.Content{c}
		if caption != "" {
			parts = append(parts, tooltag.Content{Text: caption})
		}
		if output = append(output, parts...); c.URI == "" && c.MIMEType == "" {
			texts = append(texts, c.Text)
		} else {
			media = append(media, parts...)
		}
	}
	text := strings.Join(texts, "\n")
	if string(wire.Structured) == "null" && text != "null" { // many servers write null for absent
		wire.Structured = nil
	} else if string(wire.Structured) == "{}" && text == "null" { // a nil pointer, from our server on an older revision
		wire.Structured = json.RawMessage(text)
	}

	if wire.IsError {
		var own struct{ Error *tooltag.ToolError }
		if wire.Meta[metaToolError] == nil || json.Unmarshal([]byte(text), &own) != nil || own.Error == nil {
			own.Error = &tooltag.ToolError{Code: tooltag.CodeExecutionFailed, Message: cmp.Or(text, "The tool failed.")}
			if wire.Structured != nil {
				own.Error.Details = map[string]any{"structuredContent": wire.Structured}
			}
		}
		res := own.Error.Result()
		res.Output = append(res.Output, media...)
		if own.Error.Code == tooltag.CodeApprovalDenied || approvalState(raw) != "" { // of this call, not one inside it
			res.Metadata.Tool, res.Metadata.CallID = call.Name, call.ID
		}
		return res, nil
	}

	res := tooltag.ToolResult{Success: true, Data: text, Output: output}
	if wire.Structured != nil {
		res.Data = wire.Structured
	} else if len(media) > 0 {
		res.Data = output
	}
	return res, nil
}
