package bind

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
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

// token reads a number as it is written, or returns nil.
func (b *binder) token() []byte {
	text, err := b.dec.Raw()
	if b.failed(err) {
		return nil
	}
	if err := jsontree.CheckNumber([]byte(text)); err != nil {
		b.halt = err
		return nil
	}
	return text
}

func (b *binder) number(s *shape.Shape, v reflect.Value) {
	text := b.token()
	if text == nil {
		return
	}
	digits := text
	if s.Whole && !jsontree.IsPlainInteger(text) {
		exact := jsontree.ParseDecimal(string(text))
		if !exact.IsInteger() {
			b.refuse(func() string { return issue.Expected(s.Want(), jsontree.NewNumber(string(text))) })
			return
		}
		digits = []byte(exact.Integer())
	}
	approximate, fits := b.setNumber(s, v, digits, text)
	if !fits || approximate <= s.Above || approximate >= s.Below || s.Enum != nil || s.MultipleOf != nil {
		b.checkNumber(s, v, text, fits)
	}
}

// setNumber stores a number if its type can hold it, and returns the nearest float64.
func (b *binder) setNumber(s *shape.Shape, v reflect.Value, digits, text []byte) (approximate float64, fits bool) {
	switch s.Kind {
	case shape.Int:
		n, err := strconv.ParseInt(string(digits), 10, 64)
		v.SetInt(n)
		return float64(n), err == nil && !v.OverflowInt(n)
	case shape.Uint:
		if string(digits) == "-0" {
			return 0, true
		}
		n, err := strconv.ParseUint(string(digits), 10, 64)
		v.SetUint(n)
		return float64(n), err == nil && !v.OverflowUint(n)
	case shape.Float:
		bits := 64
		if v.Kind() == reflect.Float32 {
			bits = 32
		}
		f, err := strconv.ParseFloat(string(text), bits)
		if v.SetFloat(f); bits == 32 && s.Bounds != nil {
			return s.Above, err == nil // too coarse to judge by
		}
		return f, err == nil
	}
	if v.IsValid() {
		v.SetString(b.keep(text))
	}
	if s.Bounds != nil {
		approximate, _ = strconv.ParseFloat(string(text), 64)
	}
	return approximate, true
}

// checkNumber judges a number exactly, by its digits.
func (b *binder) checkNumber(s *shape.Shape, v reflect.Value, text []byte, fits bool) {
	if fits && s.MultipleOf == nil && isListed(s, text) {
		return
	}
	got := jsontree.NewNumber(string(text))
	exact := jsontree.ParseDecimal(got.Text)
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, got.Equal) {
		b.refuse(func() string { return issue.Expected(s.Want(), got) })
		return
	}
	for _, bound := range s.Bounds {
		// A float may round onto a bound that its digits clear.
		rounded := s.Kind == shape.Float && bound.Exclusive &&
			(v.Float() == bound.Float || v.Kind() == reflect.Float32 && float32(v.Float()) == float32(bound.Float))
		if rounded || !bound.Admits(exact) {
			b.refuse(func() string { return issue.Bound(bound.Upper, bound.Exclusive, bound.Text, got.Text) })
			return
		}
	}
	if !fits {
		b.refuse(func() string { return outOfRange(s, exact.Sign() > 0, got.Text) })
	} else if s.MultipleOf != nil && !exact.IsMultipleOf(jsontree.ParseDecimal(s.MultipleOf.Text)) {
		b.refuse(func() string { return issue.Expected("a multiple of "+s.MultipleOf.Text, got) })
	}
}

// isListed spares the arithmetic for the common case: a number spelt just as its bound or its enum spells it.
func isListed(s *shape.Shape, text []byte) bool {
	if s.Enum != nil {
		return s.Bounds == nil && slices.ContainsFunc(s.Enum, func(e *jsontree.Value) bool { return e.Kind == jsontree.Number && e.Text == string(text) })
	}
	return s.Above < s.Below && slices.ContainsFunc(s.Bounds, func(b shape.Bound) bool { return !b.Exclusive && b.Text == string(text) })
}

func outOfRange(s *shape.Shape, upper bool, got string) string {
	var least, most string
	if s.Kind != shape.Float {
		least, most = s.Range()
	} else if most = strconv.FormatFloat(math.MaxFloat64, 'g', 3, 64); s.Type.Kind() == reflect.Float32 {
		most = strconv.FormatFloat(math.MaxFloat32, 'g', 3, 64)
	}
	if upper {
		return issue.Bound(true, false, most, got)
	}
	if least == "" {
		least = "-" + most
	}
	return issue.Bound(false, false, least, got)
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
