package acceptance_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func around(fn func(context.Context, tooltag.Call, tooltag.Handler) tooltag.ToolResult) tooltag.Option {
	return tooltag.Use(func(next tooltag.Handler) tooltag.Handler {
		return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult { return fn(ctx, call, next) }
	})
}

func TestMiddlewareAddsUpFromTheOutsideIn(t *testing.T) {
	eachKind(t, func(t *rig) {
		var seen []string
		note := func(label string) tooltag.Option {
			return around(func(ctx context.Context, call tooltag.Call, next tooltag.Handler) tooltag.ToolResult {
				seen = append(seen, label+" "+call.Name)
				return next(ctx, call)
			})
		}
		registry := tooltag.NewRegistry(note("first"), note("second"))
		require.NoError(t, registry.Register(t.tool("read", fails(busy()), note("tool"), readOnly(), retries(3)), note("service")))

		t.call(registry, "functions.READ")
		assert.Equal(t, []string{"first read", "second read", "service read", "tool read"}, seen, "the canonical name, once for all attempts")

		seen = nil
		failed(t, t.call(registry, "missing"), tooltag.CodeToolNotFound)
		assert.Equal(t, []string{"first missing", "second missing"}, seen)
	})
}

func TestMiddlewareWrapsTheWholeCall(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("t", nil), around(func(ctx context.Context, call tooltag.Call, next tooltag.Handler) tooltag.ToolResult {
			_, tool, found := tooltag.FromContext(ctx)
			require.True(t, found)
			assert.Equal(t, "t", tool.Name())
			switch call.ID {
			case "refuse":
				return (&tooltag.ToolError{Code: tooltag.CodeAuthFailed, Message: "sign in"}).Result()
			case "panic":
				panic("private")
			case "redact":
				return next(ctx, call).WithData("hidden")
			}
			call.Arguments = json.RawMessage(call.ID)
			return next(ctx, call)
		}))
		with := func(id string) tooltag.ToolResult {
			return registry.Dispatch(t.Context(), tooltag.Call{ID: id, Name: "t", Arguments: json.RawMessage(`{}`)})
		}
		failed(t, with("refuse"), tooltag.CodeAuthFailed)
		failed(t, with("panic"), tooltag.CodeInternalError)
		assert.NotContains(t, with("panic").Text(), "private")
		failed(t, with(`{"n":[]}`), tooltag.CodeValidationFailed)
		assert.Zero(t, t.runs("t"))
		assert.Equal(t, "hidden", with("redact").Text())
		sameJSON(t, `{"n":5}`, succeeded(t, with(`{"n":5}`)))
	})
}

func TestLogger(t *testing.T) {
	eachKind(t, func(t *rig) {
		var logged strings.Builder
		logger := tooltag.Logger(slog.New(slog.NewJSONHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
		registry := register(t, list(t.tool("lookUp", nil), t.tool("panics", func(context.Context, policyArgs) (any, error) { panic("oops") })), logger)
		for _, arguments := range []string{`{"key":"s3cret"}`, `{KEY:"s3cret"}`, `{"n":"s3cret"}`, `{"key":s3cret}`} {
			logged.Reset()
			registry.Invoke(t.Context(), "lookUp", arguments)
			assert.Equal(t, 1, strings.Count(logged.String(), "\n"), arguments)
			assert.Contains(t, logged.String(), `"level":"DEBUG"`)
			assert.Contains(t, logged.String(), "lookUp")
			assert.NotContains(t, logged.String(), "s3cret")
		}
		t.call(registry, "panics")
		assert.Contains(t, logged.String(), "oops")
		assert.Contains(t, logged.String(), "middleware_test.go", "the stack")
	})
}
