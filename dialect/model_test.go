package dialect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

// A writer stands in for a model: it writes arguments under a schema.
type writer struct {
	root dict
	rand *rand.Rand
}

func (w writer) deref(s dict) dict {
	if ref, ok := s["$ref"].(string); ok {
		return asDict(asDict(w.root["$defs"])[strings.TrimPrefix(ref, "#/$defs/")])
	}
	return s
}

func bound(s dict, keyword string, fallback int) int {
	number, _ := s[keyword].(json.Number)
	if n, err := strconv.Atoi(string(number)); err == nil {
		return n
	}
	return fallback
}

// write returns a random value that usually fits s.
func (w writer) write(s dict, depth int) any {
	if depth > 12 {
		return nil
	}
	s = w.deref(s)
	pick := func(list []any) any { return list[w.rand.IntN(len(list))] }
	if forms := slices.Concat(asList(s["anyOf"]), asList(s["oneOf"])); len(forms) > 0 {
		return w.write(asDict(pick(forms)), depth)
	}
	if s["enum"] != nil {
		return pick(asList(s["enum"]))
	}
	kind := s["type"]
	if asList(kind) != nil {
		kind = pick(asList(kind))
	}
	switch kind {
	case "object":
		value := dict{}
		for _, name := range slices.Sorted(maps.Keys(asDict(s["properties"]))) {
			if slices.Contains(asList(s["required"]), any(name)) || depth < 5 && w.rand.IntN(2) == 0 {
				value[name] = w.write(asDict(asDict(s["properties"])[name]), depth+1)
			}
		}
		if values := asDict(s["additionalProperties"]); values != nil {
			value["1"] = w.write(values, depth+1)
		}
		return value
	case "array":
		value := []any{}
		for range min(bound(s, "minItems", 0)+w.rand.IntN(max(1, 4-depth)), bound(s, "maxItems", 9)) {
			value = append(value, w.write(asDict(s["items"]), depth+1))
		}
		return value
	case "integer", "number":
		return json.Number(strconv.Itoa(min(max(bound(s, "minimum", 0), 1)+w.rand.IntN(3), bound(s, "maximum", 99))))
	case "boolean":
		return w.rand.IntN(2) == 0
	case "null":
		return nil
	}
	switch s["format"] {
	case "date-time":
		return "2027-03-04T10:00:00Z"
	case "email":
		return "ada@example.com"
	case "uri":
		return "https://example.com/a"
	}
	return "100s" // a duration and base64 too
}

// fill returns value as OpenAI's strict mode makes a model write it: with null for each property left out.
func (w writer) fill(s dict, value any) any {
	s = w.deref(s)
	for _, form := range asList(s["anyOf"]) {
		filled := w.fill(asDict(form), value)
		branch, err := compile(dict{"anyOf": []any{form}, "$defs": maps.Collect(maps.All(asDict(w.root["$defs"])))})
		if err == nil && branch.Validate(filled) == nil {
			return filled
		}
	}
	switch value := value.(type) {
	case dict:
		filled := maps.Clone(value)
		for name, property := range asDict(s["properties"]) {
			filled[name] = w.fill(asDict(property), value[name])
		}
		return filled
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = w.fill(asDict(s["items"]), item)
		}
		return filled
	}
	return value
}

// send returns the call that a model makes, to mean value, under an exported tool. The exported schema must admit it.
func send(t testing.TB, d dialect.Dialect, tool declared, value any) string {
	t.Helper()
	if tool.strict && (d == dialect.OpenAIChat || d == dialect.OpenAIResponses) {
		value = writer{root: tool.schema}.fill(tool.schema, value)
	}
	require.NoError(t, tool.compiled.Validate(value), "%s cannot send %s under %s", d, encode(value), encode(tool.schema))
	return encode(value)
}

// A binder returns the value that a tool would get for some arguments.
type binder func(arguments string) (any, error)

// through binds by calling an echoing tool. A call that needs repair counts as refused.
func through(r *tooltag.Registry, name string) binder {
	return func(arguments string) (any, error) {
		result := r.Invoke(context.Background(), name, arguments)
		if !result.Success || len(result.Metadata.Repairs) > 0 {
			return nil, fmt.Errorf("%s %v", result.Text(), result.Metadata.Repairs)
		}
		return decode([]byte(result.Text())), nil
	}
}

// roundTrip checks that a model can make a call under the exported schema, and that it binds as value itself does.
// It reports false, having checked nothing, if the tool does not take value.
func roundTrip(t testing.TB, bind binder, d dialect.Dialect, tool declared, value any) bool {
	t.Helper()
	want, err := bind(encode(value))
	if err != nil {
		return false
	}
	sent := send(t, d, tool, value)
	got, err := bind(sent)
	require.NoError(t, err, "%s: %s sent %s", tool.name, d, sent)
	require.Equal(t, want, got, "%s: %s sent %s", tool.name, d, sent)
	return true
}

// A tally counts what a set of tools came to in one dialect.
type tally struct {
	tools, strict, calls int
}

type tallies map[dialect.Dialect]*tally

// exercise exports one tool in every dialect, and round-trips the given values and some random ones.
// A nil bind calls the tool.
func (all tallies) exercise(t testing.TB, tool *tooltag.Tool, random int, bind binder, values ...any) {
	t.Helper()
	r := registryOf(t, tool)
	if bind == nil {
		bind = through(r, tool.Name())
	}
	w := writer{asDict(decode(tool.Definition().InputSchema)), rand.New(rand.NewPCG(1, 2))}
	for range random {
		values = append(values, w.write(w.root, 0))
	}
	for _, d := range dialects {
		if all[d] == nil {
			all[d] = &tally{}
		}
		tools, warnings := export(t, r, d)
		asked := tool.Hints().Strict && slices.Contains(strictDialects, d)
		require.Equal(t, asked && !tools[0].strict, slices.Contains(codes(warnings), dialect.WarnNotStrict), "%s %s", d, tool.Name())
		if all[d].tools++; tools[0].strict {
			require.True(t, asked)
			all[d].strict++
		}
		for _, value := range values {
			if roundTrip(t, bind, d, tools[0], value) {
				all[d].calls++
			}
		}
	}
}

func (all tallies) log(t testing.TB) {
	for _, d := range dialects {
		t.Logf("%-16s %d tools, %d strict, %d calls bound", d, all[d].tools, all[d].strict, all[d].calls)
		require.Greater(t, all[d].calls, all[d].tools/2, "too few calls were tried")
	}
}

// bothWays runs a test without the strict hint and with it.
func bothWays(t *testing.T, test func(t *testing.T, hints tooltag.Option, strict bool)) {
	for name, strict := range map[string]bool{"plain": false, "strict": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, tooltag.WithHints(tooltag.Hints{Strict: strict}), strict)
		})
	}
}
