package tooltag

import (
	"context"
	"errors"
	"log/slog"
)

func logCall(ctx context.Context, logger *slog.Logger, res *ToolResult) {
	m, outcome := &res.Metadata, Code("OK")
	if res.Error != nil {
		outcome = res.Error.Code
		if p := (*panicError)(nil); errors.As(res.Error.Cause, &p) {
			logger.ErrorContext(ctx, "tool panicked", "tool", m.Tool, "id", m.CallID, "panic", p.value, "stack", string(p.stack))
		}
	}
	if logger.Enabled(ctx, slog.LevelDebug) {
		logger.LogAttrs(ctx, slog.LevelDebug, "tool call", slog.String("tool", m.Tool), slog.String("id", m.CallID),
			slog.String("outcome", string(outcome)), slog.Duration("duration", m.ExecutionTime), slog.Int("attempts", m.Attempts),
			slog.Int("repairs", len(m.Repairs)), slog.Bool("cached", m.Cached))
	}
}
