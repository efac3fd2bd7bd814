package bind

import (
	"reflect"

	"github.com/go-faster/jx"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/shape"
)

// state is what became of a field.
type state uint8

const (
	absent state = iota
	nulled       // sent as a null that means absent
	bound
	refused
)

// descend enters a container, unless that passes the limit or the decoder failed to.
func (b *binder) descend(err error) bool {
	if b.depth++; b.depth > jsontree.MaxDepth {
		b.halt = jsontree.ErrDepth
	}
	return !b.failed(err) && b.halt == nil
}

// ascend leaves a container, and reports whether the pass goes on.
func (b *binder) ascend(err error) bool {
	b.depth--
	return !b.failed(err) && b.halt == nil
}

// field returns the place of a struct's field, making the embedded structs on the way to it.
func field(v reflect.Value, index []int) reflect.Value {
	if !v.IsValid() {
		return v
	}
	v = v.Field(index[0])
	for _, i := range index[1:] {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func (b *binder) object(s *shape.Shape, v reflect.Value) {
	members, err := b.dec.ObjIter()
	if !b.descend(err) {
		return
	}
	states := make([]state, len(s.Fields)) // on the stack, if they are few
	var others map[string]struct{}
	for i := 0; b.halt == nil && members.Next(); i++ {
		key := members.Key()
		// Models mostly keep the schema's order, which saves the look-up.
		if i >= len(s.Fields) || s.Fields[i].Name != string(key) || s.Fields[i].Hidden {
			listed, ok := s.ByName[string(key)]
			if !ok {
				others = b.unlisted(s, string(key), others)
				continue
			}
			i = listed
		}
		if states[i] != absent {
			b.halt = ErrSyntax
			break
		}
		states[i] = b.member(s.Fields[i], v)
	}
	if b.halt == nil && !b.failed(members.Err()) {
		b.finish(s, v, states)
	}
	b.ascend(nil)
}

func (b *binder) member(f *shape.Field, parent reflect.Value) state {
	kind, first := b.next(), len(b.issues)
	if kind == jsontree.Null && !f.Required && f.Shape.JSON&jsontree.Null == 0 {
		b.failed(b.dec.Null())
		b.incomplete = true
		return nulled
	}
	if b.valueOfKind(f.Shape, field(parent, f.Index), kind); len(b.issues) > first {
		b.under(first, f.Name)
		return refused
	}
	return bound
}

// unlisted handles a key that is no field, and returns the set of such keys so far.
func (b *binder) unlisted(s *shape.Shape, key string, seen map[string]struct{}) map[string]struct{} {
	first := len(b.issues)
	if s.Elem == nil || s.Implied && !b.options.Exact {
		if b.refuse(func() string { return issue.UnknownKey(key, s.Names()) }); b.halt == nil {
			b.generic(false)
		}
	} else {
		seen = b.once(seen, key)
		b.value(s.Elem, reflect.Value{})
	}
	b.under(first, key)
	return seen
}

// once ends the pass at a key that was seen before. Only repair can tell whether its two values agree.
func (b *binder) once(seen map[string]struct{}, key string) map[string]struct{} {
	if seen == nil {
		seen = map[string]struct{}{}
	}
	before := len(seen)
	if seen[key] = struct{}{}; len(seen) == before {
		b.failed(ErrSyntax)
	}
	return seen
}

// finish deals with the fields that were not sent, and then with the rules between fields.
func (b *binder) finish(s *shape.Shape, v reflect.Value, states []state) {
	cross := false
	for i, f := range s.Fields {
		cross = cross || f.Cross != nil
		if states[i] >= bound {
			continue
		}
		first := len(b.issues)
		if f.Required {
			b.refuse(func() string { return issue.Missing(f.Shape.Want()) })
			states[i] = refused
		} else if f.Default != nil {
			if b.incomplete = true; v.IsValid() {
				b.within(f.Default, func() { b.value(f.Shape, field(v, f.Index)) })
			}
		}
		b.under(first, f.Name)
	}
	if cross && b.halt == nil {
		b.crossCheck(s, v, states)
	}
}

func (b *binder) list(s *shape.Shape, v reflect.Value) {
	start, clean := b.dec, len(b.issues)
	items, err := b.dec.ArrIter()
	if !b.descend(err) {
		return
	}
	n := 0
	for ; b.halt == nil && items.Next(); n++ {
		var item reflect.Value
		switch {
		case v.Kind() == reflect.Slice:
			if n == v.Cap() {
				v.Grow(max(min(3*n, 1024), n, 4)) // fourfold while it is short, since each step copies
			}
			v.SetLen(n + 1)
			item = v.Index(n)
		case v.Kind() == reflect.Array && n < v.Len():
			item = v.Index(n)
		case v.IsValid():
			b.generic(false) // one too many, as the count will say
			continue
		}
		first := len(b.issues)
		b.value(s.Elem, item)
		b.underItem(first, n)
	}
	if !b.ascend(items.Err()) {
		return
	}
	if n == 0 && v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(s.Type, 0, 0))
	}
	if valid := len(b.issues) == clean; b.count(s, n) && valid && s.Unique && n > 1 {
		b.unique(s, v, &start)
	}
}

// unique compares items as Go values where those are plain, and otherwise as JSON Schema does.
func (b *binder) unique(s *shape.Shape, v reflect.Value, start *jx.Decoder) {
	var first, second int
	if kind := s.Elem.Kind; v.IsValid() && kind == shape.String {
		first, second = repeat(v.Len(), func(i int) string { return v.Index(i).String() })
	} else if v.IsValid() && (kind >= shape.Bool && kind <= shape.Float || kind == shape.Duration) {
		first, second = repeat(v.Len(), func(i int) any { return v.Index(i).Interface() })
	} else {
		data, _ := start.Raw()
		arena := jsontree.NewArena()
		defer arena.Release()
		tree, _, _ := arena.Parse(string(data))
		first, second = repeat(len(tree.Elems()), func(i int) string { return string(tree.Items[i].AppendCanonical(nil)) })
	}
	if second > 0 {
		b.refuse(func() string { return issue.Repeated(first, second) })
	}
}

// repeat returns the first two of n items with the same key, or two zeros.
func repeat[K comparable](n int, key func(int) K) (first, second int) {
	seen := make(map[K]int, n)
	for i := range n {
		k := key(i)
		if earlier, ok := seen[k]; ok {
			return earlier, i
		}
		seen[k] = i
	}
	return 0, 0
}

func (b *binder) dictionary(s *shape.Shape, v reflect.Value) {
	members, err := b.dec.ObjIter()
	if !b.descend(err) {
		return
	}
	v.Set(reflect.MakeMap(s.Type))
	key, value := reflect.New(s.Type.Key()).Elem(), reflect.New(s.Type.Elem()).Elem()
	n := 0
	for ; b.halt == nil && members.Next(); n++ {
		first, size := len(b.issues), v.Len()
		key.SetZero()
		value.SetZero()
		if b.text(s.Key, key, members.Key()); len(b.issues) == first && b.halt == nil {
			b.judge(s.Key, key, first)
		}
		for i := first; i < len(b.issues); i++ {
			b.issues[i].Message = issue.AsKey + b.issues[i].Message
		}
		if b.halt == nil {
			b.value(s.Elem, value)
		}
		if len(b.issues) == first {
			if v.SetMapIndex(key, value); v.Len() == size {
				b.refuse(func() string { return "is the same key as an earlier one" })
			}
		}
		if len(b.issues) > first {
			b.under(first, string(members.Key()))
		}
	}
	if b.ascend(members.Err()) {
		b.count(s, n)
	}
}
