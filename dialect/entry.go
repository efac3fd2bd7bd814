package dialect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// A declaration is what a provider is told of a tool.
type declaration struct {
	name, description string
	schema            json.RawMessage
	strict            bool
	examples          []json.RawMessage
}

// A budget is what the strict tools of a request may still add up to.
type budget struct {
	tools int
	rewrite.Cost
}

// declareTool writes a tool's entry of the list. It is strict if the tool has the hint, its schema has a strict form,
// and the budget in rules, if there is one, can pay for it.
func declareTool(p provider, rules toolRules, def tooltag.Definition) (json.RawMessage, []tooltag.Warning) {
	var notStrict []tooltag.Warning
	if def.Hints.Strict && rules.strictSchema != nil {
		schema, err := rules.strictSchema(def.InputSchema)
		if err == nil {
			err = rules.budget.spend(schema.Cost)
		}
		if err == nil {
			return p.declare(newDeclaration(rules, def, schema, true)), loosened(def.Name, schema)
		}
		notStrict = []tooltag.Warning{{Tool: def.Name, Code: WarnNotStrict, Message: "sent without strict mode: " + err.Error()}}
	}
	schema := rules.schema(def.InputSchema)
	return p.declare(newDeclaration(rules, def, schema, false)), append(loosened(def.Name, schema), notStrict...)
}

func (b *budget) spend(cost rewrite.Cost) error {
	const tooMany = "it has %d %s, and the provider's budget for the request has %d left"
	switch {
	case b == nil:
	case b.tools == 0:
		return fmt.Errorf("the request already has the %d strict tools that the provider's budget allows", claudeStrictTools)
	case cost.Optional > b.Optional:
		return fmt.Errorf(tooMany, cost.Optional, "optional parameters", b.Optional)
	case cost.Unions > b.Unions:
		return fmt.Errorf(tooMany, cost.Unions, "parameters of more than one type", b.Unions)
	default:
		b.tools, b.Optional, b.Unions = b.tools-1, b.Optional-cost.Optional, b.Unions-cost.Unions
	}
	return nil
}

func newDeclaration(rules toolRules, def tooltag.Definition, schema rewrite.Result, strict bool) declaration {
	d := declaration{name: def.Name, schema: schema.JSON, strict: strict}
	lines := []string{def.Description}
	if schema.Remark != def.Description {
		lines = append(lines, schema.Remark)
	}
	fits := sync.OnceValue(func() func(json.RawMessage) bool { return validator(schema.JSON) })
	for _, example := range def.Examples {
		// Anthropic refuses the request over an example that its schema does not admit.
		if example = compact(example); rules.examples && fits()(example) {
			d.examples = append(d.examples, example)
		} else {
			lines = append(lines, "Example arguments: "+string(example))
		}
	}
	d.description = strings.Join(slices.DeleteFunc(lines, isBlank), "\n")
	return d
}

// validator returns a check against a rewritten schema, which refers to nothing outside itself.
func validator(schema []byte) func(json.RawMessage) bool {
	const location = "tool:///"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema)); err == nil {
		_ = compiler.AddResource(location, doc) // a failure shows in Compile
	}
	compiled, compileErr := compiler.Compile(location)
	return func(data json.RawMessage) bool {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		return compileErr == nil && err == nil && compiled.Validate(value) == nil
	}
}

func loosened(tool string, schema rewrite.Result) []tooltag.Warning {
	var warnings []tooltag.Warning
	for _, loss := range schema.Losses {
		warnings = append(warnings, tooltag.Warning{Tool: tool, Code: WarnSchemaLoosened, Message: loss})
	}
	return warnings
}

// fields starts a declaration in the way that every provider spells it.
func (d declaration) fields(schemaKey string, schema json.RawMessage) object {
	var o object
	o.set("name", quote(d.name))
	if d.description != "" {
		o.set("description", quote(d.description))
	}
	o.set(schemaKey, schema)
	if d.strict {
		o.set("strict", jsonf(`true`))
	}
	return o
}
