package acceptance_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// neverWaits returns the option for a limit that refuses at once.
func neverWaits(limit tooltag.Limit) tooltag.Option {
	limit.MaxWait = -1
	return tooltag.RateLimit(limit)
}

// drain calls a tool until it is refused, and returns how many calls got through and the refusal's RetryAfter.
func drain(ctx context.Context, t *rig, registry *tooltag.Registry, name string) (int, time.Duration) {
	for n := range 1000 {
		if res := registry.Invoke(ctx, name, nil); !res.Success {
			failure := failed(t, res, tooltag.CodeRateLimitExceeded)
			assert.True(t, failure.Retryable)
			return n, failure.RetryAfter
		}
	}
	require.FailNow(t, "never refused")
	return 0, 0
}

func admitted(t *rig, registry *tooltag.Registry, name string) int {
	n, _ := drain(t.Context(), t, registry, name)
	return n
}

func TestABucketHoldsOnePeriodOrBurst(t *testing.T) {
	eachKind(t, func(t *rig) {
		for _, c := range []struct {
			limit tooltag.Limit
			holds int
			next  time.Duration
		}{
			{tooltag.Limit{PerSecond: 5}, 5, 200 * time.Millisecond},
			{tooltag.Limit{PerMinute: 30}, 30, 2 * time.Second},
			{tooltag.Limit{PerSecond: 0.25}, 1, 4 * time.Second},
			{tooltag.Limit{PerMinute: 0.5}, 1, 2 * time.Minute},
			{tooltag.Limit{PerSecond: 10, Burst: 2}, 2, 100 * time.Millisecond},
			{tooltag.Limit{PerSecond: 1, Burst: 7}, 7, time.Second},
		} {
			registry := register(t, t.tool("t", nil, neverWaits(c.limit)))
			n, retryAfter := drain(t.Context(), t, registry, "t")
			assert.Equal(t, c.holds, n, "%+v", c.limit)
			assert.InDelta(t, c.next, retryAfter, float64(time.Millisecond), "%+v", c.limit)
			time.Sleep(retryAfter)
			assert.Equal(t, 1, admitted(t, registry, "t"), "after RetryAfter: %+v", c.limit)
			time.Sleep(24 * time.Hour)
			assert.Equal(t, c.holds, admitted(t, registry, "t"), "after a rest: %+v", c.limit)
		}
	})
}

func TestBothRatesHold(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("t", nil, neverWaits(tooltag.Limit{PerSecond: 2, PerMinute: 5})))
		var got []int
		for range 4 {
			got = append(got, admitted(t, registry, "t"))
			time.Sleep(time.Second)
		}
		assert.Equal(t, []int{2, 2, 1, 0}, got)
	})
}

func TestOneBudgetForTheOptionsScope(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := tooltag.NewRegistry(neverWaits(tooltag.Limit{PerMinute: 10}))
		require.NoError(t, registry.Register(list(t.tool("a", nil), t.tool("b", nil)),
			neverWaits(tooltag.Limit{PerMinute: 5}), tooltag.For("a", neverWaits(tooltag.Limit{PerMinute: 2}))))
		require.NoError(t, registry.Register(t.tool("c", nil), neverWaits(tooltag.Limit{PerMinute: 100})))
		// Each refusal on the way would cost a wider budget one call, if it spent any.
		assert.Equal(t, 2, admitted(t, registry, "a"))
		assert.Equal(t, 3, admitted(t, registry, "b"))
		assert.Equal(t, 5, admitted(t, registry, "c"))
	})
}

func TestEqualLimitsOfTwoServicesAreApart(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("a", nil), neverWaits(tooltag.Limit{PerMinute: 3}))
		require.NoError(t, registry.Register(t.tool("b", nil), neverWaits(tooltag.Limit{PerMinute: 3})))
		assert.Equal(t, 3, admitted(t, registry, "a"))
		assert.Equal(t, 3, admitted(t, registry, "b"))
	})
}

func TestOneBudgetForEachKey(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("t", nil, neverWaits(tooltag.Limit{PerMinute: 2, Key: tenant})))
		for _, c := range []struct {
			tenant string
			want   int
		}{{"ada", 2}, {"grace", 2}, {"ada", 0}} {
			n, _ := drain(asTenant(t.Context(), c.tenant), t, registry, "t")
			assert.Equal(t, c.want, n, c.tenant)
		}
	})
}

func TestRateLimitWaits(t *testing.T) {
	eachKind(t, func(t *rig) {
		for _, c := range []struct {
			name            string
			perMinute       float64
			maxWait, within time.Duration
			waits           time.Duration // 0: refused at once
		}{
			{"within the default", 2.5, 0, time.Hour, 24 * time.Second},
			{"past the default", 1.5, 0, time.Hour, 0},
			{"within MaxWait", 1, 2 * time.Minute, time.Hour, time.Minute},
			{"past MaxWait", 6, 5 * time.Second, time.Hour, 0},
			{"past the deadline", 6, 0, 5 * time.Second, 0},
		} {
			registry := register(t, t.tool("t", nil, tooltag.RateLimit(tooltag.Limit{PerMinute: c.perMinute, Burst: 1, MaxWait: c.maxWait})))
			succeeded(t, t.call(registry, "t"))
			ctx, cancel := context.WithTimeout(t.Context(), c.within)
			before := t.now()
			res := registry.Invoke(ctx, "t", nil)
			cancel()
			assert.InDelta(t, c.waits, t.now()-before, float64(time.Millisecond), c.name)
			if c.waits > 0 {
				succeeded(t, res)
			} else {
				assert.Positive(t, failed(t, res, tooltag.CodeRateLimitExceeded).RetryAfter, c.name)
				assert.Contains(t, res.Text(), `"retryAfterMs"`)
			}
		}
	})
}

func TestCallsThatDoNotRunSpendNoBudget(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(t.tool("t", nil), t.tool("guarded", nil, needsDecision())),
			tooltag.RateLimit(tooltag.Limit{PerSecond: 1}), tooltag.Timeout(time.Millisecond))
		failed(t, registry.Invoke(t.Context(), "t", `{"n":[]}`), tooltag.CodeValidationFailed)
		failed(t, t.call(registry, "guarded"), tooltag.CodeApprovalRequired)
		succeeded(t, t.call(registry, "t"))

		ctx, cancel := context.WithCancel(t.Context())
		waiting := begin(ctx, registry, "t")
		cancel()
		failed(t, waiting(), tooltag.CodeCanceled)

		succeeded(t, t.call(registry, "t")) // the wait is outside the timeout
		assert.InDeltaSlice(t, []time.Duration{0, time.Second}, t.started("t"), float64(time.Millisecond))
	})
}

func TestLimitsThatMakeNoSenseAreFaults(t *testing.T) {
	for _, limit := range []tooltag.Limit{{}, {PerSecond: -1}, {PerSecond: 1, Burst: -1}} {
		assert.Error(t, tooltag.NewRegistry().Register(echo[box]("t"), tooltag.RateLimit(limit)), "%+v", limit)
	}
}

type limiterFunc func([]tooltag.Bucket) (time.Duration, error)

func (f limiterFunc) Take(_ context.Context, buckets []tooltag.Bucket) (time.Duration, error) {
	return f(buckets)
}

func TestWaitingCallsFormALine(t *testing.T) {
	eachKind(t, func(t *rig) {
		const calls = 200
		var takes atomic.Int64
		memory := tooltag.NewMemoryLimiter()
		registry := register(t, t.tool("t", func(context.Context, policyArgs) (any, error) { return t.now().Seconds(), nil }),
			tooltag.RateLimit(tooltag.Limit{PerSecond: 1, MaxWait: 100 * time.Second}),
			tooltag.WithLimiter(limiterFunc(func(buckets []tooltag.Bucket) (time.Duration, error) {
				takes.Add(1)
				return memory.Take(t.Context(), buckets)
			})))
		var results []func() tooltag.ToolResult
		for range calls {
			results = append(results, begin(t.Context(), registry, "t"))
		}
		for i, result := range results[:99] {
			assert.InDelta(t, i, result().Data, 0.001)
		}
		for _, result := range results[99:] {
			result()
		}
		assert.Equal(t, 101, t.runs("t"), "the burst, and MaxWait's worth")
		assert.LessOrEqual(t, t.now(), 100*time.Second)
		assert.Less(t, takes.Load(), int64(5*calls), "a token does not wake every call")
	})
}

func TestWithLimiter(t *testing.T) {
	eachKind(t, func(t *rig) {
		newProcess := func(limiter tooltag.Limiter) *tooltag.Registry {
			return register(t, t.tool("t", nil), tooltag.WithLimiter(limiter), neverWaits(tooltag.Limit{PerMinute: 3}))
		}
		shared := tooltag.NewMemoryLimiter()
		succeeded(t, t.call(newProcess(shared), "t"))
		assert.Equal(t, 2, admitted(t, newProcess(shared), "t"), "keys are the same in every process")

		res := t.call(newProcess(limiterFunc(func([]tooltag.Bucket) (time.Duration, error) { return 0, errors.New("down") })), "t")
		require.False(t, res.Success)
		assert.True(t, res.Error.Retryable)
		assert.Equal(t, 3, t.runs("t"))
	})
}
