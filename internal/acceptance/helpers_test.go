package acceptance_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math/big"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func long() bool { return os.Getenv("TOOLTAG_LONG") == "1" }

func readOnly() tooltag.Option      { return tooltag.WithHints(tooltag.Hints{ReadOnly: true}) }
func idempotent() tooltag.Option    { return tooltag.WithHints(tooltag.Hints{Idempotent: true}) }
func needsDecision() tooltag.Option { return tooltag.WithHints(tooltag.Hints{Approval: true}) }

func register(t testing.TB, tools any, opts ...tooltag.Option) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(tools, opts...))
	return registry
}

func list(tools ...*tooltag.Tool) []*tooltag.Tool { return tools }

// echo returns a Go tool whose result is its input.
func echo[In any](name string, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Returns its arguments", func(_ context.Context, in In) (In, error) { return in, nil }, opts...)
}

// echoRaw returns a Raw tool whose result is the text of the arguments that its handler got.
func echoRaw[S ~string | ~[]byte](name string, schema S, opts ...tooltag.Option) *tooltag.Tool {
	def := tooltag.Definition{Name: name, Description: "Returns its arguments", InputSchema: json.RawMessage(schema)}
	return tooltag.Raw(def, func(_ context.Context, call tooltag.Call) (any, error) { return string(call.Arguments), nil }, opts...)
}

// echoes returns a Go tool and a Raw tool with the same schema, by kind.
func echoes[In any](name string, opts ...tooltag.Option) map[string]*tooltag.Tool {
	tool := echo[In](name, opts...)
	return map[string]*tooltag.Tool{"go": tool, "raw": echoRaw(name, tool.Definition().InputSchema, opts...)}
}

// succeeded returns the model's text.
func succeeded(t testing.TB, res tooltag.ToolResult) string {
	t.Helper()
	require.True(t, res.Success, "%.1000s", res.Text())
	require.NoError(t, res.Err())
	return res.Text()
}

func failed(t testing.TB, res tooltag.ToolResult, code tooltag.Code) tooltag.ToolError {
	t.Helper()
	require.Equal(t, code, codeOf(res), "%.1000s", res.Text())
	require.Error(t, res.Err())
	return *res.Error
}

// ok stands for success where a code is expected.
const ok tooltag.Code = "ok"

func codeOf(res tooltag.ToolResult) tooltag.Code {
	if res.Success {
		return ok
	}
	return res.Error.Code
}

func pathsOf(failure tooltag.ToolError) (paths []string) {
	for _, issue := range failure.Issues {
		paths = append(paths, issue.Path)
	}
	return paths
}

func encode(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

// decode keeps numbers as json.Number.
func decode[S ~string | ~[]byte](t testing.TB, text S) any {
	t.Helper()
	v, err := jsonschema.UnmarshalJSON(bytes.NewReader([]byte(text)))
	require.NoError(t, err, "%.1000s", text)
	return v
}

// readLines decodes a file of JSON documents, keeping numbers as json.Number.
func readLines[T any](t testing.TB, file string) (all []T) {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	for dec.More() {
		var doc T
		require.NoError(t, dec.Decode(&doc))
		all = append(all, doc)
	}
	return all
}

// transform copies a decoded value, passing each part through fn, innermost first.
func transform(v any, fn func(any) any) any {
	switch v := v.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			object[key] = transform(member, fn)
		}
		return fn(object)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = transform(item, fn)
		}
		return fn(items)
	}
	return fn(v)
}

// exact spells each number one way. Unlike assert.JSONEq, comparing by it does not round to float64.
func exact(v any) any {
	return transform(v, func(v any) any {
		if n, isNumber := v.(json.Number); isNumber {
			r, _ := new(big.Rat).SetString(string(n))
			return json.Number(r.RatString())
		}
		return v
	})
}

func sameJSON(t testing.TB, want, got string, context ...any) {
	t.Helper()
	require.Equal(t, exact(decode(t, want)), exact(decode(t, got)), context...)
}

// compile builds the independent validator, which may load nothing.
func compile(schema any, configure ...func(*jsonschema.Compiler)) (*jsonschema.Schema, error) {
	const id = "mem:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	for _, fn := range configure {
		fn(compiler)
	}
	if err := compiler.AddResource(id, schema); err != nil {
		return nil, err
	}
	return compiler.Compile(id)
}

func validatorOf(t testing.TB, schema json.RawMessage, configure ...func(*jsonschema.Compiler)) *jsonschema.Schema {
	t.Helper()
	compiled, err := compile(decode(t, schema), configure...)
	require.NoError(t, err, "%s", schema)
	return compiled
}
