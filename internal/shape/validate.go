package shape

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/tag"
)

// validateTag applies a validate tag. Rules that a schema can express become constraints, and the others stay
// validator's.
func (w *walker) validateTag(parent *Shape, f *Field, c candidate, p *presence) {
	rules, err := tag.ParseRules(c.tags["validate"])
	if err != nil {
		w.faultf("%v", err)
	}
	at, dives := f.Shape, 0
	var values *Shape // of the map whose keys are being described
	for i, alternatives := range rules {
		switch name := alternatives[0].Name; {
		case len(alternatives) > 1 || !isDirective(name):
			if slices.ContainsFunc(alternatives, func(r tag.Rule) bool { return isConditional(r.Name) }) && dives == 0 {
				p.optional = true
			}
			if len(alternatives) > 1 || !w.express(at.Core(), alternatives[0]) {
				w.delegate(site{parent: parent, field: f, candidate: c, at: at, dives: dives, onKeys: values != nil}, alternatives)
			}
		case name == "required":
			p.required = p.required || dives == 0
			requireNonZero(at)
		case strings.HasPrefix(name, "omit"):
			p.optional = p.optional || dives == 0
		case name == "dive":
			if core := at.Core(); core.Kind == List || core.Kind == Map {
				if at, dives = core.Elem, dives+1; core.Kind == Map && i+1 < len(rules) && rules[i+1][0].Name == "keys" {
					at, values = core.Key, core.Elem
				}
			} else {
				w.diveBlind(core, rules[i:])
				return
			}
		case (name == "keys" || name == "endkeys") && values == nil:
			w.faultf("write a map's key rules as dive,keys,...,endkeys")
			return
		case name == "endkeys":
			at, values = values, nil
		}
	}
}

// diveBlind applies the rules from a dive on to a value whose items have no shape of their own here: one that
// decodes itself, bytes, or a list that contains itself.
func (w *walker) diveBlind(s *Shape, rules [][]tag.Rule) {
	if kind := s.Type.Kind(); kind != reflect.Slice && kind != reflect.Array && kind != reflect.Map {
		w.faultf("dive fits only a list or a map, and the field is %s; remove it", s.Want())
		return
	}
	var texts []string
	for _, alternatives := range rules {
		var options []string
		for _, r := range alternatives {
			if options = append(options, r.String()); refersToFields(r, s) || r.Name == "keys" && s.Type.Kind() != reflect.Map {
				w.faultf("%s cannot reach the items of %s; check it in a Validate method", r, s.Type)
				return
			}
		}
		texts = append(texts, strings.Join(options, "|"))
	}
	if len(texts) > 1 {
		w.handOver(s, w.validator, strings.Join(texts, ","), "each item must pass the rules "+strings.Join(texts[1:], ","))
	}
}

// isDirective reports whether a word of a validate tag steers the other rules or the field's presence.
func isDirective(name string) bool {
	return slices.Contains([]string{"required", "omitempty", "omitzero", "omitnil", "dive", "keys", "endkeys", "structonly", "nostructlevel"}, name)
}

// IsBuiltIn reports whether a rule's meaning is fixed, because the schema shows it.
func IsBuiltIn(name string) bool {
	return isDirective(name) || isConditional(name) || isComparison(name) || isLimit(name) ||
		slices.Contains([]string{"eq", "oneof", "unique"}, name)
}

func isLimit(name string) bool {
	return slices.Contains([]string{"min", "max", "len", "gt", "gte", "lt", "lte"}, name)
}

// requireNonZero gives "required" validator's meaning, in which any pointer, list or map that was sent has a value.
func requireNonZero(s *Shape) {
	switch s.Kind {
	case String:
		s.MinLen = max(s.MinLen, 1)
	case Any:
		s.NonZero = true
		s.note("must not be null")
	case Bool:
		s.limitEnum([]*jsontree.Value{jsontree.NewBool(true)})
	case Int, Uint, Float, Time, Duration, Quoted, Text, Custom, List:
		if kind := s.Type.Kind(); s.Kind == Time || kind != reflect.Struct && kind != reflect.Slice && kind != reflect.Map {
			s.NonZero = true
		}
	}
}

// express turns a rule into schema keywords, and reports whether it could.
func (w *walker) express(s *Shape, r tag.Rule) bool {
	numeric, scalar := s.Kind >= Int && s.Kind <= Float, s.Kind >= Bool && s.Kind <= String && s.Kind != Number
	switch {
	case isLimit(r.Name) && numeric:
		w.bound(s, r)
	case isLimit(r.Name) && s.Unit() != "", r.Name == "eq" && (s.Kind == List || s.Kind == Map):
		w.length(s, r)
	case r.Name == "eq" && scalar:
		w.enum(s, []*jsontree.Value{literal(s, r.Text())})
	case r.Name == "oneof" && (scalar && s.Kind != Bool || s.Kind == Quoted):
		var values []*jsontree.Value
		for _, word := range r.Words() {
			values = append(values, literal(s, word))
		}
		w.enum(s, values)
	case r.Name == "unique" && r.Param == "" && s.Kind == List:
		s.Unique = true
	default:
		return false
	}
	return true
}

func (w *walker) bound(s *Shape, r tag.Rule) {
	text := r.Param
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && s.Whole { // validator reads 0x10 and 1_000 too
		text = strconv.FormatInt(n, 10)
	} else if f, err := strconv.ParseFloat(text, 64); err == nil && !jsontree.IsNumber(text) {
		text = strconv.FormatFloat(f, 'g', -1, 64)
	}
	if !jsontree.IsNumber(text) || jsontree.CheckNumber(text) != nil || s.Whole && !jsontree.IsPlainInteger(text) {
		w.faultf("%s needs %s after the equals sign", r, s.Want())
		return
	}
	if r.Name != "max" && r.Name != "lt" && r.Name != "lte" {
		s.addBound(text, false, r.Name == "gt")
	}
	if r.Name != "min" && r.Name != "gt" && r.Name != "gte" {
		s.addBound(text, true, r.Name == "lt")
	}
}

func (w *walker) length(s *Shape, r tag.Rule) {
	parsed, err := strconv.ParseInt(r.Param, 0, 32)
	n := int(parsed)
	switch {
	case err != nil || n < 0:
		w.faultf("%s needs a whole number, zero or more, after the equals sign", r)
	case r.Name == "gt":
		s.MinLen = max(s.MinLen, n+1)
	case r.Name == "lt":
		s.MaxLen = min(s.MaxLen, n-1)
	case r.Name == "min" || r.Name == "gte":
		s.MinLen = max(s.MinLen, n)
	case r.Name == "max" || r.Name == "lte":
		s.MaxLen = min(s.MaxLen, n)
	default:
		s.MinLen, s.MaxLen = max(s.MinLen, n), min(s.MaxLen, n)
	}
}
