package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	parts := strings.Split(out.String(), "\n\n")
	require.Len(t, parts, 3)

	assert.JSONEq(t, `{
		"type": "object",
		"properties": {
			"email": {"type": "string", "description": "Text to look for", "minLength": 2},
			"limit": {"type": "integer", "description": "Most rows to return", "default": 10, "minimum": 1, "maximum": 100}
		},
		"required": ["email"],
		"additionalProperties": false
	}`, strings.TrimPrefix(parts[0], "Schema of searchContacts:"))
	assert.Contains(t, parts[1], `["ada@example.com"]`)
	for _, want := range []string{`"VALIDATION_FAILED"`, `"/email"`, `"/limit"`} {
		assert.Contains(t, parts[2], want)
	}
}
