package tooltag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/tooltag/tooltag/internal/issue"
)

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
		if f := frameOf(ctx); t.timeout > 0 && f != nil && f.Err() == nil { // not the caller's deadline
			e.Message += " after " + t.timeout.String()
		}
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
