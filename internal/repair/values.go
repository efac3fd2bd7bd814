package repair

import (
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/shape"
)

// value mends v in place.
func (r *repairer) value(n *schemadoc.Node, v *jsontree.Value) {
	if !r.Exact && !n.Admits(v) {
		r.convert(n, v)
	}
	if !v.Is(n.Kinds&(jsontree.String|jsontree.Array|jsontree.Object)) || r.path.Depth() > jsontree.MaxDepth ||
		v.Kind == jsontree.String && n.Enum == nil && n.Format == "" && n.All == nil && n.Choices == nil {
		return
	}
	var buf [4]schemadoc.Part
	parts := n.Parts(buf[:0], v)
	for _, part := range parts {
		switch part.Alone = part.Alone && r.path.Shared == 0; v.Kind {
		case jsontree.String:
			r.enumCase(n, part.Node, v)
			r.timestamp(part.Node, v)
		case jsontree.Object:
			r.keys(part, v)
		}
	}
	if v.Kind != jsontree.String {
		r.path.EachChild(parts, v, r.value)
	}
}

// convert gives v a type that n takes, if one reading leads there.
func (r *repairer) convert(n *schemadoc.Node, v *jsontree.Value) {
	converted, change := r.reading(n, v)
	if n.Kinds&jsontree.Array != 0 && r.isOneItem(n, v) {
		if converted != nil {
			return // two readings
		}
		item := *v
		converted, change = jsontree.NewArray(&item), "put one value in a list"
	}
	if converted != nil {
		*v = *converted
		r.noteAt("", change)
	}
}

// reading returns the same value as another type, or nil.
func (r *repairer) reading(n *schemadoc.Node, v *jsontree.Value) (converted *jsontree.Value, change string) {
	text := strings.TrimSpace(v.Str())
	switch {
	case v.Kind == jsontree.Number && jsontree.IsPlainInteger(v.Text):
		converted, change = jsontree.NewString(v.Text), "read an integer as a string"
		if slices.ContainsFunc(n.Parts(nil, converted), isEncoding) {
			return nil, ""
		}
	case text == "":
		return nil, ""
	case jsontree.IsNumber(v.Text):
		converted, change = jsontree.NewNumber(v.Text), "read a quoted number as a number"
		if jsontree.CheckNumber(v.Text) != nil && n.Kinds&jsontree.Number != 0 {
			return converted, change // for the binder to refuse as past a limit
		}
	case strings.EqualFold(v.Text, "true") || strings.EqualFold(v.Text, "false"):
		converted, change = jsontree.NewBool(strings.EqualFold(v.Text, "true")), "read a quoted boolean as a boolean"
	case text[0] == '[' && n.Kinds&jsontree.Array != 0, text[0] == '{' && n.Kinds&jsontree.Object != 0:
		converted, _, _ = r.arena.Parse(text)
		change = "decoded JSON that was sent as a string"
	}
	if converted == nil || !n.Admits(converted) {
		return nil, ""
	}
	return converted, change
}

// isEncoding reports whether a string spells something that its digits alone would not mean.
func isEncoding(p schemadoc.Part) bool {
	return p.Value.Get("contentEncoding") != nil || p.Format == "date-time" || p.Format == "duration" ||
		p.Value.Get("pattern").Str() == shape.DurationPattern
}

// isOneItem reports whether v can only be the single item of the list that n wants.
func (r *repairer) isOneItem(n *schemadoc.Node, v *jsontree.Value) bool {
	text := strings.TrimSpace(v.Str())
	switch {
	case v.Kind == jsontree.Null, v.Kind == jsontree.Object && len(v.Members) == 0:
		return false
	case v.Kind == jsontree.String && (text == "" || text == "null" || text[0] == '[' || strings.Contains(text, ",")):
		return false
	case r.path.InArray(): // [1,2] for a list of lists is one row or two
		return false
	}
	return !slices.ContainsFunc(n.Parts(nil, jsontree.NewArray(v)), func(p schemadoc.Part) bool {
		item := p.Item(0)
		if item == nil || item.Admits(v) {
			return false
		}
		converted, _ := r.reading(item, v)
		return converted == nil
	})
}

func (r *repairer) enumCase(whole, part *schemadoc.Node, v *jsontree.Value) {
	if r.Exact || part.Enum == nil && part.Choices == nil || whole.MayHold(v) {
		return
	}
	listed := part.Enum
	for _, choices := range part.Choices { // an enum written as one const for each value
		for _, choice := range choices {
			listed = append(slices.Clip(listed), choice.Enum...)
		}
	}
	var meant *jsontree.Value
	for _, allowed := range listed {
		if allowed.Kind == jsontree.String && strings.EqualFold(allowed.Text, v.Text) {
			if meant != nil && meant.Text != allowed.Text {
				return
			}
			meant = allowed
		}
	}
	if meant != nil && meant.Text != v.Text {
		*v = *meant
		r.noteAt("", "changed the case to ", meant.Text)
	}
}

// keys mends the keys of an object, and drops the members that stand for nothing.
func (r *repairer) keys(part schemadoc.Part, object *jsontree.Value) {
	kept := 0
	sent := map[*schemadoc.Property]*jsontree.Value{} // filled at the first misspelt key
	for i, m := range object.Members {
		if part.PropertyAt(i, m.Key) == nil {
			closed := part.Closes(r.Exact) && part.Member(m.Key) == nil
			if closed && slices.Contains(r.Ignore, m.Key) {
				r.noteAt(m.Key, "dropped an ignored key")
				continue
			}
			// An open object may mean the key as it is, unless that leaves a required one missing.
			if p := part.Meant(m.Key); p != nil && !r.Exact && (closed || p.Required) {
				if len(sent) == 0 {
					for j, other := range object.Members {
						sent[part.PropertyAt(j, other.Key)] = other.Value
					}
				}
				if other := sent[p]; other == nil {
					r.noteAt(p.Name, "respelt the key that was sent as ", m.Key)
					m.Key, sent[p] = p.Name, m.Value
				} else if closed && other.Equal(m.Value) {
					r.noteAt(p.Name, "dropped a second spelling of the key, with the same value")
					continue
				}
			}
		}
		object.Members[kept] = m
		kept++
	}
	object.Members = object.Members[:kept]
	if r.ReadOnly && !r.Exact {
		object.Members = slices.DeleteFunc(object.Members, func(m jsontree.Member) bool { return r.dropBlank(part, m) })
	}
	r.dirty = part.DropNulls(object) || r.dirty
}

// dropBlank reports whether a member is "" or "null" for an optional field that could never hold it.
func (r *repairer) dropBlank(part schemadoc.Part, m jsontree.Member) bool {
	if m.Value.Kind != jsontree.String || m.Value.Text != "" && m.Value.Text != "null" {
		return false
	}
	p := part.Property(m.Key)
	if p == nil || p.Required {
		return false
	}
	formatted := r.doc.FromGo && slices.ContainsFunc(p.Node.Parts(nil, m.Value), func(p schemadoc.Part) bool {
		return slices.Contains([]string{"date-time", "date", "time", "email", "uri", "uuid", "ipv4", "ipv6"}, p.Format)
	})
	if !formatted && p.Node.MayHold(m.Value) {
		return false
	}
	r.noteAt(m.Key, "read a blank as absent")
	return true
}
