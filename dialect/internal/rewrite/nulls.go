package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// nulls keeps track of the properties for which null stands for "left out". The registry must be able to read each
// such null that way, from the original schema alone.
type nulls struct {
	doc       *document
	originals map[string]*node // the definitions before they were closed
	added     map[*node]bool
}

func newNulls(d *document) nulls {
	originals := map[string]*node{}
	for name, def := range d.defs {
		originals[name] = def.Clone()
	}
	return nulls{d, originals, map[*node]bool{}}
}

// admitted reports whether n may take null as a value. It errs towards yes.
func (u nulls) admitted(n *node, known map[string]bool) bool {
	if name := refName(n); name != "" {
		if _, ok := known[name]; !ok {
			known[name] = true
			known[name] = u.admitted(u.originals[name], known)
		}
		if !known[name] {
			return false
		}
	}
	admits := func(form *node) bool { return u.admitted(form, known) }
	forms := cmp.Or(n.Get("anyOf"), n.Get("oneOf"))
	return (!has(n, "type") || hasType(n, "null")) &&
		(!has(n, "enum", "const") || slices.ContainsFunc(choices(n), jsontree.NewNull().Equal)) &&
		(forms == nil || slices.ContainsFunc(forms.Items, admits)) &&
		!slices.ContainsFunc(n.Get("allOf").Elems(), func(form *node) bool { return !admits(form) })
}

// add lets a closed schema take null as well.
func (u nulls) add(n *node) {
	u.added[n] = true
	if has(n, "$ref") {
		push(n, "anyOf", object("$ref", n.Delete("$ref")))
	}
	if has(n, "anyOf") {
		push(n, "anyOf", ofType("null"))
		return
	}
	if !hasType(n, "null") {
		setTypes(n, append(typesOf(n), "null"))
	}
	if constToEnum(n); has(n, "enum") && !slices.ContainsFunc(choices(n), jsontree.NewNull().Equal) {
		push(n, "enum", jsontree.NewNull())
	}
}

// ambiguous reports whether an added null lies in one of several alternatives that a value does not choose between.
func (u nulls) ambiguous() (found bool) {
	if len(u.added) == 0 {
		return false
	}
	u.doc.walk(func(n *node) {
		if found || !has(n, "anyOf") {
			return
		}
		forms := u.alternatives(n, map[string]bool{})
		for _, a := range forms {
			holdsNull := false
			walk(a, func(s *node) { holdsNull = holdsNull || s != a && (u.added[s] || has(s, "$ref")) })
			found = found || holdsNull && slices.ContainsFunc(forms, func(b *node) bool { return a != b && !u.rulesOut(a, b) })
		}
	})
	return found
}

// alternatives returns the forms that n's value can take, through references and nested unions.
func (u nulls) alternatives(n *node, seen map[string]bool) []*node {
	if name := refName(n); name != "" {
		if seen[name] {
			return nil
		}
		seen[name] = true
		return u.alternatives(u.doc.defs[name], seen)
	}
	if !has(n, "anyOf") {
		return []*node{n}
	}
	var forms []*node
	for _, form := range n.Get("anyOf").Items {
		forms = append(forms, u.alternatives(form, seen)...)
	}
	return forms
}

// rulesOut reports whether a value of form a plainly is not of form b: by its type, a key that it lacks, or a tag.
func (u nulls) rulesOut(a, b *node) bool {
	if common := commonTypes(typesOf(a), typesOf(b)); !slices.Contains(common, "object") {
		return !slices.Contains(common, "array")
	}
	return slices.ContainsFunc(b.Get("properties").Fields(), func(p jsontree.Member) bool {
		own := a.Get("properties").Get(p.Key)
		if own == nil {
			return !u.added[p.Value]
		}
		tags := choices(p.Value)
		return tags != nil && allAre(jsontree.String, choices(own)...) && !slices.ContainsFunc(choices(own), func(tag *node) bool {
			return slices.ContainsFunc(tags, func(other *node) bool { return strings.EqualFold(tag.Text, other.Text) })
		})
	})
}
