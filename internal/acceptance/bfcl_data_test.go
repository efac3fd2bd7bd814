package acceptance_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/internal/corpus"
)

// A bfclSchema holds the keywords of the Berkeley Function Calling Leaderboard's definitions that bear on a call.
type bfclSchema struct {
	Type        string                 `json:"type,omitempty"`
	Description string                 `json:"description,omitempty"`
	Properties  map[string]*bfclSchema `json:"properties,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Items       *bfclSchema            `json:"items,omitempty"`
	Enum        []any                  `json:"enum,omitempty"`
	Default     any                    `json:"default,omitempty"`
	Maximum     any                    `json:"maximum,omitempty"`

	goodDefault any // Default, if it fits this schema
}

type bfclFunction struct {
	Name, Description string
	Parameters        *bfclSchema
}

type bfclCall struct {
	id        string // the row's, and the call's place in it
	function  bfclFunction
	arguments any
}

func (c bfclCall) toolName() string { return strings.ReplaceAll(c.function.Name, ".", "_") }

func bfclCalls(t *testing.T, sets ...string) (calls []bfclCall) {
	dir := corpus.Dir(t, "bfcl")
	for _, set := range sets {
		file := "BFCL_v4_" + set + ".json"
		rows := readLines[struct {
			ID       string
			Function []bfclFunction
		}](t, filepath.Join(dir, file))
		answers := readLines[struct {
			ID    string
			Calls []map[string]any `json:"ground_truth"`
		}](t, filepath.Join(dir, "possible_answer", file))
		for i, row := range rows {
			require.Equal(t, row.ID, answers[i].ID)
			for n, answer := range answers[i].Calls {
				at := slices.IndexFunc(row.Function, func(f bfclFunction) bool { return answer[f.Name] != nil })
				require.GreaterOrEqual(t, at, 0, row.ID)
				f := row.Function[at]
				f.Parameters.prepare(t)
				// In three answers it is only an optional value that breaks the schema.
				arguments := choose(answer[f.Name], false)
				if f.Parameters.misfit(t, arguments) != "" {
					arguments = choose(answer[f.Name], true)
				}
				calls = append(calls, bfclCall{fmt.Sprintf("%s/%d", row.ID, n), f, arguments})
			}
		}
	}
	return calls
}

// choose takes the first acceptable value of each parameter. "" allows leaving it out, which sparse does.
func choose(answer any, sparse bool) any {
	switch answer := answer.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, member := range answer {
			acceptable, isList := member.([]any)
			if !isList {
				acceptable = []any{member}
			}
			if sparse && slices.Contains(acceptable, "") {
				continue
			}
			if i := slices.IndexFunc(acceptable, func(v any) bool { return v != "" && v != nil }); i >= 0 {
				object[key] = choose(acceptable[i], sparse)
			}
		}
		return object
	case []any:
		items := make([]any, len(answer))
		for i, item := range answer {
			items[i] = choose(item, sparse)
		}
		return items
	}
	return answer
}

// prepare turns Python's type names into JSON's, and finds the defaults that can be applied.
func (s *bfclSchema) prepare(t *testing.T) {
	if s == nil {
		return
	}
	s.Type = cmp.Or(map[string]string{"dict": "object", "float": "number", "tuple": "array"}[s.Type], s.Type)
	if s.Type == "any" {
		s.Type = ""
	}
	s.Items.prepare(t)
	for _, property := range s.Properties {
		property.prepare(t)
	}
	if s.Default != nil && s.misfit(t, s.Default) == "" {
		s.goodDefault = s.Default
	}
}

// misfit gives the independent validator's reason for refusing v, with objects that list properties closed.
func (s *bfclSchema) misfit(t *testing.T, v any) string {
	closed := transform(decode(t, encode(t, s)), func(v any) any {
		if object, isObject := v.(map[string]any); isObject && object["type"] == "object" && object["properties"] != nil {
			object["additionalProperties"] = false
		}
		return v
	})
	validator, err := compile(closed)
	require.NoError(t, err)
	if err := validator.Validate(v); err != nil {
		_, reason, _ := strings.Cut(err.Error(), "\n")
		return reason
	}
	return ""
}

// rewrite copies v, passing each part and its schema through fn, innermost first.
func (s *bfclSchema) rewrite(v any, fn func(*bfclSchema, any) any) any {
	if s == nil {
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		object := maps.Clone(v)
		for key, member := range v {
			object[key] = s.Properties[key].rewrite(member, fn)
		}
		return fn(s, object)
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			items[i] = s.Items.rewrite(item, fn)
		}
		return fn(s, items)
	}
	return fn(s, v)
}

// received is what the handler should get: the arguments and the defaults.
func (c bfclCall) received() any {
	return c.function.Parameters.rewrite(c.arguments, func(s *bfclSchema, v any) any {
		if object, isObject := v.(map[string]any); isObject {
			for key, property := range s.Properties {
				if _, sent := object[key]; !sent && property.goodDefault != nil {
					object[key] = property.goodDefault
				}
			}
		}
		return v
	})
}

// fits reports whether the call fits its own schema, and requires that exactly the listed calls do not.
func (c bfclCall) fits(t *testing.T) bool {
	reason := c.function.Parameters.misfit(t, c.arguments)
	if _, listed := bfclMisfits()[c.id]; listed != (reason != "") {
		t.Errorf("%s: listed as a misfit: %t; the validator says: %q", c.id, listed, reason)
	}
	return reason == ""
}

// bfclMisfits gives the reason for each expected call that breaks its own schema.
func bfclMisfits() map[string]string {
	return map[string]string{
		"parallel_multiple_21/1": "x and y are lists of numbers, and the answer gives Python expressions",
		"parallel_multiple_94/0": "elements is a list of integers, and the answer gives words",
	}
}
