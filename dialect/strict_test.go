package dialect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

// with returns a schema that has one optional property, v.
func with(v string) string { return `{"type":"object","properties":{"v":` + v + `}}` }

func repeat(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func nested(levels int) string {
	schema := `{"type":"string"}`
	for range levels {
		schema = with(schema)
	}
	return schema
}

// Each schema must suit every provider, strict and not, and the calls beside it must still be possible.
// openAI and claude are the reasons for which those providers get it without strict mode.
func TestAwkwardSchemas(t *testing.T) {
	const point = `{"type":"object","properties":{"x":{"type":"integer"},"y":{"type":"integer"}},"required":["x"]}`
	for name, c := range map[string]struct{ schema, calls, openAI, claude string }{
		"no arguments":      {`{"type":"object"}`, `{}`, "", ""},
		"map":               {with(`{"type":"object","additionalProperties":{"type":"string"}}`), `{"v":{"a":"b"}}`, "/v is a map", "/v is a map"},
		"free object":       {with(`{"type":"object"}`), `{"v":{"a":1}}`, "map", "map"},
		"open root":         {`{"type":"object","properties":{"v":{"type":"string"}},"additionalProperties":true}`, `{"w":1}`, "map", "map"},
		"key patterns":      {with(`{"type":"object","patternProperties":{"^a":{"type":"string"}},"additionalProperties":false}`), `{"v":{"ab":"c"}}`, "map", "map"},
		"any":               {with(`{}`), `{"v":[1]}`, "any type", "any type"},
		"boolean schemas":   {`{"type":"object","properties":{"v":true,"w":false}}`, `{"v":1}`, "any type", "any type"},
		"no items":          {with(`{"type":"array"}`), `{"v":[1,"a"]}`, "/v/* takes", "/v/* takes"},
		"tuple":             {with(`{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}],"items":false}`), `{"v":["a",1]}`, "", ""},
		"optional null":     {with(`{"type":["string","null"]}`), `{},{"v":null},{"v":"a"}`, "/v may be left out or be null", ""},
		"optional anyOf":    {with(`{"anyOf":[{"type":"string"},{"type":"null"}],"default":null}`), `{},{"v":null}`, "null", ""},
		"required null":     {`{"type":"object","properties":{"v":{"type":["string","null"],"enum":["a",null]}},"required":["v"]}`, `{"v":null},{"v":"a"}`, "", ""},
		"const":             {with(`{"const":"a"}`), `{},{"v":"a"}`, "", ""},
		"mixed enum":        {with(`{"enum":["a",1,true]}`), `{},{"v":1},{"v":true}`, "", ""},
		"enum of lists":     {with(`{"type":"array","items":{"type":"integer"},"enum":[[1],[2]]}`), `{},{"v":[2]}`, "", ""},
		"several types":     {with(`{"type":["string","integer"],"minLength":1,"minimum":3}`), `{},{"v":3},{"v":"a"}`, "", ""},
		"untyped object":    {with(`{"properties":{"x":{"type":"string"}}}`), `{},{"v":{}}`, "null", ""},
		"oneOf":             {with(`{"oneOf":[{"type":"string"},` + point + `]}`), `{},{"v":"a"},{"v":{"x":1}}`, "", ""},
		"typed union":       {with(`{"type":"object","oneOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":{"type":"string"}},"required":["b"]}]}`), `{"v":{"b":"x"}}`, "", ""},
		"tagged union":      {with(`{"oneOf":[` + repeat(2, `{"type":"object","properties":{"k":{"const":"t%d"},"n":{"type":"string"}},"required":["k"]}`) + `]}`), `{"v":{"k":"t1"}}`, "", ""},
		"alike union":       {with(`{"anyOf":[` + repeat(2, `{"type":"array","items":{"type":"object","properties":{"n%d":{"type":"string"}}}}`) + `]}`), `{"v":[{}]}`, "too alike", ""},
		"untagged union":    {with(`{"anyOf":[` + repeat(2, `{"type":"object","properties":{"k":{"type":"string"},"n%d":{"type":"string"}},"required":["k","n%[1]d"]}`) + `]}`), `{"v":{"k":"a","n1":"a"}}`, "same key", ""},
		"refining union":    {with(`{"type":"string","anyOf":[{"format":"email"},{"maxLength":3}]}`), `{},{"v":"a"}`, "", ""},
		"allOf":             {with(`{"allOf":[` + point + `,{"properties":{"x":{"minimum":1},"z":{"type":"string"}}}]}`), `{"v":{"x":1,"z":"a"}},{"v":{"x":1}}`, "", ""},
		"root allOf":        {`{"type":"object","allOf":[` + point + `,` + with(`{"type":"string"}`) + `]}`, `{"x":1,"v":"a"},{"x":1}`, "", ""},
		"root needs either": {`{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"a":"x"},{"b":"x"}`, "", ""},
		"root union":        {`{"type":"object","anyOf":[` + point + `,` + with(`{"type":"string"}`) + `]}`, `{"x":1},{"v":"a"}`, "choice", "choice"},
		"root reference":    {`{"type":"object","$ref":"#/$defs/P","$defs":{"P":` + point + `}}`, `{"x":1}`, "", ""},
		"conditional":       {`{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"}},"if":{"required":["a"]},"then":{"required":["b"]}}`, `{},{"a":"x","b":"y"}`, "", ""},
		"conditional keys":  {`{"type":"object","properties":{"a":{"type":"string"}},"if":{"required":["a"]},"then":{"properties":{"b":{"type":"string"}}}}`, `{"a":"x","b":"y"}`, "does not list", "does not list"},
		"shared definition": {`{"type":"object","properties":{"v":{"$ref":"#/definitions/a~1b","description":"From"},"w":{"$ref":"#/properties/v"}},"definitions":{"a/b":` + point + `}}`, `{"w":{"x":1}}`, "", ""},
		"root cycle":        {with(`{"$ref":"#","description":"More"}`), `{"v":{"v":{"v":{}}}}`, "", "recursive"},
		"recursive union":   {`{"type":"object","properties":{"v":{"$ref":"#/$defs/B"}},"$defs":{"B":{"anyOf":[{"type":"integer"},{"type":"object","properties":{"a":{"$ref":"#/$defs/B"}}}]}}}`, `{"v":{"a":{}}},{"v":{"a":1}}`, "", "recursive"},
		"draft 7":           {`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"v":{"type":"array","items":[{"type":"string"}],"additionalItems":{"type":"integer"}},"w":{"type":"string"}},"dependencies":{"w":["v"]}}`, `{"v":["a",1]}`, "", ""},
		"draft 4":           {`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"v":{"type":"number","minimum":1,"exclusiveMinimum":true}}}`, `{"v":2}`, "", ""},
		"odd names":         {`{"type":"object","properties":{"$filter":{"type":"string"},"ids[]":{"type":"integer"}},"required":["$filter"],"additionalProperties":false}`, `{"$filter":"a","ids[]":1}`, "", `"$filter"`},
		"keyword names":     {`{"type":"object","properties":{"type":{"type":"string"},"id":{"type":"string"},"pattern":{"type":"string","default":"$ref"},"properties":{"type":"string"}}}`, `{"type":"a","id":"b","properties":"c"}`, "", ""},
		"Go patterns":       {`{"type":"object","properties":{"a":{"type":"string","pattern":"(?i)^\\pL+\\z"},"b":{"type":"string","pattern":"\\bx{1,500}"}}}`, `{"a":"é","b":"x"}`, "", ""},
		"10 levels":         {nested(10), `{"v":{}}`, "", ""},
		"11 levels":         {nested(11), `{"v":{}}`, "11 levels", ""},
		"1001 enum values":  {with(`{"enum":[` + repeat(1000, `"%d"`) + `]}`), `{"v":"7"}`, "1001 enum values", ""},
		"long enum":         {with(`{"enum":[` + repeat(251, `"%060d"`) + `]}`), `{}`, "one enum", ""},
		"25 optional":       {`{"type":"object","properties":{` + repeat(25, `"p%d":{"type":"string"}`) + `}}`, `{"p3":"a"}`, "", "25 optional"},
		"17 unions":         {`{"type":"object","properties":{` + repeat(17, `"p%d":{"type":["string","integer"]}`) + `}}`, `{"p3":1}`, "", "17 parameters of more"},
	} {
		t.Run(name, func(t *testing.T) {
			r := registryOf(t, schemaTool("plain", c.schema), schemaTool("strict", c.schema, strictHint))
			for _, d := range dialects {
				tools, warnings := export(t, r, d)
				reason := map[dialect.Dialect]string{dialect.OpenAIChat: c.openAI, dialect.OpenAIResponses: c.openAI, dialect.Anthropic: c.claude, dialect.Bedrock: c.claude}[d]
				assert.Equal(t, reason == "" && slices.Contains(strictDialects, d), tools[1].strict, "%s %v", d, warnings)
				if reason != "" && assert.NotEmpty(t, warnings) {
					last := warnings[len(warnings)-1]
					assert.Equal(t, [2]string{"strict", dialect.WarnNotStrict}, [2]string{last.Tool, last.Code})
					assert.Contains(t, last.Message, reason)
					assert.Equal(t, tools[0].schema, tools[1].schema, "a failed attempt must leave no trace")
				}
				for _, call := range asList(decode([]byte("[" + c.calls + "]"))) {
					for _, tool := range tools {
						assert.True(t, roundTrip(t, through(r, tool.name), d, tool, call), "the tool refuses %v", call)
					}
				}
			}
		})
	}
}

func TestRefusedRulesAreDescribedAndStillEnforced(t *testing.T) {
	type args struct {
		Count int      `json:"count" param:"How many" validate:"min=3,max=77"`
		Code  string   `json:"code" pattern:"^\\d+$" validate:"max=12"`
		Site  string   `json:"site" validate:"url"`
		Tags  []string `json:"tags" validate:"min=2,unique"`
		Mode  string   `json:"mode" default:"fast"`
	}
	r := registryOf(t, echoTool[args]("run", strictHint))
	original := asDict(asDict(decode(r.Tools()[0].Definition().InputSchema))["properties"])
	for _, d := range dialects {
		tools, _ := export(t, r, d)
		for name, property := range asDict(tools[0].schema["properties"]) {
			for keyword, value := range asDict(original[name]) {
				if _, kept := asDict(property)[keyword]; !kept {
					assert.Regexp(t, `\Q`+keyword+`: \E"?\Q`+fmt.Sprint(value), asDict(property)["description"], d)
				}
			}
		}
	}
	tools, _ := export(t, r, dialect.Anthropic)
	assert.Equal(t, "How many (minimum: 3, maximum: 77)", asDict(asDict(tools[0].schema["properties"])["count"])["description"])
	sent := send(t, dialect.Anthropic, tools[0], decode([]byte(`{"count":78,"code":"1","site":"https://example.com","tags":["a","b"]}`)))
	assert.Equal(t, "/count", r.Invoke(t.Context(), "run", sent).Error.Issues[0].Path)
}

func TestNullForALeftOutFieldTakesTheDefault(t *testing.T) {
	r := registryOf(t, echoTool[search]("find", strictHint))
	tools, _ := export(t, r, dialect.OpenAIResponses)
	sent := send(t, dialect.OpenAIResponses, tools[0], dict{"query": "ada"})
	require.JSONEq(t, `{"query":"ada","limit":null,"order":null}`, sent)
	assert.Equal(t, search{Query: "ada", Limit: 10}, r.Invoke(t.Context(), "find", sent).Data)
}

func TestLeaveItNeverBecomesClearIt(t *testing.T) {
	type patch struct {
		Note tooltag.Nullable[string] `json:"note"`
	}
	type update struct {
		Patches []patch `json:"patches"`
	}
	got, warnings := exportOne(t, echoTool[update]("update", strictHint), dialect.OpenAIChat)
	assert.False(t, got.strict)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "/patches/*/note")

	got, _ = exportOne(t, echoTool[update]("update", strictHint), dialect.Anthropic)
	assert.True(t, got.strict, "Anthropic lets a strict model leave a field out")
}

func TestClaudeBudgetIsSharedInOrder(t *testing.T) {
	optional := func(name string, n int) *tooltag.Tool {
		return schemaTool(name, `{"type":"object","properties":{`+repeat(n, `"p%d":{"type":"string"}`)+`}}`, strictHint)
	}
	tools := []*tooltag.Tool{schemaTool("loose", with(`{"type":"string"}`)), optional("big", 20), optional("tooBig", 5), optional("fits", 4)}
	for i := range 19 {
		tools = append(tools, optional(fmt.Sprint("tool", i), 0))
	}
	for _, d := range []dialect.Dialect{dialect.Anthropic, dialect.Bedrock} {
		exported, warnings := export(t, registryOf(t, tools...), d)
		var loose []string
		for _, tool := range exported {
			if !tool.strict {
				loose = append(loose, tool.name)
			}
		}
		assert.Equal(t, []string{"loose", "tooBig", "tool18"}, loose)
		assert.Equal(t, []string{dialect.WarnNotStrict, dialect.WarnNotStrict}, codes(warnings))
	}
}
