// Package render writes the JSON Schema of a shape.
package render

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/shape"
)

type renderer struct {
	input    bool
	defs     *jsontree.Value
	extended int // inside a type that a hook extends; invopop cannot read a list of types
	declared map[*jsontree.Value]*shape.Shape
	err      error
}

// Output returns the schema that every encoded result of shape s fits.
func Output(s *shape.Shape) json.RawMessage {
	r := renderer{defs: jsontree.NewObject()}
	return r.document(s).Append(nil)
}

// Input returns the schema of arguments of shape s. Where hooks or keywords say more than the binder enforces, it
// gives those shapes their Check.
func Input(s *shape.Shape) (json.RawMessage, error) {
	r := renderer{input: true, defs: jsontree.NewObject(), declared: map[*jsontree.Value]*shape.Shape{}}
	schema := r.document(s)
	inlineRoot(schema)
	if schema.Get("type") == nil {
		schema.Set("type", str("object"))
	}
	if schema.Get("properties") == nil {
		schema.Set("properties", jsontree.NewObject())
	}
	if len(r.declared) > 0 && r.err == nil {
		doc := schemadoc.Read(schema, true)
		for _, n := range doc.Nodes {
			if s := r.declared[n.Value]; s != nil && r.err == nil {
				followHook(s, n)
				s.Check, r.err = doc.Compile(n)
			}
		}
	}
	return schema.Append(nil), r.err
}

// inlineRoot replaces a hook's reference at the root, as invopop's reflector writes one, with its target.
func inlineRoot(schema *jsontree.Value) {
	ref := schema.Get("$ref").Str()
	name, local := strings.CutPrefix(ref, "#/$defs/")
	target := schema.Get("$defs").Get(name).Clone()
	clashes := func(m jsontree.Member) bool { return m.Key != "description" && schema.Get(m.Key) != nil }
	if !local || !target.Is(jsontree.Object) || slices.ContainsFunc(target.Members, clashes) {
		return
	}
	if schema.Delete("$ref"); schema.Get("description") != nil {
		target.Delete("description")
	}
	schema.Members = append(target.Members, schema.Members...)
	if defs := schema.Get("$defs"); !strings.Contains(schema.String(), ref) {
		if defs.Delete(name); len(defs.Members) == 0 {
			schema.Delete("$defs")
		}
	}
}

// followHook makes a struct's fields required and defaulted as the schema that its hook gave says.
func followHook(s *shape.Shape, n *schemadoc.Node) {
	if s.Declared == nil && s.Extend == nil {
		return
	}
	if s.Kind == shape.Any || s.Kind == shape.Custom {
		s.JSON, s.Whole = n.Kinds, n.Whole
	}
	// A field that the hook leaves out of a plain list of properties is not the model's to set.
	complete := len(n.Properties) > 0 && len(n.All)+len(n.Choices) == 0
	for _, f := range s.Fields {
		p := n.Property(f.Name)
		if complete && n.Member(f.Name) == nil {
			f.Hidden = true
			delete(s.ByName, f.Name)
		}
		if f.Required = p != nil && p.Required; p != nil && p.Default != nil && f.Default == nil {
			f.Default = p.Default.Append(nil)
		}
	}
}

func (r *renderer) document(s *shape.Shape) *jsontree.Value {
	if core := s.Core(); core.Kind == shape.Ref && (r.input || core == s) {
		s = core.Def.Shape // a root that is only a $ref suits no provider
	}
	schema := r.schema(s)
	if len(r.defs.Members) > 0 {
		schema.Set("$defs", r.defs)
	}
	return schema
}

func str(s string) *jsontree.Value { return jsontree.NewString(s) }

func (r *renderer) schema(s *shape.Shape) *jsontree.Value {
	core := s.Core()
	schema := r.core(core)
	if s.JSON&jsontree.Null == 0 || core.Kind == shape.Any && !core.Asserts || core.Kind == shape.Custom && !core.Asserts && core.Declared == nil {
		return schema
	}
	kind := schema.Get("type")
	if kind == nil || r.extended > 0 || r.declared[schema] != nil {
		if s == core && core.JSON == schemadoc.AnyKind {
			return schema
		}
		null := jsontree.NewObject().Set("type", str("null"))
		either := jsontree.NewObject().Set("anyOf", jsontree.NewArray(schema, null))
		if description := schema.Delete("description"); description != nil {
			either.Set("description", description)
		}
		return either
	}
	if enum := schema.Get("enum"); enum != nil {
		enum.Items = append(enum.Items, jsontree.NewNull())
	}
	return schema.Set("type", jsontree.NewArray(kind, str("null")))
}

func (r *renderer) core(s *shape.Shape) *jsontree.Value {
	schema := jsontree.NewObject()
	switch {
	case s.Declared != nil:
		schema = r.hoist(s.Declared.Clone())
		r.annotate(schema, s)
	case s.Kind == shape.Ref:
		schema.Set("$ref", str("#/$defs/"+s.Def.Name))
		r.define(s.Def)
		r.annotate(schema, s)
	default:
		if name := typeName(s); name != "" {
			schema.Set("type", str(name))
		}
		r.annotate(schema, s)
		if s.Extend != nil {
			schema = r.extend(schema, s)
		} else {
			r.structure(schema, s)
		}
	}
	if s.Asserts || s.Declared != nil || s.Extend != nil {
		r.declared[schema] = s
	}
	return schema
}

func typeName(s *shape.Shape) string {
	switch {
	case s.Kind == shape.Any || s.Kind == shape.Custom:
		return ""
	case s.Whole:
		return "integer"
	}
	return map[jsontree.Kind]string{
		jsontree.Bool: "boolean", jsontree.Number: "number", jsontree.String: "string", jsontree.Array: "array", jsontree.Object: "object",
	}[s.JSON&^jsontree.Null]
}

func (r *renderer) define(def *shape.Def) {
	if r.defs.Get(def.Name) == nil {
		r.defs.Set(def.Name, jsontree.NewObject()) // taken, while its content refers to it
		r.defs.Set(def.Name, r.schema(def.Shape))
	}
}

// hoist moves a hook's definitions to the root, where its references look for them.
func (r *renderer) hoist(schema *jsontree.Value) *jsontree.Value {
	schema.Delete("$schema")
	schema.Delete("$id")
	for _, def := range schema.Delete("$defs").Fields() {
		if old := r.defs.Get(def.Key); old != nil && !old.Equal(def.Value) {
			r.err = fmt.Errorf("two schemas define %q differently; rename one in its JSONSchema method", def.Key)
		}
		r.defs.Set(def.Key, def.Value)
	}
	return schema
}

func (r *renderer) extend(schema *jsontree.Value, s *shape.Shape) *jsontree.Value {
	r.extended++
	r.structure(schema, s)
	r.extended--
	var editable jsonschema.Schema
	if err := json.Unmarshal(schema.Append(nil), &editable); err != nil {
		r.err = fmt.Errorf("%s.JSONSchemaExtend: %w", s.Type, err)
		return schema
	}
	s.Extend(&editable)
	edited, err := shape.FromInvopop(&editable)
	if err != nil {
		r.err = fmt.Errorf("%s.JSONSchemaExtend: %w", s.Type, err)
		return schema
	}
	return r.hoist(edited)
}

func (r *renderer) structure(schema *jsontree.Value, s *shape.Shape) {
	switch s.Kind {
	case shape.List:
		schema.Set("items", r.schema(s.Elem))
	case shape.Map:
		if key := r.schema(s.Key); len(key.Members) > 1 && r.input {
			schema.Set("propertyNames", key)
		}
		schema.Set("additionalProperties", r.schema(s.Elem))
	case shape.Struct:
		properties, required := jsontree.NewObject(), jsontree.NewArray()
		for _, f := range s.Fields {
			if f.Hidden {
				continue
			}
			property := r.schema(f.Shape)
			if value, err := jsontree.Parse(f.Default); f.Default != nil && err == nil {
				property.Set("default", value)
			}
			properties.Members = append(properties.Members, jsontree.Member{Key: f.Name, Value: property})
			if f.Required {
				required.Items = append(required.Items, str(f.Name))
			}
		}
		if schema.Set("properties", properties); required.Items != nil {
			schema.Set("required", required)
		}
		if r.input {
			schema.Set("additionalProperties", jsontree.NewBool(false))
		}
	}
}

// annotate writes the descriptions and constraints of s.
func (r *renderer) annotate(schema *jsontree.Value, s *shape.Shape) {
	if s.Title != "" {
		schema.Set("title", str(s.Title))
	}
	if text := description(schema.Get("description").Str(), s); text != "" {
		schema.Set("description", str(text))
	}
	add := func(keyword string, v *jsontree.Value) {
		if old := schema.Get(keyword); old == nil {
			schema.Set(keyword, v)
		} else if !old.Equal(v) { // both must hold
			both := append(schema.Get("allOf").Elems(), jsontree.NewObject().Set(keyword, v))
			schema.Set("allOf", jsontree.NewArray(both...))
		}
	}
	if s.Enum != nil {
		add("enum", jsontree.NewArray(slices.Clone(s.Enum)...))
	}
	for _, b := range s.Bounds {
		add(boundKeyword(b), jsontree.NewNumber(b.Text))
	}
	if s.MultipleOf != nil {
		add("multipleOf", s.MultipleOf)
	}
	if s.MinLen > 0 {
		add("min"+s.Unit(), jsontree.NewNumber(strconv.Itoa(s.MinLen)))
	}
	if s.MaxLen < math.MaxInt {
		add("max"+s.Unit(), jsontree.NewNumber(strconv.Itoa(s.MaxLen)))
	}
	if s.Unique {
		add("uniqueItems", jsontree.NewBool(true))
	}
	if s.Pattern != nil {
		add("pattern", str(s.Pattern.String()))
	}
	for _, m := range s.Keywords {
		if s.Asserts || schema.Get(m.Key) == nil {
			add(m.Key, m.Value.Clone())
		}
	}
}

func boundKeyword(b shape.Bound) string {
	switch {
	case b.Upper && b.Exclusive:
		return "exclusiveMaximum"
	case b.Upper:
		return "maximum"
	case b.Exclusive:
		return "exclusiveMinimum"
	}
	return "minimum"
}

// description joins what the tags, or else a hook, say of s with the rules that have no keyword.
func description(text string, s *shape.Shape) string {
	if s.Description != "" {
		text = s.Description
	}
	notes := s.Notes
	excludesZero := slices.ContainsFunc(s.Bounds, func(b shape.Bound) bool { return !b.Admits(jsontree.Decimal{}) })
	if s.NonZero && s.Kind != shape.Any && s.Kind != shape.Time && !excludesZero {
		notes = append(slices.Clip(notes), "Must not be zero or empty (required)")
	}
	for _, note := range notes {
		if text != "" {
			text = strings.TrimSuffix(text, ".") + ". "
		}
		text += note + "."
	}
	return text
}
