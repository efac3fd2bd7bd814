package shape

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// Tidy mends the slips in a foreign schema that have one reading: a keyword that is null, an empty list for no
// properties, "required":true or false on the property itself, and OpenAPI 3.0's exclusive bounds in a schema that
// names no draft.
func Tidy(schema *jsontree.Value) {
	namesDraft := schema.Get("$schema").Is(jsontree.String)
	schemadoc.EachSchema(schema, func(sub *jsontree.Value) { // a parent comes before its properties
		if !namesDraft {
			foldBound(sub, "minimum", "exclusiveMinimum")
			foldBound(sub, "maximum", "exclusiveMaximum")
		}
		sub.Members = slices.DeleteFunc(sub.Members, func(m jsontree.Member) bool {
			return m.Value.Is(jsontree.Null) && m.Key != "const" && m.Key != "default" || m.Key == "required" && m.Value.IsFalse()
		})
		if listed := sub.Get("properties"); listed.Is(jsontree.Array) && len(listed.Items) == 0 {
			sub.Set("properties", jsontree.NewObject())
		}
		for _, p := range sub.Get("properties").Fields() {
			if required := sub.Get("required"); p.Value.Get("required").IsTrue() && (required == nil || required.Is(jsontree.Array)) {
				p.Value.Delete("required")
				if name := jsontree.NewString(p.Key); !slices.ContainsFunc(required.Elems(), name.Equal) {
					sub.Set("required", jsontree.NewArray(append(required.Elems(), name)...))
				}
			}
		}
	})
}

// foldBound turns a bound with a flag into the one keyword that later drafts have for it.
func foldBound(schema *jsontree.Value, inclusive, exclusive string) {
	switch flag := schema.Get(exclusive); {
	case flag.IsFalse():
		schema.Delete(exclusive)
	case flag.IsTrue() && schema.Get(inclusive) != nil:
		schema.Set(exclusive, schema.Delete(inclusive))
	}
}
