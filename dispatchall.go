package tooltag

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

const maxOverlap = 8

// DispatchAll answers the calls of one turn, and returns the results in the same order.
//
// Calls to readonly and parallel tools overlap, 8 at a time. Any other call runs alone, after all those before it.
// Once such a call fails, or any call awaits approval, the later ones of that kind return SKIPPED, since they may
// have counted on it.
func (r *Registry) DispatchAll(ctx context.Context, calls []Call) []ToolResult {
	results := make([]ToolResult, len(calls))
	halted := false
	for i := 0; i < len(calls); {
		end := i
		for end < len(calls) && r.overlaps(calls[end].Name) {
			end++
		}
		switch {
		case end > i:
			r.together(ctx, calls[i:end], results[i:end])
			halted = halted || slices.ContainsFunc(results[i:end], func(res ToolResult) bool { return res.Pending != nil })
		case halted:
			results[i] = r.skip(ctx, calls[i])
		default:
			results[i] = r.Dispatch(ctx, calls[i])
			halted = !results[i].Success
		}
		i = max(end, i+1)
	}
	return results
}

// overlaps is false for an unknown tool, which may have been meant as a write.
func (r *Registry) overlaps(name string) bool {
	var t *Tool
	_ = guard(func() error { t = r.find(name); return nil }) // Dispatch reports a filter's panic
	return t != nil && (t.def.Hints.ReadOnly || t.def.Hints.Parallel)
}

func (r *Registry) together(ctx context.Context, calls []Call, results []ToolResult) {
	if len(calls) == 1 {
		results[0] = r.Dispatch(ctx, calls[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(maxOverlap)
	for i, call := range calls {
		group.Go(func() error {
			results[i] = r.Dispatch(ctx, call)
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
}

func (r *Registry) skip(ctx context.Context, call Call) ToolResult {
	res := failure(CodeSkipped, "not run, because an earlier call in the same turn failed or awaits approval; call it again if it is still wanted").Result()
	sent, t := call.Name, r.find(call.Name)
	if t != nil {
		call.Name = t.def.Name
	}
	r.finish(ctx, t, sent, &call, &res)
	return res
}
