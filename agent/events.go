package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/tooltag/tooltag"
)

// An Event is something that happened in a run, for a live display. Its Kind says which fields are set.
type Event struct {
	Kind     EventKind
	Step     int // counted from 1
	Text     string
	Call     tooltag.Call
	Progress tooltag.Progress
	Result   tooltag.ToolResult
	Usage    Usage
	Err      error
}

// EventKind is the kind of an [Event].
type EventKind string

// The kinds of event, in the order in which a step has them.
const (
	EventText     EventKind = "text"     // Text is the next piece of the reply
	EventPartial  EventKind = "partial"  // Text is the JSON of a typed answer so far; see Partial
	EventRetry    EventKind = "retry"    // the request failed with Err and will be repeated: discard this step's text
	EventReply    EventKind = "reply"    // the reply is whole, with its Text and Usage
	EventCall     EventKind = "call"     // the model made Call, or a resumed run takes it up again
	EventProgress EventKind = "progress" // the handler of Call reported Progress
	EventResult   EventKind = "result"   // Call has its Result
)

type eventsKey struct{}

// WithEvents returns a context whose runs stream their replies and report to fn. A run reports one event at a time,
// waits for fn, and reports nothing once it has returned. Runs that its tools start do not report to fn.
func WithEvents(ctx context.Context, fn func(Event)) context.Context {
	return context.WithValue(ctx, eventsKey{}, fn)
}

// A watcher hands a run's events to the host. A nil watcher drops them.
type watcher struct {
	mu sync.Mutex
	fn func(Event) // nil once the run has returned, which a handler may outlive
}

// watch takes the host's function out of ctx, so that a nested run does not find it.
func watch(ctx context.Context) (context.Context, *watcher) {
	fn, _ := ctx.Value(eventsKey{}).(func(Event))
	if fn == nil {
		return ctx, nil
	}
	return WithEvents(ctx, nil), &watcher{fn: fn}
}

func (w *watcher) emit(e Event) {
	if w != nil {
		w.deliver(e)
	}
}

func (w *watcher) deliver(e Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fn != nil {
		w.fn(e)
	}
}

func (w *watcher) close() {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.fn = nil
	}
}

// withProgress reports the progress of calls, and not of those that their handlers make, which the host never saw.
func (w *watcher) withProgress(ctx context.Context, step int, calls []tooltag.Call) context.Context {
	if w == nil {
		return ctx
	}
	return tooltag.WithCallProgress(ctx, func(call tooltag.Call, p tooltag.Progress) {
		if slices.ContainsFunc(calls, func(own tooltag.Call) bool { return own.ID == call.ID }) {
			w.deliver(Event{Kind: EventProgress, Step: step, Call: call, Progress: p})
		}
	})
}
