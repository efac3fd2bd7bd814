package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
)

const (
	firstBackoff = 500 * time.Millisecond
	longestWait  = time.Minute // a provider that asks for more has run out of quota, which the host should hear of
)

// ask gets the model's next reply, trying again after a transient failure.
func (r *run) ask(ctx context.Context, req Request) (Response, error) {
	backoff := firstBackoff
	for retries := cmp.Or(r.cfg.MaxRetries, defaultMaxRetries); ; retries-- {
		reply, err := r.generate(ctx, req)
		r.res.Usage = r.res.Usage.Add(reply.Usage)
		if err == nil {
			reply.Calls = identify(reply.Calls)
			return reply, nil
		}
		transient, ok := errors.AsType[*TransientError](err)
		if !ok || retries <= 0 || transient.RetryAfter > longestWait || ctx.Err() != nil {
			return Response{}, err
		}
		wait := max(transient.RetryAfter, backoff/2+mathrand.N(backoff/2))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= wait {
			return Response{}, err
		}
		r.events.emit(Event{Kind: EventRetry, Step: len(r.res.Steps) + 1, Err: err})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Response{}, err
		}
		backoff = min(2*backoff, longestWait)
	}
}

// generate makes one request, and streams the reply to whoever is watching.
func (r *run) generate(ctx context.Context, req Request) (Response, error) {
	if r.events == nil {
		return r.cfg.Model.Generate(ctx, req)
	}
	var (
		step     = len(r.res.Steps) + 1
		streamed bool
		answer   strings.Builder
	)
	req.Stream = func(d Delta) {
		if d.Text != "" {
			streamed = true
			r.events.emit(Event{Kind: EventText, Step: step, Text: d.Text})
		}
		if d.Arguments != "" && r.kind != nil && d.Tool == r.offer.answerName {
			answer.WriteString(d.Arguments)
			r.events.emit(Event{Kind: EventPartial, Step: step, Text: answer.String()})
		}
	}
	reply, err := r.cfg.Model.Generate(ctx, req)
	if err != nil {
		return reply, err
	}
	// What the model did not stream is shown in one piece.
	if !streamed {
		req.Stream(Delta{Text: reply.Text})
	}
	for _, call := range reply.Calls {
		if answer.Len() == 0 {
			req.Stream(Delta{Tool: call.Name, Arguments: string(call.Arguments)})
		}
	}
	return reply, nil
}

// identify returns a copy of a model's calls in which each has an ID of its own and none has a decision.
func identify(calls []tooltag.Call) []tooltag.Call {
	calls = slices.Clone(calls)
	seen := map[string]bool{"": true}
	for i := range calls {
		call := &calls[i]
		if seen[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		seen[call.ID] = true
		call.Decision = tooltag.Undecided
	}
	return calls
}
