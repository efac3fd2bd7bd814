package rewrite

import (
	"errors"
	"fmt"
	"slices"
)

// OpenAIStrict returns the schema for OpenAI's strict mode, or the reason why there is none.
func OpenAIStrict(schema []byte) (Result, error) {
	d, err := grammar{keeps: openAIKeeps, refs: true, requireAll: true}.apply(schema)
	if err == nil {
		err = checkOpenAILimits(d)
	}
	if err != nil {
		return Result{}, err
	}
	return d.result(), nil
}

func openAIKeeps(keyword string, value *node) bool {
	switch keyword {
	case "title", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minItems", "maxItems":
		return true
	}
	return strictKeeps(keyword, value)
}

func checkOpenAILimits(d *document) error {
	var properties, enumValues, text, longEnumText int
	ambiguous := false
	d.each(func(name string, _ *node) { text += len(name) })
	d.walk(func(n *node) {
		for _, p := range n.Get("properties").Fields() {
			properties++
			text += len(p.Key)
		}
		values, length := choices(n), 0
		for _, value := range values {
			length += len(value.Text)
		}
		enumValues, text = enumValues+len(values), text+length
		if len(values) > 250 {
			longEnumText = max(longEnumText, length)
		}
		ambiguous = ambiguous || startAlike(n.Get("anyOf").Elems())
	})
	if ambiguous {
		return errors.New("it has alternative objects that start with the same key, and no constant to tell them apart")
	}
	for _, limit := range []struct {
		what       string
		count, max int
	}{
		{"properties", properties, 5000},
		{"levels of nesting", d.depth(d.root, map[string]int{}), 10},
		{"enum values", enumValues, 1000},
		{"characters in names and enum values", text, 120_000},
		{"characters in one enum of over 250 values", longEnumText, 15_000},
	} {
		if limit.count > limit.max {
			return fmt.Errorf("it has %d %s, and the provider takes %d", limit.count, limit.what, limit.max)
		}
	}
	return nil
}

// depth counts the objects and arrays on the longest way down from n, going round no cycle twice.
func (d *document) depth(n *node, known map[string]int) int {
	if name := refName(n); name != "" {
		if _, ok := known[name]; !ok {
			known[name] = 0
			known[name] = d.depth(d.defs[name], known)
		}
		return known[name]
	}
	deepest := 0
	for _, child := range children(n) {
		deepest = max(deepest, d.depth(child, known))
	}
	if has(n, "properties", "items") {
		deepest++
	}
	return deepest
}

// startAlike reports whether two of the forms are objects whose first property does not tell them apart.
func startAlike(forms []*node) bool {
	firsts := map[string][]*node{}
	for _, form := range forms {
		properties := form.Get("properties").Fields()
		if len(properties) == 0 {
			continue
		}
		key, values := properties[0].Key, choices(properties[0].Value)
		if earlier, ok := firsts[key]; ok && (earlier == nil || values == nil ||
			slices.ContainsFunc(values, func(v *node) bool { return slices.ContainsFunc(earlier, v.Equal) })) {
			return true
		}
		firsts[key] = append(firsts[key], values...)
	}
	return false
}
