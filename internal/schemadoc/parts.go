package schemadoc

import (
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// Part is a subschema that certainly describes a value.
type Part struct {
	*Node
	// Alone is false where other parts may add keys, which rules out closing this one by implication.
	Alone bool
}

// Closes reports whether the part refuses keys that it does not list. With exact, only the standard meaning counts.
func (p Part) Closes(exact bool) bool {
	return p.Closure == Closed || p.Closure == Implied && p.Alone && !exact
}

// Parts appends the subschemas that describe v itself: n, what it refers to, and of each set of alternatives the
// one that v must have meant, if that is certain.
func (n *Node) Parts(parts []Part, v *jsontree.Value) []Part { return n.parts(parts, v, true, 0) }

func (n *Node) parts(parts []Part, v *jsontree.Value, alone bool, hops int) []Part {
	if n == nil || hops > maxHops || slices.ContainsFunc(parts, func(p Part) bool { return p.Node == n }) {
		return parts
	}
	parts = append(parts, Part{n, alone})
	alone = alone && !n.extends
	for _, part := range n.All {
		parts = part.parts(parts, v, alone, hops+1)
	}
	for _, choices := range n.Choices {
		parts = choose(choices, v, hops+1).parts(parts, v, alone, hops+1)
	}
	return parts
}

// choose narrows alternatives by type, then by a discriminating key, then by the keys that they require and list.
func choose(choices []*Node, v *jsontree.Value, hops int) *Node {
	choices = slices.DeleteFunc(slices.Clone(choices), func(c *Node) bool { return !c.Admits(v) })
	for _, rulesOut := range []func(Part, *jsontree.Value) bool{Part.discriminates, Part.lacksRequired, Part.hasUnknown} {
		if len(choices) > 1 && v.Kind == jsontree.Object {
			left := slices.DeleteFunc(slices.Clone(choices), func(c *Node) bool {
				return slices.ContainsFunc(c.parts(nil, v, true, hops), func(p Part) bool { return rulesOut(p, v) })
			})
			if len(left) > 0 {
				choices = left
			}
		}
	}
	if len(choices) != 1 {
		return nil
	}
	return choices[0]
}

func (p Part) discriminates(v *jsontree.Value) bool {
	return slices.ContainsFunc(p.Properties, func(prop *Property) bool {
		sent := v.Get(prop.Name)
		return sent.Is(jsontree.String) && prop.Node.Enum != nil &&
			!slices.ContainsFunc(prop.Node.Enum, func(e *jsontree.Value) bool { return strings.EqualFold(e.Text, sent.Text) })
	})
}

func (p Part) lacksRequired(v *jsontree.Value) bool {
	return slices.ContainsFunc(p.Properties, func(prop *Property) bool { return prop.Required && v.Get(prop.Name) == nil })
}

func (p Part) hasUnknown(v *jsontree.Value) bool {
	return p.Closes(false) && slices.ContainsFunc(v.Members, func(m jsontree.Member) bool { return p.Member(m.Key) == nil })
}
