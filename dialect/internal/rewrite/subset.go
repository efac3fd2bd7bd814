package rewrite

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// A subset is the part of JSON Schema that a provider reads.
type subset struct {
	// keeps says whether the provider reads a keyword, beyond the structural ones that all of them do.
	keeps func(keyword string, value *node) bool
	// oneType spells a list of types as an anyOf.
	oneType bool
}

func (s subset) reads(keyword string, value *node) bool {
	switch keyword {
	case "type", "description", "properties", "required", "items", "anyOf", "$ref":
		return true
	}
	return s.keeps(keyword, value)
}

// simplify respells n's own keywords with those of the subset, where that is possible.
func (s subset) simplify(n *node) {
	mergeAllOf(n)
	if has(n, "oneOf") && !has(n, "anyOf") {
		n.Set("anyOf", n.Delete("oneOf"))
		remark(n, "(exactly one of these forms must match)")
	}
	if value := n.Get("const"); value != nil && !s.reads("const", value) {
		constToEnum(n)
	}
	if tuple := n.Get("prefixItems"); tuple != nil && !s.reads("prefixItems", tuple) {
		// Without prefixItems, items speaks for every position.
		forms := slices.Clone(tuple.Items)
		if !atMost(n.Get("maxItems"), len(forms)) {
			forms = append(forms, n.Get("items"))
		}
		n.Set("items", either(forms))
		describe(n, "prefixItems")
	}
	alignTypes(n)
}

// restrict leaves in n and below it only what the provider reads, and moves the other rules into descriptions.
func (s subset) restrict(n *node) {
	if !n.Is(jsontree.Object) {
		return
	}
	s.simplify(n)
	listed := listedKeys(n)
	union := has(n, "anyOf", "$ref") || s.oneType && len(typesOf(n)) > 1
	var moved []string
	for _, m := range slices.Clone(n.Members) {
		reads := s.reads(m.Key, m.Value)
		switch m.Key {
		case "additionalProperties":
			if !reads && m.Value.Is(jsontree.Bool) {
				n.Delete(m.Key) // a model keeps to the listed keys unasked
				continue
			}
			reads = reads && !has(n, "patternProperties") // alone, it would also apply to the keys that match
		case "required":
			reads = !slices.ContainsFunc(m.Value.Items, func(key *node) bool { return !listed[key.Str()] })
		case "default":
			reads = reads && !union
		}
		if reads {
			continue
		}
		if isConstraint(m.Key) || isAnnotation(m.Key) {
			moved = append(moved, m.Key)
		} else {
			n.Delete(m.Key)
		}
	}
	describe(n, moved...)
	for _, child := range children(n) {
		s.restrict(child)
	}
	if s.oneType {
		splitTypes(n)
	}
	isolateRef(n)
}

// splitTypes spells a list of types as an anyOf, each branch with the keywords that apply to its type.
func splitTypes(n *node) {
	types := typesOf(n)
	if len(types) < 2 || has(n, "anyOf", "$ref") {
		return
	}
	constToEnum(n)
	var forms []*node
	for _, name := range types {
		form, kind := ofType(name), name
		if name == "integer" {
			kind = "number"
		}
		if has(n, "enum") {
			values := choicesOf(n, name)
			if len(values) == 0 {
				continue
			}
			if name != "null" {
				push(form, "enum", values...)
			}
		}
		for _, m := range n.Members {
			if typeLimitedBy(m.Key) == kind {
				form.Set(m.Key, m.Value.Clone())
			}
		}
		forms = append(forms, form)
	}
	if forms != nil {
		n.Members = slices.DeleteFunc(n.Members, func(m jsontree.Member) bool { return isConstraint(m.Key) })
		push(n, "anyOf", forms...)
	}
}

// allAre reports whether values holds at least one value, and only values of the given kinds.
func allAre(kinds jsontree.Kind, values ...*node) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v *node) bool { return !v.Is(kinds) })
}
