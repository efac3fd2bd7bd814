package dialect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag/dialect"
)

// This file states each provider's rules for a tool list, from the provider's documents and reports of its refusals.
// It shares no code with the exporter. A keyword that a provider would silently drop counts as a violation too.

type dict = map[string]any

func asDict(v any) dict  { d, _ := v.(dict); return d }
func asList(v any) []any { l, _ := v.([]any); return l }

func decode(data []byte) any {
	v, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		panic(fmt.Sprintf("%v in %s", err, data))
	}
	return v
}

// compile also checks the schema against the metaschema of draft 2020-12.
func compile(schema any) (*jsonschema.Schema, error) {
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource("test:///", schema); err != nil {
		return nil, err
	}
	return c.Compile("test:///")
}

// A declared tool is one entry of a tool list, in any dialect.
type declared struct {
	name, description string
	strict            bool
	schema            dict
	compiled          *jsonschema.Schema
	examples          []any
}

type checker struct {
	dialect          dialect.Dialect
	tool             string
	problems         []string
	optional, unions int
}

func (c *checker) need(ok bool, format string, args ...any) {
	if !ok {
		c.problems = append(c.problems, c.tool+": "+fmt.Sprintf(format, args...))
	}
}

func (c *checker) only(d dict, allowed string) {
	for key := range d {
		c.need(slices.Contains(strings.Fields(allowed), key), "%q is not taken in %v", key, d)
	}
}

var (
	toolName       = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)
	claudeProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	goOnlyRegexp   = regexp.MustCompile(`\(\?[imsUP]|\\[pPAzQ]|\[\[:`)
	claudeRegexp   = regexp.MustCompile(`\\[bB1-9]|\(\?[=!<]|\{(\d+,)?\d{3,}`)
)

// check returns the tools of a list, and the reasons why the provider would refuse or misread it.
func check(d dialect.Dialect, list []byte) ([]declared, []string) {
	c := &checker{dialect: d}
	entries, isList := decode(list).([]any)
	c.need(isList, "not a list")
	if d == dialect.Gemini && len(entries) > 0 {
		c.only(asDict(entries[0]), "functionDeclarations")
		entries = asList(asDict(entries[0])["functionDeclarations"])
		c.need(len(entries) > 0, "a tool with no declarations")
	}
	var tools []declared
	names, strict := map[string]bool{}, 0
	for _, entry := range entries {
		tool := c.envelope(asDict(entry))
		c.tool = tool.name
		c.need(toolName.MatchString(tool.name) && !names[tool.name], "bad or repeated name")
		names[tool.name] = true
		c.schema(&tool)
		if tools = append(tools, tool); tool.strict {
			strict++
		}
	}
	if c.tool = "request"; d == dialect.Anthropic || d == dialect.Bedrock {
		c.need(strict <= 20 && c.optional <= 24 && c.unions <= 16, "%d strict, %d optional, %d unions", strict, c.optional, c.unions)
	}
	return tools, c.problems
}

func (c *checker) envelope(entry dict) declared {
	var schema any
	switch c.dialect {
	case dialect.OpenAIChat, dialect.Ollama:
		c.only(entry, "type function")
		c.need(entry["type"] == "function", "no type")
		entry = asDict(entry["function"])
		c.only(entry, "name description parameters strict")
		c.need(c.dialect != dialect.Ollama || entry["strict"] == nil, "strict is dropped")
		schema = entry["parameters"]
	case dialect.OpenAIResponses:
		c.only(entry, "type name description parameters strict")
		c.need(entry["type"] == "function" && entry["strict"] != nil, "no type, or strict left to the server")
		schema = entry["parameters"]
	case dialect.Anthropic:
		c.only(entry, "name description input_schema strict input_examples")
		schema = entry["input_schema"]
	case dialect.Gemini:
		c.only(entry, "name description parametersJsonSchema")
		schema = entry["parametersJsonSchema"]
	case dialect.Bedrock:
		c.only(entry, "toolSpec")
		entry = asDict(entry["toolSpec"])
		c.only(entry, "name description inputSchema strict")
		c.need(entry["description"] != "", "empty description")
		schema = asDict(entry["inputSchema"])["json"]
	}
	tool := declared{strict: entry["strict"] == true, schema: asDict(schema), examples: asList(entry["input_examples"])}
	tool.name, _ = entry["name"].(string)
	tool.description, _ = entry["description"].(string)
	return tool
}

func (c *checker) schema(tool *declared) {
	root := tool.schema
	var err error
	if tool.compiled, err = compile(root); err != nil {
		c.need(false, "invalid schema: %v", err)
		return
	}
	for _, example := range tool.examples {
		c.need(tool.compiled.Validate(example) == nil, "example %v fails the schema", example)
	}
	c.need(root["type"] == "object" && root["properties"] != nil, "the root is not an object with properties")
	for key := range strings.FieldsSeq("anyOf oneOf allOf not enum const $ref $schema") {
		c.need(root[key] == nil, "%s at the root", key)
	}
	claude := c.dialect == dialect.Anthropic || c.dialect == dialect.Bedrock
	everySchema(root, func(s dict) {
		c.need(!typed(s, "array") || asDict(s["items"]) != nil, "an array with no items")
		c.need(!goOnlyRegexp.MatchString(fmt.Sprint(s["pattern"])), "a pattern that only Go reads")
		for name, property := range asDict(s["properties"]) {
			c.need(asDict(property) != nil, "%s is a boolean schema", name)
			c.need(!claude || claudeProperty.MatchString(name), "property name %q", name)
		}
		switch {
		case c.dialect == dialect.Gemini:
			c.gemini(s)
		case c.dialect == dialect.Ollama:
			c.only(s, "type description enum items properties required anyOf")
		case tool.strict && claude:
			c.claudeStrict(s)
		case tool.strict:
			c.openAIStrict(s)
		}
	})
	switch {
	case c.dialect == dialect.Ollama:
		c.only(root, "type properties required")
	case c.dialect == dialect.Gemini:
		c.need(!hasCycle(root, true), "a cycle of required properties")
	case tool.strict && claude:
		c.need(!hasCycle(root, false), "a cycle")
	case tool.strict:
		c.openAISize(root)
	}
}

func (c *checker) strict(s dict, formats string) {
	c.need(s["type"] != nil || s["anyOf"] != nil || s["$ref"] != nil, "no type in %v", s)
	c.need(s["anyOf"] == nil || s["type"] == nil && s["properties"] == nil, "anyOf beside a type")
	c.need(s["$ref"] == nil || len(s) == 1, "keywords beside $ref")
	c.need(!typed(s, "object") || s["additionalProperties"] == false && s["properties"] != nil, "an open object")
	c.need(s["format"] == nil || slices.Contains(strings.Fields(formats), s["format"].(string)), "format %v", s["format"])
	for _, value := range append(asList(s["enum"]), s["const"]) {
		c.need(asDict(value) == nil && asList(value) == nil, "an enum value that is no scalar")
	}
	c.requiredAreListed(s)
}

func (c *checker) requiredAreListed(s dict) {
	for _, name := range asList(s["required"]) {
		c.need(asDict(s["properties"])[name.(string)] != nil, "%s is required but not listed", name)
	}
}

const strictFormats = "date-time time date duration email hostname ipv4 ipv6 uuid"

func (c *checker) openAIStrict(s dict) {
	c.strict(s, strictFormats)
	c.only(s, `type title description properties required additionalProperties items enum const anyOf $ref $defs
		pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`)
	c.need(len(asList(s["required"])) == len(asDict(s["properties"])), "a property that is not required")
	c.need(!typed(s, "object") || s["required"] != nil, "an object with no required")
	c.need(!typed(s, "null") || s["enum"] == nil || slices.Contains(asList(s["enum"]), nil), "a nullable enum without null")
}

func (c *checker) openAISize(root dict) {
	var properties, enums, characters int
	everySchema(root, func(s dict) {
		values := len(fmt.Sprint(asList(s["enum"])...)) // strings are joined without spaces
		properties, enums = properties+len(asDict(s["properties"])), enums+len(asList(s["enum"]))
		characters += values + len(strings.Join(slices.Collect(maps.Keys(asDict(s["properties"]))), ""))
		c.need(len(asList(s["enum"])) <= 250 || values <= 15_000, "a long enum")
	})
	var levels func(dict) int
	levels = func(s dict) (deepest int) {
		for _, child := range below(s) {
			deepest = max(deepest, levels(child))
		}
		if typed(s, "object") {
			deepest++
		}
		return deepest
	}
	c.need(properties <= 5000 && enums <= 1000 && characters <= 120_000 && levels(root) <= 10, "too large")
}

func (c *checker) claudeStrict(s dict) {
	c.strict(s, strictFormats+" uri")
	keywords := "type description properties required additionalProperties items enum const anyOf $ref $defs format minItems"
	if c.dialect == dialect.Anthropic {
		keywords += " title default pattern"
	} else {
		c.need(asList(s["type"]) == nil, "a list of types")
	}
	c.only(s, keywords)
	c.need(slices.Contains([]any{nil, json.Number("0"), json.Number("1")}, s["minItems"]), "minItems above 1")
	c.need(!claudeRegexp.MatchString(fmt.Sprint(s["pattern"])), "pattern %v", s["pattern"])
	c.optional += len(asDict(s["properties"])) - len(asList(s["required"]))
	if s["anyOf"] != nil || asList(s["type"]) != nil {
		c.unions++
	}
}

func (c *checker) gemini(s dict) {
	c.only(s, `$defs $ref type format title description enum items prefixItems minItems maxItems minimum maximum
		anyOf oneOf properties additionalProperties required propertyOrdering`)
	for key := range s {
		c.need(s["$ref"] == nil || key[0] == '$', "%s beside $ref", key)
	}
	for _, value := range asList(s["enum"]) {
		_, isString := value.(string)
		_, isNumber := value.(json.Number)
		c.need(isString || isNumber, "enum value %v", value)
	}
	c.need(s["propertyOrdering"] == nil || len(asList(s["propertyOrdering"])) == len(asDict(s["properties"])), "a partial ordering")
	c.requiredAreListed(s)
}

func typed(s dict, name string) bool {
	return s["type"] == name || slices.Contains(asList(s["type"]), any(name))
}

// below returns the schemas directly inside s, by path.
func below(s dict) map[string]dict {
	found := map[string]dict{}
	add := func(path string, v any) {
		if asDict(v) != nil {
			found[path] = asDict(v)
		}
	}
	for keyword, value := range s {
		switch keyword {
		case "properties", "patternProperties", "$defs", "dependentSchemas":
			for name, v := range asDict(value) {
				add(keyword+"/"+name, v)
			}
		case "anyOf", "oneOf", "allOf", "prefixItems":
			for i, v := range asList(value) {
				add(keyword+"/"+strconv.Itoa(i), v)
			}
		case "items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames":
			add(keyword, value)
		}
	}
	return found
}

func everySchema(s dict, visit func(dict)) {
	visit(s)
	for _, child := range below(s) {
		everySchema(child, visit)
	}
}

// hasCycle reports whether a definition leads back to itself, if need be through required properties alone.
func hasCycle(root dict, throughRequired bool) bool {
	defs := asDict(root["$defs"])
	for start := range defs {
		reached := map[string]bool{}
		var follow func(dict)
		follow = func(s dict) {
			if ref, ok := s["$ref"].(string); ok {
				if name := strings.TrimPrefix(ref, "#/$defs/"); !reached[name] {
					reached[name] = true
					follow(asDict(defs[name]))
				}
			}
			for path, child := range below(s) {
				name, isProperty := strings.CutPrefix(path, "properties/")
				if !throughRequired || !isProperty || slices.Contains(asList(s["required"]), any(name)) {
					follow(child)
				}
			}
		}
		if follow(asDict(defs[start])); reached[start] {
			return true
		}
	}
	return false
}
