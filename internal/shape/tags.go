package shape

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/tag"
	"github.com/tooltag/tooltag/internal/wire"
)

// presence gathers what a field's tags say about whether it must be sent.
type presence struct{ optional, required bool }

func (w *walker) inputField(parent *Shape, f *Field, c candidate) {
	description := w.describeField(f.Shape, c)
	p := presence{
		optional: c.json.Omit || f.Shape.Kind == Pointer || f.Shape.Kind == Nullable || tag.SaysOptional(description),
		required: tag.SaysRequired(description),
	}
	if text, ok := c.tags["enum"]; ok {
		w.enumTag(items(f.Shape), text)
	}
	if text, ok := c.tags["pattern"]; ok {
		w.patternTag(items(f.Shape), text)
	}
	w.schemaTag(parent, f, c, &p)
	w.validateTag(parent, f, c, &p)
	if text, ok := c.tags["default"]; ok {
		f.Default = literal(f.Shape, text).Append(nil)
	}
	if f.Default != nil {
		w.Samples = append(w.Samples, Sample{"default", f.Where, f.Shape, f.Default})
	}
	f.Required = !f.Hidden && (p.required || !p.optional && f.Default == nil)
	if says, err := strconv.ParseBool(c.tags["required"]); err == nil && says != f.Required && c.tags.Has("param") && !f.Hidden {
		w.faultf(`the required tag is not read; add omitempty to the json tag for an optional field, or validate:"required" for a required one`)
	}
	// Wrappers admit what their core does, which the tags may have narrowed.
	for s := f.Shape; s != s.Core(); s = s.Elem {
		s.JSON = s.Core().JSON | s.JSON&jsontree.Null
		if s.Kind == Pointer && s.Elem == s.Core() && !slices.Contains(schemaTokens(c), "nullable") {
			s.JSON = s.Elem.JSON
		}
	}
	for s := f.Shape; s != nil && s.Kind != Struct; s = s.Elem {
		w.checkSatisfiable(s)
	}
}

// checkSatisfiable refuses rules that no value could pass.
func (w *walker) checkSatisfiable(s *Shape) {
	crossed := len(s.Bounds) == 2 && (!s.Bounds[0].Admits(s.Bounds[1].Exact) || !s.Bounds[1].Admits(s.Bounds[0].Exact))
	if crossed || s.MinLen > s.MaxLen {
		w.faultf("no value fits both the lower and the upper limit; correct one of them")
	}
	if s.Enum != nil && len(s.Enum) == 0 {
		w.faultf("no value is in all of the field's lists of allowed values; keep one list")
	}
}

// items returns the shape that an enum or a pattern applies to: the value, or a list's items.
func items(s *Shape) *Shape {
	for s = s.Core(); s.Kind == List; {
		s = s.Elem.Core()
	}
	return s
}

// describeField applies the description and the type word of a field, and returns the description.
func (w *walker) describeField(s *Shape, c candidate) string {
	var param tag.Param
	if text := c.tags["param"]; text != "-" {
		param = tag.ParseParam(text)
	}
	if param.Type != "" && !w.fitsWord(s, param.Type, param.Lists) {
		w.faultf("param says %s%s, but %s is %s in JSON; correct the type word, or leave it out",
			param.Type, strings.Repeat("[]", param.Lists), c.typ, s.Core().Want())
	}
	description := cmp.Or(param.Description, schemaDescription(c), c.tags["jsonschema_description"])
	if core := s.Core(); description != "" {
		if core.Kind == Duration && w.mode != Output {
			core.Notes = append(core.Notes, core.Description)
		}
		core.Description = description
	}
	return description
}

// fitsWord reports whether a type word agrees with s. On an unconstrained input it becomes a constraint.
func (w *walker) fitsWord(s *Shape, word string, lists int) bool {
	s = s.Core()
	switch {
	case word == "any" && lists == 0:
		return true
	case s.Kind == Any || s.Kind == Custom:
		if w.mode != Output && s.Declared == nil {
			s.Keywords, s.Asserts = append(s.Keywords, wordSchema(word, lists).Members...), true
			s.JSON, s.Whole = jsontree.Array, word == "integer"
			if lists == 0 {
				s.JSON = schemadoc.KindOf(word)
			}
		}
		return true
	case lists > 0:
		return s.JSON&jsontree.Array != 0 && (s.Kind == Ref || w.fitsWord(s.Elem, word, lists-1))
	}
	return s.JSON&schemadoc.KindOf(word) != 0 && (word != "integer" || s.Whole)
}

func wordSchema(word string, lists int) *jsontree.Value {
	schema := jsontree.NewObject()
	switch {
	case lists > 0:
		return schema.Set("type", jsontree.NewString("array")).Set("items", wordSchema(word, lists-1))
	case word == "array":
		return wordSchema("any", 1)
	case word != "any":
		schema.Set("type", jsontree.NewString(word))
	}
	return schema
}

// literal reads a tag's text as JSON of the form that s has. Text that is not JSON becomes a string, which the
// check against s then refuses in its usual words.
func literal(s *Shape, text string) *jsontree.Value {
	core := s.Core()
	if core.JSON&^jsontree.Null == jsontree.String {
		return jsontree.NewString(text)
	}
	if b, err := strconv.ParseBool(text); err == nil && core.Kind == Bool {
		return jsontree.NewBool(b)
	}
	if v, err := jsontree.Parse([]byte(text)); err == nil {
		return v
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && core.JSON&jsontree.String == 0 { // as Go spells it: +5, .5
		return jsontree.NewNumber(strconv.FormatInt(n, 10))
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && core.Kind == Float && !math.IsInf(f, 0) && !math.IsNaN(f) {
		return jsontree.NewNumber(strconv.FormatFloat(f, 'g', -1, 64))
	}
	return jsontree.NewString(text)
}

func (w *walker) enumTag(s *Shape, text string) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		list, err := jsontree.Parse([]byte(text))
		if err != nil {
			w.faultf("the enum tag opens as a JSON array but is not one: %v", err)
			return
		}
		w.enum(s, list.Items)
		return
	}
	if strings.Contains(text, "|") && !strings.Contains(text, ",") {
		w.faultf("the enum tag would allow only %q; put commas between the values, or write a JSON array", text)
		return
	}
	var values []*jsontree.Value
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); word == "" {
			w.faultf(`the enum tag has an empty value; remove the comma, or write a JSON array to allow ""`)
			return
		}
		values = append(values, literal(s, word))
	}
	w.enum(s, values)
}

// enum limits s to values, each of which must be of its type.
func (w *walker) enum(s *Shape, values []*jsontree.Value) {
	var distinct []*jsontree.Value
	seen := map[string]bool{}
	for _, v := range values {
		if !v.Is(s.JSON&^jsontree.Null) || wire.Unmarshal(v.Append(nil), reflect.New(s.Type).Interface()) != nil && s.Kind != Quoted {
			w.faultf("the allowed value %s does not fit %s; correct the value", v, s.Type)
			return
		}
		if key := string(v.AppendCanonical(nil)); !seen[key] {
			seen[key], distinct = true, append(distinct, v)
		}
	}
	if distinct == nil {
		w.faultf("the list of allowed values is empty; add a value, or remove the list")
	} else {
		s.impose("enum", jsontree.NewArray(distinct...))
	}
}

// impose adds a keyword to s, for the binder if it can enforce it and otherwise for the second pass.
func (s *Shape) impose(keyword string, v *jsontree.Value) {
	if !s.constrain(keyword, v) {
		s.Keywords = append(s.Keywords, jsontree.Member{Key: keyword, Value: v})
		s.Asserts = s.Asserts || asserts(keyword) || keyword == "format"
	}
}

func (w *walker) patternTag(s *Shape, text string) {
	if _, err := regexp.Compile(text); err != nil {
		w.faultf("the pattern is not a Go regular expression: %v", err)
	} else if s.JSON&jsontree.String == 0 {
		w.faultf("a pattern fits only strings, and the field is %s; remove it", s.Want())
	} else {
		s.impose("pattern", jsontree.NewString(text))
	}
}

// note names in the description a rule that the schema cannot express.
func (s *Shape) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.Notes = append(s.Notes, strings.ToUpper(text[:1])+text[1:])
}
