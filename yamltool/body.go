package yamltool

import (
	"cmp"
	"encoding/xml"
	"net/url"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/placeholder"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
	textType = "text/plain; charset=utf-8"
)

// body is a request's body. One of json, form and text is set.
type body struct {
	mediaType string // for a file that sets no Content-Type
	json      *shape
	form      []pair
	text      template
	escape    escaper // for text
}

// shape is a JSON template: a leaf with text or a fixed value, or a list or an object of shapes.
type shape struct {
	key      string
	kind     jsontree.Kind
	text     template
	fixed    *jsontree.Value
	children []*shape
}

func (r *reader) body(n *yamldoc.Node, contentType string) *body {
	if n == nil {
		return nil
	}
	contentType = strings.ToLower(contentType)
	isForm, isJSON := strings.Contains(contentType, formType), strings.Contains(contentType, "json")
	switch {
	case n.Kind == yamldoc.String:
		return r.textBody(n, contentType)
	case isForm && r.isMap(n, "a form's body") && !r.isBarePlaceholder(n):
		return &body{mediaType: formType, form: r.pairs(n)}
	case !isForm && !isJSON && (strings.Contains(contentType, "xml") || strings.HasPrefix(contentType, "multipart/")):
		r.fail(n.Line, "this body would be sent as JSON under another Content-Type; use %s or %s, or write the body as text", jsonType, formType)
	}
	return &body{mediaType: jsonType, json: r.shape(n)}
}

// textBody escapes values as the Content-Type needs.
func (r *reader) textBody(n *yamldoc.Node, contentType string) *body {
	tree, err := jsontree.Parse([]byte(quoteBare(n.Text)))
	isJSON := strings.Contains(contentType, "json") || contentType == "" && tree.Is(jsontree.Object|jsontree.Array)
	isWhole := placeholder.Length(n.Text) == len(n.Text)
	if isJSON && err == nil && !isWhole {
		return &body{mediaType: jsonType, json: r.jsonShape(tree, n.Line)}
	}
	t := r.template(n, "body")
	b := &body{mediaType: textType, text: t, escape: verbatim}
	switch in := t.whole(); {
	case in != nil && strings.Contains(contentType, formType):
		b.mediaType = formType
	case in.kind() == "object" || in.kind() == "array":
		return &body{mediaType: jsonType, json: &shape{kind: jsontree.String, text: t}}
	case in != nil: // the value is the whole document
		b.mediaType = cmp.Or(in.mediaType, textType)
	case isJSON && t.free() != nil:
		r.fail(n.Line, "the body is not valid JSON; correct it, or write it as YAML keys under body")
	case strings.Contains(contentType, formType):
		return &body{mediaType: formType, form: r.inlinePairs(r.parseTemplate(strings.TrimSpace(n.Text), n.Line, false), n.Line)}
	case strings.Contains(contentType, "xml") || strings.Contains(contentType, "html") || contentType == "" && strings.HasPrefix(n.Text, "<"):
		b.escape = escapeXML
	case strings.Contains(contentType, "graphql"):
		t.markQuoted()
	case strings.HasPrefix(contentType, "multipart/") && t.free() != nil:
		r.fail(n.Line, "an argument could add a part to a multipart body; use %s or %s", jsonType, formType)
	}
	return b
}

// quoteBare puts quotes round the placeholders of JSON text that have none, and marks them as keeping their type.
func quoteBare(text string) string {
	var b strings.Builder
	inString := false
	for i := 0; i < len(text); i++ {
		switch size := placeholder.Length(text[i:]); {
		case size > 0 && !inString:
			b.WriteString(`"\u0000` + text[i:i+size] + `"`)
			i += size - 1
			continue
		case text[i] == '\\' && i+1 < len(text):
			b.WriteByte('\\')
			i++
		case text[i] == '"':
			inString = !inString
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// jsonShape reads a body written as JSON text. A placeholder in quotes gives a string there.
func (r *reader) jsonShape(v *jsontree.Value, line int) *shape {
	s := &shape{kind: v.Kind}
	for _, item := range v.Items {
		s.children = append(s.children, r.jsonShape(item, line))
	}
	for _, m := range v.Members {
		r.checkFixedKey(yamldoc.Entry{Key: m.Key, Line: line})
		child := r.jsonShape(m.Value, line)
		child.key, s.children = m.Key, append(s.children, child)
	}
	if text, bare := strings.CutPrefix(v.Text, "\x00"); v.Kind == jsontree.String {
		if s.text = r.parseTemplate(text, line, false); !bare {
			s.text = append(s.text, part{})
		}
	} else if s.children == nil {
		s.fixed = v
	}
	return s
}

// shape reads a body written as YAML.
func (r *reader) shape(n *yamldoc.Node) *shape {
	switch n.Kind {
	case yamldoc.String:
		return &shape{kind: jsontree.String, text: r.template(n, "body")}
	case yamldoc.List:
		s := &shape{kind: jsontree.Array}
		for _, item := range n.Items {
			child := r.shape(item)
			if in := child.text.whole(); in.kind() == "array" && !in.explode {
				child.text = append(child.text, part{}) // Matimo joins a list in a list with commas
			}
			s.children = append(s.children, child)
		}
		return s
	case yamldoc.Map:
		s := &shape{kind: jsontree.Object}
		r.isBarePlaceholder(n)
		for _, e := range n.Entries {
			if r.checkFixedKey(e); e.Value.Kind != yamldoc.Null { // Matimo drops a null
				child := r.shape(e.Value)
				child.key, s.children = e.Key, append(s.children, child)
			}
		}
		return s
	}
	return &shape{fixed: r.value(n, "a number in the body", nil)}
}

func (r *reader) checkFixedKey(e yamldoc.Entry) {
	for _, p := range placeholder.Parse(e.Key) {
		if p.IsName {
			r.fail(e.Line, "a key cannot hold {%s}; give it a fixed name, or take the whole object as one parameter", p.Text)
		}
	}
}

func (s *shape) isList() bool { return s.kind == jsontree.Array || s.text.whole().kind() == "array" }

// render returns nil for a missing value, and for a list or an object that ends up with nothing in it.
func (s *shape) render(v *values) *jsontree.Value {
	switch {
	case s.fixed != nil:
		return s.fixed
	case s.text.whole() != nil:
		return v.slots[s.text.whole().slot]
	case s.text.isMissing(v):
		return nil
	case s.kind == jsontree.String:
		text, _ := s.text.render(v, verbatim)
		return jsontree.NewString(text)
	}
	out := &jsontree.Value{Kind: s.kind}
	for _, child := range s.children {
		switch value := child.render(v); {
		case value == nil:
		case s.kind == jsontree.Object:
			out.Members = append(out.Members, jsontree.Member{Key: child.key, Value: value})
		case value.Kind == jsontree.Array && child.text.whole() != nil && child.text.whole().explode:
			out.Items = append(out.Items, value.Items...)
		default:
			out.Items = append(out.Items, value)
		}
	}
	if out.Members == nil && out.Items == nil {
		return nil
	}
	return out
}

// render returns the body, with the field that authentication adds to it, if any.
func (b *body) render(v *values, field *jsontree.Member) (string, error) {
	switch in := b.text.whole(); {
	case b.json != nil:
		value := b.json.render(v)
		if value == nil && b.json.isList() {
			value = jsontree.NewArray()
		} else if value == nil {
			value = jsontree.NewObject()
		}
		if field != nil && value.Kind == jsontree.Object {
			value = (&jsontree.Value{Kind: jsontree.Object, Members: slices.Clone(value.Members)}).Set(field.Key, field.Value)
		}
		return value.String(), nil
	case b.mediaType != formType:
		if b.text.isMissing(v) {
			return "", nil
		}
		return b.text.render(v, b.escape)
	case in != nil && v.slots[in.slot].Is(jsontree.Object):
		return withField(formEncode(v.slots[in.slot].Members), field), nil
	case in != nil:
		text, err := b.text.render(v, verbatim)
		return withField(text, field), err
	}
	return withField(renderPairs(b.form, v, false), field), nil
}

// withField sets one field of a form or a query, in place of any that has its name.
func withField(form string, field *jsontree.Member) string {
	if field == nil {
		return form
	}
	fields := slices.DeleteFunc(strings.Split(form, "&"), func(f string) bool {
		key, _, _ := strings.Cut(f, "=")
		key, _ = url.QueryUnescape(key)
		return f == "" || key == field.Key
	})
	return strings.Join(append(fields, formEncode([]jsontree.Member{*field})), "&")
}

func formEncode(members []jsontree.Member) string {
	var fields []string
	for _, m := range members {
		if m.Value.Kind != jsontree.Null {
			fields = append(fields, url.QueryEscape(m.Key)+"="+url.QueryEscape(asText(m.Value)))
		}
	}
	return strings.Join(fields, "&")
}

func escapeXML(_ *input, text string) (string, error) {
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(text))
	return b.String(), err
}
