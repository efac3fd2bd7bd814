package tooltag

import (
	"cmp"
	"fmt"
	"strings"
	"time"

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
