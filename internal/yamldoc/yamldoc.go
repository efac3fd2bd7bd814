// Package yamldoc reads YAML into a bounded tree that keeps line numbers and the text of each scalar.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on one file, with its aliases written out.
const (
	maxValues    = 100_000
	maxTextBytes = 4 << 20
	maxDepth     = 64
)

// Kind is the type that YAML gives a value.
type Kind uint8

// The kinds. Dates are strings.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Node is one value, with aliases and merge keys resolved. The methods accept a nil Node, which is a missing value.
type Node struct {
	Kind     Kind
	Line     int
	Text     string // of a scalar, as written
	Items    []*Node
	Entries  []Entry
	Flow     bool // written with braces or brackets
	Anchored bool
}

// Entry is one key of a map.
type Entry struct {
	Key   string
	Line  int
	Value *Node
}

// Get returns the value of a map's key. A null counts as missing.
func (n *Node) Get(key string) *Node {
	for _, e := range n.Fields() {
		if e.Key == key && e.Value.Kind != Null {
			return e.Value
		}
	}
	return nil
}

// Fields returns the entries of a map, and nil for anything else.
func (n *Node) Fields() []Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// Is reports whether n is present and of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Document is one of a file's documents.
type Document struct {
	Root *Node
	// Faults are repeated keys, unknown tags and the like. They leave the tree readable, so that a caller can first
	// see whether the document is meant for it.
	Faults []Error
}

// Error is a fault at a line.
type Error struct {
	Line    int
	Message string
}

func (e Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse reads every document of a file. Its error is an Error.
func Parse(data []byte) ([]Document, error) {
	data = asYAML11(data)
	roots, err := decode(data)
	if err != nil {
		return nil, explain(data, err)
	}
	var b builder
	docs := make([]Document, len(roots))
	for i, root := range roots {
		b.faults = nil
		if docs[i].Root, err = b.build(root, 0); err != nil {
			return nil, err
		}
		docs[i].Faults = b.faults
	}
	return docs, nil
}

var (
	directive   = regexp.MustCompile(`(?m)^(\x{feff}?%YAML +1\.)2`)
	jsonEscape  = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)
	curlyQuoted = regexp.MustCompile(`^(‘[^’]*’|[“„][^“”]*[”“])$`)
)

// asYAML11 rewrites what the parser refuses of YAML 1.2: its directive, and JSON's escape for an emoji.
func asYAML11(data []byte) []byte {
	if bytes.Contains(data, []byte("%YAML")) {
		return directive.ReplaceAll(data, []byte("${1}1"))
	}
	if !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		if len(escape) > len(`\n`) {
			escape, _ = jsontext.AppendUnquote(nil, `"`+string(escape)+`"`) // it is part of valid JSON
		}
		return escape
	})
}

func decode(data []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, doc.Content...)
	}
}

// builder writes aliases out in full, and stops at the limits: that ends both a bomb and a cycle.
type builder struct {
	values, textBytes int
	faults            []Error
	spare             []Node // nodes are allocated in blocks
}

func (b *builder) fault(line int, format string, args ...any) {
	b.faults = append(b.faults, Error{line, fmt.Sprintf(format, args...)})
}

func (b *builder) build(y *yaml.Node, depth int) (*Node, error) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	b.values++
	b.textBytes += len(y.Value)
	switch {
	case b.values > maxValues || b.textBytes > maxTextBytes:
		return nil, Error{y.Line, fmt.Sprintf("the file is too large with its aliases written out (over %d values or %d MiB); "+
			"use fewer aliases, or split it", maxValues, maxTextBytes>>20)}
	case depth > maxDepth:
		return nil, Error{y.Line, fmt.Sprintf("values nest more than %d levels deep; flatten them, or remove an alias that refers to itself", maxDepth)}
	}

	if len(b.spare) == 0 {
		b.spare = make([]Node, 64)
	}
	n := &b.spare[0]
	b.spare = b.spare[1:]
	*n = Node{Line: y.Line, Text: y.Value, Flow: y.Style&yaml.FlowStyle != 0, Anchored: y.Anchor != ""}
	tag := y.ShortTag()
	if !strings.HasPrefix(tag, "!!") || tag == "!!binary" {
		b.fault(y.Line, "the tag %s is not supported; if it is part of the text, put the value in quotes", tag)
	}
	if y.Style == 0 && strings.HasPrefix(y.Value, "\xe2") && curlyQuoted.MatchString(y.Value) {
		b.fault(y.Line, "curly quotes would become part of the value; use straight quotes")
	}
	switch {
	case y.Kind == yaml.MappingNode:
		n.Kind = Map
		return n, b.fillMap(n, y.Content, depth+1)
	case y.Kind == yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(y.Content))
		for i, item := range y.Content {
			var err error
			if n.Items[i], err = b.build(item, depth+1); err != nil {
				return nil, err
			}
		}
	case tag == "!!null":
	case tag == "!!bool":
		n.Kind = Bool
	case tag == "!!int" || tag == "!!float":
		n.Kind = Number
	default:
		n.Kind = String
	}
	return n, nil
}

func (b *builder) fillMap(n *Node, pairs []*yaml.Node, depth int) error {
	n.Entries = make([]Entry, 0, len(pairs)/2)
	seen := make(map[string]int)
	var merged []*Node
	for i := 0; i+1 < len(pairs); i += 2 {
		key, err := b.build(pairs[i], depth)
		if err != nil {
			return err
		}
		value, err := b.build(pairs[i+1], depth)
		if err != nil {
			return err
		}
		switch first, repeated := seen[key.Text]; {
		case pairs[i].Tag == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case pairs[i].Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind >= List:
			b.fault(key.Line, "YAML reads these braces or brackets as a key; put the value in quotes, as in '{name}'")
		case strings.HasPrefix(key.Text, noBreakSpace):
			b.fault(key.Line, useSpaces)
		case repeated:
			b.fault(key.Line, "%q is also set on line %d; remove one of the two, or check the indentation", key.Text, first)
		default:
			seen[key.Text] = key.Line
			n.Entries = append(n.Entries, Entry{key.Text, key.Line, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map {
			b.fault(m.Line, "<< merges only maps; write <<: *anchor, where the anchor is on a map")
		}
		for _, e := range m.Entries {
			if _, overridden := seen[e.Key]; !overridden {
				seen[e.Key] = e.Line
				n.Entries = append(n.Entries, e)
			}
		}
	}
	return nil
}
