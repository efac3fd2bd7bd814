package tooltag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/naming"
)

// Warning is something that works, but may make a model choose or call a tool badly.
type Warning struct {
	Tool    string `json:"tool,omitempty"` // empty for a warning about all of them
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Lint returns warnings about the registry's tools, and names those that a Source left out. It removes none.
func (r *Registry) Lint() []Warning {
	warnings := slices.Clone(Memo(r, lintKey{}, lint))
	if r.keep != nil {
		return warnings // a view cannot say whether it would show a tool that was left out
	}
	var skipped []Warning
	r.mu.Lock()
	for _, some := range r.skipped {
		skipped = append(skipped, some...)
	}
	r.mu.Unlock()
	slices.SortStableFunc(skipped, func(a, b Warning) int { return cmp.Compare(a.Tool, b.Tool) })
	return append(warnings, skipped...)
}

type lintKey struct{}

func lint(tools []*Tool) []Warning {
	var warnings []Warning
	warn := func(tool, code, format string, args ...any) {
		warnings = append(warnings, Warning{tool, code, fmt.Sprintf(format, args...)})
	}
	if len(tools) > 8 {
		warn("", "many-tools", "there are %d tools, and some models choose badly among more than 8; Filter can show fewer", len(tools))
	}
	if len(tools) > 15 {
		warn("", "too-many-tools", "there are %d tools, and most models choose worse among more than 15; Filter can show fewer", len(tools))
	}
	byFold := map[string]string{}
	for _, t := range slices.Backward(tools) {
		byFold[naming.Fold(t.def.Name)] = t.def.Name
	}
	for _, t := range tools {
		name, parameters := t.def.Name, t.input.doc().Root.Properties
		if length := utf8.RuneCountInString(strings.TrimSpace(t.def.Description)); length == 0 {
			warn(name, "no-description", "the tool has no description, which is what a model chooses it by")
		} else if length > 500 {
			warn(name, "long-description", "the description has %d characters; keep it within 500", length)
		}
		if len(parameters) > 10 {
			warn(name, "many-parameters", "the tool has %d parameters, and models slip with more than 10; split it", len(parameters))
		}
		fix := ""
		if t.in != nil {
			fix = "; give it a param tag"
		}
		for _, p := range parameters {
			if strings.TrimSpace(p.Node.Description()) == "" {
				warn(name, "no-parameter-description", "the parameter %q has no description%s", p.Name, fix)
			}
		}
		if twin := nearTwin(name, byFold); twin != "" {
			warn(name, "similar-names", "the names %q and %q are nearly the same; rename one", name, twin)
		}
		for _, path := range t.input.badDefaults {
			warn(name, "invalid-default", "the default of %s breaks its own schema, and is never applied", path)
		}
	}
	return warnings
}

// nearTwin finds another name that differs from name only in case, "_" and "-", or by lacking one letter.
func nearTwin(name string, byFold map[string]string) string {
	folded := naming.Fold(name)
	if first := byFold[folded]; first != name {
		return first
	}
	for i, c := range folded {
		if twin := byFold[folded[:i]+folded[i+1:]]; twin != "" && unicode.IsLetter(c) && len(folded) > 4 {
			return twin
		}
	}
	return ""
}
