package rewrite

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// isAnnotation reports whether a keyword informs the model without limiting a value.
func isAnnotation(keyword string) bool {
	switch keyword {
	case "title", "description", "default", "examples", "deprecated":
		return true
	}
	return false
}

// isConstraint reports whether a keyword limits a value.
func isConstraint(keyword string) bool {
	switch keyword {
	case "type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
		return true
	}
	return typeLimitedBy(keyword) != ""
}

// typeLimitedBy returns the one type of value that a keyword applies to, or "". Integers count as numbers.
func typeLimitedBy(keyword string) string {
	switch keyword {
	case "minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType", "contentSchema":
		return "string"
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return "number"
	case "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains",
		"unevaluatedItems":
		return "array"
	case "properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties",
		"maxProperties", "dependentRequired", "dependentSchemas", "unevaluatedProperties":
		return "object"
	}
	return ""
}

// typesOf returns the names under n's type keyword.
func typesOf(n *node) []string {
	t := n.Get("type")
	if t.Is(jsontree.String) {
		return []string{t.Text}
	}
	var names []string
	for _, name := range t.Elems() {
		names = append(names, name.Str())
	}
	return names
}

func hasType(n *node, name string) bool { return slices.Contains(typesOf(n), name) }

func setTypes(n *node, names []string) {
	list := jsontree.NewArray()
	for _, name := range names {
		list.Items = append(list.Items, jsontree.NewString(name))
	}
	if len(names) == 1 {
		list = list.Items[0]
	}
	n.Set("type", list)
}

// typeOf names the type of a value. Every number is a "number".
func typeOf(value *node) string {
	switch value.Kind {
	case jsontree.Null:
		return "null"
	case jsontree.Bool:
		return "boolean"
	case jsontree.Number:
		return "number"
	case jsontree.String:
		return "string"
	case jsontree.Array:
		return "array"
	}
	return "object"
}

// choices returns the values that n's const or enum allows, or nil if it has neither.
func choices(n *node) []*node {
	if value := n.Get("const"); value != nil {
		return []*node{value}
	}
	return n.Get("enum").Elems()
}

// choicesOf returns those of n's choices that are of the given types.
func choicesOf(n *node, types ...string) []*node {
	return slices.DeleteFunc(slices.Clone(choices(n)), func(v *node) bool {
		if v.Is(jsontree.Number) && jsontree.ParseDecimal(v.Text).IsInteger() {
			return !admitsType(types, "integer")
		}
		return !admitsType(types, typeOf(v))
	})
}

// constToEnum spells a const as an enum of one value.
func constToEnum(n *node) {
	if value := n.Delete("const"); value != nil {
		n.Set("enum", jsontree.NewArray(value))
	}
}

// alignTypes makes n's type and its enum or const agree, since providers refuse a value of another type.
func alignTypes(n *node) {
	if !has(n, "type", "$ref", "anyOf") && allAre(scalars, choices(n)...) {
		setTypes(n, []string{"string", "number", "boolean", "null"})
	}
	if !has(n, "type") || choices(n) == nil {
		return
	}
	values := choicesOf(n, typesOf(n)...)
	if len(values) == 0 {
		describe(n, "enum", "const")
		return
	}
	setTypes(n, slices.DeleteFunc(typesOf(n), func(name string) bool { return len(choicesOf(n, name)) == 0 }))
	if has(n, "enum") {
		n.Get("enum").Items = values
	}
}

// dropIdle removes the keywords that apply only to types which n does not admit. A format stays, since numbers
// often have one.
func dropIdle(n *node) {
	types := typesOf(n)
	n.Members = slices.DeleteFunc(n.Members, func(m jsontree.Member) bool {
		limited := typeLimitedBy(m.Key)
		return types != nil && limited != "" && m.Key != "format" && commonTypes(types, []string{limited}) == nil
	})
}
