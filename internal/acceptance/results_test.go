package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tooltag/tooltag"
)

type panickyError struct{}

func (panickyError) Error() string { panic("private") }

type panickyValue struct{}

func (panickyValue) MarshalJSON() ([]byte, error) { panic("private") }

func TestWhateverAHandlerDoesBecomesAResult(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	for name, c := range map[string]struct {
		handler handler
		want    tooltag.Code // "": any failure
	}{
		"plain error":           {fails(fs.ErrNotExist), tooltag.CodeExecutionFailed},
		"wrapped ToolError":     {fails(fmt.Errorf("private: %w", &tooltag.ToolError{Code: "MINE", Message: "no", Cause: errors.New("private")})), "MINE"},
		"unencodable details":   {fails(&tooltag.ToolError{Code: "MINE", Message: "no", Details: map[string]any{"n": math.NaN()}}), "MINE"},
		"error that panics":     {fails(panickyError{}), ""},
		"panic":                 {func(context.Context, policyArgs) (any, error) { panic(errors.New("private")) }, tooltag.CodeInternalError},
		"NaN":                   {returns([]float64{math.NaN()}), tooltag.CodeInvalidOutput},
		"cycle":                 {returns(cycle), tooltag.CodeInvalidOutput},
		"channel":               {returns(make(chan int)), tooltag.CodeInvalidOutput},
		"marshaler that panics": {returns(panickyValue{}), ""},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *rig) {
				for _, opts := range [][]tooltag.Option{nil, {tooltag.Timeout(time.Second), readOnly(), cached(), retries(2)}} {
					res := t.call(register(t, t.tool("t", c.handler, opts...)), "t")
					assert.False(t, res.Success)
					if c.want != "" {
						failed(t, res, c.want)
					}
					assert.Equal(t, 1, res.Metadata.Attempts)
					assert.Contains(t, decode(t, res.Text()), "error")
					assert.NotRegexp(t, `private|goroutine`, encode(t, res))
				}
			})
		})
	}
}

// testing's FailNow ends a handler's goroutine in this way. No caller may be left waiting.
func TestAHandlerThatExitsItsGoroutine(t *testing.T) {
	eachKind(t, func(t *rig) {
		exits := func(context.Context, policyArgs) (any, error) {
			runtime.Goexit()
			return nil, nil
		}
		registry := register(t, t.tool("t", exits, tooltag.Timeout(time.Second), readOnly(), cached()))
		for _, res := range registry.DispatchAll(t.Context(), []tooltag.Call{{Name: "t"}, {Name: "t"}}) {
			assert.Error(t, res.Err())
		}
	})
}

func TestAnErrorKeepsItsCauseForTheHost(t *testing.T) {
	eachKind(t, func(t *rig) {
		res := t.call(register(t, t.tool("t", fails(fmt.Errorf("open report: %w", fs.ErrNotExist)))), "t")
		assert.ErrorIs(t, res.Err(), fs.ErrNotExist)
		assert.Equal(t, "open report: file does not exist", res.Error.Message)
	})
}
