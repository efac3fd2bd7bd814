package acceptance_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// A style is a way to write a value that is nearly JSON.
type style struct{ python, bareKeys, trailingCommas bool }

var (
	identifier   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	plainInteger = regexp.MustCompile(`^[1-9][0-9]*$`)
)

func (st style) write(t *testing.T, v any) string {
	var parts []string
	join := func(open, end string) string {
		if st.trailingCommas && len(parts) > 0 {
			end = "," + end
		}
		return open + strings.Join(parts, ",") + end
	}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			name := key
			if !st.bareKeys || !identifier.MatchString(key) {
				name = st.write(t, key)
			}
			parts = append(parts, name+":"+st.write(t, v[key]))
		}
		return join("{", "}")
	case []any:
		for _, item := range v {
			parts = append(parts, st.write(t, item))
		}
		return join("[", "]")
	case string:
		if st.python {
			return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(v) + "'"
		}
	case bool:
		if st.python {
			return map[bool]string{true: "True", false: "False"}[v]
		}
	}
	return encode(t, v)
}

// valueDamage lists the repairable faults in a value. Each leaves alone what it does not apply to.
func valueDamage(t *testing.T, root *bfclSchema) map[string]func(*bfclSchema, any) any {
	quote := func(types ...string) func(*bfclSchema, any) any {
		return func(s *bfclSchema, v any) any {
			if s != root && slices.Contains(types, s.Type) {
				return encode(t, v)
			}
			return v
		}
	}
	respell := func(spell func(string) string) func(*bfclSchema, any) any {
		return func(s *bfclSchema, v any) any {
			object, isObject := v.(map[string]any)
			if !isObject || len(s.Properties) == 0 {
				return v
			}
			respelt := map[string]any{}
			for key, member := range object {
				if onlyMatch(key, slices.Collect(maps.Keys(s.Properties))) {
					key = spell(key)
				}
				respelt[key] = member
			}
			return respelt
		}
	}
	return map[string]func(*bfclSchema, any) any{
		"quoted numbers":  quote("integer", "number"),
		"quoted booleans": quote("boolean"),
		"JSON in strings": quote("array", "object"),
		"key case":        respell(strings.ToUpper),
		"key dashes":      respell(func(key string) string { return strings.ReplaceAll(key, "_", "-") }),
		"enum case": func(s *bfclSchema, v any) any {
			var values []string
			for _, value := range s.Enum {
				values = append(values, fmt.Sprint(value))
			}
			if text, isString := v.(string); isString && onlyMatch(text, values) {
				return strings.ToUpper(text)
			}
			return v
		},
		"integers for strings": func(s *bfclSchema, v any) any {
			if text, _ := v.(string); s.Type == "string" && plainInteger.MatchString(text) {
				return json.Number(text)
			}
			return v
		},
		"one value for a list": func(s *bfclSchema, v any) any {
			if items, _ := v.([]any); s.Type == "array" && len(items) == 1 && s.Items.Type != "array" {
				if text, isString := items[0].(string); !isString || text != "" && text != "null" && !strings.ContainsAny(text, "[,") {
					return items[0]
				}
			}
			return v
		},
	}
}

// onlyMatch reports whether exactly one of names is name, apart from case, "_" and "-".
func onlyMatch(name string, names []string) bool {
	fold := func(s string) string {
		return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), "-", ""))
	}
	return len(slices.DeleteFunc(names, func(other string) bool { return fold(other) != fold(name) })) == 1
}

// damaged returns the call's text with each kind of repairable fault.
func (c bfclCall) damaged(t *testing.T) map[string]string {
	schema, text := c.function.Parameters, encode(t, c.arguments)
	texts := map[string]string{
		"fence":           "```json\n" + text + "\n```",
		"double encoding": encode(t, text),
		"twice":           text + text,
		"trailing commas": style{trailingCommas: true}.write(t, c.arguments),
		"Python":          style{python: true}.write(t, c.arguments),
		"bare keys":       style{bareKeys: true}.write(t, c.arguments),
	}
	if schema.Properties["arguments"] == nil {
		texts["wrapper"] = `{"arguments":` + text + `}`
		if schema.Properties["name"] == nil {
			texts["envelope"] = fmt.Sprintf(`{"name":%q,"arguments":%s}`, c.toolName(), text)
		}
	}
	damage := valueDamage(t, schema)
	for name, fn := range damage {
		texts[name] = encode(t, schema.rewrite(c.arguments, fn))
	}
	several := schema.rewrite(c.arguments, func(s *bfclSchema, v any) any {
		return damage["key case"](s, damage["quoted numbers"](s, damage["enum case"](s, v)))
	})
	texts["several"] = "```\n" + style{true, true, true}.write(t, several) + "\n```"
	maps.DeleteFunc(texts, func(_, damaged string) bool { return damaged == text })
	return texts
}

func TestBFCLAsRawTools(t *testing.T) {
	t.Parallel()
	calls := bfclCalls(t, "simple_python", "multiple", "parallel", "parallel_multiple")
	require.Len(t, calls, 1747)
	var reached, repaired, cuts int
	for _, c := range calls {
		t.Run(c.id, func(t *testing.T) {
			registry := register(t, echoRaw(c.toolName(), encode(t, c.function.Parameters)))
			invoke := func(arguments string) tooltag.ToolResult {
				return registry.Invoke(t.Context(), c.toolName(), arguments)
			}
			text, want := encode(t, c.arguments), encode(t, c.received())

			for end := 1; end < len(text); end++ {
				if res := invoke(text[:end]); codeOf(res) != tooltag.CodeTruncatedArguments || res.Metadata.Attempts > 0 {
					t.Fatalf("%s gave %s", text[:end], res.Text())
				}
				cuts++
			}
			res := invoke(text)
			if !c.fits(t) {
				assert.True(t, !res.Success || len(res.Metadata.Repairs) > 0, "a misfit ran as it was")
				return
			}
			sameJSON(t, want, succeeded(t, res))
			require.Empty(t, res.Metadata.Repairs)
			reached++

			for way, damaged := range c.damaged(t) {
				res := invoke(damaged)
				require.True(t, res.Success, "%s: %s gave %s", way, damaged, res.Text())
				sameJSON(t, want, res.Text(), "%s: %s", way, damaged)
				require.NotEmpty(t, res.Metadata.Repairs, way)
				repaired++
			}
		})
	}
	t.Logf("%d of %d calls reached their handler unrepaired; %d damaged calls were restored; %d cut calls were refused", reached, len(calls), repaired, cuts)
}
