package acceptance_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// goType writes the Go type that a user would declare for s. firstField opens a struct.
func (s *bfclSchema) goType(t *testing.T, firstField string) string {
	switch {
	case s == nil || s.Type == "":
		return "any"
	case s.Type == "array":
		return "[]" + s.Items.goType(t, "")
	case s.Type != "object":
		return map[string]string{"string": "string", "integer": "int64", "number": "float64", "boolean": "bool"}[s.Type]
	case len(s.Properties) == 0 && firstField == "":
		return "map[string]any"
	}
	fields := []string{firstField}
	for i, key := range slices.Sorted(maps.Keys(s.Properties)) {
		p := s.Properties[key]
		goType, jsonTag := p.goType(t, ""), key
		if !slices.Contains(s.Required, key) {
			jsonTag += ",omitzero"
			if goType != "any" {
				goType = "*" + goType
			}
		}
		tag := []string{"json", jsonTag, "param", cmp.Or(p.Type, "any") + ": " + p.Description}
		if enum := p.enum(); enum != nil {
			tag = append(tag, "enum", encode(t, enum))
		}
		if text, isString := p.goodDefault.(string); isString {
			tag = append(tag, "default", text)
		} else if p.goodDefault != nil {
			tag = append(tag, "default", encode(t, p.goodDefault))
		}
		fields = append(fields, fmt.Sprintf("F%d %s %s", i, goType, structTag(tag...)))
	}
	return "struct {\n" + strings.Join(fields, "\n") + "\n}"
}

func (s *bfclSchema) enum() []any {
	if s.Enum == nil && s.Items != nil {
		return s.Items.Enum
	}
	return s.Enum
}

func TestBFCLAsGoServices(t *testing.T) {
	t.Parallel()
	calls := bfclCalls(t, "simple_python")
	require.Len(t, calls, 400)
	var types []string
	for _, c := range calls {
		types = append(types, c.function.Parameters.goType(t, "_ struct{} "+structTag("tool", c.function.Description, "name", c.toolName())))
	}
	services := startProgram(t, "", types)

	var reached int
	for i, c := range calls {
		t.Run(c.id, func(t *testing.T) {
			services.register(t, i)
			reply := services.call(t, i, encode(t, c.arguments))
			if !c.fits(t) {
				assert.NotEqual(t, ok, reply.Code, "a misfit ran")
				return
			}
			require.Equal(t, ok, reply.Code, reply.Text)
			sameJSON(t, encode(t, c.received()), string(reply.Received))
			reached++
		})
	}
	t.Logf("%d of %d calls reached their method", reached, len(calls))
}
