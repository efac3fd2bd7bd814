package schemadoc

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
)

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

// eachObject visits every object in v with each part that describes it, parents first. Paths are built on demand.
func (n *Node) eachObject(v *jsontree.Value, path *Path, visit func(Part, *jsontree.Value)) {
	if !v.Is(jsontree.Object | jsontree.Array) {
		return
	}
	var buf [4]Part
	parts := n.Parts(buf[:0], v)
	for _, part := range parts {
		if v.Kind == jsontree.Object {
			// Two parts that describe one child may each list keys of it.
			part.Alone = part.Alone && path.Shared == 0
			visit(part, v)
		}
	}
	path.EachChild(parts, v, func(child *Node, v *jsontree.Value) { child.eachObject(v, path, visit) })
}

// Path is the way from the root to the value that a walk has reached.
type Path struct {
	steps []step
	// Shared counts the steps at which more than one subschema describes the child.
	Shared int
}

type step struct {
	key   string
	index int // -1 for a key
}

// EachChild visits each child of v with each subschema that the parts give it.
func (p *Path) EachChild(parts []Part, v *jsontree.Value, visit func(*Node, *jsontree.Value)) {
	if p.steps == nil {
		p.steps = make([]step, 0, 4)
	}
	depth := len(p.steps)
	p.steps = append(p.steps, step{})
	var buf [4]*Node
	for i := range len(v.Members) + len(v.Items) {
		var child *jsontree.Value
		if v.Kind == jsontree.Object {
			p.steps[depth], child = step{v.Members[i].Key, -1}, v.Members[i].Value
		} else {
			p.steps[depth].index, child = i, v.Items[i]
		}
		nodes := buf[:0]
		for _, part := range parts {
			if n := part.child(v, i); n != nil && !slices.Contains(nodes, n) {
				nodes = append(nodes, n)
			}
		}
		for _, n := range nodes {
			p.Shared += len(nodes) - 1
			visit(n, child)
			p.Shared -= len(nodes) - 1
		}
	}
	p.steps = p.steps[:depth]
}

func (p Part) child(v *jsontree.Value, i int) *Node {
	if v.Kind == jsontree.Array {
		return p.Item(i)
	}
	if listed := p.PropertyAt(i, v.Members[i].Key); listed != nil {
		return listed.Node
	}
	return p.Member(v.Members[i].Key)
}

// InArray reports whether the value is an array's item.
func (p *Path) InArray() bool { return len(p.steps) > 0 && p.steps[len(p.steps)-1].index >= 0 }

// Depth returns the number of containers round the value.
func (p *Path) Depth() int { return len(p.steps) }

// String returns the path as a JSON pointer.
func (p *Path) String() string {
	pointer := ""
	for _, s := range p.steps {
		if s.index < 0 {
			pointer += issue.Step(s.key)
		} else {
			pointer += "/" + strconv.Itoa(s.index)
		}
	}
	return pointer
}

// DropNulls removes from an object each null that stands for an absent key, and reports whether there was one.
func (n *Node) DropNulls(object *jsontree.Value) bool {
	before := len(object.Members)
	object.Members = slices.DeleteFunc(object.Members, func(m jsontree.Member) bool {
		if m.Value.Kind != jsontree.Null {
			return false
		}
		p := n.byName[m.Key]
		return p != nil && !p.Required && p.Node.Kinds&jsontree.Null == 0
	})
	return len(object.Members) < before
}

// Complete makes valid arguments what a handler gets: it drops each null that means absent and, with defaults,
// fills absent keys. It reports whether it changed anything.
func (d *Doc) Complete(arguments *jsontree.Value, defaults bool) (changed bool) {
	d.Root.eachObject(arguments, &Path{}, func(part Part, object *jsontree.Value) {
		changed = part.DropNulls(object) || changed
	})
	if !defaults {
		return changed
	}
	// Defaults go in after the walk, or one that holds its own type would be completed for ever.
	var fills []func()
	d.Root.eachObject(arguments, &Path{}, func(part Part, object *jsontree.Value) {
		for _, p := range part.Properties {
			if p.Default != nil && object.Get(p.Name) == nil {
				fills = append(fills, func() { object.Set(p.Name, p.Default) })
			}
		}
	})
	for _, fill := range fills {
		fill()
	}
	return changed || fills != nil
}

// Description returns the description of n, or of what it refers to.
func (n *Node) Description() string { return n.keyword("description", 0).Str() }
