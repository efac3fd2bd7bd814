package acceptance_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tooltag/tooltag"
)

type policyArgs struct {
	Key string `json:"key,omitempty" param:"What to act on"`
	N   int    `json:"n" default:"1" param:"How many"`
}

type handler func(context.Context, policyArgs) (any, error)

// A rig makes tools of one kind and records when their handlers start. Its clock is synctest's.
type rig struct {
	*testing.T
	raw   bool
	start time.Time

	mu     sync.Mutex
	starts map[string][]time.Duration
}

// eachKind runs a test with Go tools and with Raw ones, since policies must work alike on both. synctest also
// fails the test if a goroutine is left behind.
func eachKind(t *testing.T, test func(t *rig)) {
	for _, kind := range []string{"go", "raw"} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(&rig{T: t, raw: kind == "raw", start: time.Now(), starts: map[string][]time.Duration{}})
			})
		})
	}
}

// tool makes a tool. A nil handler returns the arguments.
func (r *rig) tool(name string, fn handler, opts ...tooltag.Option) *tooltag.Tool {
	run := func(ctx context.Context, in policyArgs) (any, error) {
		r.mu.Lock()
		r.starts[name] = append(r.starts[name], r.now())
		r.mu.Unlock()
		if fn == nil {
			return in, nil
		}
		return fn(ctx, in)
	}
	if !r.raw {
		return tooltag.Func(name, "Does a thing", run, opts...)
	}
	def := echo[policyArgs](name).Definition()
	def.OutputSchema = nil
	return tooltag.Raw(def, func(ctx context.Context, call tooltag.Call) (any, error) {
		var in policyArgs
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return nil, err
		}
		return run(ctx, in)
	}, opts...)
}

func (r *rig) now() time.Duration { return time.Since(r.start) }

func (r *rig) started(name string) []time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.starts[name]
}

func (r *rig) runs(name string) int { return len(r.started(name)) }

// call invokes a tool with no arguments.
func (r *rig) call(registry *tooltag.Registry, name string) tooltag.ToolResult {
	return registry.Invoke(r.Context(), name, nil)
}

// begin starts a call, lets it run until it blocks, and returns a function that waits for its result.
func begin(ctx context.Context, registry *tooltag.Registry, name string) func() tooltag.ToolResult {
	done := make(chan tooltag.ToolResult, 1)
	go func() { done <- registry.Invoke(ctx, name, nil) }()
	synctest.Wait()
	return func() tooltag.ToolResult { return <-done }
}

// takes returns a handler that works for d, or until its context ends.
func takes(d time.Duration) handler {
	return func(ctx context.Context, _ policyArgs) (any, error) {
		select {
		case <-time.After(d):
			return "done", nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// ignoresContext returns a handler that works for d, whatever happens.
func ignoresContext(d time.Duration) handler {
	return func(context.Context, policyArgs) (any, error) {
		time.Sleep(d)
		return "done", nil
	}
}

func returns(v any) handler {
	return func(context.Context, policyArgs) (any, error) { return v, nil }
}

func fails(err error) handler {
	return func(context.Context, policyArgs) (any, error) { return nil, err }
}

func busy() *tooltag.ToolError {
	return &tooltag.ToolError{Code: tooltag.CodeNetworkError, Message: "busy", Retryable: true}
}

type tenantKey struct{}

func asTenant(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, tenantKey{}, name)
}

func tenant(ctx context.Context) string {
	name, _ := ctx.Value(tenantKey{}).(string)
	return name
}
