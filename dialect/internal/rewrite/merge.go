package rewrite

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// mergeAllOf folds the branches of n's allOf into n. What cannot be folded stays in the allOf.
func mergeAllOf(n *node) {
	var left []*node
	for _, branch := range n.Delete("allOf").Elems() {
		mergeAllOf(branch)
		left = append(left, branch.Delete("allOf").Elems()...)
		if rest := merge(n, branch); rest != nil {
			left = append(left, rest)
		}
	}
	if left != nil {
		push(n, "allOf", left...)
	}
}

// merge adds the keywords of other to n, and returns a schema of those that clash with n's own, or nil.
func merge(n, other *node) *node {
	rest := jsontree.NewObject()
	// The keywords of a group are read together, so two schemas' groups cannot be mixed.
	groups := [][]string{{"if", "then", "else"}, {"contains", "minContains", "maxContains"}}
	if has(n, "prefixItems") || has(other, "prefixItems") {
		groups = append(groups, []string{"prefixItems", "items"})
	}
	for _, group := range groups {
		if has(n, group...) {
			for _, keyword := range group {
				if value := other.Delete(keyword); value != nil {
					rest.Set(keyword, value)
				}
			}
		}
	}
	for _, m := range other.Fields() {
		if own := n.Get(m.Key); own == nil {
			n.Set(m.Key, m.Value)
		} else if !own.Equal(m.Value) && !combine(n, other, m.Key) {
			rest.Set(m.Key, m.Value)
		}
	}
	if rest.Members == nil {
		return nil
	}
	return rest
}

// combine settles a keyword that n and other give different values, and reports whether it could.
func combine(n, other *node, keyword string) bool {
	own, theirs := n.Get(keyword), other.Get(keyword)
	switch keyword {
	case "description":
		remark(n, theirs.Str())
	case "allOf":
		push(n, keyword, theirs.Items...)
	case "required":
		required := requiredKeys(n)
		push(n, keyword, slices.DeleteFunc(theirs.Items, func(key *node) bool { return required[key.Str()] })...)
	case "items":
		push(own, "allOf", theirs)
	case "properties":
		for _, p := range theirs.Fields() {
			if schema := own.Get(p.Key); schema == nil {
				own.Set(p.Key, p.Value)
			} else if !schema.Equal(p.Value) {
				push(schema, "allOf", p.Value)
			}
		}
	case "enum":
		common := slices.DeleteFunc(slices.Clone(own.Items), func(v *node) bool { return !slices.ContainsFunc(theirs.Items, v.Equal) })
		if len(common) == 0 {
			return false
		}
		own.Items = common
	case "type":
		common := commonTypes(typesOf(n), typesOf(other))
		if common == nil {
			return false
		}
		setTypes(n, common)
	default:
		return !isConstraint(keyword)
	}
	return true
}

func commonTypes(a, b []string) []string {
	var common []string
	for _, name := range slices.Concat(a, b) {
		if admitsType(a, name) && admitsType(b, name) && !slices.Contains(common, name) {
			common = append(common, name)
		}
	}
	return common
}

func admitsType(types []string, name string) bool {
	return slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
}
