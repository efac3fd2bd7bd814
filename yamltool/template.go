package yamltool

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/placeholder"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const maxVariables = 100

// template is text with its placeholders resolved. It is parsed once, so what a value holds is never read as one.
type template []part

// part is literal text, or an input.
type part struct {
	text   string
	in     *input
	quoted bool // the input stands inside a string of JSON or GraphQL
}

// escaper makes a value safe for the place that it goes, or refuses it.
type escaper func(in *input, text string) (string, error)

func verbatim(_ *input, text string) (string, error) { return text, nil }

func (r *reader) template(n *yamldoc.Node, name string) template {
	if n == nil {
		return nil
	}
	return r.parseTemplate(r.text(n, name), n.Line, false)
}

// parseTemplate leaves ${NAME} alone in a command's argument, where it is meant for a script.
func (r *reader) parseTemplate(text string, line int, isArgument bool) template {
	var t template
	for _, p := range placeholder.Parse(text) {
		afterDollar := len(t) > 0 && strings.HasSuffix(t[len(t)-1].text, "$") && p.IsName && !r.isParameter(p.Text)
		switch {
		case !p.IsName:
			r.checkDoubleBraces(p.Text, line)
			t = append(t, part{text: p.Text})
		case afterDollar && isArgument:
			t = append(t, part{text: "{" + p.Text + "}"})
		case afterDollar:
			r.fail(line, "the $ before {%s} would be sent; write just {%[1]s}", p.Text)
		default:
			t = append(t, part{in: r.resolve(p.Text, line)})
		}
	}
	return t.markDocument()
}

// document matches the start of JSON or GraphQL, which may be written into any field, header or argument.
var document = regexp.MustCompile(`^\s*(\[\s*)*(\{\s*"|\[\s*"|\{\s*\w+\s*[({]|\{\s*\w+\s*:\s*\w+\s*\(|(query|mutation|subscription)\s*\w*\s*[({](\s|\$|\w+\s*[(:{]))`)

// markDocument calls markQuoted if t is such a document.
func (t template) markDocument() template {
	if len(t) > 1 && document.MatchString(t[0].text) {
		t.markQuoted()
	}
	return t
}

// markQuoted finds the inputs between double quotes.
func (t template) markQuoted() {
	inString := false
	for i, p := range t {
		t[i].quoted = inString
		for j := 0; j < len(p.text); j++ {
			switch p.text[j] {
			case '\\':
				j++
			case '"':
				inString = !inString
			}
		}
	}
}

func (r *reader) isParameter(name string) bool {
	return r.byName[name] != nil && r.byName[name].schema != nil
}

func (r *reader) checkDoubleBraces(literal string, line int) {
	for _, rest := range strings.Split(literal, "{{")[1:] {
		name, _, closed := strings.Cut(rest, "}}")
		if name = strings.TrimSpace(name); closed && (r.isParameter(name) || upperName.MatchString(name) && secretName.MatchString(name)) {
			r.fail(line, "a placeholder has single braces; write {%s}", name)
		}
	}
	for _, rest := range strings.Split(literal, "{ ")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed && r.isParameter(strings.TrimSpace(name)) {
			r.warn(line, "{ %s} is sent as it stands; for a placeholder, remove the spaces", name)
		}
	}
}

// resolve finds what a placeholder names. One that is not declared is an environment variable, if it is named like one.
func (r *reader) resolve(name string, line int) *input {
	if in := cmp.Or(r.encoded[name], r.byName[name]); in != nil {
		in.used = true
		return in
	}
	if r.unsure || r.full() {
		return &input{name: name}
	}
	var names []string
	for _, in := range r.all {
		if in.schema != nil {
			names = append(names, in.name)
		}
	}
	isUpper := upperName.MatchString(name)
	switch meant := nearest(name, names); {
	case meant != "" && (!isUpper || naming.Fold(meant) == naming.Fold(name) && !secretName.MatchString(name)):
		r.fail(line, "{%s} is not a parameter; did you mean {%s}?", name, meant)
	case !isUpper && !secretName.MatchString(name):
		r.fail(line, `{%s} is not a parameter; declare it under parameters, or write {%s} for an environment variable or \{%[1]s} for plain text`,
			name, strings.ToUpper(name))
	case len(r.all)-len(names) >= maxVariables:
		r.fail(line, "a tool may read %d environment variables; split it", maxVariables)
	default:
		return r.declare(&input{name: name, source: fromEnvironment, secret: !slices.Contains(r.public, name)})
	}
	return &input{name: name}
}

// whole returns the input of a template that is one placeholder and nothing else.
func (t template) whole() *input {
	if len(t) != 1 {
		return nil
	}
	return t[0].in
}

// free returns the first input that a model can give any text.
func (t template) free() *input {
	if i := slices.IndexFunc(t, func(p part) bool { return p.in.isFree() }); i >= 0 {
		return t[i].in
	}
	return nil
}

// cut splits at the first literal sep.
func (t template) cut(sep string) (before, after template, found bool) {
	for i, p := range t {
		if left, right, ok := strings.Cut(p.text, sep); ok {
			before = slices.Clone(t[:i])
			if left != "" {
				before = append(before, part{text: left})
			}
			if right != "" {
				after = template{{text: right}}
			}
			return before, append(after, t[i+1:]...), true
		}
	}
	return t, nil, false
}

// mapLiterals returns t with its literal text changed by f.
func (t template) mapLiterals(f func(string) string) template {
	t = slices.Clone(t)
	for i := range t {
		t[i].text = f(t[i].text)
	}
	return t
}

// isMissing reports whether t has placeholders and none has a value, in which case its key is dropped.
func (t template) isMissing(v *values) bool {
	missing := false
	for _, p := range t {
		if p.in != nil {
			if missing = v.slots[p.in.slot] == nil; !missing {
				break
			}
		}
	}
	return missing
}

// render fills t in. A missing value is empty; those in a URL's host and path are required, and so never missing.
func (t template) render(v *values, escape escaper) (string, error) {
	if len(t) == 1 && t[0].in == nil {
		return t[0].text, nil
	}
	var b strings.Builder
	for _, p := range t {
		if p.in != nil && v.slots[p.in.slot] != nil {
			text := asText(v.slots[p.in.slot])
			if p.quoted { // GraphQL's escapes are JSON's
				text = jsontree.Quote(text)
				text = text[1 : len(text)-1]
			}
			var err error
			if p.text, err = escape(p.in, text); err != nil {
				return "", err
			}
		}
		b.WriteString(p.text)
	}
	return b.String(), nil
}

// renderEach gives no text for a missing value, one for each item of an exploded list, and otherwise one.
func (t template) renderEach(v *values, escape escaper) ([]string, error) {
	if t.isMissing(v) {
		return nil, nil
	}
	i := slices.IndexFunc(t, func(p part) bool { return p.in != nil && p.in.explode && v.slots[p.in.slot].Is(jsontree.Array) })
	if i < 0 {
		text, err := t.render(v, escape)
		return []string{text}, err
	}
	slot := t[i].in.slot
	one := &values{slots: slices.Clone(v.slots)}
	texts := make([]string, len(v.slots[slot].Items))
	for i, item := range v.slots[slot].Items {
		var err error
		one.slots[slot] = item
		if texts[i], err = t.render(one, escape); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
