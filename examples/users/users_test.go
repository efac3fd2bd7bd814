package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func Example() {
	main()
	// Output:
	// {"id":"u2","name":"Grace","joined":"2026-11-20T15:30:00Z","teams":[]}
	// Ada joined in March
	// Grace joined in November
}

func TestTools(t *testing.T) {
	registry, err := newRegistry()
	require.NoError(t, err)
	tooltest.Snapshot(t, registry, "testdata/tools.json")

	t.Run("results are described", func(t *testing.T) {
		tool, ok := registry.Lookup("listUsers")
		require.True(t, ok)
		schema := string(tool.Definition().OutputSchema)
		assert.Contains(t, schema, "A person with an account")
		assert.Contains(t, schema, "When the account was opened")
		assert.NotContains(t, schema, "KeyHash")
	})
	t.Run("a plain parameter", func(t *testing.T) {
		assert.Equal(t, "Ada", tooltest.Call[*User](t, registry, "getUserByID", `{"id":"u1"}`).Name)
		assert.Equal(t, "null", registry.Invoke(t.Context(), "getUserByID", `{"id":"u9"}`).Text())
		tooltest.Fail(t, registry, "getUserByID", `{"id":"Ada"}`, tooltag.CodeValidationFailed)
	})
	t.Run("a shared type", func(t *testing.T) {
		assert.Equal(t, 1, tooltest.Call[int](t, registry, "countJoined", `{"from":"2026-01-01T00:00:00Z","until":"2026-07-01T00:00:00Z"}`))
		tooltest.Fail(t, registry, "countJoined", `{"from":"2026-07-01T00:00:00Z","until":"2026-01-01T00:00:00Z"}`, tooltag.CodeValidationFailed)
	})
	t.Run("an untagged method is no tool", func(t *testing.T) {
		tooltest.Fail(t, registry, "add", `{}`, tooltag.CodeToolNotFound)
	})
}
