package acceptance_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/corpus"
)

type suiteGroup struct {
	Description string
	Schema      any
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// underProperty places a schema under one required property. One that has references becomes a resource of its
// own, so that "#" still means what it did.
func underProperty(t *testing.T, schema any) any {
	if object, isObject := schema.(map[string]any); isObject && object["$id"] == nil {
		if text := encode(t, schema); strings.Contains(text, `"$ref"`) || strings.Contains(text, `"$dynamicRef"`) {
			object["$id"] = "mem:///case.json"
		} else if object["$schema"] != "https://json-schema.org/draft/2020-12/schema" && object["$schema"] != nil {
			object["$id"] = "mem:///case.json" // only a resource can choose its own metaschema
		}
	}
	return map[string]any{"type": "object", "properties": map[string]any{"value": schema}, "required": []any{"value"}}
}

// Run with -v to list the cases that cannot apply.
func TestJSONSchemaSuite(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(corpus.Dir(t, "json-schema-test-suite"), "tests", "draft2020-12", "*.json"))
	require.NoError(t, err)
	var agreed, remote int
	for _, file := range files {
		for _, group := range readLines[[]suiteGroup](t, file)[0] {
			name := filepath.Base(file) + ": " + group.Description
			schema := underProperty(t, group.Schema)
			if _, err := compile(schema); errors.As(err, new(*jsonschema.LoadURLError)) {
				t.Logf("%s: %d cases need a remote document", name, len(group.Tests))
				remote += len(group.Tests)
				continue
			}
			registry := tooltag.NewRegistry(tooltag.ExactArguments())
			if !assert.NoError(t, registry.Register(echoRaw("t", encode(t, schema))), name) {
				continue
			}
			for _, c := range group.Tests {
				want := tooltag.CodeValidationFailed
				if c.Valid {
					want = ok
				}
				res := registry.Invoke(t.Context(), "t", `{"value":`+string(c.Data)+`}`)
				if assert.Equal(t, want, codeOf(res), "%s: %s: %s", name, c.Description, res.Text()) {
					agreed++
				}
			}
		}
	}
	t.Logf("%d verdicts agree; %d cases cannot apply", agreed, remote)
	assert.Greater(t, agreed, 1200)
}
