package yamltool

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

// outputSchema publishes output_schema as names and descriptions only. Nothing holds a service to it: real replies
// have nulls, missing keys, other types or no body, and an MCP client refuses a result that breaks its schema.
func outputSchema(n *yamldoc.Node, isHTTP bool) json.RawMessage {
	if isHTTP && isEnvelope(n) {
		n = n.Get("properties").Get("data")
	}
	if n.Get("properties") == nil && n.Get("items") == nil {
		return nil
	}
	return outline(n).Append(nil)
}

// isEnvelope spots a schema of Matimo's own result, which has the reply under data.
func isEnvelope(n *yamldoc.Node) bool {
	properties := n.Get("properties")
	return properties.Get("success") != nil && !slices.ContainsFunc(properties.Fields(), func(e yamldoc.Entry) bool {
		return !slices.Contains([]string{"success", "data", "statusCode", "headers"}, e.Key)
	})
}

func outline(n *yamldoc.Node) *jsontree.Value {
	s := jsontree.NewObject()
	var kinds []string
	for _, kind := range oneOrMore(n.Get("type")) {
		kinds = append(kinds, kind.Text)
	}
	var text string
	if d := n.Get("description"); d != nil {
		text = d.Text
	}
	if text = strings.TrimSpace(text); kinds != nil {
		text = strings.TrimSpace(text + " (usually " + strings.Join(kinds, " or ") + ")")
	}
	if text != "" {
		s.Set("description", jsontree.NewString(text))
	}
	if fields := n.Get("properties").Fields(); fields != nil {
		properties := jsontree.NewObject()
		for _, e := range fields {
			properties.Members = append(properties.Members, jsontree.Member{Key: e.Key, Value: outline(e.Value)})
		}
		s.Set("properties", properties)
	}
	if items := n.Get("items"); items.Is(yamldoc.Map) {
		s.Set("items", outline(items))
	}
	return s
}
