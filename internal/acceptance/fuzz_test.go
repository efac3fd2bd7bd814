package acceptance_test

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"maps"
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// Runner gives a struct made by reflect.StructOf an Execute method.
type Runner struct{}

func (Runner) Execute() string { return "ran" }

func structTool(toolTag string, fieldType reflect.Type, fieldTag string) any {
	return reflect.Zero(reflect.StructOf([]reflect.StructField{
		{Name: "Runner", Type: reflect.TypeFor[Runner](), Anonymous: true},
		{Name: "_", PkgPath: "fuzz", Type: reflect.TypeFor[struct{}](), Tag: reflect.StructTag(toolTag)},
		{Name: "V", Type: fieldType, Tag: reflect.StructTag(fieldTag)},
		{Name: "Other", Type: reflect.TypeFor[int](), Tag: `json:"other,omitempty" param:"Another value"`},
	})).Interface()
}

// FuzzTags checks that any tag either is a fault at registration or gives a tool that works.
func FuzzTags(f *testing.F) {
	types := []reflect.Type{
		reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[float64](), reflect.TypeFor[bool](),
		reflect.TypeFor[*uint8](), reflect.TypeFor[[]string](), reflect.TypeFor[map[string]int](), reflect.TypeFor[box](),
		reflect.TypeFor[[]box](), reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](), reflect.TypeFor[any](),
		reflect.TypeFor[tooltag.Nullable[int]](), reflect.TypeFor[[]byte](),
	}
	const plain = `tool:"Does a thing" name:"t"`
	for kind := range types {
		register(f, structTool(plain, types[kind], `param:"A value"`)) // or the fuzzer would only ever see faults
		for _, tag := range []string{
			`param:"A value"`,
			`param:"string[]: Optional - Values" enum:"a,b" default:"[\"a\"]"`,
			`param:"number: Required - A value" default:"2" validate:"min=1,max=3"`,
			`param:"x" validate:"omitempty,unique,dive,oneof=1 2"`,
			`param:"x" validate:"dive,keys,min=1,endkeys,gt=0"`,
			`param:"x" validate:"gtfield=Other,required_if=Other 1"`,
			`param:"x" validate:"email|uuid,lt=1h"`,
			`param:"x" pattern:"^a+$" enum:"[1,2]"`,
			`param:"x" pattern:"\d"`,
			`param:"x" jsonschema:"minimum=1,enum=2,default=2" jsonschema_description:"y"`,
		} {
			f.Add(uint8(kind), plain, `json:"v" `+tag)
		}
	}
	f.Add(uint8(1), plain, `json:"v" param:"x" jsonschema:"anchor=1"`)
	f.Add(uint8(1), `tool:"x" name:"t" hints:"readonly,strict" timeout:"1m" version:"2" category:"c"`, `json:"v,string" param:"x"`)
	f.Add(uint8(0), `tool:"x" name:"a b" hints:"fast" timeout:"soon" method:"M" arg:"a"`, `json:"-" param:"-"`)

	f.Fuzz(func(t *testing.T, kind uint8, toolTag, fieldTag string) {
		registry := tooltag.NewRegistry(tooltag.ExactArguments())
		if err := registry.Register(structTool(toolTag, types[int(kind)%len(types)], fieldTag)); err != nil {
			require.Empty(t, registry.Tools())
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		def := registry.Tools()[0].Definition()
		require.Regexp(t, `^[A-Za-z_][A-Za-z0-9_-]{0,63}$`, def.Name)
		schema := validatorOf(t, def.InputSchema)
		for _, value := range []string{
			`0`, `2`, `2.5`, `""`, `"a"`, `"90s"`, `"2027-03-04T10:00:00Z"`, `true`, `[]`, `["a","a"]`, `{"w":1,"h":2}`, `[{"w":1,"h":2}]`,
		} {
			arguments := `{"other":1,"v":` + value + `}`
			res := registry.Invoke(t.Context(), def.Name, arguments)
			require.NotEqual(t, tooltag.CodeInternalError, codeOf(res), "%s: %+v", arguments, res.Error)
			if res.Success {
				require.NoError(t, schema.Validate(decode(t, arguments)), "%s ran against %s", arguments, def.InputSchema)
			}
		}
	})
}

// fuzzArgs has only rules that its schema states in full, so the schema is an exact oracle.
type fuzzArgs struct {
	Query   string           `json:"query" validate:"max=40"`
	MaxRows int              `json:"max_rows" default:"10" validate:"min=1,max=100"`
	ID      *int32           `json:"id,omitzero"`
	Order   *string          `json:"order,omitzero" enum:"asc,desc"`
	Purge   *bool            `json:"purge,omitzero"`
	Tags    []string         `json:"tags,omitzero" validate:"unique,max=5"`
	Box     *fuzzBox         `json:"box,omitzero"`
	Counts  map[string]uint8 `json:"counts,omitzero"`
	Free    any              `json:"free,omitzero"`
}

type fuzzBox struct {
	W     int16     `json:"w"`
	H     int16     `json:"h"`
	Inner []fuzzBox `json:"inner,omitzero"`
}

func addArgumentSeeds(f *testing.F) {
	for _, c := range argumentCases(f) {
		f.Add([]byte(c.Arguments))
	}
	f.Add([]byte(`{"query":"é","counts":{"a":255},"free":[1.50,{"a":null}],"box":{"w":1,"h":2,"inner":[{"w":3,"h":4}]}}`))
	f.Add([]byte("{\"query\":\"\xff\\ud800\",\"counts\":\"{'a':'1',}\",\"free\":1e400}"))
}

// withoutNulls drops null members, which stand for absent fields.
func withoutNulls(v any) any {
	return transform(v, func(v any) any {
		if object, isObject := v.(map[string]any); isObject {
			maps.DeleteFunc(object, func(_ string, member any) bool { return member == nil })
		}
		return v
	})
}

// FuzzBind checks that the binder accepts what the schema does, reads it as encoding/json does, and that a valid
// call is never altered.
func FuzzBind(f *testing.F) {
	addArgumentSeeds(f)
	registry := register(f, list(echo[fuzzArgs]("strict", tooltag.ExactArguments()), echo[fuzzArgs]("lenient")))
	schema := validatorOf(f, registry.Tools()[0].Definition().InputSchema)
	vastExponent := regexp.MustCompile(`[eE][-+]?[0-9]{4}`) // the oracle would expand it

	f.Fuzz(func(t *testing.T, arguments []byte) {
		sent := bytes.Clone(arguments)
		strict, lenient := registry.Invoke(t.Context(), "strict", arguments), registry.Invoke(t.Context(), "lenient", arguments)
		require.Equal(t, sent, arguments, "the caller's bytes changed")
		require.NotEqual(t, tooltag.CodeInternalError, codeOf(strict), "%+v", strict.Error)
		wellFormed := jsontext.Value(arguments).IsValid() && !vastExponent.Match(arguments)
		if !strict.Success {
			if wellFormed && strict.Error.Code != tooltag.CodeArgumentsTooLarge {
				require.Error(t, schema.Validate(decode(t, arguments)), strict.Text())
			}
			require.True(t, !lenient.Success || len(lenient.Metadata.Repairs) > 0, "a repair was not listed")
			return
		}
		require.Equal(t, strict.Data, lenient.Data)
		require.Empty(t, lenient.Metadata.Repairs)
		require.True(t, json.Valid(arguments))
		if wellFormed {
			require.NoError(t, schema.Validate(withoutNulls(decode(t, arguments))))
		}
		want := fuzzArgs{MaxRows: 10}
		dec := json.NewDecoder(bytes.NewReader(arguments))
		dec.UseNumber()
		if dec.Decode(&want) == nil { // it cannot read 3.0 as an integer
			require.Equal(t, want, strict.Data)
		}
	})
}

// FuzzRepair checks that whatever runs fits the schema and needs no second repair, and that Go and Raw tools agree.
func FuzzRepair(f *testing.F) {
	addArgumentSeeds(f)
	schema := validatorOf(f, echo[fuzzArgs]("t").Definition().InputSchema)
	var pairs [][2]*tooltag.Registry
	for _, hints := range []tooltag.Hints{{}, {ReadOnly: true}} {
		tools := echoes[fuzzArgs]("remove", tooltag.WithHints(hints), tooltag.MaxOutputBytes(64<<20))
		pairs = append(pairs, [2]*tooltag.Registry{register(f, tools["go"]), register(f, tools["raw"])})
	}

	f.Fuzz(func(t *testing.T, arguments []byte) {
		for _, pair := range pairs {
			fromGo, fromRaw := pair[0].Invoke(t.Context(), "remove", arguments), pair[1].Invoke(t.Context(), "remove", arguments)
			require.NotEqual(t, tooltag.CodeInternalError, codeOf(fromGo), "%+v", fromGo.Error)
			require.Equal(t, codeOf(fromGo), codeOf(fromRaw), "Go: %s\nRaw: %s", fromGo.Text(), fromRaw.Text())
			if !fromRaw.Success {
				require.True(t, json.Valid([]byte(fromRaw.Text())))
				continue
			}
			once := fromRaw.Text()
			require.NoError(t, schema.Validate(decode(t, once)), once)
			require.Equal(t, exact(withoutNulls(decode(t, fromGo.Text()))), exact(withoutNulls(decode(t, once))))

			twice := pair[1].Invoke(t.Context(), "remove", once)
			require.Equal(t, once, succeeded(t, twice))
			require.Empty(t, twice.Metadata.Repairs)
		}
	})
}
