package rewrite

import "github.com/tooltag/tooltag/internal/jsontree"

// flattenRoot makes the root what every provider demands: an object that lists properties and has no combinator.
// It reports whether the root had alternatives with keys of their own, which it now lists side by side.
func (d *document) flattenRoot() (mixed bool) {
	root := d.root
	d.expand(root, map[string]bool{})
	if mixed = has(root, "anyOf", "oneOf", "allOf") && addsKeys(root); mixed {
		hoist(root)
		d.lose("its root combines several schemas, so their fields go out side by side and the rule as text")
	}
	describe(root, "anyOf", "oneOf", "allOf", "not", "enum", "const")
	root.Set("type", jsontree.NewString("object"))
	dropIdle(root)
	member(root, "properties")
	return mixed
}

// expand writes out the references that apply to n's own value, as opposed to its parts.
func (d *document) expand(n *node, open map[string]bool) {
	for _, branch := range branches(n) {
		d.expand(branch, open)
	}
	if name := refName(n); name != "" {
		target := d.copyOf(name)
		if open[name] || target == nil {
			target = jsontree.NewObject()
		} else {
			open[name] = true
			d.expand(target, open)
			open[name] = false
		}
		substitute(n, target)
	}
	mergeAllOf(n)
}

// branches returns the schemas that may add to what n says of its own value.
func branches(n *node) []*node {
	var found []*node
	for keyword, child := range children(n) {
		switch keyword {
		case "allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas":
			found = append(found, child)
		}
	}
	return found
}

// addsKeys reports whether n requires a key that it does not list, or has a branch that may bring one.
func addsKeys(n *node) bool {
	listed := listedKeys(n)
	var adds func(*node) bool
	adds = func(s *node) bool {
		for _, keys := range []map[string]bool{listedKeys(s), requiredKeys(s)} {
			for key := range keys {
				if !listed[key] {
					return true
				}
			}
		}
		for _, branch := range branches(s) {
			if has(branch, "$ref", "patternProperties") || adds(branch) {
				return true
			}
		}
		return false
	}
	return adds(n)
}

// hoist lists the properties of n's branches on n itself.
func hoist(n *node) {
	listed, forms := listedKeys(n), map[string][]*node{}
	var order []string
	var collect func(*node)
	collect = func(s *node) {
		for _, branch := range branches(s) {
			for _, p := range branch.Get("properties").Fields() {
				if !listed[p.Key] {
					listed[p.Key], order = true, append(order, p.Key)
				}
				forms[p.Key] = append(forms[p.Key], p.Value)
			}
			collect(branch)
		}
	}
	collect(n)
	properties := member(n, "properties")
	for _, key := range order {
		properties.Members = append(properties.Members, jsontree.Member{Key: key, Value: either(forms[key])})
	}
}
