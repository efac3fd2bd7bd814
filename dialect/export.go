package dialect

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// The codes of this package's warnings.
const (
	// WarnNotStrict says why a tool with the strict hint went out without strict mode.
	WarnNotStrict = "not-strict"
	// WarnSchemaLoosened says which part of a schema's structure the provider could not be given.
	WarnSchemaLoosened = "schema-loosened"
	// WarnProviderLimit says that the list has more tools than the provider takes. It names no tool.
	WarnProviderLimit = "provider-limit"
)

// Export returns the tool list of a request: a JSON array, which is empty for an empty or nil registry.
// It holds every tool, in registration order, and the same tools always give the same bytes.
//
// A tool with the strict hint goes out in the provider's strict mode if it can, and otherwise without it and with
// a warning. A rule that the provider would refuse or drop moves into a description.
//
// The list is built once for each state of the registry, so Export may be called for every request.
// The only error is an unknown dialect.
func Export(r *tooltag.Registry, d Dialect) (json.RawMessage, []tooltag.Warning, error) {
	p, err := d.provider()
	if err != nil {
		return nil, nil, err
	}
	if r == nil {
		return jsonf(`[]`), nil, nil
	}
	list := tooltag.Memo(r, p, func(tools []*tooltag.Tool) *toolList { return newToolList(p, tools) })
	return slices.Clone(list.json), slices.Clone(list.warnings), nil
}

// InlineSchema returns a tool's input schema with its references written out, for frameworks that take only
// "properties" and "required". A cycle ends in a plain object, with a warning.
func InlineSchema(t *tooltag.Tool) (json.RawMessage, []tooltag.Warning) {
	result := rewrite.Inline(t.Definition().InputSchema)
	return result.JSON, loosened(t.Name(), result)
}

// A toolList is one state of a registry in one dialect.
type toolList struct {
	json     json.RawMessage
	warnings []tooltag.Warning
}

// newToolList declares each tool. The provider's budget for strict tools goes to them in order.
func newToolList(p provider, tools []*tooltag.Tool) *toolList {
	rules := p.toolRules()
	var warnings []tooltag.Warning
	declarations := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		declaration, own := declareTool(p, rules, tool.Definition())
		declarations[i], warnings = declaration, append(warnings, own...)
	}
	if rules.maxTools > 0 && len(tools) > rules.maxTools {
		warnings = append(warnings, tooltag.Warning{Code: WarnProviderLimit, Message: fmt.Sprintf(
			"the list has %d tools and the provider takes %d; export a Filter of the registry", len(tools), rules.maxTools)})
	}
	if rules.list == "" || len(tools) == 0 {
		return &toolList{jsonf(`%`, declarations), warnings}
	}
	return &toolList{jsonf(rules.list, declarations), warnings}
}
