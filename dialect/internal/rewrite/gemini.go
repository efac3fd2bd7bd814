package rewrite

import "github.com/tooltag/tooltag/internal/jsontree"

// Gemini keeps the keywords that Gemini documents for JSON Schema.
func Gemini(schema []byte) Result {
	d := parse(schema)
	d.inlineAcyclic()
	d.flattenRoot()
	if d.restrictForGemini(); len(d.loops(true)) > 0 { // Gemini takes a cycle only through an optional property
		d = inlined(schema)
		d.restrictForGemini()
	}
	return d.result()
}

func (d *document) restrictForGemini() {
	d.each(func(_ string, schema *node) { subset{keeps: geminiKeeps, oneType: true}.restrict(schema) })
	d.walk(func(n *node) {
		if len(choicesOf(n, "null")) > 0 { // where the types could not be split
			describe(n, "enum")
		}
		// Google's SDKs pass schemas through maps, which forget the order of properties.
		if keys := keyList(n); len(keys.Items) > 1 {
			n.Set("propertyOrdering", keys)
		}
	})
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
