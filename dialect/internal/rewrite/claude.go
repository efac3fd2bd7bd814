package rewrite

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// Claude is Plain for Anthropic and Bedrock, which refuse some property names, such as "$filter" and "ids[]".
// Such a property goes out as a pattern that matches its name alone, so the model still sends the real name.
func Claude(schema []byte) Result {
	d := parse(schema)
	d.flattenRoot()
	d.walk(func(n *node) {
		for _, key := range oddKeys(n) {
			member(n, "patternProperties").Set("^"+regexp.QuoteMeta(key)+"$", n.Get("properties").Delete(key))
			remark(n, "(also has the property "+jsontree.Quote(key)+", defined under patternProperties)")
			d.lose(fmt.Sprintf("the provider refuses the property name %q, so it goes out as a pattern", key))
		}
	})
	return d.result()
}

func oddKeys(n *node) []string {
	var odd []string
	for _, p := range n.Get("properties").Fields() {
		if p.Key == "" || len(p.Key) > 64 || strings.ContainsFunc(p.Key, func(c rune) bool { return !isKeyRune(c) }) {
			odd = append(odd, p.Key)
		}
	}
	return odd
}

func isKeyRune(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-'
}

// AnthropicStrict returns the schema for Anthropic's strict mode, or the reason why there is none.
func AnthropicStrict(schema []byte) (Result, error) {
	return claudeStrict(schema, func(keyword string, value *node) bool {
		return keyword == "title" || keyword == "default" || keyword == "pattern" && isSimple(value.Str()) ||
			bedrockKeeps(keyword, value)
	})
}

// BedrockStrict returns the schema for Bedrock's strict mode, or the reason why there is none.
func BedrockStrict(schema []byte) (Result, error) { return claudeStrict(schema, bedrockKeeps) }

func bedrockKeeps(keyword string, value *node) bool {
	return strictKeeps(keyword, value) || keyword == "format" && value.Str() == "uri" ||
		keyword == "minItems" && atMost(value, 1)
}

func claudeStrict(schema []byte, keeps func(string, *node) bool) (Result, error) {
	d, err := grammar{keeps: keeps, oneType: true}.apply(schema)
	if err != nil {
		return Result{}, err
	}
	var cost Cost
	var odd []string
	d.walk(func(n *node) {
		odd = append(odd, oddKeys(n)...)
		cost.Optional += len(n.Get("properties").Fields()) - len(requiredKeys(n))
		if has(n, "anyOf") {
			cost.Unions++
		}
	})
	if len(odd) > 0 {
		return Result{}, fmt.Errorf("the provider refuses the property name %q", odd[0])
	}
	r := d.result()
	r.Cost = cost
	return r, nil
}
