package acceptance_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Schemas from other languages say things that no Go type does. Each row is the schema of an optional property,
// a value sent for it, and the value that the handler gets, or "" for a refusal.
func TestRepairInForeignSchemas(t *testing.T) {
	const (
		cat = `{"type":"object","properties":{"kind":{"const":"cat"},"lives":{"type":"integer"}},"required":["kind"]}`
		dog = `{"type":"object","properties":{"kind":{"const":"dog"},"lives":{"type":"string"}},"required":["kind"]}`
	)
	for _, c := range []struct{ schema, sent, want string }{
		{`{"type":["integer","null"]}`, `"5"`, `5`},
		{`{"type":["integer","null"]}`, `null`, `null`},
		{`{"type":["integer","string"]}`, `"5"`, `"5"`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"5"`, `5`},
		{`{"anyOf":[{"type":"array","items":{"type":"integer"}},{"type":"null"}]}`, `"[1,\"2\"]"`, `[1,2]`},
		{`{"anyOf":[{"enum":["asc","desc"]},{"type":"null"}]}`, `"ASC"`, `"asc"`},
		{`{"anyOf":[` + cat + `,{"type":"null"}]}`, `{"kind":"cat","lives":"9"}`, `{"kind":"cat","lives":9}`},
		{`{"anyOf":[` + cat + `,{"type":"null"}]}`, `{"kind":"cat","livs":9}`, ``},
		{`{"oneOf":[` + cat + `,` + dog + `]}`, `{"kind":"dog","lives":"9"}`, `{"kind":"dog","lives":"9"}`},
		{`{"oneOf":[` + cat + `,` + dog + `]}`, `{"kind":"cat","livs":9}`, ``},
		{`{"anyOf":[{"type":"integer"},{"type":"array","items":{"type":"string"}}]}`, `"5"`, ``},
		{`{"allOf":[{"type":"integer"},{"minimum":1}]}`, `"5"`, `5`},
		{`{"allOf":[{"type":"integer"},{"minimum":1}]}`, `"0"`, ``},
		{`{"enum":[1,2]}`, `"2"`, `2`},
		{`{"enum":["1","2"]}`, `2`, `"2"`},
		{`{"type":"object","additionalProperties":{"type":"boolean"}}`, `{"A":"true"}`, `{"A":true}`},
		{`{"type":"object","patternProperties":{"^n":{"type":"integer"}}}`, `{"n":"1","s":"1"}`, `{"n":1,"s":"1"}`},
		{`{"type":"array","items":{"type":"string"},"uniqueItems":true}`, `["1",1]`, ``},
		{`{"type":"array"}`, `"[1,"`, ``},
		{`{"type":"string","format":"email"}`, `"no address"`, `"no address"`},
		{`{"type":"string","pattern":"^[0-9]{5}$"}`, `2134`, ``},
		{`{"type":"number","multipleOf":0.01}`, `"19.99"`, `19.99`},
		{`{"type":"integer","maximum":9007199254740992}`, `9007199254740993`, ``},
		{`{"type":"object","properties":{"next":{"$ref":"#/properties/v"},"n":{"type":"integer","default":1}}}`, `{"next":{"N":"2"}}`, `{"n":1,"next":{"n":2}}`},
		{`{"type":"object","properties":{"a":{"default":1},"b":{}},"maxProperties":1}`, `{"b":2}`, `{"b":2}`},
	} {
		t.Run(c.schema+" "+c.sent, func(t *testing.T) {
			registry := register(t, echoRaw("t", `{"type":"object","properties":{"v":`+c.schema+`}}`))
			res := registry.Invoke(t.Context(), "t", `{"v":`+c.sent+`}`)
			if c.want == "" {
				assert.False(t, res.Success, res.Text())
				return
			}
			sameJSON(t, `{"v":`+c.want+`}`, succeeded(t, res))
		})
	}
}

func TestADefaultThatHoldsItselfEnds(t *testing.T) {
	const schema = `{"type":"object","properties":{"next":{"$ref":"#","default":{}}}}`
	text := succeeded(t, register(t, echoRaw("t", schema)).Invoke(t.Context(), "t", nil))
	assert.NoError(t, validatorOf(t, []byte(schema)).Validate(decode(t, text)))
}
