package acceptance_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func TestTheCallersContextRulesByDefault(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("slow", takes(24*time.Hour)))
		succeeded(t, t.call(registry, "slow"))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, failed(t, registry.Invoke(ctx, "slow", nil), tooltag.CodeTimeout).Cause, context.DeadlineExceeded)

		ctx, cancel = context.WithCancel(t.Context())
		result := begin(ctx, registry, "slow")
		cancel()
		assert.ErrorIs(t, failed(t, result(), tooltag.CodeCanceled).Cause, context.Canceled)

		failed(t, registry.Invoke(ctx, "slow", nil), tooltag.CodeCanceled)
		assert.Equal(t, 3, t.runs("slow"), "a call that is already cancelled does not start")
	})
}

func TestTimeoutReturnsAtTheDeadline(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(
			t.tool("stubborn", ignoresContext(time.Minute)), t.tool("polite", takes(1000*time.Hour)), t.tool("quick", takes(time.Millisecond)),
		), tooltag.Timeout(time.Second))
		failure := failed(t, t.call(registry, "stubborn"), tooltag.CodeTimeout)
		assert.Equal(t, time.Second, t.now())
		assert.Contains(t, failure.Message, "after 1s; the work may still")
		assert.False(t, failure.Retryable, "a write that may have happened is not safe to repeat")

		assert.False(t, failed(t, t.call(registry, "polite"), tooltag.CodeTimeout).Retryable)
		assert.Equal(t, 2*time.Second, t.now())
		succeeded(t, t.call(registry, "quick"))
		time.Sleep(time.Minute)
	})
}

func TestCancellingUnderATimeout(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("stubborn", ignoresContext(time.Minute), tooltag.Timeout(time.Hour)))
		ctx, cancel := context.WithCancel(t.Context())
		result := begin(ctx, registry, "stubborn")
		cancel()
		failed(t, result(), tooltag.CodeCanceled)
		assert.Zero(t, t.now())
		time.Sleep(time.Minute)
	})
}

func TestAPanicUnderATimeoutIsContained(t *testing.T) {
	eachKind(t, func(t *rig) {
		panicsAfter := func(d time.Duration) handler {
			return func(context.Context, policyArgs) (any, error) {
				time.Sleep(d)
				panic("private")
			}
		}
		var log strings.Builder
		registry := register(t, list(t.tool("early", panicsAfter(0)), t.tool("late", panicsAfter(time.Minute))),
			tooltag.Timeout(time.Second), tooltag.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		res := t.call(registry, "early")
		assert.ErrorContains(t, failed(t, res, tooltag.CodeInternalError).Cause, "private")
		assert.NotContains(t, encode(t, res), "private")
		failed(t, t.call(registry, "late"), tooltag.CodeTimeout)
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Contains(t, log.String(), `msg="tool panicked" tool=late`)
	})
}

func TestTheNarrowerTimeoutWins(t *testing.T) {
	eachKind(t, func(t *rig) {
		slow := takes(time.Hour)
		registry := tooltag.NewRegistry(tooltag.Timeout(time.Second))
		require.NoError(t, registry.Register(t.tool("registry", slow)))
		require.NoError(t, registry.Register(list(t.tool("service", slow), t.tool("for", slow), t.tool("own", slow, tooltag.Timeout(4*time.Second))),
			tooltag.For("for", tooltag.Timeout(3*time.Second)), tooltag.Timeout(2*time.Second)))
		for i, tool := range registry.Tools() {
			res := t.call(registry, tool.Name())
			failed(t, res, tooltag.CodeTimeout)
			assert.Equal(t, time.Duration(i+1)*time.Second, res.Metadata.ExecutionTime, tool.Name())
		}
	})
}
