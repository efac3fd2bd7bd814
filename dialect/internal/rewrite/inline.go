package rewrite

import "github.com/tooltag/tooltag/internal/jsontree"

// loops returns definitions without which no cycle is left. With requiredOnly, it ignores the cycles that pass
// through an optional property.
func (d *document) loops(requiredOnly bool) map[string]bool {
	heads, open, done := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var visit func(*node)
	visit = func(n *node) {
		if name := refName(n); open[name] {
			heads[name] = true
		} else if name != "" && !done[name] {
			open[name] = true
			visit(d.defs[name])
			open[name], done[name] = false, true
		}
		required := requiredKeys(n)
		for _, p := range n.Get("properties").Fields() {
			if !requiredOnly || required[p.Key] {
				visit(p.Value)
			}
		}
		for keyword, child := range children(n) {
			if keyword != "properties" {
				visit(child)
			}
		}
	}
	if len(d.defs) > 0 {
		d.walk(func(n *node) {
			if has(n, "$ref") {
				visit(object("$ref", n.Get("$ref")))
			}
		})
	}
	return heads
}

// copyOf returns a copy of a definition, or nil once copies have grown the schema too much.
func (d *document) copyOf(name string) *node {
	if d.sizes[name] > d.room {
		return nil
	}
	d.room -= d.sizes[name]
	return d.defs[name].Clone()
}

// substitute puts target in the place of n's reference.
func substitute(n, target *node) {
	n.Delete("$ref")
	if rest := merge(n, target); rest != nil {
		push(n, "allOf", rest)
	}
}

// inlineAcyclic replaces references by their definitions, except those that a cycle or the size limit needs.
func (d *document) inlineAcyclic() {
	heads := d.loops(false)
	var inline func(*node)
	inline = func(n *node) {
		for _, child := range children(n) {
			inline(child)
		}
		if name := refName(n); name != "" && !heads[name] {
			if target := d.copyOf(name); target != nil {
				inline(target)
				substitute(n, target)
			}
		}
	}
	d.each(func(name string, schema *node) {
		inline(schema)
		if name != "" {
			d.sizes[name] = len(schema.Append(nil))
		}
	})
}

// inlineAll leaves no reference. One that cannot be replaced by its definition keeps only that definition's type.
func (d *document) inlineAll() {
	open := map[string]bool{}
	var inline func(*node)
	inline = func(n *node) {
		for _, child := range children(n) {
			inline(child)
		}
		name := refName(n)
		if name == "" {
			return
		}
		if open[name] {
			substitute(n, outline(d.defs[name]))
			remark(n, "(nested: has the same form as the "+name+" that holds it)")
			d.lose(name + " contains itself, so its nested levels go out with no fields")
		} else if target := d.copyOf(name); target == nil {
			substitute(n, outline(d.defs[name]))
			d.lose("it is too large with its references written out, so some parts go out with no fields")
		} else {
			open[name] = true
			inline(target)
			open[name] = false
			substitute(n, target)
		}
	}
	inline(d.root)
}

// outline returns a schema that has only the type of the given one.
func outline(schema *node) *node {
	n := jsontree.NewObject()
	if has(schema, "type") {
		setTypes(n, typesOf(schema))
	}
	tidy(n)
	return n
}

// isolateRef moves a reference into an anyOf of its own if it has keywords beside it, which OpenAI's strict mode
// and Gemini refuse.
func isolateRef(n *node) {
	if has(n, "$ref") && len(n.Members) > 1 {
		describe(n, "anyOf")
		push(n, "anyOf", object("$ref", n.Delete("$ref")))
	}
}
