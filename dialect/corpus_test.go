package dialect_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
	"github.com/tooltag/tooltag/internal/corpus"
)

func glob(t testing.TB, pattern ...string) []string {
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func readFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func githubTools(t testing.TB, opts ...tooltag.Option) []*tooltag.Tool {
	var tools []*tooltag.Tool
	for _, path := range glob(t, corpus.Dir(t, "github-mcp"), "tools", "*.snap") {
		var snap struct {
			Description string
			InputSchema json.RawMessage
		}
		require.NoError(t, json.Unmarshal(readFile(t, path), &snap))
		name := strings.TrimSuffix(filepath.Base(path), ".snap")
		tools = append(tools, rawTool(tooltag.Definition{Name: name, Description: snap.Description, InputSchema: snap.InputSchema}, opts...))
	}
	require.Len(t, tools, 117)
	return tools
}

func TestGitHubDefinitions(t *testing.T) {
	bothWays(t, func(t *testing.T, hints tooltag.Option, strict bool) {
		tools, all := githubTools(t, hints), tallies{}
		for _, tool := range tools {
			all.exercise(t, tool, scale(3, 50), nil)
		}
		all.log(t)
		if strict {
			assert.Equal(t, 114, all[dialect.OpenAIChat].strict)
			assert.Equal(t, 115, all[dialect.Anthropic].strict)
		}
		together := registryOf(t, tools...)
		for _, d := range dialects {
			exported, _ := export(t, together, d)
			t.Logf("%-16s %d strict in one request", d, len(slices.DeleteFunc(exported, func(tool declared) bool { return !tool.strict })))
		}
	})
}

// bfclTypes respells BFCL's Python types.
var bfclTypes = strings.NewReplacer(`"type": "dict"`, `"type": "object"`, `"type": "float"`, `"type": "number"`,
	`"type": "tuple"`, `"type": "array"`, `"type": "any"`, `"$comment": "any"`)

// bfclValue takes the first acceptable value of each parameter, at every level.
func bfclValue(v any) any {
	switch v := v.(type) {
	case dict:
		value := dict{}
		for name, acceptable := range v {
			if list := asList(acceptable); len(list) > 0 && list[0] != "" && list[0] != nil {
				value[name] = bfclValue(list[0])
			}
		}
		return value
	case []any:
		value := []any{}
		for _, item := range v {
			value = append(value, bfclValue(item))
		}
		return value
	}
	return v
}

func TestBFCLDefinitions(t *testing.T) {
	dir := corpus.Dir(t, "bfcl")
	bothWays(t, func(t *testing.T, hints tooltag.Option, strict bool) {
		all := tallies{}
		for _, path := range glob(t, dir, "BFCL_*.json") {
			answers := slices.Collect(bytes.Lines(readFile(t, filepath.Join(dir, "possible_answer", filepath.Base(path)))))
			for i, line := range slices.Collect(strings.Lines(bfclTypes.Replace(string(readFile(t, path))))) {
				var row struct {
					Function []struct {
						Name, Description string
						Parameters        json.RawMessage
					}
				}
				require.NoError(t, json.Unmarshal([]byte(line), &row))
				for _, f := range row.Function {
					var expected []any
					for _, call := range asList(asDict(decode(answers[i]))["ground_truth"]) {
						if arguments := asDict(call)[f.Name]; arguments != nil {
							expected = append(expected, bfclValue(arguments))
						}
					}
					def := tooltag.Definition{Name: strings.ReplaceAll(f.Name, ".", "_"), Description: f.Description, InputSchema: f.Parameters}
					all.exercise(t, rawTool(def, hints), scale(0, 5), nil, expected...)
				}
			}
		}
		all.log(t)
		assert.Equal(t, 1677, all[dialect.Gemini].tools)
		if strict {
			assert.Equal(t, 1662, all[dialect.OpenAIChat].strict)
			assert.Equal(t, 1662, all[dialect.Anthropic].strict)
		}
	})
}

// The official test suite has every keyword in every odd position. Each of its schemas must give a list that the
// provider takes, and outside strict mode the list must admit every value that the schema does.
func TestJSONSchemaSuite(t *testing.T) {
	t.Parallel()
	schemas, values := 0, 0
	for _, path := range glob(t, corpus.Dir(t, "json-schema-test-suite"), "tests", "draft2020-12", "*.json") {
		for _, group := range asList(decode(readFile(t, path))) {
			group := asDict(group)
			inner := asDict(group["schema"])
			if inner == nil {
				continue
			}
			atRoot := encode(inner)
			if inner["$id"] == nil {
				inner["$id"] = "https://example.com/value"
			}
			for wrapped, schema := range map[bool]string{false: atRoot, true: encode(dict{"type": "object", "properties": dict{"v": inner}})} {
				for _, strict := range []bool{false, true} {
					r := tooltag.NewRegistry()
					if r.Register(schemaTool("tool", schema, tooltag.WithHints(tooltag.Hints{Strict: strict}))) != nil {
						continue // a remote reference, or a root that is no object
					}
					schemas++
					for _, d := range dialects {
						list, _, _ := dialect.Export(r, d)
						tools, problems := check(d, list)
						if !assert.Empty(t, problems, "%s\n%s\n%s", d, schema, list) || !wrapped || strict || strings.Contains(schema, "$dynamic") {
							continue
						}
						for _, test := range asList(group["tests"]) {
							if test := asDict(test); test["valid"] == true {
								values++
								assert.NoError(t, tools[0].compiled.Validate(dict{"v": test["data"]}),
									"%s: %s: %s\n%s\n%s", d, group["description"], test["description"], schema, encode(tools[0].schema))
							}
						}
					}
				}
			}
		}
	}
	t.Logf("%d schemas, %d values", schemas, values)
	assert.Greater(t, schemas, 700)
}
