package width_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// documents decodes every JSON document in the corpus files that match pattern.
func documents[T any](b *testing.B, pattern string) (all []T) {
	root := os.Getenv("TOOLTAG_CORPUS")
	if root == "" {
		b.Skip("TOOLTAG_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(root, "data", pattern))
	require.NoError(b, err)
	require.NotEmpty(b, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(b, err)
		for dec := json.NewDecoder(strings.NewReader(string(text))); dec.More(); {
			var doc T
			require.NoError(b, dec.Decode(&doc))
			all = append(all, doc)
		}
	}
	return all
}

func githubSchemas(b *testing.B) (schemas []json.RawMessage) {
	for _, tool := range documents[struct{ InputSchema json.RawMessage }](b, "github-mcp/tools/*.snap") {
		schemas = append(schemas, tool.InputSchema)
	}
	return schemas
}

func bfclSchemas(b *testing.B) (schemas []json.RawMessage) {
	fromPython := strings.NewReplacer(
		`"type": "dict"`, `"type": "object"`, `"type": "float"`, `"type": "number"`,
		`"type": "tuple"`, `"type": "array"`, `"type": "any"`, `"$comment": "any"`)
	type row struct {
		Function []struct{ Parameters json.RawMessage }
	}
	for _, r := range documents[row](b, "bfcl/BFCL_v4_simple_python.json") {
		schemas = append(schemas, json.RawMessage(fromPython.Replace(string(r.Function[0].Parameters))))
	}
	return schemas
}

// outline is the part of a schema from which a call can be made up.
type outline struct {
	Type       any
	Enum       []any
	Minimum    float64
	Items      *outline
	Properties map[string]*outline
	OneOf      []*outline
	AnyOf      []*outline
}

// sample fills in every property.
func (o *outline) sample() any {
	switch {
	case o == nil:
	case len(o.Enum) > 0:
		return o.Enum[len(o.Enum)-1]
	case len(o.OneOf)+len(o.AnyOf) > 0:
		return append(o.OneOf, o.AnyOf...)[0].sample()
	case o.Type == "object":
		object := map[string]any{}
		for name, property := range o.Properties {
			object[name] = property.sample()
		}
		return object
	case o.Type == "array":
		return []any{o.Items.sample(), o.Items.sample()}
	case o.Type == "integer", o.Type == "number":
		return o.Minimum + 1
	case o.Type == "boolean":
		return true
	}
	return "some ordinary text"
}

// BenchmarkCorpus registers real definitions as Raw tools, and calls them in turn with every property filled in.
func BenchmarkCorpus(b *testing.B) {
	for _, set := range []struct {
		name string
		load func(*testing.B) []json.RawMessage
	}{{"github", githubSchemas}, {"bfcl", bfclSchemas}} {
		b.Run("set="+set.name, func(b *testing.B) {
			schemas := set.load(b)
			registerAll := func(b *testing.B) *tooltag.Registry {
				tools := make([]*tooltag.Tool, len(schemas))
				for i, schema := range schemas {
					tools[i] = acceptRaw(toolName(i), schema)
				}
				return register(b, tools)
			}
			b.Run("op=register", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					registerAll(b)
				}
				b.ReportMetric(float64(len(schemas)), "tools")
			})
			registry := registerAll(b)
			for _, op := range []struct {
				want   outcome
				format string
			}{{valid, "%s"}, {repaired, "```json\n%s\n```"}} {
				var calls []tooltag.Call
				for i, schema := range schemas {
					var o outline
					require.NoError(b, json.Unmarshal(schema, &o))
					arguments, err := json.Marshal(o.sample())
					require.NoError(b, err)
					// A made-up call can break a rule that outline does not know.
					if call := newCall(toolName(i), fmt.Sprintf(op.format, arguments)); outcomeOf(registry.Dispatch(b.Context(), call)) == op.want {
						calls = append(calls, call)
					}
				}
				require.Greater(b, len(calls), len(schemas)*9/10)
				b.Run("op="+string(op.want), func(b *testing.B) {
					var n int
					measure(b, op.want, func(ctx context.Context) tooltag.ToolResult {
						n++
						return registry.Dispatch(ctx, calls[n%len(calls)])
					})
					b.ReportMetric(float64(len(calls)), "tools")
				})
			}
		})
	}
}
