// Package rewrite turns a tool's input schema into the forms that providers accept.
//
// A rewritten schema only guides the model: calls are still checked against the original. So a rewrite may
// let more through, and says in a description what it could not say in keywords, but it must leave the model a
// way to make every call that the tool is meant to take.
package rewrite

import (
	"iter"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// A node is a schema, or the value of one of its keywords.
type node = jsontree.Value

// children yields the schemas directly below n, each with the keyword that holds it.
func children(n *node) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for _, m := range n.Fields() {
			var below []*node
			switch m.Key {
			case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
				for _, entry := range m.Value.Fields() {
					below = append(below, entry.Value)
				}
			case "allOf", "anyOf", "oneOf", "prefixItems":
				below = m.Value.Elems()
			case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
				"unevaluatedProperties", "propertyNames", "not", "if", "then", "else", "contentSchema":
				if below = m.Value.Elems(); below == nil {
					below = []*node{m.Value}
				}
			}
			for _, child := range below {
				if child.Is(jsontree.Object|jsontree.Bool) && !yield(m.Key, child) {
					return
				}
			}
		}
	}
}

// walk visits n and then every schema below it, as visit left it. Boolean schemas are skipped.
func walk(n *node, visit func(*node)) {
	if !n.Is(jsontree.Object) {
		return
	}
	visit(n)
	for _, child := range children(n) {
		walk(child, visit)
	}
}

func has(n *node, keywords ...string) bool {
	return slices.ContainsFunc(n.Fields(), func(m jsontree.Member) bool { return slices.Contains(keywords, m.Key) })
}

func object(keyword string, value *node) *node { return jsontree.NewObject().Set(keyword, value) }

func ofType(name string) *node { return object("type", jsontree.NewString(name)) }

// push adds items to the list under a keyword.
func push(n *node, keyword string, items ...*node) {
	n.Set(keyword, jsontree.NewArray(append(n.Get(keyword).Elems(), items...)...))
}

// either returns a schema that admits what any of the given ones does.
func either(schemas []*node) *node {
	var distinct []*node
	for _, s := range schemas {
		if !slices.ContainsFunc(distinct, s.Equal) {
			distinct = append(distinct, s.Clone())
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return object("anyOf", jsontree.NewArray(distinct...))
}

// requiredKeys returns the set of keys that n requires.
func requiredKeys(n *node) map[string]bool {
	set := map[string]bool{}
	for _, key := range n.Get("required").Elems() {
		set[key.Str()] = true
	}
	return set
}

// listedKeys returns the set of keys under n's properties.
func listedKeys(n *node) map[string]bool {
	set := map[string]bool{}
	for _, p := range n.Get("properties").Fields() {
		set[p.Key] = true
	}
	return set
}

// keyList returns the keys under n's properties, in order, as a JSON array.
func keyList(n *node) *node {
	keys := jsontree.NewArray()
	for _, p := range n.Get("properties").Fields() {
		keys.Items = append(keys.Items, jsontree.NewString(p.Key))
	}
	return keys
}

// describe moves the given keywords, where n has them, into its description.
func describe(n *node, keywords ...string) {
	var notes []string
	for _, keyword := range keywords {
		switch value := n.Delete(keyword); {
		case value == nil:
		case keyword == "pattern" || keyword == "format":
			notes = append(notes, keyword+": "+value.Str()) // unquoted, so that a backslash is not doubled
		default:
			notes = append(notes, keyword+": "+value.String())
		}
	}
	if notes != nil {
		remark(n, "("+strings.Join(notes, ", ")+")")
	}
}

// remark adds text to n's description.
func remark(n *node, text string) {
	if old := n.Get("description").Str(); old != "" {
		text = old + " " + text
	}
	n.Set("description", jsontree.NewString(text))
}
