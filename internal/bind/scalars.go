package bind

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/wire"
)

func (b *binder) boolean(s *shape.Shape, v reflect.Value) {
	value, err := b.dec.Bool()
	if b.failed(err) {
		return
	}
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, jsontree.NewBool(value).Equal) {
		b.refuse(func() string { return issue.Expected(s.Want(), jsontree.NewBool(value)) })
	} else if v.IsValid() {
		v.SetBool(value)
	}
}

// content reads a string, into bytes that last until the next one is read.
func (b *binder) content() (content []byte, ok bool) {
	var err error
	if b.scratch == nil {
		content, err = b.dec.StrBytes()
	} else {
		content, err = b.dec.StrAppend((*b.scratch)[:0])
		*b.scratch = content
	}
	return content, !b.failed(err)
}

// keep returns text as a string that outlives the call. Short ones share blocks, so that none pins much memory.
func (b *binder) keep(text []byte) string {
	const block = 2048
	if len(text) > block/4 {
		return string(text)
	}
	if b.arena.Cap()-b.arena.Len() < len(text) {
		b.arena.Reset()
		b.arena.Grow(max(min(b.size, block), len(text)))
	}
	start := b.arena.Len()
	b.arena.Write(text)
	return b.arena.String()[start:]
}

// text binds the content of a JSON string.
func (b *binder) text(s *shape.Shape, v reflect.Value, content []byte) {
	var text string
	unexpected := func() string { return issue.Expected(s.Want(), jsontree.NewString(string(content))) }
	if s.Enum != nil {
		i := slices.IndexFunc(s.Enum, func(e *jsontree.Value) bool { return e.Text == string(content) && e.Kind == jsontree.String })
		if i < 0 {
			b.refuse(unexpected)
			return
		}
		text = s.Enum[i].Text
	} else if s.Pattern != nil || s.Kind == shape.String && v.IsValid() {
		text = b.keep(content)
	}
	// A character takes one to four bytes, which settles most lengths without counting.
	if len(content) > s.MaxLen || len(content)/4 < s.MinLen {
		if !b.count(s, utf8.RuneCount(content)) {
			return
		}
	}
	switch {
	case s.Pattern != nil && s.Kind != shape.Duration && !s.Pattern.MatchString(text):
		if s.Kind == shape.Quoted {
			b.refuse(unexpected)
		} else {
			b.refuse(func() string { return issue.Pattern(s.Pattern.String(), text) })
		}
	case !v.IsValid():
	case s.Kind == shape.String:
		v.SetString(text)
	case s.Kind == shape.Quoted:
		b.quoted(s, v, text, unexpected)
	case s.Kind == shape.Text:
		if err := v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(slices.Clone(content)); err != nil {
			b.reject(err, "is not valid: ")
		}
	case parseText(s.Kind, v, content) != nil:
		b.refuse(unexpected)
	}
}

// quoted binds the JSON inside a string, whose pattern has vouched for the syntax of all but a quoted string.
func (b *binder) quoted(s *shape.Shape, v reflect.Value, text string, unexpected func() string) {
	if s.Elem.Kind == shape.String && !json.Valid([]byte(text)) {
		b.refuse(unexpected)
		return
	}
	b.within([]byte(text), func() { b.value(s.Elem, v) })
}

func parseText(kind shape.Kind, v reflect.Value, content []byte) error {
	switch kind {
	case shape.Time:
		return v.Addr().Interface().(*time.Time).UnmarshalText(content)
	case shape.Duration:
		d, err := time.ParseDuration(string(content))
		v.SetInt(int64(d))
		return err
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, content)
	v.SetBytes(data)
	return err
}

// count holds the length of a string, an array or an object to its limits, and reports whether it is inside them.
func (b *binder) count(s *shape.Shape, n int) bool {
	limit := min(max(n, s.MinLen), s.MaxLen)
	if n != limit {
		b.refuse(func() string { return issue.Count(s.JSON&^jsontree.Null, limit, n) })
	}
	return n == limit
}

// custom lets a type decode itself.
func (b *binder) custom(v reflect.Value) {
	data := b.raw()
	if data == nil {
		return
	}
	var err error
	if self, ok := v.Addr().Interface().(json.Unmarshaler); ok {
		err = self.UnmarshalJSON(slices.Clone(data))
	} else {
		err = wire.Unmarshal(data, v.Addr().Interface())
	}
	if err != nil {
		b.reject(err, "is not valid: ")
	}
}
