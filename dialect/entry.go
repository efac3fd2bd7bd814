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

// An entry is one tool in one dialect. Which of its forms goes out depends on the other tools of the request.
type entry struct {
	name      string
	plain     func() form // built on demand, since most strict tools never need it
	strict    *form
	cost      rewrite.Cost
	notStrict error // why a tool with the strict hint has no strict form
}

// A form is an entry of the tool list, with the warnings that go with it.
type form struct {
	json     json.RawMessage
	warnings []tooltag.Warning
}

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

func newEntry(p provider, def tooltag.Definition) entry {
	rules := p.toolRules()
	e := entry{name: def.Name, plain: sync.OnceValue(func() form { return newForm(p, def, rules.schema(def.InputSchema), false) })}
	if def.Hints.Strict && rules.strictSchema != nil {
		var schema rewrite.Result
		if schema, e.notStrict = rules.strictSchema(def.InputSchema); e.notStrict == nil {
			e.strict, e.cost = new(newForm(p, def, schema, true)), schema.Cost
		}
	}
	return e
}

// choose returns the strict form if there is one and the budget, which may be nil, can pay for it.
func (e entry) choose(b *budget) form {
	reason := e.notStrict
	if e.strict != nil {
		if reason = b.spend(e.cost); reason == nil {
			return *e.strict
		}
	}
	f := e.plain()
	if reason != nil {
		f.warnings = append(slices.Clip(f.warnings),
			tooltag.Warning{Tool: e.name, Code: WarnNotStrict, Message: "sent without strict mode: " + reason.Error()})
	}
	return f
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

func newForm(p provider, def tooltag.Definition, schema rewrite.Result, strict bool) form {
	d := declaration{name: def.Name, schema: schema.JSON, strict: strict}
	lines := []string{def.Description}
	if schema.Remark != def.Description {
		lines = append(lines, schema.Remark)
	}
	fits := sync.OnceValue(func() func(json.RawMessage) bool { return validator(schema.JSON) })
	for _, example := range def.Examples {
		// Anthropic refuses the request over an example that its schema does not admit.
		if example = compact(example); p.toolRules().examples && fits()(example) {
			d.examples = append(d.examples, example)
		} else {
			lines = append(lines, "Example arguments: "+string(example))
		}
	}
	d.description = strings.Join(slices.DeleteFunc(lines, isBlank), "\n")
	return form{json: p.declare(d), warnings: loosened(def.Name, schema)}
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
