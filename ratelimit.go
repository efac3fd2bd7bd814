package tooltag

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tooltag/tooltag/internal/queue"
)

// Limit is a budget of calls. Both rates hold; each is a token bucket that holds one period's calls, at least one.
type Limit struct {
	PerSecond, PerMinute float64
	Burst                int                          // if set, what each bucket holds
	MaxWait              time.Duration                // the longest wait for a turn: 30 s by default, none if negative
	Key                  func(context.Context) string // if set, there is a budget for each key, such as a user's ID
}

// RateLimit gives the tools in its scope one budget. A call waits for its turn, up to MaxWait or its deadline, and
// is otherwise refused with RetryAfter. A refused call spends none of any budget.
func RateLimit(limit Limit) Option {
	return func(s *scope) {
		total := limit.PerSecond + limit.PerMinute
		if s.require(total > 0 && !math.IsInf(total, 0) && min(limit.PerSecond, limit.PerMinute) >= 0 && limit.Burst >= 0,
			"RateLimit needs a positive PerSecond or PerMinute, and no negative number but MaxWait") {
			s.limits = append(s.limits, limit)
		}
	}
}

// Bucket is one token bucket, which starts full. Its key is the same in every process.
type Bucket struct {
	Key       string
	PerSecond float64
	Burst     int
}

// Limiter keeps the buckets behind RateLimit.
type Limiter interface {
	// Take takes one token from every bucket and returns 0, or takes none and returns the time until it could.
	// It must not keep the slice. An error refuses the call as retryable.
	Take(ctx context.Context, buckets []Bucket) (wait time.Duration, err error)
}

// WithLimiter keeps rate limits in limiter, and not in the registry's own memory.
func WithLimiter(limiter Limiter) Option {
	return func(s *scope) {
		s.require(limiter != nil, "WithLimiter has no limiter")
		s.limiter = limiter
	}
}

// gate is all the limits on a tool that one registry set.
type gate struct {
	limiter Limiter
	buckets []Bucket
	keys    []func(context.Context) string // for each bucket, or nil
	maxWait time.Duration
	waiting *queue.Lines
}

func newGates(scopes []*scope) []gate {
	var gates []gate
	byHome := map[*state]int{}
	for _, s := range scopes {
		for i, limit := range s.limits {
			if _, known := byHome[s.home]; !known {
				given := narrowest(scopes, func(other *scope) bool { return other.limiter != nil && other.home == s.home })
				byHome[s.home] = len(gates)
				gates = append(gates, gate{limiter: cmp.Or(given.limiter, s.home.limiter), maxWait: math.MaxInt64, waiting: &queue.Lines{}})
			}
			gates[byHome[s.home]].add(fmt.Sprintf("%s#%d", s.id, i), limit)
		}
	}
	return gates
}

func (g *gate) add(id string, limit Limit) {
	g.maxWait = min(g.maxWait, cmp.Or(limit.MaxWait, 30*time.Second))
	for i, calls := range []float64{limit.PerSecond, limit.PerMinute} {
		if calls > 0 {
			burst := cmp.Or(limit.Burst, int(min(max(calls, 1), math.MaxInt32)))
			g.buckets = append(g.buckets, Bucket{id + []string{"/s:", "/m:"}[i], calls / []float64{1, 60}[i], burst})
			g.keys = append(g.keys, limit.Key)
		}
	}
}

// pass waits for the call's turn, and reports whether it came.
func (t *Tool) pass(f *frame, res *ToolResult) bool {
	for i := range t.gates {
		if e := t.gates[i].wait(f); e != nil {
			if f.Err() != nil {
				e = t.interrupted(f, res.Metadata.Attempts > 0)
			}
			res.fail(e)
			return false
		}
	}
	return true
}

func (g *gate) wait(ctx context.Context) *ToolError {
	buckets, shared := g.buckets, true
	for i, key := range g.keys {
		if key != nil {
			if shared {
				buckets, shared = slices.Clone(buckets), false
			}
			buckets[i].Key += key(ctx)
		}
	}
	pause, err := g.limiter.Take(ctx, buckets)
	if err == nil && pause > 0 {
		pause, err = g.takeInTurn(ctx, buckets, pause)
	}
	switch {
	case err != nil:
		return &ToolError{Code: CodeRateLimitExceeded, Message: "the rate limit could not be checked, so the call did not run", Retryable: true, Cause: err}
	case pause > 0:
		after := (pause + time.Millisecond - 1).Truncate(time.Millisecond)
		return &ToolError{Code: CodeRateLimitExceeded, Message: "too many calls; try again in " + after.String(), Retryable: true, RetryAfter: after}
	}
	return nil
}

// takeInTurn is Take for a call that was told to pause. Only the first in line asks the limiter, or each token would
// wake them all. The others stay in line until they would have to give up.
func (g *gate) takeInTurn(ctx context.Context, buckets []Bucket, pause time.Duration) (_ time.Duration, err error) {
	start, patience := time.Now(), g.maxWait
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, deadline.Sub(start)-1)
	}
	if pause > patience {
		return pause, nil
	}
	defer g.waiting.Join(ctx, fmt.Sprint(buckets), patience-pause)()
	for ctx.Err() == nil {
		if pause, err = g.limiter.Take(ctx, buckets); err != nil || pause <= 0 || pause > patience-time.Since(start) || !sleep(ctx, pause) {
			break
		}
	}
	return pause, err
}
