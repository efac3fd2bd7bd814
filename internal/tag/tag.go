// Package tag reads the grammar of tooltag's struct tags. It knows nothing of the types that they stand on.
package tag

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FieldKeys returns the keys that describe a field.
func FieldKeys() []string {
	return []string{"json", "param", "default", "enum", "pattern", "validate", "jsonschema", "jsonschema_description"}
}

// Keys returns every key that tooltag reads: those of a tool's own tag, and then FieldKeys.
func Keys() []string {
	return append([]string{"tool", "name", "version", "category", "title", "returns", "hints", "timeout", "method", "arg"}, FieldKeys()...)
}

// Set is the keys of one struct tag, with their values.
type Set map[string]string

// Has reports whether the tag has key, even with an empty value.
func (s Set) Has(key string) bool {
	_, ok := s[key]
	return ok
}

// Parse reads a struct tag, and reports what reflect would drop in silence.
func Parse(raw reflect.StructTag) (Set, error) {
	set := Set{}
	for rest := string(raw); ; {
		if rest = strings.TrimLeft(rest, " "); rest == "" {
			return set, nil
		}
		key, value, _ := strings.Cut(rest, ":")
		if key == "" || strings.ContainsAny(key, " \t\n\",;") || !strings.HasPrefix(value, `"`) {
			return set, fmt.Errorf(`the tag does not parse at %.24q; write key:"value" pairs on one line, with only spaces between them`, rest)
		}
		quoted, err := strconv.QuotedPrefix(value)
		if err != nil {
			return set, fmt.Errorf(`the %s tag does not parse; close its quotes, and inside them write a backslash as \\ and a quote as \"`, key)
		}
		if set.Has(key) && slices.Contains(Keys(), key) { // other libraries repeat theirs on purpose
			return set, fmt.Errorf("the %s tag stands twice; merge the two", key)
		}
		set[key], _ = strconv.Unquote(quoted)
		rest = value[len(quoted):]
	}
}

// Misspelt reports the first key that is a slip of the finger away from one of known.
// Other unknown keys belong to other libraries.
func (s Set) Misspelt(known ...string) error {
	var slips []string
	for key := range s {
		if slices.Contains(known, key) || key == "bson" || key == "params" || key == "enums" || key == "defaults" {
			continue
		}
		if i := slices.IndexFunc(known, func(k string) bool { return IsSlip(key, k) }); i >= 0 {
			slips = append(slips, fmt.Sprintf("unknown tag %q; did you mean %q?", key, known[i]))
		}
	}
	if len(slips) == 0 {
		return nil
	}
	return fmt.Errorf("%s", slices.Min(slips))
}

// RuleFor returns the validate rule that does what a JSON Schema keyword or another library's tag asks, or "".
func RuleFor(word string) string {
	switch strings.ToLower(word) {
	case "min", "minimum", "minlength", "minitems":
		return "min"
	case "max", "maximum", "maxlength", "maxitems":
		return "max"
	case "exclusiveminimum":
		return "gt"
	case "exclusivemaximum":
		return "lt"
	case "oneof", "enum":
		return "oneof"
	}
	return ""
}

// StrayRule reports a limit that is written as a tag of its own, beside a param tag, and so would not be enforced.
// A field with rules that tooltag reads, or with no param tag, may carry such tags for another library.
func (s Set) StrayRule() error {
	if !s.Has("param") || s["param"] == "-" || s.Has("validate") || s.Has("jsonschema") {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if rule := RuleFor(key); rule != "" && key != "enum" {
			return fmt.Errorf(`the %s tag would not be enforced; write validate:"%s=%s"`, key, rule, s[key])
		}
	}
	return nil
}

// IsSlip reports whether typed differs from meant only in case, by one letter, or in the order of its letters.
func IsSlip(typed, meant string) bool {
	if typed == meant || max(len(typed)-len(meant), len(meant)-len(typed)) > 1 {
		return false
	}
	typed = strings.ToLower(typed)
	a, b := []byte(typed), []byte(meant)
	slices.Sort(a)
	slices.Sort(b)
	return string(a) == string(b) || levenshtein.ComputeDistance(typed, meant) == 1
}
