package fantasytool

import (
	"context"
	"slices"
	"sync"

	"charm.land/fantasy"

	"github.com/tooltag/tooltag"
)

// A turn is the calls of a run's latest reply. Fantasy dispatches them one by one, so the rule of
// [tooltag.Registry.DispatchAll] that holds back later writes is kept here.
type turn struct {
	mu    sync.Mutex
	calls []*turnCall
}

type turnCall struct {
	id, name                    string
	started, succeeded, pending bool
}

type turnKey struct{}

func withTurn(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnKey{}, &turn{})
}

func turnOf(ctx context.Context) *turn {
	if t, ok := ctx.Value(turnKey{}).(*turn); ok {
		return t
	}
	return &turn{}
}

func (t *turn) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = nil
}

func (t *turn) add(id, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = append(t.calls, &turnCall{id: id, name: name})
}

// dispatch runs a call, unless it is a write that may have counted on an earlier call which did not succeed.
func (t *turn) dispatch(ctx context.Context, r *tooltag.Registry, call tooltag.Call) tooltag.ToolResult {
	own, held := t.start(r, call)
	if held {
		return (&tooltag.ToolError{
			Code:    tooltag.CodeSkipped,
			Message: "not run, because an earlier call in the same turn failed or awaits approval; call it again if it is still wanted",
		}).Result()
	}
	res := r.Dispatch(ctx, call)
	t.mu.Lock()
	defer t.mu.Unlock()
	own.succeeded, own.pending = res.Success, res.Pending != nil
	return res
}

func (t *turn) start(r *tooltag.Registry, call tooltag.Call) (own *turnCall, held bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.calls, func(c *turnCall) bool { return !c.started && c.id == call.ID && c.name == call.Name })
	if i < 0 {
		return &turnCall{}, false // from a model that the host put in for this step
	}
	t.calls[i].started = true
	// An earlier write that never started was refused by Fantasy itself.
	return t.calls[i], runsAlone(r, call.Name) && slices.ContainsFunc(t.calls[:i], func(c *turnCall) bool {
		return c.pending || !c.succeeded && runsAlone(r, c.name)
	})
}

func runsAlone(r *tooltag.Registry, name string) bool {
	t, ok := r.Lookup(name)
	return ok && !t.Hints().ReadOnly && !t.Hints().Parallel
}

// watchedModel notes the calls of each reply in the run's turn.
type watchedModel struct{ fantasy.LanguageModel }

func (m watchedModel) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	t := turnOf(ctx)
	t.reset()
	res, err := m.LanguageModel.Generate(ctx, call)
	if err == nil && res != nil {
		for _, c := range res.Content.ToolCalls() {
			t.add(c.ToolCallID, c.ToolName)
		}
	}
	return res, err
}

func (m watchedModel) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	t := turnOf(ctx)
	t.reset()
	parts, err := m.LanguageModel.Stream(ctx, call)
	if err != nil {
		return nil, err
	}
	return func(yield func(fantasy.StreamPart) bool) {
		for part := range parts {
			if part.Type == fantasy.StreamPartTypeToolCall {
				t.add(part.ID, part.ToolCallName)
			}
			if !yield(part) {
				return
			}
		}
	}, nil
}
