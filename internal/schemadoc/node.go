package schemadoc

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
)

// Node is one subschema. What it leaves out only makes it admit more than the schema does.
type Node struct {
	Value   *jsontree.Value
	Pointer string

	Kinds   jsontree.Kind
	Whole   bool // its numbers are integers
	Enum    []*jsontree.Value
	Pattern Matcher
	Format  string

	Properties []*Property
	Rest       *Node // additionalProperties, unless false
	Closure    Closure
	Prefix     []*Node
	Items      *Node

	All     []*Node   // $ref and allOf
	Choices [][]*Node // anyOf and oneOf

	byName   map[string]*Property
	byFold   map[string]*Property // nil where two names fold alike
	patterns []patterned
	extends  bool // it adds keys to those of All and Choices, or they add to each other's
}

// Closure says whether an object takes keys that it does not list.
type Closure uint8

// An object is closed by implication when it lists properties and says nothing of other keys.
const (
	Open Closure = iota
	Implied
	Closed
)

// Property is one listed key of an object.
type Property struct {
	Name     string
	Node     *Node
	Required bool
	Default  *jsontree.Value
}

type patterned struct {
	keys Matcher
	node *Node
}

// maxHops ends a chain of references and combinators that never reaches a child value.
const maxHops = 12

// Property returns the listed key of that name, or nil.
func (n *Node) Property(name string) *Property { return n.byName[name] }

// PropertyAt is Property for an object's i-th key. Models mostly keep the schema's order, which saves the look-up.
func (n *Node) PropertyAt(i int, name string) *Property {
	if i < len(n.Properties) && n.Properties[i].Name == name {
		return n.Properties[i]
	}
	return n.byName[name]
}

// Meant returns the one listed key that name is another spelling of, or nil.
func (n *Node) Meant(name string) *Property { return n.byFold[naming.Fold(name)] }

// Names returns the listed keys.
func (n *Node) Names() []string {
	names := make([]string, len(n.Properties))
	for i, p := range n.Properties {
		names[i] = p.Name
	}
	return names
}

// Member returns the schema of a key's value, or nil if n says nothing of it.
func (n *Node) Member(key string) *Node {
	if p := n.byName[key]; p != nil {
		return p.Node
	}
	for _, p := range n.patterns {
		if p.keys.MatchString(key) {
			return p.node
		}
	}
	return n.Rest
}

// Item returns the schema of an array's item, or nil if n says nothing of it.
func (n *Node) Item(i int) *Node {
	if i < len(n.Prefix) {
		return n.Prefix[i]
	}
	return n.Items
}

// Want describes the values that n admits.
func (n *Node) Want() string {
	if n.Enum != nil {
		return issue.OneOf(n.Enum)
	}
	return issue.Kinds(n.Kinds, n.Whole)
}

// Admits reports whether v is of a type that n takes.
func (n *Node) Admits(v *jsontree.Value) bool {
	return v.Is(n.Kinds) && (v.Kind != jsontree.Number || !n.Whole || jsontree.IsInteger(v.Text))
}

// MayHold reports whether a scalar could be valid for n. If it says no, the scalar is not.
func (n *Node) MayHold(v *jsontree.Value) bool { return n.mayHold(v, 0) }

func (n *Node) mayHold(v *jsontree.Value, hops int) bool {
	if !n.Admits(v) || n.Enum != nil && !slices.ContainsFunc(n.Enum, v.Equal) {
		return false
	}
	if v.Kind == jsontree.String {
		if n.Pattern != nil && !n.Pattern.MatchString(v.Text) {
			return false
		}
		if least := n.Value.Get("minLength"); least.Is(jsontree.Number) {
			if length, _ := strconv.Atoi(least.Text); utf8.RuneCountInString(v.Text) < length {
				return false
			}
		}
	}
	if hops > maxHops {
		return true
	}
	for _, part := range n.All {
		if !part.mayHold(v, hops+1) {
			return false
		}
	}
	for _, choices := range n.Choices {
		if !slices.ContainsFunc(choices, func(c *Node) bool { return c.mayHold(v, hops+1) }) {
			return false
		}
	}
	return true
}

// Description returns the description of n, or of what it refers to.
func (n *Node) Description() string { return n.keyword("description", 0).Str() }
