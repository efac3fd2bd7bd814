package yamltool

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const maxProblems = 20

// reader turns one document into a tool, and gathers every problem on the way. Its methods take a nil node for a
// missing key, and return a zero value after a fault.
type reader struct {
	file             string
	opts             *Options
	errors, warnings []*Problem
	misspelt         []string // keys already reported as misspelt or misplaced, and so not also missing
	inputs
}

func (r *reader) full() bool { return len(r.errors) >= maxProblems }

func (r *reader) fail(line int, format string, args ...any) {
	r.errors = r.add(r.errors, line, format, args)
}

func (r *reader) warn(line int, format string, args ...any) {
	r.warnings = r.add(r.warnings, line, format, args)
}

func (r *reader) add(list []*Problem, line int, format string, args []any) []*Problem {
	if len(list) >= maxProblems {
		return list
	}
	p := &Problem{File: r.file, Line: line, Message: fmt.Sprintf(format, args...)}
	if slices.ContainsFunc(list, func(q *Problem) bool { return *p == *q }) {
		return list
	}
	return append(list, p)
}

// need returns a key that must be there.
func (r *reader) need(n *yamldoc.Node, key, example string) *yamldoc.Node {
	value := n.Get(key)
	if value.Is(yamldoc.String) && strings.TrimSpace(value.Text) == "" {
		value = nil
	}
	if value == nil && !slices.Contains(r.misspelt, key) {
		r.fail(n.Line, "%s is missing; add it, as in %s: %s", key, key, example)
	}
	return value
}

func (r *reader) isMap(n *yamldoc.Node, name string) bool {
	if n != nil && n.Kind != yamldoc.Map {
		r.fail(n.Line, `%s must hold indented "key: value" lines, with a space after each colon and no leading "-"`, name)
	}
	return n.Is(yamldoc.Map)
}

func (r *reader) list(n *yamldoc.Node, name string) []*yamldoc.Node {
	if n == nil {
		return nil
	}
	if n.Kind != yamldoc.List {
		r.fail(n.Line, `%s must be a list; write [a, b], or one "- item" on each line`, name)
	}
	return n.Items
}

// oneOrMore reads a list whose single item may stand alone.
func oneOrMore(n *yamldoc.Node) []*yamldoc.Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == yamldoc.List:
		return n.Items
	}
	return []*yamldoc.Node{n}
}

// text reads any scalar as it is written, so that 1.10 stays "1.10".
func (r *reader) text(n *yamldoc.Node, name string) string {
	switch {
	case n == nil || r.isBarePlaceholder(n):
		return ""
	case n.Kind >= yamldoc.List:
		r.fail(n.Line, "%s must be text; put it in quotes", name)
	}
	return n.Text
}

// isBarePlaceholder reports {name} with no quotes, which YAML reads as a map.
func (r *reader) isBarePlaceholder(n *yamldoc.Node) bool {
	if !n.Flow || len(n.Entries) != 1 || n.Entries[0].Value.Kind != yamldoc.Null || n.Entries[0].Value.Text != "" {
		return false
	}
	r.fail(n.Line, "YAML reads {%s} as a map; put it in quotes: '{%[1]s}'", n.Entries[0].Key)
	return true
}

// checkVisible refuses what copying from a web page leaves in text that a server must match exactly.
func (r *reader) checkVisible(text string, line int) {
	if strings.ContainsAny(text, "\u00a0\u200b\u202f\ufeff") {
		r.fail(line, "this value has a no-break or zero-width space in it; type it again")
	}
}

// choice reads one of the given words, in any case.
func (r *reader) choice(n *yamldoc.Node, name string, words ...string) string {
	if n == nil {
		return ""
	}
	text := r.text(n, name)
	if slices.Contains(words, text) {
		return text
	}
	if i := slices.IndexFunc(words, func(w string) bool { return naming.Fold(w) == naming.Fold(text) }); i >= 0 {
		return words[i]
	}
	if meant := nearest(text, words); meant != "" {
		r.fail(n.Line, "unknown %s %.60q; did you mean %s?", name, text, meant)
	} else if n.Kind < yamldoc.List {
		r.fail(n.Line, "unknown %s %.60q; use one of %s", name, text, strings.Join(words, ", "))
	}
	return ""
}

func (r *reader) flag(n *yamldoc.Node, name string, absent bool) bool {
	if n == nil {
		return absent
	}
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	r.fail(n.Line, "%s must be true or false", name)
	return absent
}

// amount reads a number that is not negative.
func (r *reader) amount(n *yamldoc.Node, name string) float64 {
	if n == nil {
		return 0
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
	if err != nil || !(f >= 0 && f <= 2e9) {
		r.fail(n.Line, "%s must be a number from 0 to 2000000000, with no unit or comma", name)
		return 0
	}
	return f
}

func (r *reader) count(n *yamldoc.Node, name string) int {
	f := r.amount(n, name)
	if f != float64(int(f)) {
		r.fail(n.Line, "%s must be a whole number", name)
	}
	return int(f)
}

// duration reads milliseconds, or a time with a unit.
func (r *reader) duration(n *yamldoc.Node, name string) time.Duration {
	if n == nil {
		return 0
	}
	text := strings.ReplaceAll(strings.ReplaceAll(n.Text, "_", ""), " ", "")
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(f, 'f', -1, 64) + "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		r.fail(n.Line, "%s must be milliseconds, as in 30000, or a time with a unit, as in 30s", name)
		return 0
	}
	return d
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

// number reads a YAML number as a JSON one, exactly.
func (r *reader) number(n *yamldoc.Node, name string) *jsontree.Value {
	if v := jsontext.Value(n.Text); v.Kind() == '0' && v.IsValid() {
		return jsontree.NewNumber(strings.TrimSpace(n.Text))
	}
	text := strings.ReplaceAll(n.Text, "_", "")
	if leadingZero.MatchString(n.Text) {
		r.fail(n.Line, "%s could be text, decimal or octal; put it in quotes, or drop the leading zero", n.Text)
	} else if i, ok := new(big.Int).SetString(text, 0); ok {
		return jsontree.NewNumber(i.String())
	} else if f, err := strconv.ParseFloat(text, 64); err == nil && f-f == 0 {
		return jsontree.NewNumber(strconv.FormatFloat(f, 'g', -1, 64))
	} else {
		r.fail(n.Line, "%s must be a number, as in 10 or 2.5", name)
	}
	return jsontree.NewNumber("0")
}

// value reads data as the JSON that the schema asks for, or as YAML types it if the schema is nil. So under
// "type: string", 007 is "007".
func (r *reader) value(n *yamldoc.Node, name string, schema *jsontree.Value) *jsontree.Value {
	natural := [...]string{"null", "boolean", "number", "string", "array", "object"}[n.Kind]
	switch kind := cmp.Or(schema.Get("type").Str(), natural); kind {
	case "null":
		return jsontree.NewNull()
	case "boolean":
		return jsontree.NewBool(r.flag(n, name, false))
	case "number", "integer":
		v := r.number(n, name)
		if kind == "integer" && !jsontree.ParseDecimal(v.Text).IsInteger() {
			r.fail(n.Line, "%s must be a whole number; change it, or use type: number", name)
		}
		return v
	case "array":
		v := jsontree.NewArray()
		for _, item := range r.list(n, name) {
			v.Items = append(v.Items, r.value(item, name, schema.Get("items")))
		}
		return v
	case "object":
		v := jsontree.NewObject()
		r.isMap(n, name)
		for _, e := range n.Entries {
			v.Members = append(v.Members, jsontree.Member{Key: e.Key, Value: r.value(e.Value, name, schema.Get("properties").Get(e.Key))})
		}
		return v
	}
	return jsontree.NewString(r.text(n, name))
}
