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
	return ExportWith(r, d, nil)
}

// ExportWith is [Export] with one more tool, which need not be registered. That tool is listed last, and has first
// claim on the provider's budget for strict tools. It is an error if the tool has a fault, or a name that the
// registry has.
func ExportWith(r *tooltag.Registry, d Dialect, extra *tooltag.Tool) (json.RawMessage, []tooltag.Warning, error) {
	p, err := d.provider()
	if err != nil {
		return nil, nil, err
	}
	var list *toolList
	if r == nil {
		list = newToolList(p, nil)
	} else {
		list = tooltag.Memo(r, p, func(tools []*tooltag.Tool) *toolList { return newToolList(p, tools) })
	}
	if extra == nil {
		return slices.Clone(list.json), slices.Clone(list.warnings), nil
	}
	if err := tooltag.NewRegistry().Register(extra); err != nil {
		return nil, nil, fmt.Errorf("dialect: the extra tool is unusable: %w", err)
	}
	def := extra.Definition()
	if slices.ContainsFunc(list.entries, func(e entry) bool { return e.name == def.Name }) {
		return nil, nil, fmt.Errorf("dialect: the registry already has a tool named %q", def.Name)
	}
	data, warnings := assemble(p.toolRules(), append(slices.Clip(list.entries), newEntry(p, def)), len(list.entries))
	return data, warnings, nil
}

// InlineSchema returns a tool's input schema with its references written out, for frameworks that take only
// "properties" and "required". A cycle ends in a plain object, with a warning.
func InlineSchema(t *tooltag.Tool) (json.RawMessage, []tooltag.Warning) {
	result := rewrite.Inline(t.Definition().InputSchema)
	return result.JSON, loosened(t.Name(), result)
}

// A toolList is one state of a registry in one dialect.
type toolList struct {
	entries  []entry
	json     json.RawMessage
	warnings []tooltag.Warning
}

func newToolList(p provider, tools []*tooltag.Tool) *toolList {
	list := &toolList{entries: make([]entry, len(tools))}
	for i, tool := range tools {
		list.entries[i] = newEntry(p, tool.Definition())
	}
	list.json, list.warnings = assemble(p.toolRules(), list.entries, 0)
	return list
}

// assemble chooses each entry's form and joins them. The budget goes to entries in order, starting from first.
func assemble(rules toolRules, entries []entry, first int) (json.RawMessage, []tooltag.Warning) {
	forms := make([]form, len(entries))
	for n := range entries {
		i := (first + n) % len(entries)
		forms[i] = entries[i].choose(rules.budget)
	}
	var warnings []tooltag.Warning
	declarations := make([]json.RawMessage, len(forms))
	for i, f := range forms {
		declarations[i], warnings = f.json, append(warnings, f.warnings...)
	}
	if rules.maxTools > 0 && len(entries) > rules.maxTools {
		warnings = append(warnings, tooltag.Warning{Code: WarnProviderLimit, Message: fmt.Sprintf(
			"the list has %d tools and the provider takes %d; export a Filter of the registry", len(entries), rules.maxTools)})
	}
	if rules.list == "" || len(entries) == 0 {
		return jsonf(`%`, declarations), warnings
	}
	return jsonf(rules.list, declarations), warnings
}
