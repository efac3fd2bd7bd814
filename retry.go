package tooltag

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// RetryPolicy says how often, and after what pauses, a call is tried again.
type RetryPolicy struct {
	Attempts int           // counts the first; 3 by default
	Initial  time.Duration // the first pause, less up to half for jitter; 100 ms by default
	Max      time.Duration // the longest pause; 10 s by default
	Backoff  Backoff
}

// Backoff is how the pauses between attempts grow.
type Backoff int

// The pauses are 1, 2, 4; 1, 2, 3; or 1, 1, 1 times the first.
const (
	Exponential Backoff = iota
	Linear
	Constant
)

// Retry tries a read-only or idempotent tool again after a retryable error. It honours RetryAfter, but returns the
// error rather than wait past the deadline, or longer than both Max and a minute.
// Over a service or a registry, it skips the other tools.
func Retry(policy RetryPolicy) Option {
	return func(s *scope) {
		s.require(policy.Attempts >= 0 && policy.Initial >= 0 && policy.Max >= 0, "Retry takes no negative numbers")
		initial := cmp.Or(policy.Initial, 100*time.Millisecond)
		s.retry = &RetryPolicy{cmp.Or(policy.Attempts, 3), initial, cmp.Or(policy.Max, max(initial, 10*time.Second)), policy.Backoff}
	}
}

// wait pauses after a failed try, and reports whether to make another. There is none while running is open.
func (p *RetryPolicy) wait(ctx context.Context, try int, e *ToolError, running <-chan struct{}) bool {
	if p == nil || !e.Retryable || try >= p.Attempts || e.RetryAfter > max(p.Max, time.Minute) || ctx.Err() != nil {
		return false
	}
	growth := 1.0
	switch p.Backoff {
	case Exponential:
		growth = math.Pow(2, float64(try-1))
	case Linear:
		growth = float64(try)
	}
	longest := time.Duration(min(float64(p.Initial)*growth, float64(p.Max)))
	pause := max(longest-rand.N(longest/2+1), e.RetryAfter)
	if !fitsDeadline(ctx, pause) {
		return false
	}
	start := time.Now()
	if running != nil {
		// A handler that honours its context returns within moments. The caller does not wait for any other.
		select {
		case <-running:
		case <-ctx.Done():
		case <-time.After(min(max(pause, 10*time.Millisecond), 50*time.Millisecond)):
			return false
		}
	}
	sleep(ctx, pause-time.Since(start)) // if ctx ends, the next attempt reports it
	return true
}

func fitsDeadline(ctx context.Context, pause time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || pause < time.Until(deadline)
}

// sleep reports whether it slept for all of d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
