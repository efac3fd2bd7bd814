package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func retries(attempts int) tooltag.Option {
	return tooltag.Retry(tooltag.RetryPolicy{Attempts: attempts, Initial: 10 * time.Millisecond, Max: 100 * time.Millisecond})
}

func TestWhatIsRetried(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(
			t.tool("read", fails(busy()), readOnly()),
			t.tool("put", fails(fmt.Errorf("wrapped: %w", busy())), idempotent()),
			t.tool("post", fails(busy())),
			t.tool("plainError", fails(errors.New("no")), readOnly()),
			t.tool("panics", func(context.Context, policyArgs) (any, error) { panic("oops") }, readOnly()),
			t.tool("works", nil, readOnly()),
		), retries(3))
		for name, want := range map[string]int{"read": 3, "put": 3, "post": 1, "plainError": 1, "panics": 1, "works": 1} {
			assert.Equal(t, want, t.call(registry, name).Metadata.Attempts, name)
			assert.Equal(t, want, t.runs(name), name)
		}
		assert.Error(t, registry.Register(t.tool("misfit", nil, retries(3))))
	})
}

func TestRetryStopsAtSuccessAndKeepsTheCallID(t *testing.T) {
	eachKind(t, func(t *rig) {
		var ids []string
		registry := register(t, t.tool("put", func(ctx context.Context, _ policyArgs) (any, error) {
			call, _, _ := tooltag.FromContext(ctx)
			if ids = append(ids, call.ID); len(ids) < 3 {
				return nil, busy()
			}
			return "done", nil
		}, idempotent(), retries(10)))
		assert.Equal(t, "done", registry.Dispatch(t.Context(), decided("put", tooltag.Undecided)).Text())
		assert.Equal(t, []string{"c1", "c1", "c1"}, ids)
	})
}

func TestEachAttemptGetsTheArgumentsAsSent(t *testing.T) {
	type args struct {
		Tags []string `json:"tags"`
	}
	var seen []string
	registry := register(t, tooltag.Func("t", "Edits its input", func(_ context.Context, in args) (string, error) {
		seen = append(seen, in.Tags[0])
		in.Tags[0] = "edited"
		return "", busy()
	}, readOnly(), retries(2)))
	registry.Invoke(t.Context(), "t", `{"tags":["a"]}`)
	assert.Equal(t, []string{"a", "a"}, seen)
}

func TestRetryBacksOffWithJitter(t *testing.T) {
	eachKind(t, func(t *rig) {
		policy := tooltag.RetryPolicy{Attempts: 40, Initial: time.Second, Max: time.Minute}
		t.call(register(t, t.tool("read", fails(busy()), readOnly(), tooltag.Retry(policy))), "read")
		starts := t.started("read")
		require.Len(t, starts, 40)
		assert.LessOrEqual(t, starts[1], 2*time.Second)
		distinct := map[time.Duration]bool{}
		for i := 10; i < len(starts); i++ {
			assert.LessOrEqual(t, starts[i]-starts[i-1], policy.Max)
			distinct[starts[i]-starts[i-1]] = true
		}
		assert.Greater(t, starts[39]-starts[9], 30*10*time.Second, "the pauses grow")
		assert.Greater(t, len(distinct), 5, "the pauses vary")
	})
}

func TestRetryHonoursRetryAfter(t *testing.T) {
	eachKind(t, func(t *rig) {
		later := busy()
		later.RetryAfter = 5 * time.Second
		policy := tooltag.RetryPolicy{Attempts: 2, Initial: time.Millisecond, Max: time.Minute}
		registry := register(t, list(t.tool("waits", fails(later), tooltag.Retry(policy)), t.tool("shortMax", fails(later), retries(2))), readOnly())
		t.call(registry, "waits")
		require.Equal(t, 2, t.runs("waits"))
		assert.GreaterOrEqual(t, t.started("waits")[1], later.RetryAfter)

		// Past Max it may wait or give up, but never come back early.
		t.call(registry, "shortMax")
		if starts := t.started("shortMax"); len(starts) > 1 {
			assert.GreaterOrEqual(t, starts[1]-starts[0], later.RetryAfter)
		}
	})
}

func TestCancellingEndsTheBackoff(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", fails(busy()), readOnly(), retries(5)))
		ctx, cancel := context.WithCancel(t.Context())
		result := begin(ctx, registry, "read")
		cancel()
		assert.False(t, result().Success)
		assert.Equal(t, 1, t.runs("read"))
		assert.Zero(t, t.now())
	})
}

func TestRetryWithTimeout(t *testing.T) {
	eachKind(t, func(t *rig) {
		slowAndBusy := func(context.Context, policyArgs) (any, error) {
			time.Sleep(900 * time.Millisecond)
			return nil, busy()
		}
		registry := register(t, list(t.tool("slow", slowAndBusy), t.tool("stubborn", ignoresContext(time.Minute))),
			readOnly(), retries(3), tooltag.Timeout(time.Second))
		failed(t, t.call(registry, "slow"), tooltag.CodeNetworkError)
		assert.Equal(t, 3, t.runs("slow"), "each attempt has a timeout of its own")

		res := t.call(registry, "stubborn")
		failed(t, res, tooltag.CodeTimeout)
		assert.Less(t, res.Metadata.ExecutionTime, 2*time.Second)
		assert.Equal(t, 1, t.runs("stubborn"), "not retried while it runs")
		time.Sleep(time.Minute)
	})
}

func TestALongPauseDoesNotHoldUpATimeout(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(t.tool("stubborn", ignoresContext(time.Minute)), t.tool("polite", takes(time.Hour))),
			readOnly(), tooltag.Retry(tooltag.RetryPolicy{Attempts: 2, Initial: 20 * time.Second}), tooltag.Timeout(time.Second))
		failed(t, t.call(registry, "stubborn"), tooltag.CodeTimeout)
		assert.Less(t, t.now(), 1100*time.Millisecond)

		res := t.call(registry, "polite")
		assert.Equal(t, 2, res.Metadata.Attempts)
		assert.GreaterOrEqual(t, res.Metadata.ExecutionTime, 12*time.Second)
		time.Sleep(time.Minute)
	})
}

func TestEachAttemptPassesTheRateLimit(t *testing.T) {
	eachKind(t, func(t *rig) {
		t.call(register(t, t.tool("read", fails(busy()), readOnly(), retries(3), tooltag.RateLimit(tooltag.Limit{PerSecond: 1}))), "read")
		assert.InDeltaSlice(t, []time.Duration{0, time.Second, 2 * time.Second}, t.started("read"), float64(time.Millisecond))
	})
}

func TestRetriesAskForApprovalOnce(t *testing.T) {
	eachKind(t, func(t *rig) {
		var asked int
		approver := tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) {
			asked++
			return true, nil
		})
		t.call(register(t, t.tool("put", fails(busy()), idempotent(), needsDecision(), approver, retries(3))), "put")
		assert.Equal(t, 3, t.runs("put"))
		assert.Equal(t, 1, asked)
	})
}
