// Package fail builds the errors that the standard tools return.
package fail

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/tooltag/tooltag"
)

// CodeNotConfigured means that the host has not set something that the tool needs.
const CodeNotConfigured tooltag.Code = "NOT_CONFIGURED"

// With returns an error that the same call would meet again.
func With(code tooltag.Code, format string, args ...any) *tooltag.ToolError {
	return &tooltag.ToolError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// ForNow returns an error that may pass. A zero wait means that nobody knows when.
func ForNow(code tooltag.Code, wait time.Duration, format string, args ...any) *tooltag.ToolError {
	err := With(code, format, args...)
	err.Retryable, err.RetryAfter = true, wait
	return err
}

// Argument refuses the argument at the JSON pointer path, as the registry's own checks do.
func Argument(path, format string, args ...any) *tooltag.ToolError {
	issue := tooltag.Issue{Path: path, Message: fmt.Sprintf(format, args...)}
	err := With(tooltag.CodeValidationFailed, "%s: %s", path, issue.Message)
	err.Issues = []tooltag.Issue{issue}
	return err
}

// Crashed is the error for a recovered panic, in a goroutine that no registry guards. Only the host sees its value.
func Crashed(code tooltag.Code, message string, recovered any) *tooltag.ToolError {
	return &tooltag.ToolError{Code: code, Message: message, Cause: fmt.Errorf("panic: %v\n%s", recovered, debug.Stack())}
}
