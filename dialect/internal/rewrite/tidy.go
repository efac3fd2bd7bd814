package rewrite

import (
	"slices"
	"strconv"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// tidy makes the changes that every provider needs or is indifferent to: draft 2020-12 spellings, no identifiers,
// no boolean where a property's schema is expected, items for every array, and only portable patterns.
func tidy(n *node) {
	if n.Is(jsontree.Bool) {
		never := n.IsFalse()
		if *n = *jsontree.NewObject(); never {
			n.Set("not", jsontree.NewObject())
		}
		return
	}
	n.Members = slices.DeleteFunc(n.Members, func(m jsontree.Member) bool {
		switch m.Key {
		case "$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveAnchor", "$recursiveRef",
			"$vocabulary", "$comment", "$defs", "definitions":
			return true
		}
		return false
	})
	upgrade(n)
	if len(n.Get("type").Elems()) == 1 {
		setTypes(n, typesOf(n))
	}
	if properties := n.Get("properties"); properties != nil {
		properties.Members = slices.DeleteFunc(properties.Members, func(m jsontree.Member) bool { return m.Value.IsFalse() })
	}
	if n.Get("items").IsFalse() {
		n.Delete("items")
		if length := len(n.Get("prefixItems").Elems()); !atMost(n.Get("maxItems"), length) {
			n.Set("maxItems", jsontree.NewNumber(strconv.Itoa(length)))
		}
	}
	if (hasType(n, "array") || has(n, "prefixItems")) && !has(n, "items") {
		n.Set("items", jsontree.NewObject())
	}
	if pattern := n.Get("pattern"); pattern != nil && !isPortable(pattern.Str()) {
		describe(n, "pattern")
	}
	for keyword, child := range children(n) {
		switch keyword {
		case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
			if child.Is(jsontree.Bool) {
				continue
			}
		}
		tidy(child)
	}
}

// upgrade respells the keywords of older drafts.
func upgrade(n *node) {
	rest := n.Delete("additionalItems")
	if n.Get("items").Is(jsontree.Array) {
		if tuple := n.Delete("items"); len(tuple.Items) > 0 {
			n.Set("prefixItems", tuple)
		}
		if rest != nil {
			n.Set("items", rest)
		}
	}
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if n.Get(pair[0]).Is(jsontree.Bool) && n.Delete(pair[0]).IsTrue() && has(n, pair[1]) {
			n.Set(pair[0], n.Delete(pair[1]))
		}
	}
	for _, m := range n.Delete("dependencies").Fields() {
		keyword := "dependentSchemas"
		if m.Value.Is(jsontree.Array) {
			keyword = "dependentRequired"
		}
		member(n, keyword).Set(m.Key, m.Value)
	}
}

// member returns the object under a keyword, adding an empty one if need be.
func member(n *node, keyword string) *node {
	if !has(n, keyword) {
		n.Set(keyword, jsontree.NewObject())
	}
	return n.Get(keyword)
}

// atMost reports whether number is present and no greater than limit.
func atMost(number *node, limit int) bool {
	return number.Is(jsontree.Number) &&
		jsontree.ParseDecimal(number.Text).Compare(jsontree.ParseDecimal(strconv.Itoa(limit))) <= 0
}
