package shape

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// SchemaReader turns the subschemas of a run-time schema into shapes. A plain one is left to the binder's own
// checks; any other becomes an Any that the validator library checks.
type SchemaReader struct {
	doc    *schemadoc.Doc
	shapes map[*schemadoc.Node]*Def
	// Err is the first thing found wrong with the schema.
	Err error
	// Entangled is set once a value's verdict may depend on which keys it has beyond the required ones.
	Entangled bool
}

// NewSchemaReader starts reading doc.
func NewSchemaReader(doc *schemadoc.Doc) *SchemaReader {
	return &SchemaReader{doc: doc, shapes: map[*schemadoc.Node]*Def{}}
}

// Shape returns the shape of one subschema.
func (r *SchemaReader) Shape(n *schemadoc.Node) *Shape {
	if def := r.shapes[n]; def != nil {
		if def.Shape != nil {
			return def.Shape
		}
		if n == r.doc.Root && n.Kinds != jsontree.Object { // only at the top is it known to be an object
			return r.opaque(n)
		}
		ref := newShape(Ref, n.Kinds, nil)
		ref.Def, ref.Whole = def, n.Whole
		return ref
	}
	def := &Def{}
	r.shapes[n] = def
	if def.Shape = r.plain(n); def.Shape == nil {
		def.Shape = r.opaque(n)
	}
	return def.Shape
}

func (r *SchemaReader) opaque(n *schemadoc.Node) *Shape {
	s := newShape(Any, n.Kinds, nil)
	r.Entangled = true
	if s.Whole, s.Enum = n.Whole, n.Enum; r.Err == nil {
		s.Check, r.Err = r.doc.Compile(n)
	}
	return s
}

// asserts reports whether a keyword can make a value invalid. Unknown keywords cannot.
func asserts(keyword string) bool {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "not", "if", "type", "enum", "const",
		"properties", "required", "additionalProperties", "patternProperties", "propertyNames", "unevaluatedProperties",
		"dependencies", "dependentRequired", "dependentSchemas", "minProperties", "maxProperties",
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "minItems", "maxItems", "uniqueItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern":
		return true
	}
	return false
}

// plain returns nil for a subschema that the binder cannot check by itself.
func (r *SchemaReader) plain(n *schemadoc.Node) *Shape {
	draft := n.Value.Get("$schema").Str()
	if r.doc.Scoped && n == r.doc.Root || !n.Value.Is(jsontree.Object) && !n.Value.IsTrue() ||
		draft != "" && !strings.Contains(draft, "//json-schema.org/draft") {
		return nil
	}
	keywords := slices.DeleteFunc(slices.Clone(n.Value.Members), func(m jsontree.Member) bool { return !asserts(m.Key) })
	switch {
	case len(keywords) == 0 && n.Closure == schemadoc.Open:
		return newShape(Any, schemadoc.AnyKind, nil)
	case len(keywords) == 1 && (keywords[0].Key == "$ref" || keywords[0].Key == "anyOf"):
		return r.alias(n)
	}
	kinds := n.Kinds &^ jsontree.Null
	if n == r.doc.Root {
		kinds &= jsontree.Object
	}
	if bits.OnesCount8(uint8(kinds)) != 1 || slices.ContainsFunc(n.Types(), func(t *jsontree.Value) bool { return schemadoc.KindOf(t.Str()) == 0 }) {
		return nil
	}
	s := newShape([]Kind{Any, Bool, Number, String, List, Struct}[bits.TrailingZeros8(uint8(kinds))], n.Kinds, nil)
	s.Whole = n.Whole
	r.Entangled = r.Entangled || n.Value.Get("uniqueItems").IsTrue() && n.Items != nil && n.Items.Kinds&(jsontree.Object|jsontree.Array) != 0
	for _, m := range keywords {
		if !isStructure(s.Kind, m) && !s.constrain(m.Key, m.Value) {
			return nil
		}
	}
	switch s.Kind {
	case List:
		s.Elem = r.orAny(n.Items)
	case Struct:
		for _, p := range n.Properties {
			if p.Node.Pointer == "" && p.Node != r.doc.Root && (n.Rest != nil || n.Closure == schemadoc.Closed) {
				return nil // a required key that is not listed falls under additionalProperties
			}
			f := &Field{Name: p.Name, Shape: r.Shape(p.Node), Required: p.Required}
			if p.Default != nil {
				f.Default = p.Default.Append(nil)
			}
			s.addField(f)
		}
		if s.Implied = n.Closure == schemadoc.Implied; n.Closure != schemadoc.Closed {
			s.Elem = r.orAny(n.Rest)
		}
	}
	return s
}

func (r *SchemaReader) orAny(n *schemadoc.Node) *Shape {
	if n == nil {
		return newShape(Any, schemadoc.AnyKind, nil)
	}
	return r.Shape(n)
}

// alias reads a bare $ref, and the anyOf with which pydantic writes an optional value.
func (r *SchemaReader) alias(n *schemadoc.Node) *Shape {
	targets := n.All
	if len(n.Choices) == 1 && len(n.Choices[0]) == 2 {
		targets = slices.DeleteFunc(slices.Clone(n.Choices[0]), func(c *schemadoc.Node) bool { return c.Value.String() == `{"type":"null"}` })
	}
	if len(targets) != 1 {
		return nil
	}
	target := r.Shape(targets[0])
	if target.Kind == Ref && (len(targets[0].All) > 0 || len(targets[0].Choices) > 0) {
		return nil // perhaps a loop of references with no value between them
	}
	if len(n.Choices) == 1 {
		wrapper := newShape(Nullable, target.JSON|jsontree.Null, nil)
		wrapper.Elem = target
		return wrapper
	}
	return target
}

// isStructure reports whether a keyword is a well-formed part of what the schemadoc.Node already holds.
func isStructure(kind Kind, m jsontree.Member) bool {
	switch m.Key {
	case "type":
		return m.Value.Is(jsontree.String) || len(m.Value.Items) > 0
	case "items":
		return kind == List && m.Value.Is(jsontree.Object|jsontree.Bool)
	case "properties":
		return kind == Struct && m.Value.Is(jsontree.Object)
	case "additionalProperties":
		return kind == Struct && m.Value.Is(jsontree.Object|jsontree.Bool)
	case "required":
		return kind == Struct && m.Value.Is(jsontree.Array|jsontree.Null) &&
			!slices.ContainsFunc(m.Value.Items, func(name *jsontree.Value) bool { return !name.Is(jsontree.String) })
	}
	return false
}
