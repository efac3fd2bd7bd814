package shape

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

var (
	schemaToken   = regexp.MustCompile(`(?:\\,|[^,])+`)
	schemaKeyword = regexp.MustCompile(`^(?:\w+=|(?:required|nullable|uniqueItems|omitempty|optional|-)$)`)
)

// schemaTokens splits a jsonschema tag. A tag with no keyword in it is a description, as the MCP SDK reads it.
func schemaTokens(c candidate) []string {
	tokens := schemaToken.FindAllString(c.tags["jsonschema"], -1)
	if len(tokens) > 0 && !slices.ContainsFunc(tokens, schemaKeyword.MatchString) {
		return []string{"description=" + c.tags["jsonschema"]}
	}
	return tokens
}

func schemaDescription(c candidate) string {
	for _, token := range schemaTokens(c) {
		if text, ok := strings.CutPrefix(token, "description="); ok {
			return strings.ReplaceAll(text, `\,`, ",")
		}
	}
	return ""
}

// standIn returns a type that invopop describes as tooltag describes s, and that has no hooks or cycles.
func standIn(s *Shape) reflect.Type {
	switch s = s.Core(); {
	case s.Kind == List:
		return reflect.SliceOf(standIn(s.Elem))
	case s.JSON == jsontree.String:
		return reflect.TypeFor[string]()
	case s.JSON == jsontree.Number:
		return reflect.TypeFor[float64]()
	case s.JSON == jsontree.Bool:
		return reflect.TypeFor[bool]()
	}
	return reflect.TypeFor[any]()
}

// schemaTag has invopop read a jsonschema tag, and takes over what it made of it.
func (w *walker) schemaTag(parent *Shape, f *Field, c candidate, p *presence) {
	tokens, prose := schemaTokens(c), false
	for _, token := range tokens {
		if schemaKeyword.MatchString(token) {
			prose = strings.HasPrefix(token, "description=") || strings.HasPrefix(token, "title=") || strings.HasPrefix(token, "example=")
		} else if !prose { // invopop drops it, which would cut a pattern or an enum short
			w.faultf(`%q in the jsonschema tag is no keyword; correct it, write a comma inside a value as \\, and repeat enum= for each value`, token)
		}
	}
	tokens = slices.DeleteFunc(tokens, func(token string) bool {
		return strings.HasPrefix(token, "description=") || !schemaKeyword.MatchString(token)
	})
	if len(tokens) == 0 || f.Hidden {
		return
	}
	p.required = p.required || slices.Contains(tokens, "required")
	if slices.Contains(tokens, "nullable") {
		f.Shape.JSON |= jsontree.Null
	}
	for i, token := range tokens {
		if token == "uniqueItems" {
			tokens[i] += "=true"
		}
	}
	tokens = slices.DeleteFunc(tokens, func(token string) bool { return !strings.Contains(token, "=") })
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true}
	holder, err := FromInvopop(reflector.ReflectFromType(reflect.StructOf([]reflect.StructField{{
		Name: "F", Type: standIn(f.Shape), Tag: reflect.StructTag("jsonschema:" + strconv.Quote(strings.Join(tokens, ","))),
	}})))
	if err != nil {
		w.faultf("the jsonschema tag does not parse: %v", err)
		return
	}
	property := holder.Get("properties").Get("F")
	for _, token := range tokens {
		w.checkRead(token, holder, property)
	}
	if value := property.Delete("default"); value != nil {
		for i, item := range value.Items { // invopop leaves a list's defaults as strings
			value.Items[i] = literal(f.Shape.Core().Elem, item.Text)
		}
		f.Default = value.Append(nil)
	}
	w.adopt(f.Shape.Core(), property)
	for _, keyword := range []string{"oneOf", "anyOf"} {
		for _, group := range holder.Get(keyword).Elems() {
			p.optional = true
			parent.requireInGroup(keyword, group.Get("title"), f.Name)
		}
	}
}

// checkRead reports a keyword that invopop passed over, since it would then go unenforced.
func (w *walker) checkRead(token string, holder, property *jsontree.Value) {
	key, value, _ := strings.Cut(token, "=")
	keyword, _, _ := strings.Cut(key, "_")
	if slices.Contains([]string{"example", "examples", "deprecated", "readOnly", "writeOnly"}, key) {
		return // an annotation, which nothing rests on
	}
	if renamed, ok := map[string]string{"anchor": "$anchor", "oneof": "oneOf", "anyof": "anyOf"}[keyword]; ok {
		keyword = renamed
	}
	if property.Get(keyword) == nil && property.Get("items").Get(keyword) == nil && value != "" && value != "false" &&
		(!strings.HasSuffix(key, "_required") || holder.Get(keyword) == nil) {
		w.faultf("the jsonschema keyword %q is unknown, has a bad value or does not fit the field's type; correct or remove it", token)
	}
}

func (w *walker) adopt(s *Shape, property *jsontree.Value) {
	for _, m := range property.Fields() {
		switch {
		case m.Key == "title":
			s.Title = m.Value.Text
		case m.Key == "items" && s.Kind == List:
			w.adopt(s.Elem.Core(), m.Value)
		case m.Key == "$anchor":
			s.Keywords, s.Asserts = append(s.Keywords, m), true // so that the validator library judges it
		case m.Key == "format" && (s.Kind == Duration || s.Kind == Time && m.Value.Text != "date-time"):
			w.faultf("jsonschema says format=%s, but the field is %s; remove it, or use a string", m.Value.Text, s.Want())
		case m.Key == "examples":
			for _, example := range m.Value.Items {
				w.Samples = append(w.Samples, Sample{"example", w.where, s, example.Append(nil)})
			}
			s.impose(m.Key, m.Value)
		case m.Key == "enum":
			w.enum(s, m.Value.Items)
		case m.Key == "pattern":
			w.patternTag(s, m.Value.Text)
		case m.Key == "type" && s.JSON != schemadoc.AnyKind:
			if s.JSON&schemadoc.KindOf(m.Value.Text) == 0 {
				w.faultf("jsonschema says type=%s, but the field is %s in JSON; remove it", m.Value.Text, s.Want())
			}
		default:
			s.impose(m.Key, m.Value)
		}
	}
}

// requireInGroup adds a key to one alternative of oneof_required or anyof_required.
func (s *Shape) requireInGroup(keyword string, title *jsontree.Value, key string) {
	keywords := &jsontree.Value{Kind: jsontree.Object, Members: s.Keywords}
	if keywords.Get(keyword) == nil {
		s.impose(keyword, jsontree.NewArray())
		keywords.Members = s.Keywords
	}
	groups := keywords.Get(keyword)
	i := slices.IndexFunc(groups.Items, func(group *jsontree.Value) bool { return group.Get("title").Equal(title) })
	if i < 0 {
		i = len(groups.Items)
		groups.Items = append(groups.Items, jsontree.NewObject().Set("title", title).Set("required", jsontree.NewArray()))
	}
	required := groups.Items[i].Get("required")
	required.Items = append(required.Items, jsontree.NewString(key))
}
