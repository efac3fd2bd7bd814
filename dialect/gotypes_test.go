package dialect_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/bind"
	"github.com/tooltag/tooltag/internal/render"
	"github.com/tooltag/tooltag/internal/shape"
)

type linked struct {
	Value int     `json:"value" default:"2"`
	Next  *linked `json:"next" param:"What follows"`
}

type leaf struct {
	reflect.Type
	tags string
}

// common are the field types that strict modes can carry, and awkward those that some cannot.
var (
	common = []leaf{
		{reflect.TypeFor[string](), ``},
		{reflect.TypeFor[string](), `enum:"a,b,c" default:"b"`},
		{reflect.TypeFor[string](), `validate:"min=2,max=9" pattern:"^\\w+$"`},
		{reflect.TypeFor[string](), `pattern:"(?i)S$"`},
		{reflect.TypeFor[string](), `validate:"email"`},
		{reflect.TypeFor[string](), `validate:"url"`},
		{reflect.TypeFor[int](), `validate:"gt=0,lte=50" default:"7"`},
		{reflect.TypeFor[int](), `enum:"1,2,3"`},
		{reflect.TypeFor[int8](), ``},
		{reflect.TypeFor[uint64](), ``},
		{reflect.TypeFor[float64](), `validate:"lt=9.5"`},
		{reflect.TypeFor[bool](), ``},
		{reflect.TypeFor[bool](), `default:"true"`},
		{reflect.TypeFor[time.Time](), ``},
		{reflect.TypeFor[time.Duration](), `default:"5s"`},
		{reflect.TypeFor[[]byte](), ``},
		{reflect.TypeFor[[]int](), `validate:"min=2,unique"`},
		{reflect.TypeFor[[]string](), `enum:"x,y" default:"[\"x\"]"`},
	}
	awkward = []leaf{
		{reflect.TypeFor[any](), ``},
		{reflect.TypeFor[json.RawMessage](), ``},
		{reflect.TypeFor[map[int]string](), ``},
		{reflect.TypeFor[map[string]search](), ``},
		{reflect.TypeFor[tree](), ``},
		{reflect.TypeFor[linked](), ``},
		{reflect.TypeFor[tooltag.Nullable[string]](), `enum:"a,b"`},
		{reflect.TypeFor[tooltag.Nullable[search]](), ``},
		{reflect.TypeFor[tooltag.Nullable[linked]](), ``},
		{reflect.TypeFor[[]tooltag.Nullable[int]](), ``},
	}
)

func drawStruct(t *rapid.T, depth int) reflect.Type {
	fields := make([]reflect.StructField, rapid.IntRange(0, 5).Draw(t, "fields"))
	for i := range fields {
		f := drawField(t, depth)
		option := rapid.SampledFrom([]string{"", ",omitempty"}).Draw(t, "option")
		description := rapid.SampledFrom([]string{"", `param:"A \"value\""`}).Draw(t, "description")
		fields[i] = reflect.StructField{
			Name: fmt.Sprint("F", i), Type: f.Type,
			Tag: reflect.StructTag(fmt.Sprintf(`json:"f%d%s" %s %s`, 9-i, option, description, f.tags)),
		}
	}
	return reflect.StructOf(fields)
}

func drawField(t *rapid.T, depth int) leaf {
	switch kind := rapid.Uint().Draw(t, "kind") % 12; {
	case kind == 7:
		return rapid.SampledFrom(awkward).Draw(t, "awkward")
	case kind < 7 || depth > 3:
		return rapid.SampledFrom(common).Draw(t, "common")
	case kind == 8:
		return leaf{Type: reflect.SliceOf(drawStruct(t, depth+1))}
	case kind == 9:
		return leaf{Type: reflect.PointerTo(drawStruct(t, depth+1))}
	case kind == 10:
		return leaf{Type: reflect.ArrayOf(2, drawField(t, depth+1).Type)}
	}
	return leaf{Type: drawStruct(t, depth+1)}
}

// A type made at run time cannot be a type argument of Func, so this test calls the steps behind Func itself.
func TestRandomGoTypes(t *testing.T) {
	types, validator := rapid.Custom(func(t *rapid.T) reflect.Type { return drawStruct(t, 0) }), shape.NewValidator()
	bothWays(t, func(t *testing.T, hints tooltag.Option, _ bool) {
		all := tallies{}
		for seed := range scale(150, 5000) {
			goType := types.Example(seed)
			walked := shape.Walk(goType, shape.Input, "Args", validator)
			require.Empty(t, walked.Faults, goType)
			schema, err := render.Input(walked.Shape)
			require.NoError(t, err)
			all.exercise(t, schemaTool("tool", string(schema), hints), 2, func(arguments string) (any, error) {
				target := reflect.New(goType).Elem()
				_, err := bind.Explain(walked.Shape, []byte(arguments), target, &bind.Options{})
				return target.Interface(), err
			})
		}
		all.log(t)
	})
}

func TestDeclaredGoTypes(t *testing.T) {
	type everything struct {
		search
		When   *time.Time    `json:"when"`
		Wait   time.Duration `json:"wait" default:"5s"`
		Chain  *linked       `json:"chain" param:"A list"`
		Nested []search      `json:"nested,omitempty"`
	}
	bothWays(t, func(t *testing.T, hints tooltag.Option, _ bool) {
		all := tallies{}
		for _, tool := range []*tooltag.Tool{
			echoTool[everything]("all", hints), echoTool[tree]("tree", hints), echoTool[linked]("list", hints), echoTool[map[string]int]("counts", hints),
		} {
			all.exercise(t, tool, 10, nil)
		}
		all.log(t)
	})
}
