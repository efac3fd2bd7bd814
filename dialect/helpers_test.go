package dialect_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

var (
	dialects       = []dialect.Dialect{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic, dialect.Gemini, dialect.Bedrock, dialect.Ollama}
	strictDialects = []dialect.Dialect{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic, dialect.Bedrock}

	strictHint = tooltag.WithHints(tooltag.Hints{Strict: true})
)

// scale returns short, or long under TOOLTAG_LONG=1.
func scale(short, long int) int {
	if os.Getenv("TOOLTAG_LONG") == "1" {
		return long
	}
	return short
}

// rawTool returns a tool that answers with the arguments that reach it.
func rawTool(def tooltag.Definition, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Raw(def, func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil }, opts...)
}

func schemaTool(name, schema string, opts ...tooltag.Option) *tooltag.Tool {
	return rawTool(tooltag.Definition{Name: name, Description: "Does it", InputSchema: json.RawMessage(schema)}, opts...)
}

// echoTool returns a tool that answers with the value that was bound.
func echoTool[In any](name string, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Does it", func(_ context.Context, in In) (In, error) { return in, nil }, opts...)
}

func registryOf(t testing.TB, tools ...*tooltag.Tool) *tooltag.Registry {
	t.Helper()
	r := tooltag.NewRegistry()
	require.NoError(t, r.Register(tools))
	return r
}

// export exports a registry, and fails unless the provider would take the list and it has every tool in order.
func export(t testing.TB, r *tooltag.Registry, d dialect.Dialect) ([]declared, []tooltag.Warning) {
	t.Helper()
	list, warnings, err := dialect.Export(r, d)
	require.NoError(t, err)
	tools, problems := check(d, list)
	require.Empty(t, problems, "%s: %.3000s", d, list)
	require.Len(t, tools, len(r.Tools()))
	for i, tool := range r.Tools() {
		require.Equal(t, tool.Name(), tools[i].name)
	}
	return tools, warnings
}

func exportOne(t testing.TB, tool *tooltag.Tool, d dialect.Dialect) (declared, []tooltag.Warning) {
	t.Helper()
	tools, warnings := export(t, registryOf(t, tool), d)
	return tools[0], warnings
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func codes(warnings []tooltag.Warning) []string {
	var found []string
	for _, w := range warnings {
		found = append(found, w.Code)
	}
	return found
}
