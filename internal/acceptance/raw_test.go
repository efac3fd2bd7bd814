package acceptance_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/corpus"
)

func TestGitHubDefinitionsRegister(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(corpus.Dir(t, "github-mcp"), "tools", "*.snap"))
	require.NoError(t, err)
	require.Len(t, files, 117)
	for _, file := range files {
		def := readLines[struct {
			Name        string
			InputSchema json.RawMessage
		}](t, file)[0]
		// A registry each, since some files are variants of one tool.
		registry := register(t, echoRaw(def.Name, def.InputSchema))
		sameJSON(t, string(def.InputSchema), string(registry.Tools()[0].Definition().InputSchema), "published unchanged")

		fits := validatorOf(t, def.InputSchema).Validate(map[string]any{}) == nil
		assert.Equal(t, fits, registry.Invoke(t.Context(), def.Name, `{}`).Success, def.Name)
		failure := failed(t, registry.Invoke(t.Context(), def.Name, `{"no_such_key":1}`), tooltag.CodeValidationFailed)
		assert.Contains(t, pathsOf(failure), "/no_such_key", def.Name)
	}
}

func TestRawObjectsAreCheckedAsClosed(t *testing.T) {
	const a = `"properties":{"a":{"type":"integer"}}`
	for _, c := range []struct {
		name, keywords, arguments string
		runs                      bool
	}{
		{"listed properties", a, `{"b":1}`, false},
		{"a root that lists none", `"title":"t"`, `{"b":1}`, false},
		{"nested", `"properties":{"o":{"type":"object",` + a + `}}`, `{"o":{"b":1}}`, false},
		{"in a list", `"properties":{"l":{"type":"array","items":{"type":"object",` + a + `}}}`, `{"l":[{"b":1}]}`, false},
		{"behind a reference", `"properties":{"o":{"$ref":"#/$defs/o"}},"$defs":{"o":{"type":"object",` + a + `}}`, `{"o":{"b":1}}`, false},
		{"a nested object that lists none", `"properties":{"o":{"type":"object"}}`, `{"o":{"b":1}}`, true},
		{"additionalProperties", a + `,"additionalProperties":true`, `{"b":1}`, true},
		{"patternProperties", a + `,"patternProperties":{"^x":{}}`, `{"b":1}`, true},
		{"allOf", `"allOf":[{` + a + `},{"properties":{"b":{}}}]`, `{"a":1,"b":1}`, true},
		{"anyOf beside properties", a + `,"anyOf":[{"properties":{"b":{}},"required":["b"]}]`, `{"a":1,"b":1}`, true},
		{"if and then", a + `,"if":{"properties":{"a":{"const":1}}},"then":{"properties":{"b":{}}}`, `{"a":1,"b":1}`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			schema := `{"type":"object",` + c.keywords + `}`
			registry := register(t, list(echoRaw("t", schema), echoRaw("exact", schema, tooltag.ExactArguments())))
			res := registry.Invoke(t.Context(), "t", c.arguments)
			assert.Equal(t, c.runs, res.Success, res.Text())
			succeeded(t, registry.Invoke(t.Context(), "exact", c.arguments))
			sameJSON(t, schema, string(registry.Tools()[0].Definition().InputSchema))
		})
	}
}

func TestRawKeepsValuesByteForByte(t *testing.T) {
	registry := register(t, echoRaw("t", `{"type":"object","properties":{"v":{},"n":{"type":"integer"},"d":{"default":1}}}`))
	for _, value := range []string{`1.50`, `1E+2`, `-0`, `123456789012345678901234567890`, `"\u00e9\/<"`, `{"z":1,"a":2}`} {
		for _, n := range []string{`1`, `"1"`} {
			assert.Contains(t, succeeded(t, registry.Invoke(t.Context(), "t", `{"v":`+value+`,"n":`+n+`}`)), `"v":`+value)
		}
	}
}

func TestRawDefaults(t *testing.T) {
	registry := register(t, echoRaw("t", `{"type":"object","properties":{
		"good":{"type":"integer","default":5},
		"wrongType":{"type":"integer","default":"five"},
		"notListed":{"type":"string","enum":["a"],"default":"b"},
		"nullable":{"type":["string","null"],"default":"x"},
		"rows":{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer","default":1}}}}}}`))
	for arguments, want := range map[string]string{
		`{}`:                                `{"good":5,"nullable":"x"}`,
		`{"good":0,"nullable":null}`:        `{"good":0,"nullable":null}`,
		`{"good":null,"rows":[{"n":2},{}]}`: `{"good":5,"nullable":"x","rows":[{"n":2},{"n":1}]}`,
	} {
		sameJSON(t, want, succeeded(t, registry.Invoke(t.Context(), "t", arguments)), arguments)
	}
}

func TestRawDrafts(t *testing.T) {
	registry := register(t, list(
		echoRaw("draft7", `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",
			"properties":{"p":{"type":"array","items":[{"$ref":"#/definitions/n"}],"additionalItems":false}},"definitions":{"n":{"type":"integer"}}}`),
		echoRaw("draft2020", `{"type":"object","properties":{"p":{"type":"array","prefixItems":[{"type":"integer"}],"items":false}}}`),
	))
	for _, tool := range registry.Tools() {
		succeeded(t, registry.Invoke(t.Context(), tool.Name(), `{"p":[1]}`))
		sameJSON(t, `{"p":[1]}`, succeeded(t, registry.Invoke(t.Context(), tool.Name(), `{"p":["1"]}`)))
		failed(t, registry.Invoke(t.Context(), tool.Name(), `{"p":[true]}`), tooltag.CodeValidationFailed)
		failed(t, registry.Invoke(t.Context(), tool.Name(), `{"p":[1,2]}`), tooltag.CodeValidationFailed)
	}
}

func TestRawNeverLoadsAReference(t *testing.T) {
	const schema = `{"type":"string"}`
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, schema)
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("s.json", []byte(schema), 0o600))
	file, err := filepath.Abs("s.json")
	require.NoError(t, err)

	for _, ref := range []string{server.URL + "/s.json", "file://" + filepath.ToSlash(file), "s.json"} {
		tool := echoRaw("t", fmt.Sprintf(`{"type":"object","properties":{"a":{"$ref":%q}}}`, ref))
		assert.Error(t, tooltag.NewRegistry().Register(tool), ref)
	}
	assert.Zero(t, requests.Load())
}

func TestRawFaults(t *testing.T) {
	for name, tool := range map[string]*tooltag.Tool{
		"not JSON":      echoRaw("t", `{"type":`),
		"not an object": echoRaw("t", `{"type":"string"}`),
		"dangling ref":  echoRaw("t", `{"type":"object","properties":{"a":{"$ref":"#/$defs/none"}}}`),
		"bad name":      echoRaw("a.b", `{"type":"object"}`),
		"no handler":    tooltag.Raw(tooltag.Definition{Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil),
	} {
		assert.Error(t, tooltag.NewRegistry().Register(tool), name)
	}
}

func TestRawResultPassesThrough(t *testing.T) {
	failure := &tooltag.ToolError{Code: "UPSTREAM", Message: "down"}
	for _, want := range []tooltag.ToolResult{failure.Result(), {Success: true, Data: 7, Output: []tooltag.Content{{Text: "seven"}}}} {
		def := tooltag.Definition{Name: "t", Description: "Relays", InputSchema: json.RawMessage(`{"type":"object"}`)}
		got := register(t, tooltag.Raw(def, func(context.Context, tooltag.Call) (any, error) { return want, nil })).Invoke(t.Context(), "t", nil)
		assert.Equal(t, codeOf(want), codeOf(got))
		assert.Equal(t, want.Text(), got.Text())
		assert.Equal(t, want.Data, got.Data)
	}
}

func TestABadKeyIsExplainedAlikeForBothKinds(t *testing.T) {
	type stock struct {
		Sizes map[string]int `json:"sizes" validate:"dive,keys,oneof=s m,endkeys"`
		Codes map[string]int `json:"codes" validate:"dive,keys,min=2,endkeys"`
	}
	for kind, tool := range echoes[stock]("t") {
		res := register(t, tool).Invoke(t.Context(), "t", `{"sizes":{"xl":1},"codes":{"a":1}}`)
		assert.ElementsMatch(t, []tooltag.Issue{
			{Path: "/sizes/xl", Message: `as a key, expected one of "s", "m", got "xl"`},
			{Path: "/codes/a", Message: "as a key, must have at least 2 characters, got 1"},
		}, failed(t, res, tooltag.CodeValidationFailed).Issues, kind)
	}
}

func TestADependencyBetweenListedKeysLeavesAnObjectClosed(t *testing.T) {
	for _, keyword := range []string{`"dependentRequired"`, `"$schema":"http://json-schema.org/draft-07/schema#","dependencies"`} {
		call := func(needed, arguments string) tooltag.ToolResult {
			schema := fmt.Sprintf(`{"type":"object","properties":{"from":{},"to":{}},%s:{"from":[%q]}}`, keyword, needed)
			return register(t, echoRaw("t", schema)).Invoke(t.Context(), "t", arguments)
		}
		succeeded(t, call("to", `{"from":1,"to":2}`))
		assert.Equal(t, []string{"/to"}, pathsOf(failed(t, call("to", `{"from":1}`), tooltag.CodeValidationFailed)))
		assert.Equal(t, []string{"/form"}, pathsOf(failed(t, call("to", `{"form":1}`), tooltag.CodeValidationFailed)))
		succeeded(t, call("unlisted", `{"from":1,"unlisted":2}`))
	}
}
