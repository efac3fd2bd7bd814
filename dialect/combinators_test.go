package dialect_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

// drawSchema draws a schema that piles up references and combinators, over few enough keys that they collide.
// References are drawn only where mayRefer is set, which is inside a property, so that every cycle consumes input.
func drawSchema(t *rapid.T, depth int, mayRefer bool) dict {
	switch kind := rapid.Uint().Draw(t, "kind") % 10; {
	case kind == 2 && mayRefer:
		return dict{"$ref": rapid.SampledFrom([]string{"#/$defs/A", "#/$defs/B"}).Draw(t, "ref"), "description": "See"}
	case kind < 3 || depth > 3:
		return asDict(decode([]byte(rapid.SampledFrom([]string{
			`{"type":"string"}`, `{"type":"integer","minimum":1,"default":2}`, `{"enum":["x"]}`, `{"enum":["y"]}`, `{"type":["string","null"]}`,
			`{"type":["integer","boolean"]}`, `{"enum":["x",null]}`,
		}).Draw(t, "scalar"))))
	case kind == 3:
		return dict{"type": "array", "items": drawSchema(t, depth+1, mayRefer)}
	case kind < 7:
		return drawObject(t, depth)
	}
	s := dict{}
	if rapid.Bool().Draw(t, "shape") {
		s = drawObject(t, depth+1)
	}
	s[rapid.SampledFrom([]string{"anyOf", "oneOf", "allOf"}).Draw(t, "combinator")] = []any{drawSchema(t, depth+1, mayRefer), drawSchema(t, depth+1, mayRefer)}
	return s
}

func drawObject(t *rapid.T, depth int) dict {
	properties, required := dict{}, []any{}
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "keys") {
		if properties[key] = drawSchema(t, depth+1, true); properties[key].(dict)["$ref"] == nil && rapid.Bool().Draw(t, "required") {
			required = append(required, key)
		}
	}
	s := dict{"type": "object", "properties": properties, "required": required}
	if rapid.Bool().Draw(t, "closed") {
		s["additionalProperties"] = false
	}
	return s
}

// However a schema is put together, providers take it, and the nulls that strict mode adds never change a call.
func TestRandomCombinators(t *testing.T) {
	t.Parallel()
	schemas := rapid.Custom(func(t *rapid.T) dict {
		root := drawObject(t, 0)
		root["$defs"] = dict{"A": drawObject(t, 2), "B": drawSchema(t, 2, false)}
		return root
	})
	calls := 0
	for seed := range scale(200, 10_000) {
		schema := encode(schemas.Example(seed))
		r := tooltag.NewRegistry()
		require.NoError(t, r.Register([]*tooltag.Tool{schemaTool("plain", schema), schemaTool("strict", schema, strictHint)}))
		for _, d := range dialects {
			list, _, _ := dialect.Export(r, d)
			tools, problems := check(d, list)
			require.Empty(t, problems, "%s\n%s\n%s", d, schema, list)
			if d != dialect.OpenAIChat || !tools[1].strict {
				continue
			}
			w := writer{asDict(decode([]byte(schema))), rand.New(rand.NewPCG(1, 2))}
			for range 5 {
				value := w.write(w.root, 0)
				want, err := through(r, "strict")(encode(value))
				sent := writer{root: tools[1].schema}.fill(tools[1].schema, value)
				if err != nil || tools[1].compiled.Validate(sent) != nil {
					continue // the writer ignores allOf, and strict mode closes objects that the schema left open
				}
				got, err := through(r, "strict")(encode(sent))
				require.NoError(t, err, "%s\n%s\n%s", schema, encode(value), encode(sent))
				require.Equal(t, want, got, "%s\n%s", schema, encode(sent))
				calls++
			}
		}
	}
	t.Log(calls, "calls bound")
	require.Greater(t, calls, 100)
}
