package schemadoc

import (
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
)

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
