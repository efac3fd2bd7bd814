package acceptance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
)

// A model is a Go type, the tags that a field of it carries, and a source of JSON values that nearly fit.
//
// The values stay clear of the documented differences between binder and schema: they are within the range of
// int64, and null is never sent for an optional field whose schema does not admit it.
type model struct {
	goType   string
	rules    string   // the validate tag
	tags     []string // other keys and values
	optional bool
	nullable bool
	value    func(*rapid.T) string
}

const modelDeclarations = `
import (
	"encoding/json"
	"time"

	"github.com/tooltag/tooltag"
)

type (
	Time = time.Time
	Raw = json.RawMessage
	Nullable[T any] = tooltag.Nullable[T]
	Colour string
	Tree struct {
		N    uint8  ` + "`json:\"n\"`" + `
		Kids []Tree ` + "`json:\"kids,omitempty\"`" + `
	}
	Base struct{ Inherited bool }
)

func (Colour) EnumValues() []Colour { return []Colour{"red", "green"} }
`

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

// rarely avoids both ends of the range, which rapid favours.
func rarely(t *rapid.T) bool { return rapid.IntRange(0, 15).Draw(t, "rarely") == 5 }

// draw returns a value for m, or now and then one of any kind.
func (m model) draw(t *rapid.T) string {
	if !rarely(t) {
		return m.value(t)
	}
	wrong := pick(t, `null`, `true`, `7`, `-1`, `2.5`, `"a"`, `"7"`, `[]`, `[1]`, `{}`, `{"a":1}`)
	if wrong == `null` && m.optional && !m.nullable {
		return `false`
	}
	return wrong
}

func scalarModel(t *rapid.T) model {
	leaf := func(goType, rules string, values ...string) model {
		return model{goType: goType, rules: rules, value: func(t *rapid.T) string { return pick(t, values...) }}
	}
	tagged := func(m model, tags ...string) model {
		m.tags = tags
		return m
	}
	bounds := func() string {
		return pick(t, "", "min=2", "max=3", "min=1,max=4", "gt=1", "lt=4", "gte=2,lte=3", "len=2")
	}
	texts := []string{`"ab"`, `"é🙂"`, `"abc"`, `"\n\u0041"`, `"a"`, `""`, `"abcd"`, `"ab cd"`}
	integers := []string{`2`, `3`, `2.0`, `1`, `4`, `0`, `30e-1`, `5`, `127`, `128`, `255`, `256`, `-1`, `-129`, `65536`, `4294967296`, `9007199254740993`}
	return pick(t,
		leaf("string", bounds(), texts...),
		leaf(pick(t, "int", "int8", "int16", "int32", "int64", "uint", "uint16", "uint32", "uint64"), bounds(), integers...),
		leaf(pick(t, "float64", "float32"), bounds(), `2`, `2.5`, `3`, `1`, `4`, `0.25`, `-1.5`, `1e3`, `4.125`),
		leaf("bool", "", `true`, `false`),
		leaf("string", "oneof=ab abc", texts[:3]...),
		leaf("int", "oneof=2 3", integers[:4]...),
		tagged(leaf("string", "", texts[:3]...), "enum", "ab,é🙂"),
		tagged(leaf("float64", "", `2`, `2.50`, `3`), "enum", "[2,2.5]"),
		tagged(leaf("string", "", texts...), "pattern", "^[a-c]+$"),
		tagged(leaf("int", "", integers[:6]...), "jsonschema", "minimum=1,multipleOf=2"),
		leaf("Colour", "", `"red"`, `"green"`, `"Red"`),
	)
}

func wireModel(t *rapid.T) model {
	free := []string{`1`, `"a"`, `null`, `[1.50,{"a":null}]`, `{"n":123456789012345678901234567890}`}
	from := func(values ...string) func(*rapid.T) string {
		return func(t *rapid.T) string { return pick(t, values...) }
	}
	return pick(t,
		model{goType: "Time", value: from(`"2027-03-04T10:00:00Z"`, `"2027-03-04T10:00:00.25+05:30"`, `"2027-03-04"`)},
		model{goType: "[]byte", value: from(`"aGk="`, `""`, `"*"`)},
		model{goType: "any", nullable: true, value: from(free...)},
		model{goType: "Raw", nullable: true, value: from(free...)},
		model{goType: "Tree", value: from(`{"n":1}`, `{"n":1,"kids":[{"n":255,"kids":[]}]}`, `{"n":1,"kids":[{"kids":[{"n":256}]}]}`)},
	)
}

func anyModel(t *rapid.T, depth int) model {
	kind := "scalar"
	if depth > 0 {
		kind = pick(t, "scalar", "slice", "struct", "wire", "map", "array", "scalar")
	}
	switch kind {
	case "scalar":
		return scalarModel(t)
	case "wire":
		return wireModel(t)
	case "struct":
		return structModel(t, depth-1, "")
	}

	item := anyModel(t, depth-1)
	m := model{goType: map[string]string{"slice": "[]", "array": "[2]", "map": "map[string]"}[kind] + item.goType}
	var rules []string
	if kind != "array" {
		rules = append(rules, pick(t, "", "min=1", "max=2", "len=2"))
	}
	if kind == "slice" && slices.Contains([]string{"string", "int", "float64"}, item.goType) {
		rules = append(rules, pick(t, "", "unique"))
	}
	if item.rules != "" {
		rules = append(rules, "dive", item.rules)
	}
	m.rules = strings.Join(slices.DeleteFunc(rules, func(rule string) bool { return rule == "" }), ",")
	m.value = func(t *rapid.T) string {
		items := make([]string, pick(t, 2, 2, 1, 0, 3))
		for i := range items {
			if items[i] = item.draw(t); kind == "map" {
				items[i] = fmt.Sprintf(`"k/%d":%s`, i, items[i])
			}
		}
		if kind == "map" {
			return "{" + strings.Join(items, ",") + "}"
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return m
}

func structModel(t *rapid.T, depth int, firstField string) model {
	source, keys, fields := []string{firstField}, []string{}, map[string]model{}
	if rarely(t) {
		source, keys = append(source, "Base"), append(keys, "Inherited")
		fields["Inherited"] = model{value: func(*rapid.T) string { return `true` }}
	}
	for i := range pick(t, 2, 1, 3, 4) {
		m, key, options := anyModel(t, depth), fmt.Sprintf("%s%d", pick(t, "f", "Key_", "é-"), i), ""
		switch presence := pick(t, "required", "omitempty", "pointer", "nullable", "omitzero", "required"); {
		case presence == "omitempty" || presence == "omitzero":
			m.optional, options = true, ","+presence
		case m.nullable || presence == "required":
		case presence == "pointer":
			m.optional, m.goType = true, "*"+m.goType
		default:
			m.optional, m.nullable, m.goType = true, true, "Nullable["+m.goType+"]"
			value := m.value
			m.value = func(t *rapid.T) string { return pick(t, value(t), `null`) }
		}
		tag := append([]string{"json", key + options}, m.tags...)
		if m.rules != "" {
			tag = append(tag, "validate", m.rules)
		}
		source, keys, fields[key] = append(source, fmt.Sprintf("F%d %s %s", i, m.goType, structTag(tag...))), append(keys, key), m
	}
	return model{goType: "struct {\n" + strings.Join(source, "\n") + "\n}", value: func(t *rapid.T) string {
		var members []string
		for _, key := range rapid.Permutation(keys).Draw(t, "order") {
			if m := fields[key]; !rarely(t) && (!m.optional || pick(t, true, false, true)) {
				members = append(members, fmt.Sprintf("%q:%s", key, m.draw(t)))
			}
		}
		if rarely(t) {
			members = append(members, `"unknown":1`)
		}
		return "{" + strings.Join(members, ",") + "}"
	}}
}

func TestBinderAgreesWithSchemaOnRandomTypes(t *testing.T) {
	t.Parallel()
	typeCount, valueCount := 150, 40
	if long() {
		typeCount, valueCount = 2000, 200
	}
	generator := rapid.Custom(func(t *rapid.T) model { return structModel(t, 3, "_ struct{} "+structTag("tool", "Echoes")) })
	var (
		models []model
		types  []string
	)
	for seed := range typeCount {
		models = append(models, generator.Example(seed))
		types = append(types, models[seed].goType)
	}
	services := startProgram(t, modelDeclarations, types)

	var accepted, refused, compared int
	for i, m := range models {
		t.Run(fmt.Sprint("type", i), func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Log(m.goType)
				}
			}()
			def := services.register(t, i)
			input := validatorOf(t, def.Input, (*jsonschema.Compiler).AssertFormat, (*jsonschema.Compiler).AssertContent)
			output := validatorOf(t, def.Output)
			for seed := range valueCount {
				arguments := rapid.Custom(m.value).Example(i*valueCount + seed)
				reply := services.call(t, i, arguments)
				if err := input.Validate(decode(t, arguments)); err != nil {
					require.Equal(t, tooltag.CodeValidationFailed, reply.Code, "%s\n%v", arguments, err)
					refused++
					continue
				}
				require.Equal(t, ok, reply.Code, "%s\n%s\n%s", arguments, reply.Text, def.Input)
				require.NoError(t, output.Validate(decode(t, reply.Text)), "%s\n%s", reply.Text, def.Output)
				accepted++
				if reply.Decodes { // encoding/json cannot read 2.0 as an integer
					require.True(t, reply.SameDecode, "%s\nwas bound as %s", arguments, reply.Received)
					compared++
				}
			}
		})
	}
	t.Logf("%d types: %d values refused, %d accepted, %d of them compared with encoding/json", typeCount, refused, accepted, compared)
	assert.Greater(t, min(refused, compared), (accepted+refused)/10, "both verdicts must be common for the test to mean much")
}
