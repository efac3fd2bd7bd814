package tooltag

import (
	"context"
	"crypto/rand"
	"sync/atomic"
)

// frame is one call on its way, and the context that its handler gets.
type frame struct {
	context.Context
	tool       *Tool // nil in middleware for an unknown tool
	call       Call
	incomplete bool                   // the arguments lack a default, or hold a null that means absent
	started    atomic.Int32           // under middleware: the handlers that have started, or may yet
	outer      *frame                 // the same call as middleware saw it
	id         atomic.Pointer[string] // made on demand, for a call that came with none
	output     [1]Content             // spares a small call's result an allocation
}

type frameKey struct{}

func (f *frame) Value(key any) any {
	if key == (frameKey{}) {
		return f
	}
	return f.Context.Value(key)
}

func frameOf(ctx context.Context) *frame {
	f, _ := ctx.Value(frameKey{}).(*frame)
	return f
}

// nestedIn reports whether the handler of outer made this call, at any remove.
func (f *frame) nestedIn(outer *frame) bool {
	for f != nil && f != outer {
		f = frameOf(f.Context)
	}
	return f != nil
}

// identified returns the call with an ID, and without its decision, which no nested call may inherit.
func (f *frame) identified() Call {
	call := Call{ID: f.call.ID, Name: f.call.Name, Arguments: f.call.Arguments}
	if call.ID == "" {
		if f.outer != nil {
			f = f.outer
		}
		if f.id.Load() == nil {
			f.id.CompareAndSwap(nil, new("call_"+rand.Text()))
		}
		call.ID = *f.id.Load()
	}
	return call
}

// FromContext returns the call that a handler or middleware is serving, and its tool. The call's ID is an idempotency
// key: it is the same on every attempt, and is made up if the call came with none. For an unknown tool, ok is false.
func FromContext(ctx context.Context) (call Call, tool *Tool, ok bool) {
	f := frameOf(ctx)
	if f == nil {
		return Call{}, nil, false
	}
	return f.identified(), f.tool, f.tool != nil
}

// Progress is how far a long call has got. Total is zero if it is unknown.
type Progress struct {
	Done    float64 `json:"done"`
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

type progressKey struct{}

// WithProgress returns a context whose calls report their progress to fn, perhaps from several goroutines.
func WithProgress(ctx context.Context, fn func(Progress)) context.Context {
	if fn == nil {
		return WithCallProgress(ctx, nil)
	}
	return WithCallProgress(ctx, func(_ Call, p Progress) { fn(p) })
}

// WithCallProgress is WithProgress for a listener that must know which call reports.
func WithCallProgress(ctx context.Context, fn func(Call, Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, fn)
}

// ReportProgress tells the caller how far a handler has got. It does nothing if nobody listens, or once ctx has ended.
func ReportProgress(ctx context.Context, p Progress) {
	if fn, _ := ctx.Value(progressKey{}).(func(Call, Progress)); fn != nil && ctx.Err() == nil {
		call, _, _ := FromContext(ctx)
		fn(call, p)
	}
}
