package yamltool

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNoFunction is the cause of the Problem for a "type: function" tool that Options.Functions lacks.
var ErrNoFunction = errors.New("no Go function for this tool")

// Problem is a fault in a file, or a warning about it.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"` // 0 when it concerns the whole file
	Message string `json:"message"`        // what is wrong, and the fix
	cause   error
}

// Error returns "file:line: message".
func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Unwrap returns ErrNoFunction, the file system's error, or nil.
func (p *Problem) Unwrap() error { return p.cause }

func byLine(problems []*Problem) []*Problem {
	slices.SortStableFunc(problems, func(a, b *Problem) int { return a.Line - b.Line })
	return problems
}

// Problems lists the faults in an error from Load or LoadFile.
func Problems(err error) []*Problem {
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok {
		return nil
	}
	var problems []*Problem
	for _, err := range joined.Unwrap() {
		if p, ok := errors.AsType[*Problem](err); ok {
			problems = append(problems, p)
		}
	}
	return problems
}
