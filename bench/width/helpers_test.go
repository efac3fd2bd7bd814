package width_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// An outcome is an error code, or one of the two kinds of success.
type outcome = tooltag.Code

const (
	valid    outcome = "valid"
	repaired outcome = "repaired"
)

func outcomeOf(res tooltag.ToolResult) outcome {
	switch {
	case !res.Success:
		return res.Error.Code
	case len(res.Metadata.Repairs) > 0:
		return repaired
	}
	return valid
}

func register(b *testing.B, tools any, opts ...tooltag.Option) *tooltag.Registry {
	b.Helper()
	registry := tooltag.NewRegistry()
	require.NoError(b, registry.Register(tools, opts...))
	return registry
}

func newCall(name, arguments string) tooltag.Call {
	return tooltag.Call{Name: name, Arguments: json.RawMessage(arguments)}
}

// measure times fn as far as the model's text, once it has shown the wanted outcome.
func measure(b *testing.B, want outcome, fn func(context.Context) tooltag.ToolResult) {
	b.Helper()
	ctx := context.Background()
	res := fn(ctx)
	require.Equal(b, want, outcomeOf(res), "%.300s", res.Text())
	b.ReportAllocs()
	for b.Loop() {
		fn(ctx).Text()
	}
}

func dispatch(b *testing.B, registry *tooltag.Registry, name, arguments string, want outcome) {
	b.Helper()
	call := newCall(name, arguments)
	b.SetBytes(int64(len(arguments)))
	measure(b, want, func(ctx context.Context) tooltag.ToolResult { return registry.Dispatch(ctx, call) })
}

// accept returns a Go tool that only binds its arguments.
func accept[In any](name string) *tooltag.Tool {
	return tooltag.Func(name, "Accepts its arguments", func(context.Context, In) (string, error) { return "ok", nil })
}

// acceptRaw returns a Raw tool that only checks its arguments, as a gateway's does.
func acceptRaw(name string, schema json.RawMessage) *tooltag.Tool {
	def := tooltag.Definition{Name: name, Description: "Accepts its arguments", InputSchema: schema}
	return tooltag.Raw(def, func(context.Context, tooltag.Call) (any, error) { return "ok", nil })
}

// goAndRaw times one call on a Go tool and on a Raw tool with the same schema.
func goAndRaw(b *testing.B, label string, tool *tooltag.Tool, arguments string, want outcome) {
	b.Run(label+"/tool=go", func(b *testing.B) { dispatch(b, register(b, tool), tool.Name(), arguments, want) })
	b.Run(label+"/tool=raw", func(b *testing.B) {
		dispatch(b, register(b, acceptRaw("raw", tool.Definition().InputSchema)), "raw", arguments, want)
	})
}
