package natstool

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tooltag/tooltag"
)

// remote makes tools whose handlers call a service's workers.
type remote struct {
	*client
	routes   atomic.Pointer[map[string][]route] // by the workers' name for the tool, the preferred revision first
	resurvey chan struct{}                      // asks for a survey now
}

// route leads to the workers that have one revision of a tool.
type route struct {
	revision       string
	hints          tooltag.Hints
	call, approved string // subjects
}

func (r *remote) setRoutes(tools [][]offer) {
	routes := make(map[string][]route, len(tools))
	for _, revisions := range tools {
		for _, o := range revisions {
			name := o.Definition.Name
			routes[name] = append(routes[name], route{
				revision: o.Revision,
				hints:    o.Definition.Hints,
				call:     r.names.call(verbCall, name, o.Revision),
				approved: r.names.call(verbApproved, name, o.Revision),
			})
		}
	}
	r.routes.Store(&routes)
}

func (r *remote) tool(l listing) *tooltag.Tool {
	return tooltag.Raw(l.Definition, func(ctx context.Context, call tooltag.Call) (any, error) {
		body, err := untilTaken(ctx, func() ([]byte, error) { return r.send(ctx, &l, call) })
		var res tooltag.ToolResult
		if err == nil {
			if res, err = decodeResult(body); err == nil {
				res.Metadata.Tool, res.Metadata.CallID = call.Name, call.ID // so that a request for approval is this call's own
				return res, nil
			}
			err = lostError{err}
		}
		return nil, explain(ctx, err)
	})
}

// send gives a call to a worker that has the tool's own revision. If none is left it tries the other revisions, whose
// workers check the call for themselves; but not one with other hints, since the caller's policies rest on those.
func (r *remote) send(ctx context.Context, l *listing, call tooltag.Call) ([]byte, error) {
	routes := (*r.routes.Load())[l.Definition.Name]
	for _, own := range []bool{true, false} {
		for _, to := range routes {
			if (to.revision == l.Revision) != own || to.hints != l.Definition.Hints {
				continue
			}
			subject := to.call
			if call.Decision == tooltag.Approved {
				subject = to.approved
			}
			if body, err := r.request(ctx, subject, newRequest(ctx, call.Arguments).encode()); !errors.Is(err, errNoWorker) {
				return body, err
			}
		}
	}
	select {
	case r.resurvey <- struct{}{}:
	default:
	}
	return nil, errNoWorker
}

// untilTaken repeats, for a quarter of a second, a request that no worker took. That covers the time that news of a
// worker takes to reach a caller and the nodes of a cluster.
func untilTaken(ctx context.Context, request func() ([]byte, error)) ([]byte, error) {
	body, err := request()
	for pause := 12 * time.Millisecond; errors.Is(err, errNoWorker) && pause < 200*time.Millisecond; pause *= 4 {
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*pause {
			break // better to say that nothing ran than to time out
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		body, err = request()
	}
	return body, err
}

// explain tells the model what is known of a call that has no result: above all, whether it may have run.
func explain(ctx context.Context, err error) *tooltag.ToolError {
	e := &tooltag.ToolError{Code: tooltag.CodeNetworkError, Cause: err, Retryable: true}
	switch {
	case errors.Is(err, context.Canceled):
		e.Code, e.Message, e.Retryable = tooltag.CodeCanceled, "The call was canceled.", false
	case errors.Is(err, context.DeadlineExceeded):
		e.Code, e.Message = tooltag.CodeTimeout, "The deadline passed before the worker replied."
	case errors.Is(err, errNoWorker):
		e.Message = "No worker is serving this tool right now."
	case errors.Is(err, errDisconnected):
		e.Message = "The broker that leads to this tool cannot be reached right now."
	case errors.Is(err, errClosed):
		e.Message, e.Retryable = "The connection to this tool's workers has been closed.", false
	case errors.Is(err, errBusy):
		e.Code, e.Message = tooltag.CodeRateLimitExceeded, "The worker has too many calls waiting."
	case errors.Is(err, errTooLarge):
		e.Code, e.Message, e.Retryable = tooltag.CodeArgumentsTooLarge, "The arguments are larger than the worker accepts.", false
	case errors.Is(err, nats.ErrPermissionViolation):
		e.Code, e.Message, e.Retryable = tooltag.CodeAuthFailed, "This caller's credentials do not allow the call.", false
	default:
		e.Message = "Contact with the worker was lost."
	}
	if !errors.As(err, new(lostError)) {
		e.Message += " The call did not run."
		return e
	}
	_, tool, ok := tooltag.FromContext(ctx)
	repeatable := ok && (tool.Hints().ReadOnly || tool.Hints().Idempotent)
	e.Retryable = e.Retryable && repeatable
	e.Details = map[string]any{"mayHaveRun": true}
	e.Message += " The call may have run."
	if !repeatable {
		e.Message += " Check whether it took effect before you repeat it."
	}
	return e
}
