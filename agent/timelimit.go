package agent

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/tooltag/tooltag"
)

// grace is how long after the time limit a run waits for a call to notice.
const grace = time.Second

// timed returns the tools of live in a registry that keeps the time limit even if a handler, an approver or
// middleware ignores its context. It gives up call by call, so the other results of the turn are kept.
func timed(live *tooltag.Registry) (*tooltag.Registry, error) {
	r := tooltag.NewRegistry(tooltag.Use(func(next tooltag.Handler) tooltag.Handler {
		return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
			if _, _, known := tooltag.FromContext(ctx); !known {
				return inTime(ctx, call, live.Dispatch) // its middleware sees unknown tools too
			}
			return inTime(ctx, call, next)
		}
	}))
	if tools := live.Tools(); len(tools) > 0 {
		return r, r.Register(tools)
	}
	return r, nil
}

func inTime(ctx context.Context, call tooltag.Call, answer tooltag.Handler) tooltag.ToolResult {
	done, panicked := make(chan tooltag.ToolResult, 1), make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				panicked <- fmt.Errorf("%v\n%s", p, debug.Stack())
			}
		}()
		done <- answer(ctx, call)
	}()
	ended := ctx.Done()
	var late <-chan time.Time
	for {
		select {
		case res := <-done:
			return res
		case err := <-panicked:
			panic(err) // for Dispatch to report
		case <-ended:
			ended, late = nil, time.After(grace)
		case <-late:
			res := refuse(call, tooltag.CodeTimeout, "The run ended before this result came back. The call may have run, or may still complete.")
			res.Metadata.Attempts = 1 // it may have started
			return res
		}
	}
}
