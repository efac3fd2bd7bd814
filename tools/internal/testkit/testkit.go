// Package testkit holds what the tests of the standard tools share.
package testkit

import (
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
)

// Args are a call's arguments, or a model's answer.
type Args = map[string]any

// Registry registers values.
func Registry(t testing.TB, values ...any) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	for _, value := range values {
		require.NoError(t, registry.Register(value))
	}
	return registry
}

// Succeeds calls a tool, checks what the model would read against the output schema, and decodes it.
func Succeeds[T any](t testing.TB, registry *tooltag.Registry, name string, args any) (out T) {
	t.Helper()
	result := registry.Invoke(t.Context(), name, args)
	require.NoError(t, result.Err())
	require.False(t, result.Metadata.Truncated)

	tool, _ := registry.Lookup(name)
	var schema, data any
	require.NoError(t, json.Unmarshal(tool.Definition().OutputSchema, &schema))
	require.NoError(t, json.Unmarshal([]byte(result.Text()), &data))
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("urn:output", schema))
	require.NoError(t, compiler.MustCompile("urn:output").Validate(data))

	require.NoError(t, json.Unmarshal([]byte(result.Text()), &out))
	return out
}

// Fails calls a tool that must fail with code.
func Fails(t testing.TB, registry *tooltag.Registry, name string, args any, code tooltag.Code) tooltag.ToolError {
	t.Helper()
	result := registry.Invoke(t.Context(), name, args)
	require.NotNil(t, result.Error, "%s succeeded: %.500s", name, result.Text())
	require.Equal(t, code, result.Error.Code, result.Error.Message)
	return *result.Error
}

// LastWord returns the last thing that a model was told: a message, or the result of its call.
func LastWord(req agent.Request) string {
	last := req.Messages[len(req.Messages)-1]
	if len(last.Results) > 0 {
		return last.Results[0].Text()
	}
	return last.Text
}
