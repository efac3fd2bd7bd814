package repair

import (
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/shape"
)

// value mends v in place.
func (r *repairer) value(n *schemadoc.Node, v *jsontree.Value) {
	if !r.Exact && !n.Admits(v) {
		r.convert(n, v)
	}
	if !v.Is(n.Kinds&(jsontree.String|jsontree.Array|jsontree.Object)) || r.path.Depth() > jsontree.MaxDepth {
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
		converted, _, _ = jsontree.ParseLenient(text)
		change = "decoded JSON that was sent as a string"
	}
	if converted == nil || !n.Admits(converted) {
		return nil, ""
	}
	return converted, change
}

// isEncoding reports whether a string spells something that its digits alone would not mean.
func isEncoding(p schemadoc.Part) bool {
	return p.Value.Get("contentEncoding") != nil || p.Value.Get("format").Str() == "date-time" || p.Value.Get("format").Str() == "duration" ||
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
		r.noteAt("", "changed the case to "+issue.Show(meant))
	}
}

// keys mends the keys of an object, and drops the members that stand for nothing.
func (r *repairer) keys(part schemadoc.Part, object *jsontree.Value) {
	kept := 0
	var sent map[*schemadoc.Property]*jsontree.Value // made at the first misspelt key
	for i, m := range object.Members {
		if part.Property(m.Key) == nil {
			closed := part.Closes(r.Exact) && part.Member(m.Key) == nil
			if closed && slices.Contains(r.Ignore, m.Key) {
				r.noteAt(issue.Step(m.Key), "dropped an ignored key")
				continue
			}
			// An open object may mean the key as it is, unless that leaves a required one missing.
			if p := part.Meant(m.Key); p != nil && !r.Exact && (closed || p.Required) {
				if sent == nil {
					sent = listedValues(part, object.Members[:kept], object.Members[i:])
				}
				if other := sent[p]; other == nil {
					r.noteAt(issue.Step(p.Name), "respelt the key "+jsontree.Quote(issue.Clip(m.Key, 100)))
					m.Key, sent[p] = p.Name, m.Value
				} else if closed && other.Equal(m.Value) {
					r.noteAt(issue.Step(p.Name), "dropped a second spelling of the key, with the same value")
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

func listedValues(part schemadoc.Part, groups ...[]jsontree.Member) map[*schemadoc.Property]*jsontree.Value {
	sent := map[*schemadoc.Property]*jsontree.Value{}
	for _, members := range groups {
		for _, m := range members {
			sent[part.Property(m.Key)] = m.Value
		}
	}
	return sent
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
		format := p.Value.Get("format").Str()
		return slices.Contains([]string{"date-time", "date", "time", "email", "uri", "uuid", "ipv4", "ipv6"}, format)
	})
	if !formatted && p.Node.MayHold(m.Value) {
		return false
	}
	r.noteAt(issue.Step(m.Key), "read a blank as absent")
	return true
}
