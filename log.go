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
		logPanic(ctx, logger, m.Tool, m.CallID, res.Error)
	}
	if logger.Enabled(ctx, slog.LevelDebug) {
		logger.LogAttrs(ctx, slog.LevelDebug, "tool call", slog.String("tool", m.Tool), slog.String("id", m.CallID),
			slog.String("outcome", string(outcome)), slog.Duration("duration", m.ExecutionTime), slog.Int("attempts", m.Attempts),
			slog.Int("repairs", len(m.Repairs)), slog.Bool("cached", m.Cached))
	}
}

// logPanic logs the panic that caused e, if one did.
func logPanic(ctx context.Context, logger *slog.Logger, tool, id string, e *ToolError) {
	if p, ok := errors.AsType[*panicError](e.Cause); ok {
		logger.ErrorContext(ctx, "tool panicked", "tool", tool, "id", id, "panic", p.value, "stack", string(p.stack))
	}
}
