package mcptool

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
)

// resultKey holds a result that is not always an object, for the revisions that allow only objects.
const resultKey = "result"

// A listing is a tool as clients are shown it.
type listing struct {
	tool   *tooltag.Tool
	newest mcp.Tool
	older  mcp.Tool // for revisions before sinceStateless
	wraps  bool     // older puts the result under resultKey

	nullIsEmpty bool // older has {} for a null result
}

func newListing(tool *tooltag.Tool) (*listing, error) {
	def := tool.Definition()
	input, err := jsontree.Parse(def.InputSchema)
	if err != nil || !input.Is(jsontree.Object) {
		return nil, errors.New("its input schema is not a JSON object")
	}
	input.Set("type", jsontree.NewString("object")) // arguments always are one, and the protocol wants it said

	l := &listing{tool: tool, newest: mcp.Tool{
		Name:        def.Name,
		Title:       def.Title,
		Description: def.Description,
		InputSchema: json.RawMessage(input.Append(nil)),
		Annotations: &mcp.ToolAnnotations{
			Title:          def.Title,
			ReadOnlyHint:   def.Hints.ReadOnly,
			IdempotentHint: def.Hints.Idempotent,
		},
	}}
	// A write with no hint keeps the protocol's default, which is that it may be destructive.
	if def.Hints.Destructive || def.Hints.ReadOnly {
		l.newest.Annotations.DestructiveHint = new(def.Hints.Destructive)
	}
	l.older = l.newest
	l.older.InputSchema = withObjectProperties(input)

	output, err := jsontree.Parse(def.OutputSchema)
	if err != nil || !output.Is(jsontree.Object) || tool.HasModelOutput() {
		return l, nil
	}
	l.newest.OutputSchema = def.OutputSchema
	switch output.Get("type").Str() {
	case "string": // the text says it all
	case "object":
		l.older.OutputSchema = withObjectProperties(output)
	default:
		if object := objectOrEmpty(output); object != nil {
			l.older.OutputSchema, l.nullIsEmpty = withObjectProperties(object), true
		} else {
			l.older.OutputSchema, l.wraps = withObjectProperties(wrapSchema(output)), true
		}
	}
	return l, nil
}

// objectOrEmpty turns the schema of an object or null, such as a pointer to a struct has, into that of the object or {}.
// It returns nil for any other schema, and for one with a keyword that {} might not pass.
func objectOrEmpty(schema *jsontree.Value) *jsontree.Value {
	if bytes.Contains(schema.Append(nil), []byte(`"#"`)) { // there the root must still allow null
		return nil
	}
	members := schema.Fields()
	if branches := schema.Get("anyOf").Elems(); len(branches) == 2 && branches[1].Get("type").Str() == "null" {
		target := branches[0]
		if name, ok := strings.CutPrefix(target.Get("$ref").Str(), "#/$defs/"); ok {
			target = schema.Get("$defs").Get(name)
		}
		if target.Get("type").Str() != "object" || bytes.Contains(schema.Append(nil), []byte(`"#/anyOf`)) {
			return nil
		}
		members = slices.Concat(target.Fields(), slices.DeleteFunc(slices.Clone(members), func(m jsontree.Member) bool {
			return m.Key == "anyOf"
		}))
	} else if types := schema.Get("type").Elems(); len(types) != 2 ||
		min(types[0].Str(), types[1].Str()) != "null" || max(types[0].Str(), types[1].Str()) != "object" {
		return nil
	}

	object := jsontree.NewObject().Set("type", jsontree.NewString("object"))
	for _, m := range members {
		switch m.Key {
		case "type", "required":
		case "properties", "additionalProperties", "title", "description", "examples", "$schema", "$defs", "definitions":
			object.Set(m.Key, m.Value)
		default:
			return nil
		}
	}
	return object
}

func (l *listing) form(rev revision) *mcp.Tool {
	tool := l.newest
	if rev < sinceStateless {
		tool = l.older
	}
	if rev < sinceStructured {
		tool.OutputSchema = nil
	}
	return &tool
}

// withObjectProperties spells out the top-level properties that are true or false. Older revisions require objects
// there, and their clients refuse the whole list over one that is not.
func withObjectProperties(schema *jsontree.Value) json.RawMessage {
	properties := schema.Get("properties")
	for _, p := range properties.Fields() {
		switch {
		case p.Value.IsTrue():
			properties.Set(p.Key, jsontree.NewObject())
		case p.Value.IsFalse():
			properties.Set(p.Key, jsontree.NewObject().Set("not", jsontree.NewObject()))
		}
	}
	return schema.Append(nil)
}

// wrapSchema describes an object whose resultKey holds what schema describes.
func wrapSchema(schema *jsontree.Value) *jsontree.Value {
	wrapper := jsontree.NewObject()
	if dialect := schema.Delete("$schema"); dialect != nil {
		wrapper.Set("$schema", dialect)
	}
	rebase(schema)
	return wrapper.
		Set("type", jsontree.NewString("object")).
		Set("properties", jsontree.NewObject().Set(resultKey, schema)).
		Set("required", jsontree.NewArray(jsontree.NewString(resultKey)))
}

// rebase points the references in a schema at its new place inside the wrapper.
func rebase(schema *jsontree.Value) {
	for _, item := range schema.Elems() {
		rebase(item)
	}
	if schema.Get("$id").Is(jsontree.String) { // the references below it are relative to it
		return
	}
	for _, m := range schema.Fields() {
		switch m.Key {
		case "$ref":
			if ref := m.Value.Str(); ref == "#" || strings.HasPrefix(ref, "#/") {
				schema.Set(m.Key, jsontree.NewString("#/properties/"+resultKey+ref[1:]))
			}
		case "const", "enum", "default", "examples": // data, not schemas
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, named := range m.Value.Fields() {
				rebase(named.Value)
			}
		default:
			rebase(m.Value)
		}
	}
}
