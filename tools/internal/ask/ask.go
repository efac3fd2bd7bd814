// Package ask puts a question to a model and insists on a typed, checked answer.
package ask

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

const (
	maxReplies  = 3 // the first answer and two corrections
	maxProblems = 20
)

// A Question is what a tool wants from its model.
type Question[T any] struct {
	Instructions string // fixed text: anything from outside belongs in Input
	Input        *Prompt
	Temperature  float64
	Limits       []Limit
	// Check finds what the tags of T cannot. It may be nil.
	Check func(answer T, problems *Problems)
}

// An Answer has passed its checks.
type Answer[T any] struct {
	Value T
	Model string
}

// Problems lists what is wrong with an answer, in words for the model that gave it.
type Problems []string

// Addf notes a problem.
func (p *Problems) Addf(format string, args ...any) {
	if len(*p) < maxProblems {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// Ready returns an error if there is no model, for tools that do other work before they ask.
func Ready(model agent.Model) error {
	if model == nil {
		return fail.With(fail.CodeNotConfigured, "this tool needs a language model: set Model in the Config given to New")
	}
	return nil
}

// Ask sends a bad answer back for correction, and fails with INVALID_OUTPUT if it stays bad.
func (q Question[T]) Ask(ctx context.Context, model agent.Model) (Answer[T], error) {
	if err := Ready(model); err != nil {
		return Answer[T]{}, err
	}
	var input any = q.Input.String()
	var problems Problems
	for left := maxReplies; left > 0; {
		asked, err := agent.New(agent.Config{
			Instructions: q.Instructions,
			Model:        withLimits(model, q.Limits),
			MaxSteps:     left,
			Temperature:  &q.Temperature,
		})
		if err != nil {
			return Answer[T]{}, err
		}
		value, run, err := agent.RunAs[T](ctx, asked, input)
		Spend(ctx, run.Usage)
		if errors.Is(err, agent.ErrMaxSteps) {
			problems = refusals(run)
			break
		}
		if err != nil {
			return Answer[T]{}, modelError(ctx, err)
		}
		if problems = nil; q.Check != nil {
			q.Check(value, &problems)
		}
		if len(problems) == 0 {
			return Answer[T]{value, run.Model}, nil
		}
		left -= max(len(run.Steps), 1)
		input = run.Continue("That answer cannot be used. Fix these problems and give the whole answer again:\n- " + strings.Join(problems, "\n- "))
	}
	return Answer[T]{}, fail.With(tooltag.CodeInvalidOutput, "the model gave no usable answer in %d tries: %s", maxReplies, strings.Join(problems, "; "))
}

// refusals says why the binder turned down the last reply of a run.
func refusals(run *agent.Result) Problems {
	for _, result := range run.Steps[len(run.Steps)-1].Results {
		if result.Error != nil {
			return Problems{result.Error.Message}
		}
	}
	return Problems{"its reply did not have the form asked for"}
}

func modelError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if transient, ok := errors.AsType[*agent.TransientError](err); ok {
		failure := fail.ForNow(tooltag.CodeExecutionFailed, transient.RetryAfter, "the model is not available at present")
		failure.Cause = err
		return failure
	}
	return fmt.Errorf("the model did not answer: %w", err)
}
