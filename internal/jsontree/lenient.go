package jsontree

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// ErrTruncated reports text that ends inside a value.
var ErrTruncated = errors.New("the text ends before the JSON does")

// Parse reads one value as models write it. Beside JSON it takes the slips that have exactly one reading,
// and names each kind that it met. The error is ErrTruncated, a LimitError, or says what is malformed.
func (a *Arena) Parse(text string) (v *Value, slips []string, err error) {
	p := parser{Arena: a, text: text}
	if v = p.document(); p.err == nil && !utf8.ValidString(text) {
		p.err = errors.New("the text is not UTF-8")
	}
	if p.err != nil {
		return nil, nil, p.err
	}
	return v, p.slips, nil
}

const fence = "```"

type parser struct {
	*Arena
	text   string
	pos    int
	depth  int
	fenced bool
	slips  []string
	err    error
}

func (p *parser) slip(kind string) {
	if !slices.Contains(p.slips, kind) {
		p.slips = append(p.slips, kind)
	}
}

func (p *parser) fail(err error) *Value {
	if p.err == nil {
		p.err = err
	}
	return nil
}

// unexpected fails on whatever stands where want should.
func (p *parser) unexpected(want string) *Value {
	rest := p.text[p.pos:]
	switch {
	case rest == "" || p.fenced && strings.HasPrefix(fence, strings.TrimSpace(rest)):
		return p.fail(ErrTruncated)
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), rest[0] == '#':
		return p.fail(fmt.Errorf("a comment at byte %d; JSON has none, so write every value out", p.pos))
	case strings.HasPrefix(rest, ".."), strings.HasPrefix(rest, "…"):
		return p.fail(fmt.Errorf("an ellipsis at byte %d; write every value out", p.pos))
	}
	return p.fail(fmt.Errorf("expected %s at byte %d, found %.16q", want, p.pos, rest))
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) take(token string) bool {
	if p.peek(); !strings.HasPrefix(p.text[p.pos:], token) {
		return false
	}
	p.pos += len(token)
	return true
}

func (p *parser) node(kind Kind, text string) *Value {
	v := &p.values.take(1)[0]
	v.Kind, v.Text = kind, text
	return v
}

func (p *parser) document() *Value {
	if p.fenced = p.take(fence); p.fenced {
		p.slip("a code fence")
		p.word() // the language
	}
	v := p.value()
	for v.Is(Object) && p.peek() == '{' {
		again := p.value()
		if again == nil {
			return nil
		}
		if !again.Equal(v) {
			return p.fail(errors.New("two different objects in a row; make one call for each"))
		}
		p.slip("the same object twice")
	}
	if v != nil && p.fenced && !p.take(fence) {
		return p.unexpected("the end of the code fence")
	}
	if p.peek(); v != nil && p.pos < len(p.text) {
		return p.unexpected("nothing more")
	}
	return v
}

func (p *parser) value() *Value {
	switch c := p.peek(); {
	case c == '{' || c == '[':
		if p.depth++; p.depth > MaxDepth {
			return p.fail(ErrDepth)
		}
		var v *Value
		if p.pos++; c == '{' {
			v = p.object()
		} else {
			v = p.array()
		}
		p.depth--
		return v
	case c == '"' || c == '\'':
		text, source := p.quoted()
		if p.err != nil {
			return nil
		}
		v := p.node(String, text)
		v.Source = source
		return v
	case c == '-' || isDigit(c):
		return p.number()
	}
	return p.literal()
}

// next steps to the next child of a container, and reports whether there is one.
func (p *parser) next(end byte, first bool) bool {
	if p.err != nil {
		return false
	}
	if !first && p.peek() != end {
		if p.peek() != ',' {
			p.unexpected(`"," or "` + string(end) + `"`)
			return false
		}
		if p.pos++; p.peek() == end {
			p.slip("a trailing comma")
		}
	}
	if p.peek() == end {
		p.pos++
		return false
	}
	return true
}

func (p *parser) array() *Value {
	v, base := p.node(Array, ""), len(p.openItems)
	for first := true; p.next(']', first); first = false {
		item := p.value()
		p.openItems = append(p.openItems, item)
	}
	if v.Items = p.items.close(&p.openItems, base); p.err != nil {
		return nil
	}
	return v
}

func (p *parser) object() *Value {
	v, base := p.node(Object, ""), len(p.openMembers)
	var index map[string]*Value // for an object too large to search
	for first := true; p.next('}', first); first = false {
		key := p.key()
		if p.err != nil || p.peek() != ':' {
			return p.unexpected(`":"`)
		}
		p.pos++
		value := p.value()
		if value == nil {
			return nil
		}
		v.Members = p.openMembers[base:]
		var earlier *Value
		if index == nil {
			earlier = v.Get(key)
		} else {
			earlier = index[key]
		}
		if earlier != nil {
			if !earlier.Equal(value) {
				return p.fail(fmt.Errorf("the key %.40q is sent twice with different values", key))
			}
			p.slip("a key sent twice with the same value")
			continue
		}
		p.openMembers = append(p.openMembers, Member{key, value})
		if index == nil && len(p.openMembers)-base > 16 {
			index = map[string]*Value{}
		}
		if index != nil {
			for _, m := range p.openMembers[base+len(index):] {
				index[m.Key] = m.Value
			}
		}
	}
	if v.Members = p.members.close(&p.openMembers, base); p.err != nil {
		return nil
	}
	return v
}

func (p *parser) key() string {
	if c := p.peek(); c == '"' || c == '\'' {
		text, _ := p.quoted()
		return text
	}
	word := p.word()
	if word == "" {
		p.unexpected("a key")
	}
	p.slip("a key without quotes")
	return word
}

func (p *parser) word() string {
	start := p.pos
	for ; p.pos < len(p.text); p.pos++ {
		c := p.text[p.pos]
		if lower := c | 0x20; (lower < 'a' || lower > 'z') && !isDigit(c) && c != '_' && c != '$' && c != '-' {
			break
		}
	}
	return p.text[start:p.pos]
}

func (p *parser) literal() *Value {
	word := p.word()
	switch word {
	case "True", "False", "None":
		p.slip("True, False or None")
	}
	switch word {
	case "true", "True":
		return p.node(Bool, "true")
	case "false", "False":
		return p.node(Bool, "false")
	case "null", "None":
		return p.node(Null, "null")
	}
	if p.pos < len(p.text) || p.depth == 0 {
		p.pos -= len(word)
	}
	return p.unexpected("a JSON value")
}

func (p *parser) number() *Value {
	length, ok := numberLength(p.text[p.pos:])
	text := p.text[p.pos : p.pos+length]
	if p.pos += length; !ok {
		return p.unexpected("a digit")
	}
	if err := CheckNumber(text); err != nil {
		return p.fail(err)
	}
	return p.node(Number, text)
}

// IsNumber reports whether text is a JSON number and nothing else.
func IsNumber(text string) bool {
	length, ok := numberLength(text)
	return ok && length == len(text)
}

// numberLength measures the number that opens text or, if there is none, how far it got.
func numberLength(text string) (n int, ok bool) {
	skip := func(set string) bool {
		found := n < len(text) && strings.IndexByte(set, text[n]) >= 0
		if found {
			n++
		}
		return found
	}
	digits := func() bool {
		start := n
		for n < len(text) && isDigit(text[n]) {
			n++
		}
		return n > start
	}
	skip("-")
	ok = (skip("0") || digits()) && (!skip(".") || digits())
	if ok && skip("eE") {
		skip("+-")
		ok = digits()
	}
	return n, ok
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// quoted reads a string. It returns its content, and its spelling if that is JSON already.
func (p *parser) quoted() (text, source string) {
	start, quote := p.pos, p.text[p.pos]
	escaped, sloppy := false, quote == '\''
	if sloppy {
		p.slip("single quotes")
	}
	end, all := start+1, p.text
	for ; end < len(all) && all[end] != quote; end++ {
		switch c := all[end]; {
		case c >= ' ' && c != '\\':
		case c == '\\':
			escaped = true
			end++
		case c == '\n' || c == '\r' || c == '\t':
			sloppy = true
			p.slip("a raw line break or tab in a string")
		default:
			p.fail(fmt.Errorf("a control character at byte %d; escape it", end))
			return "", ""
		}
	}
	if end >= len(p.text) {
		p.fail(ErrTruncated)
		return "", ""
	}
	p.pos = end + 1
	text, source = p.text[start+1:end], p.text[start:p.pos]
	if sloppy && !escaped {
		return text, ""
	}
	if sloppy {
		source = respell(text, quote)
	}
	if escaped {
		content, err := jx.DecodeStr(source).StrAppend(make([]byte, 0, len(text)))
		if err != nil {
			p.fail(fmt.Errorf(`the string at byte %d has an escape that JSON lacks; write a backslash as \\`, start))
		}
		text = string(content)
	}
	return text, source
}

// respell turns the inside of a sloppy string into a JSON string.
func respell(inside string, quote byte) string {
	out := append(make([]byte, 0, len(inside)+8), '"')
	for i := 0; i < len(inside); i++ {
		switch c := inside[i]; c {
		case '\\':
			if i++; inside[i] != '\'' || quote != '\'' {
				out = append(out, c)
			}
			out = append(out, inside[i])
		case '"':
			out = append(out, `\"`...)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}
