package shape

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/tag"
)

// Rule is a check that stays with validator, or with a function of the user's. One passing test satisfies it.
type Rule struct {
	Tests     []Test
	Message   string
	Validator Checker
	// WhenAbsent marks a required_* rule, the only kind that judges a field that was not sent.
	WhenAbsent bool
}

// Test is one alternative of a Rule.
type Test struct {
	Name    string
	Tag     string // for validator; empty if it does not know the name
	Owner   bool   // validator finds the other fields in the struct that declares this one
	Operand []int  // of all but a conditional rule: the other field, from the same struct as Field.Index
	Reads   []int  // the Fields that must not have been refused, or their lost values would set the rule off
}

// site is where a rule stands.
type site struct {
	parent    *Shape
	field     *Field
	candidate candidate
	at        *Shape
	dives     int
	onKeys    bool // the last dive leads to a map's keys
}

// reach leads a rule from the field down to the site.
func (at site) reach(rule string) string {
	if at.onKeys {
		rule = "keys," + rule + ",endkeys"
	}
	return strings.Repeat("dive,", at.dives) + rule
}

func isConditional(name string) bool {
	return strings.HasPrefix(name, "required_") || strings.HasPrefix(name, "excluded_") || name == "skip_unless"
}

func isComparison(name string) bool {
	relation, ok := strings.CutSuffix(name, "field")
	return ok && slices.Contains([]string{"eq", "ne", "gt", "gte", "lt", "lte"}, strings.TrimSuffix(relation, "cs")) ||
		name == "fieldcontains" || name == "fieldexcludes"
}

// delegate adds a rule that the schema cannot express, after making sure that validator will not panic on it.
func (w *walker) delegate(at site, alternatives []tag.Rule) {
	core := at.at.Core()
	rule := &Rule{Validator: w.validator, Tests: make([]Test, len(alternatives))}
	cross := false
	for i, r := range alternatives {
		rule.Tests[i] = Test{Name: r.Name, Tag: r.String()}
		if refersToFields(r, core) {
			cross = true
			rule.WhenAbsent = rule.WhenAbsent || isConditional(r.Name) && !strings.HasPrefix(r.Name, "excluded_") && at.dives == 0
		} else {
			w.probe(&rule.Tests[i], r, core)
		}
	}
	if !cross {
		if at.at.Kind != Pointer && slices.ContainsFunc(alternatives, func(r tag.Rule) bool { return r.Name == "isdefault" || r.Name == "required" }) {
			rule.Validator = byValue{w.validator}
		}
		rule.Message = phrase(alternatives, core, nil)
		core.Rules = append(core.Rules, rule)
		if len(alternatives) > 1 || !publishRule(core, alternatives[0]) {
			core.note("%s", rule.Message)
		}
		return
	}
	at.field.Cross = append(at.field.Cross, rule)
	where := w.where
	w.deferred = append(w.deferred, func() { // the later fields are known by then
		w.where = where
		keys := map[string]string{}
		for i, r := range alternatives {
			if refersToFields(r, core) {
				w.link(at, &rule.Tests[i], r, keys)
			}
			rule.Tests[i].Tag = at.reach(rule.Tests[i].Tag)
		}
		rule.Message = phrase(alternatives, core, keys)
		core.note("%s", rule.Message)
	})
}

func refersToFields(r tag.Rule, s *Shape) bool {
	return isConditional(r.Name) || isComparison(r.Name) || r.Name == "postcode_iso3166_alpha2_field" ||
		r.Name == "unique" && r.Param != "" && s.Kind != List && s.Kind != Map
}

// try returns what validator panics with, or "".
func try(run func()) (message string) {
	defer func() {
		if p := recover(); p != nil {
			message = fmt.Sprint(p)
		}
	}()
	run()
	return ""
}

// sample returns a value of t with no nil in the way of a rule.
func sample(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	switch {
	case depth > 3:
	case t.Kind() == reflect.Pointer:
		v.Set(sample(t.Elem(), depth+1).Addr())
	case t.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, sample(t.Elem(), depth+1)))
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(reflect.Zero(t.Key()), sample(t.Elem(), depth+1))
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		v.Set(reflect.ValueOf([]any{}))
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if v.Field(i).CanSet() {
				v.Field(i).Set(sample(t.Field(i).Type, depth+1))
			}
		}
	}
	return v
}

// probe tries a rule on a value of its type.
func (w *walker) probe(test *Test, r tag.Rule, s *Shape) {
	message := try(func() { _ = w.validator.Var(sample(s.Type, 0).Addr().Interface(), test.Tag) })
	_, unitErr := time.ParseDuration(r.Param)
	switch {
	case strings.HasPrefix(message, "Undefined validation function"):
		switch test.Tag = ""; {
		case r.Param == "":
			w.Unknown = append(w.Unknown, Use{r.Name, w.where})
		case tag.RuleFor(r.Name) != "":
			w.faultf("unknown rule %q; write %s=%s", r, tag.RuleFor(r.Name), r.Param)
		default:
			w.faultf("unknown rule %q; correct its name, or drop the parameter and supply it with tooltag.Rule", r)
		}
	case isDirective(r.Name) && r.Name != "required":
		w.faultf("%s cannot be one of several alternatives; put a comma after it, not |", r.Name)
	case r.Name == "datetime" && r.Param == "":
		w.faultf("datetime needs a layout, as in datetime=2006-01-02")
	case r.Name == "validateFn" && !reflect.New(s.Type).MethodByName(cmp.Or(r.Param, "Validate")).IsValid():
		w.faultf("%s names a method that %s lacks; %s", r, s.Type, advice(s))
	case s.Kind == Duration && (isLimit(r.Name) || r.Name == "eq" || r.Name == "ne") && unitErr != nil:
		w.faultf("the duration in %s has no unit; write it as %s=30s, say", r, r.Name)
	case s.Kind == Time && r.Param != "":
		w.faultf("%s does not fit a time, which validator only compares with now; write gt or lt alone, or add a Validate method", r)
	case message != "" || !fits(r.Name, s) || s.Kind == Duration && r.Name == "oneof":
		w.faultf("the rule %s does not fit %s, or its parameter is wrong; %s", r, s.Type, advice(s))
	}
}

func advice(s *Shape) string {
	switch s.Kind {
	case List, Map:
		return "put dive before a rule that is meant for the items"
	case Struct, Custom, Text, Number:
		return "check it in a Validate method, or with tooltag.Rule"
	}
	return "remove it, or change the type"
}

// fits catches the rules for strings that, on another type, would refuse or pass every value without a panic.
func fits(name string, s *Shape) bool {
	switch kind := s.Type.Kind(); {
	case s.Kind == Any || s.Kind == Number && isLimit(name): // validator would count a json.Number's characters
		return false
	case kind == reflect.String, isLimit(name):
		return true
	case strings.HasPrefix(name, "uuid") || name == "ulid":
		return implements[fmt.Stringer](s.Type)
	case name == "boolean":
		return kind == reflect.Bool
	case strings.Contains(name, "numeric"), strings.HasSuffix(name, "country_code"), name == "number":
		return kind >= reflect.Int && kind <= reflect.Float64
	}
	return slices.Contains([]string{
		"eq", "ne", "oneof", "noneof", "unique", "isdefault", "required", "latitude", "longitude", "port", "luhn_checksum", "json", "validateFn",
	}, name)
}

// link resolves the fields that a rule names, and records their keys for its message.
func (w *walker) link(at site, test *Test, r tag.Rule, keys map[string]string) {
	names := r.Words()
	pairs := strings.HasSuffix(r.Name, "_if") || strings.HasSuffix(r.Name, "_unless")
	if len(names) == 0 || pairs && len(names)%2 != 0 || !isConditional(r.Name) && len(names) > 1 {
		w.faultf("%s must name a field, as in gtfield=Start, required_with=Email or required_if=Kind card", r)
		return
	}
	own, trials := at.at.Core(), []string{test.Tag}
	for i, name := range names {
		if pairs && i%2 == 1 { // validator stops at the first pair that settles the matter, so each is tried alone
			trials = append(trials, r.Name+"="+names[i-1]+" '"+strings.NewReplacer(",", "0x2C", "|", "0x7C").Replace(name)+"'")
			continue
		}
		sibling, index, other, key := at.find(name)
		if other == nil {
			w.faultf("%s refers to %s, which is no argument beside it; use the Go name of a field of %s", r, name, at.candidate.owner)
			return
		}
		if keys[name] = key; !isConditional(r.Name) {
			test.Operand, test.Reads = index, []int{sibling}
		} else if strings.Contains(r.Name, "_without") || strings.HasSuffix(r.Name, "_unless") {
			test.Reads = append(test.Reads, sibling)
		}
		if pairs && other.Kind == Nullable {
			w.faultf("%s cannot compare the Nullable field %s; check it in a Validate method", r, name)
		}
		if r.Name == "unique" {
			w.checkComparable(r, own, other.Core())
		}
		if isComparison(r.Name) {
			test.Tag = r.Name
			w.checkComparable(r, own, other.Core())
			return
		}
	}
	test.Owner = true
	message := try(func() {
		for _, trial := range trials {
			_ = w.validator.VarWithValue(sample(own.Type, 0).Interface(), sample(at.candidate.owner, 0).Interface(), trial)
		}
	})
	if message != "" {
		w.faultf("the rule %s is unknown, or does not fit the fields that it names: %s", r, message)
	}
}

func (w *walker) checkComparable(r tag.Rule, own, other *Shape) {
	kind := own.Type.Kind()
	ordered := own.Kind == Time || kind == reflect.String && own.Kind != Number || kind >= reflect.Int && kind <= reflect.Float64
	switch {
	case kind != other.Type.Kind() || (own.Kind == Time) != (other.Kind == Time):
		w.faultf("%s compares %s with %s, which never passes; give both fields one type", r, own.Type, other.Type)
	case strings.HasPrefix(r.Name, "field") && kind != reflect.String,
		!ordered && (r.Name[:2] != "eq" && r.Name[:2] != "ne" && r.Name != "unique" || kind == reflect.Struct || kind == reflect.Interface):
		w.faultf("the rule %s does not fit %s; check it in a Validate method", r, own.Type)
	}
}

// find follows a dotted path of Go names from the struct that declares the rule's field.
func (at site) find(path string) (sibling int, index []int, s *Shape, key string) {
	index = slices.Clone(at.field.Index[:len(at.field.Index)-1])
	t, parent, start := at.candidate.owner, at.parent, 0
	for name := range strings.SplitSeq(path, ".") {
		if t.Kind() != reflect.Struct {
			return 0, nil, nil, ""
		}
		f, _ := t.FieldByName(name)
		index = append(index, f.Index...)
		i := slices.IndexFunc(parent.Fields, func(f *Field) bool { return slices.Equal(f.Index, index[start:]) })
		if i < 0 {
			return 0, nil, nil, ""
		}
		if s == nil {
			sibling = i
		}
		s, key = parent.Fields[i].Shape, strings.TrimPrefix(key+"."+parent.Fields[i].Name, ".")
		parent, start = s.Resolved(), len(index)
		t = parent.Type
	}
	return sibling, index, s, strconv.Quote(key)
}
