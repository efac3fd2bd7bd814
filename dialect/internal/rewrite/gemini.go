package rewrite

import "github.com/tooltag/tooltag/internal/jsontree"

// Gemini keeps the keywords that Gemini documents for JSON Schema.
func Gemini(schema []byte) Result {
	d := parse(schema)
	if len(d.loops(true)) > 0 { // Gemini takes a cycle only through an optional property
		d.inlineAll()
	} else {
		d.inlineAcyclic()
	}
	d.flattenRoot()
	d.each(func(_ string, schema *node) { subset{keeps: geminiKeeps, oneType: true}.restrict(schema) })
	d.walk(func(n *node) {
		if hasType(n, "null") {
			n.Delete("enum")
		}
		// Google's SDKs pass schemas through maps, which forget the order of properties.
		if keys := keyList(n); len(keys.Items) > 1 {
			n.Set("propertyOrdering", keys)
		}
	})
	return d.result()
}

func geminiKeeps(keyword string, value *node) bool {
	switch keyword {
	case "title", "prefixItems", "minItems", "maxItems", "minimum", "maximum", "additionalProperties":
		return true
	case "format":
		return value.Str() == "date-time" || value.Str() == "date" || value.Str() == "time"
	case "enum":
		return allAre(jsontree.String|jsontree.Number|jsontree.Null, value.Items...) // null gets a branch of its own
	}
	return false
}
