package yamltool

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/placeholder"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const maxInputs = 1000

// parameters declares the tool's parameters, and returns their schema for finishParameters to complete.
func (r *reader) parameters(root *yamldoc.Node) *jsontree.Value {
	r.byName, r.encoded = make(map[string]*input), make(map[string]*input)
	for _, n := range oneOrMore(root.Get("public_env")) {
		r.public = append(r.public, r.text(n, "public_env"))
	}
	properties := jsontree.NewObject()
	schema := jsontree.NewObject().Set("type", jsontree.NewString("object")).Set("properties", properties)
	switch n := root.Get("parameters"); {
	case n == nil || n.Kind == yamldoc.List && len(n.Items) == 0:
		r.unsure = slices.Contains(r.misspelt, "parameters")
	case n.Kind != yamldoc.Map:
		r.unsure = true
		r.fail(n.Line, "parameters must be a map by name, with no leading \"-\", as in city: {type: string}")
	case n.Get("type").Is(yamldoc.String) && n.Get("properties") != nil:
		r.unsure = true
		r.fail(n.Line, "parameters is not a JSON Schema; move the entries of properties directly under parameters, and give each its own required: true")
	case len(n.Entries) > maxInputs:
		r.unsure = true
		r.fail(n.Line, "a tool may have %d parameters; split it", maxInputs)
	default:
		for _, e := range n.Entries {
			properties.Members = append(properties.Members, jsontree.Member{Key: e.Key, Value: r.parameter(e)})
		}
	}
	return schema
}

func (r *reader) parameter(e yamldoc.Entry) *jsontree.Value {
	n := e.Value
	in := r.declare(&input{name: e.Key, line: e.Line, schema: r.schema(e), required: r.isRequired(n)})
	in.explode = r.flag(n.Get("explode"), "explode", false)
	in.allowDash = r.flag(n.Get("allow_dash"), "allow_dash", false)
	if slash := n.Get("allow_slash"); slash != nil {
		in.allowSlash = new(r.flag(slash, "allow_slash", false))
	}
	return in.schema
}

// isRequired reads "required: true". A list there is JSON Schema's way to name the required properties of an object.
func (r *reader) isRequired(n *yamldoc.Node) bool {
	required := n.Get("required")
	return (!required.Is(yamldoc.List) || n.Get("properties") == nil) && r.flag(required, "required", false)
}

// schema renders a parameter, a property of one, or the items of one.
func (r *reader) schema(e yamldoc.Entry) *jsontree.Value {
	n, s := e.Value, jsontree.NewObject()
	if n.Kind != yamldoc.Map {
		if slices.Contains(parameterSection.keys, e.Key) && e.Key != "items" && n.Kind != yamldoc.Null {
			r.fail(e.Line, "%q is level with the parameter names; indent it under its parameter", e.Key)
		} else {
			r.fail(e.Line, "%s needs its own indented keys, as in %[1]s: {type: string}", e.Key)
		}
		return s
	}
	r.checkKeys(n, e.Key, parameterSection)
	if n.Get("type") == nil && !slices.Contains(r.misspelt, "type") {
		r.fail(e.Line, "%s has no type; add type: string, or number, integer, boolean, array or object", e.Key)
	}
	kind := r.choice(n.Get("type"), "type", "string", "number", "integer", "boolean", "array", "object")
	if kind == "" {
		return s
	}
	s.Set("type", jsontree.NewString(kind))
	if text := strings.TrimSpace(r.text(n.Get("description"), "description")); text != "" {
		s.Set("description", jsontree.NewString(text))
	}
	r.children(n, kind, s)
	r.rules(n, kind, s)
	if validation := n.Get("validation"); r.checkKeys(validation, "validation", validationSection) {
		r.rules(validation, kind, s)
	}
	r.enum(n.Get("enum"), s)
	if d := n.Get("default"); d != nil {
		faults := len(r.errors)
		s.Set("default", r.value(d, "the default of "+e.Key, s))
		if rule := brokenRule(s.Get("default"), s); rule != "" && len(r.errors) == faults {
			r.fail(d.Line, "the default of %s breaks its own %s; change one of the two", e.Key, rule)
		}
	}
	return s
}

func (r *reader) children(n *yamldoc.Node, kind string, s *jsontree.Value) {
	switch items := n.Get("items"); {
	case items != nil && kind != "array":
		r.fail(items.Line, "items needs type: array")
	case items != nil && (items.Kind != yamldoc.Map || len(items.Entries) > 0):
		s.Set("items", r.schema(yamldoc.Entry{Key: "items", Line: items.Line, Value: items}))
	case kind == "array":
		s.Set("items", jsontree.NewObject())
	}
	fields := n.Get("properties")
	if fields != nil && kind != "object" {
		r.fail(fields.Line, "properties needs type: object")
	}
	if !r.isMap(fields, "properties") || len(fields.Entries) == 0 {
		return
	}
	listed := make(map[string]bool)
	for _, name := range oneOrMore(n.Get("required")) {
		listed[name.Text] = n.Get("required").Kind == yamldoc.List
	}
	properties, required := jsontree.NewObject(), jsontree.NewArray()
	for _, e := range fields.Entries {
		properties.Members = append(properties.Members, jsontree.Member{Key: e.Key, Value: r.schema(e)})
		if r.isRequired(e.Value) || listed[e.Key] {
			required.Items = append(required.Items, jsontree.NewString(e.Key))
		}
		delete(listed, e.Key)
	}
	for _, name := range oneOrMore(n.Get("required")) {
		if listed[name.Text] {
			r.fail(name.Line, "%q is required but is not in properties; add it there", name.Text)
		}
	}
	closeObject(s.Set("properties", properties), required)
}

func closeObject(s, required *jsontree.Value) {
	if len(required.Items) > 0 {
		s.Set("required", required)
	}
	s.Set("additionalProperties", jsontree.NewBool(false))
}

// bounds names the keywords that min and max stand for on a type.
func bounds(kind string) (lower, upper string) {
	switch kind {
	case "string":
		return "minLength", "maxLength"
	case "array":
		return "minItems", "maxItems"
	case "number", "integer":
		return "minimum", "maximum"
	}
	return "", ""
}

func (r *reader) rules(n *yamldoc.Node, kind string, s *jsontree.Value) {
	lower, upper := bounds(kind)
	for _, key := range ruleKeys {
		value, keyword := n.Get(key), key
		switch key {
		case "min":
			keyword = lower
		case "max":
			keyword = upper
		}
		switch {
		case value == nil:
		case key == "pattern" && kind == "string":
			pattern := r.text(value, key)
			if _, err := schemadoc.CompilePattern(pattern); err != nil {
				r.fail(value.Line, "%v; write a regular expression in Go's or JavaScript's syntax", err)
			}
			s.Set(key, jsontree.NewString(pattern))
		case keyword == "" || keyword != lower && keyword != upper:
			r.fail(value.Line, "%s does not apply to type: %s; use min or max, or change the type", key, kind)
		case lower == "minimum":
			s.Set(keyword, r.number(value, key))
		default:
			s.Set(keyword, jsontree.NewNumber(strconv.Itoa(r.count(value, key))))
		}
	}
	if low, high := s.Get(lower), s.Get(upper); low != nil && high != nil && compare(low.Text, high.Text) > 0 {
		r.fail(n.Line, "no value fits, as %s is above %s; swap them", lower, upper)
	}
}

func compare(a, b string) int { return jsontree.ParseDecimal(a).Compare(jsontree.ParseDecimal(b)) }

// enum on an array applies to its items.
func (r *reader) enum(n *yamldoc.Node, s *jsontree.Value) {
	if n.Is(yamldoc.List) && len(n.Items) == 0 {
		r.fail(n.Line, "enum is empty; list the allowed values, or remove it")
	}
	if items := s.Get("items"); items != nil {
		s = items
	}
	values, seen := jsontree.NewArray(), make(map[string]bool)
	for _, item := range r.list(n, "enum") {
		v := r.value(item, "each enum value", s)
		if key := string(v.AppendCanonical(nil)); !seen[key] {
			seen[key], values.Items = true, append(values.Items, v)
		}
	}
	if len(values.Items) > 0 {
		s.Set("enum", values)
	}
}

// brokenRule names a keyword of s that v, which has the right types, does not satisfy. Calls are checked by the core;
// this lets a default or an example be blamed on its line.
func brokenRule(v, s *jsontree.Value) string {
	if enum := s.Get("enum"); enum != nil && !slices.ContainsFunc(enum.Items, v.Equal) {
		return "enum"
	}
	if source := s.Get("pattern"); source != nil {
		if pattern, err := schemadoc.CompilePattern(source.Text); err == nil && !pattern.MatchString(v.Text) {
			return "pattern"
		}
	}
	size := v.Text
	switch v.Kind {
	case jsontree.String:
		size = strconv.Itoa(utf8.RuneCountInString(v.Text))
	case jsontree.Array:
		size = strconv.Itoa(len(v.Items))
	}
	lower, upper := bounds(s.Get("type").Str())
	if low := s.Get(lower); low != nil && compare(size, low.Text) < 0 {
		return lower
	}
	if high := s.Get(upper); high != nil && compare(size, high.Text) > 0 {
		return upper
	}
	for _, name := range s.Get("required").Elems() {
		if v.Get(name.Text) == nil {
			return "required"
		}
	}
	for _, item := range v.Items {
		if rule := brokenRule(item, s.Get("items")); rule != "" {
			return rule
		}
	}
	for _, m := range v.Members {
		property := s.Get("properties").Get(m.Key)
		if property == nil && s.Get("properties") != nil {
			return "properties"
		}
		if rule := brokenRule(m.Value, property); rule != "" {
			return rule
		}
	}
	return ""
}

// finishParameters completes the schema with what the execution has shown: which parameters a call cannot do without,
// and which are not the model's to give.
func (r *reader) finishParameters(schema *jsontree.Value, templated bool) json.RawMessage {
	required := jsontree.NewArray()
	for _, in := range r.all {
		switch {
		case in.schema == nil:
		case in.source != fromArgument:
			schema.Get("properties").Delete(in.name)
		case in.required && in.schema.Get("default") == nil:
			required.Items = append(required.Items, jsontree.NewString(in.name))
		}
		switch {
		case !templated || in.used || in.schema == nil:
		case !placeholder.IsName(in.name):
			r.fail(in.line, "%q cannot be a placeholder; rename it with letters, digits, _ and -, starting with a letter", in.name)
		default:
			r.warn(in.line, "the parameter %s is never sent; use {%[1]s} under execution, or remove it", in.name)
		}
	}
	closeObject(schema, required)
	return schema.Append(nil)
}

// examples returns those that fit the parameters. Shipped files have some that do not, and a model would copy them.
func (r *reader) examples(n *yamldoc.Node, schema *jsontree.Value) []json.RawMessage {
	var examples []json.RawMessage
	for _, example := range r.list(n, "examples") {
		if !r.checkKeys(example, "an example", exampleSection) || example.Get("params") == nil {
			continue
		}
		trial := reader{}
		params := trial.value(example.Get("params"), "params", schema)
		if len(trial.errors) > 0 {
			r.warn(trial.errors[0].Line, "this example is left out; correct the type of this value")
		} else if rule := brokenRule(params, schema); rule != "" {
			r.warn(example.Line, "this example is left out; make it fit the parameters (see %s)", rule)
		} else {
			examples = append(examples, params.Append(nil))
		}
	}
	return examples
}
