package width_test

import (
	"context"
	"io"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

func options(opts ...tooltag.Option) []tooltag.Option { return opts }

// BenchmarkPolicy calls the tiny tool. A policy is unused when only its neighbour in the same service has it.
func BenchmarkPolicy(b *testing.B) {
	tiny := workload.Arguments("tiny")
	readOnly := tooltag.WithHints(tooltag.Hints{ReadOnly: true})
	approval := tooltag.WithHints(tooltag.Hints{Approval: true})
	tenant := func(context.Context) string { return "tenant" }
	logger := func(level slog.Level) tooltag.Option {
		return tooltag.Logger(slog.New(slog.NewJSONHandler(io.Discard, &slog.HandlerOptions{Level: level})))
	}
	passThrough := func(next tooltag.Handler) tooltag.Handler {
		return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult { return next(ctx, call) }
	}
	s := workload.NewService()
	service := func() []*tooltag.Tool {
		return []*tooltag.Tool{tooltag.Func("tiny", "Adds", s.Add), tooltag.Func("neighbour", "Adds", s.Add)}
	}

	b.Run("policy=none", func(b *testing.B) { dispatch(b, register(b, service()), "tiny", tiny, valid) })
	for _, p := range []struct {
		name string
		opts []tooltag.Option
		want outcome
	}{
		{"rateLimit", options(tooltag.RateLimit(tooltag.Limit{PerSecond: 1e9})), valid},
		{"rateLimitTwoRatesKeyed", options(tooltag.RateLimit(tooltag.Limit{PerSecond: 1e9, PerMinute: 1e10, Key: tenant})), valid},
		{"cacheHit", options(readOnly, tooltag.Cache(time.Hour, nil)), valid},
		{"cacheHitScoped", options(readOnly, tooltag.Cache(time.Hour, tenant)), valid},
		{"retry", options(readOnly, tooltag.Retry(tooltag.RetryPolicy{Attempts: 3})), valid},
		{"timeout", options(tooltag.Timeout(time.Minute)), valid},
		{"needsApproval", options(tooltag.NeedsApproval(func(_ context.Context, in workload.AddArgs) bool { return in.A > 100 })), valid},
		{"approver", options(approval, tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return true, nil })), valid},
		{"pending", options(approval), tooltag.CodeApprovalRequired},
		{"middleware", options(tooltag.Use(passThrough)), valid},
		{"modelOutput", options(tooltag.ModelOutput(func(out workload.Total) any { return out.Total })), valid},
		{"loggerQuiet", options(logger(slog.LevelInfo)), valid},
		{"loggerDebug", options(logger(slog.LevelDebug)), valid},
	} {
		b.Run("policy="+p.name+"/used=false", func(b *testing.B) {
			dispatch(b, register(b, service(), tooltag.For("neighbour", p.opts...)), "tiny", tiny, valid)
		})
		b.Run("policy="+p.name+"/used=true", func(b *testing.B) {
			dispatch(b, register(b, service(), tooltag.For("tiny", p.opts...)), "tiny", tiny, p.want)
		})
	}
	b.Run("policy=filter/used=true", func(b *testing.B) {
		view := register(b, service()).Filter(func(t *tooltag.Tool) bool { return t.Name() == "tiny" })
		dispatch(b, view, "tiny", tiny, valid)
	})
	b.Run("policy=cacheMiss/used=true", func(b *testing.B) {
		registry := register(b, service(), readOnly, tooltag.Cache(time.Hour, nil))
		var n int64
		measure(b, valid, func(ctx context.Context) tooltag.ToolResult {
			n++
			return registry.Dispatch(ctx, newCall("tiny", `{"b":1,"a":`+strconv.FormatInt(n, 10)+`}`))
		})
	})
}

func BenchmarkCacheHit(b *testing.B) {
	for _, name := range workload.Names() {
		b.Run("workload="+name, func(b *testing.B) {
			registry := register(b, workload.NewService(), tooltag.WithHints(tooltag.Hints{ReadOnly: true}), tooltag.Cache(time.Hour, nil))
			arguments := workload.Arguments(name)
			registry.Invoke(b.Context(), name, arguments)
			require.True(b, registry.Invoke(b.Context(), name, arguments).Metadata.Cached)
			dispatch(b, registry, name, arguments, valid)
		})
	}
}
