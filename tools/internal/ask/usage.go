package ask

import (
	"context"

	"github.com/tooltag/tooltag/agent"
)

type meterKey struct{}

// WithMeter makes add hear of the tokens that the standard tools spend under ctx, at any depth.
// It may be called from several goroutines at once.
func WithMeter(ctx context.Context, add func(agent.Usage)) context.Context {
	return context.WithValue(ctx, meterKey{}, func(u agent.Usage) {
		add(u)
		Spend(ctx, u)
	})
}

// Spend reports tokens to every meter of ctx.
func Spend(ctx context.Context, u agent.Usage) {
	if add, ok := ctx.Value(meterKey{}).(func(agent.Usage)); ok {
		add(u)
	}
}
