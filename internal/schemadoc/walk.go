package schemadoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
)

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
	var pointer strings.Builder
	for _, s := range p.steps {
		if s.index < 0 {
			pointer.WriteString(issue.Step(s.key))
		} else {
			pointer.WriteString("/" + strconv.Itoa(s.index))
		}
	}
	return pointer.String()
}
