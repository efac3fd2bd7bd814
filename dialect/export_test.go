package dialect_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

type search struct {
	Query string `json:"query" param:"Text to find" validate:"min=2"`
	Limit int    `json:"limit" default:"10" validate:"min=1,max=100"`
	Order string `json:"order,omitempty" enum:"asc,desc"`
}

type tree struct {
	Name     string `json:"name"`
	Children []tree `json:"children,omitempty" param:"Branches"`
}

const zooSchema = `{"type":"object","properties":{"zebra":{"type":"string","minLength":2},"ant":{"type":"integer","maximum":9007199254740993}},"required":["zebra"]}`

func TestWireBytes(t *testing.T) {
	const (
		head   = `"name":"zoo","description":"Does it"`
		openAI = `{"type":"object","properties":{"zebra":{"type":"string","description":"(minLength: 2)"},"ant":{"type":["integer","null"],"maximum":9007199254740993}},"required":["zebra","ant"],"additionalProperties":false}`
		bare   = `{"type":"object","properties":{"zebra":{"type":"string","description":"(minLength: 2)"},"ant":{"type":"integer","description":"(maximum: 9007199254740993)"}},"required":["zebra"]`
		claude = bare + `,"additionalProperties":false}`
		gemini = `[{"functionDeclarations":[{` + head + `,"parametersJsonSchema":{"type":"object","properties":{"zebra":{"type":"string","description":"(minLength: 2)"},"ant":{"type":"integer","maximum":9007199254740993}},"required":["zebra"],"propertyOrdering":["zebra","ant"]}}]}]`
		ollama = `[{"type":"function","function":{` + head + `,"parameters":` + bare + `}}}]`
	)
	for d, want := range map[dialect.Dialect][2]string{
		dialect.OpenAIChat: {
			`[{"type":"function","function":{` + head + `,"parameters":` + zooSchema + `}}]`,
			`[{"type":"function","function":{` + head + `,"parameters":` + openAI + `,"strict":true}}]`},
		dialect.OpenAIResponses: {
			`[{"type":"function",` + head + `,"parameters":` + zooSchema + `,"strict":false}]`,
			`[{"type":"function",` + head + `,"parameters":` + openAI + `,"strict":true}]`},
		dialect.Anthropic: {
			`[{` + head + `,"input_schema":` + zooSchema + `}]`,
			`[{` + head + `,"input_schema":` + claude + `,"strict":true}]`},
		dialect.Bedrock: {
			`[{"toolSpec":{` + head + `,"inputSchema":{"json":` + zooSchema + `}}}]`,
			`[{"toolSpec":{` + head + `,"inputSchema":{"json":` + claude + `},"strict":true}}]`},
		dialect.Gemini: {gemini, gemini},
		dialect.Ollama: {ollama, ollama},
	} {
		for i, tool := range []*tooltag.Tool{schemaTool("zoo", zooSchema), schemaTool("zoo", zooSchema, strictHint)} {
			list, warnings, err := dialect.Export(registryOf(t, tool), d)
			require.NoError(t, err)
			assert.Equal(t, want[i], string(list))
			assert.Empty(t, warnings)
		}
	}
}

func TestNoTools(t *testing.T) {
	for _, d := range dialects {
		for _, r := range []*tooltag.Registry{nil, tooltag.NewRegistry()} {
			list, _, err := dialect.Export(r, d)
			require.NoError(t, err)
			assert.Equal(t, "[]", string(list))
		}
	}
}

func TestUnknownDialect(t *testing.T) {
	_, _, exportErr := dialect.Export(nil, "cohere")
	_, readErr := dialect.ReadTurn("cohere", []byte(`{}`))
	_, resultErr := dialect.ResultMessages("cohere", nil, nil)
	_, userErr := dialect.UserMessage("cohere")
	_, assistantErr := dialect.AssistantMessages("cohere", "", nil)
	for _, err := range []error{exportErr, readErr, resultErr, userErr, assistantErr} {
		assert.ErrorContains(t, err, `unknown dialect "cohere"`)
	}
}

func TestExportFollowsTheRegistry(t *testing.T) {
	r := registryOf(t, echoTool[search]("first"))
	view := r.Filter(func(tool *tooltag.Tool) bool { return tool.Name() != "first" })
	export(t, r, dialect.Anthropic)
	export(t, view, dialect.Anthropic)
	require.NoError(t, r.Register(echoTool[search]("second")))
	export(t, r, dialect.Anthropic)
	tools, _ := export(t, view, dialect.Anthropic)
	assert.Len(t, tools, 1)
}

func TestExportingAgainOnlyCopies(t *testing.T) {
	r := registryOf(t, echoTool[tree]("walk", strictHint), echoTool[search]("find", strictHint))
	list, warnings, _ := dialect.Export(r, dialect.Anthropic)
	want := string(list)
	clear(list)
	clear(warnings)
	list, warnings, _ = dialect.Export(r, dialect.Anthropic)
	assert.Equal(t, want, string(list))
	assert.Equal(t, "walk", warnings[0].Tool)
	assert.LessOrEqual(t, testing.AllocsPerRun(10, func() { _, _, _ = dialect.Export(r, dialect.Anthropic) }), 3.0)
}

func TestConcurrentExports(t *testing.T) {
	r := registryOf(t, echoTool[tree]("walk", strictHint))
	var group sync.WaitGroup
	for i := range 24 {
		group.Go(func() {
			assert.NoError(t, r.Register(echoTool[search](fmt.Sprint("find", i), strictHint)))
			list, _, _ := dialect.Export(r, dialect.Anthropic)
			_, problems := check(dialect.Anthropic, list)
			assert.Empty(t, problems)
		})
	}
	group.Wait()
}

func TestTooManyToolsAreKeptWithAWarning(t *testing.T) {
	r := tooltag.NewRegistry()
	for i := range 129 {
		require.NoError(t, r.Register(echoTool[struct{}](fmt.Sprint("tool", i))))
	}
	_, warnings := export(t, r, dialect.OpenAIChat)
	assert.Equal(t, []string{dialect.WarnProviderLimit}, codes(warnings))
	_, warnings = export(t, r, dialect.Gemini)
	assert.Empty(t, warnings)
}

func TestExamplesReachTheModel(t *testing.T) {
	tool := echoTool[search]("find", tooltag.Examples(`{"query": "ada"}`, `{"query":"bob","order":null}`))
	got, _ := exportOne(t, tool, dialect.Anthropic)
	assert.Contains(t, encode(got.examples), `"ada"`)
	assert.Contains(t, encode(got.examples)+got.description, `"bob"`)
	got, _ = exportOne(t, tool, dialect.OpenAIChat)
	assert.Contains(t, got.description, "Does it\nExample arguments: {\"query\":\"ada\"")
}

func TestNoDescription(t *testing.T) {
	for _, d := range dialects {
		list, _, _ := dialect.Export(registryOf(t, rawTool(tooltag.Definition{Name: "bare", InputSchema: json.RawMessage(`{"type":"object"}`)})), d)
		assert.NotContains(t, string(list), "description")
		assert.Contains(t, string(list), `"properties":{}`)
	}
}

func TestCyclesEndInAPlainObject(t *testing.T) {
	tool := echoTool[tree]("walk")
	inline, inlineWarnings := dialect.InlineSchema(tool)
	ollama, ollamaWarnings := exportOne(t, tool, dialect.Ollama)
	for schema, warnings := range map[string][]tooltag.Warning{string(inline): inlineWarnings, encode(ollama.schema): ollamaWarnings} {
		assert.NotContains(t, schema, "$ref")
		assert.NotContains(t, schema, "$defs")
		require.Equal(t, []string{dialect.WarnSchemaLoosened}, codes(warnings))
		assert.Equal(t, "walk", warnings[0].Tool)
		level := asDict(decode([]byte(schema)))
		for level["properties"] != nil {
			level = asDict(asDict(asDict(level["properties"])["children"])["items"])
		}
		assert.Equal(t, "object", level["type"])
	}
}

func TestGeminiKeepsACycleOnlyThroughAnOptionalProperty(t *testing.T) {
	got, warnings := exportOne(t, echoTool[tree]("walk"), dialect.Gemini)
	assert.NotNil(t, got.schema["$defs"])
	assert.Empty(t, warnings)

	type chain struct {
		Links []chain `json:"links"`
	}
	got, warnings = exportOne(t, echoTool[chain]("pull"), dialect.Gemini)
	assert.Nil(t, got.schema["$defs"])
	assert.Equal(t, []string{dialect.WarnSchemaLoosened}, codes(warnings))
}

func TestReferencesCannotBlowUp(t *testing.T) {
	defs := []string{`"d40":{"type":"string"}`}
	for i := range 40 {
		defs = append(defs, fmt.Sprintf(`"d%d":{"type":"object","properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	r := registryOf(t, schemaTool("deep", `{"type":"object","properties":{"top":{"$ref":"#/$defs/d0"}},"$defs":{`+strings.Join(defs, ",")+`}}`, strictHint))
	for _, d := range dialects {
		list, warnings, err := dialect.Export(r, d)
		require.NoError(t, err)
		assert.Less(t, len(list), 300<<10, d)
		assert.Equal(t, d == dialect.Gemini, len(warnings) == 0, d)
	}
}

func TestCheckerRefuses(t *testing.T) {
	const closed = `"type":"object","additionalProperties":false,"properties":`
	for list, d := range map[string]dialect.Dialect{
		`[{"type":"function","function":{"name":"a","parameters":{"type":"object"}}}]`:                                                       dialect.OpenAIChat,
		`[{"type":"function","function":{"name":"a","parameters":{"type":"object","properties":{"x":{"type":"array"}}}}}]`:                   dialect.OpenAIChat,
		`[{"type":"function","name":"a","parameters":{` + closed + `{}}}]`:                                                                   dialect.OpenAIResponses,
		`[{"type":"function","name":"a","strict":true,"parameters":{` + closed + `{"x":{"type":"string"}},"required":[]}}]`:                  dialect.OpenAIResponses,
		`[{"name":"a","strict":true,"input_schema":{` + closed + `{"x":{"type":"integer","minimum":1}}}}]`:                                   dialect.Anthropic,
		`[{"name":"a","input_schema":{` + closed + `{"$x":{}}}}]`:                                                                            dialect.Anthropic,
		`[{"toolSpec":{"name":"a","description":"","inputSchema":{"json":{` + closed + `{}}}}}]`:                                             dialect.Bedrock,
		`[{"functionDeclarations":[{"name":"a","parametersJsonSchema":{` + closed + `{"x":{"const":1}}}}]}]`:                                 dialect.Gemini,
		`[{"type":"function","function":{"name":"a","parameters":{"type":"object","properties":{"x":{"type":"string","format":"email"}}}}}]`: dialect.Ollama,
	} {
		_, problems := check(d, []byte(list))
		assert.Len(t, problems, 1, list)
	}
}
