package bind

import (
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/shape"
)

// withinLimits ends the pass at a number that is past a limit.
func (b *binder) withinLimits(text []byte) bool {
	err := jsontree.CheckNumber(text)
	if err != nil {
		b.halt = err
	}
	return err == nil
}

// short reads a number of at most 15 digits and no exponent, as nearly all are. A float64 holds those digits
// exactly, so one division rounds as strconv would.
func short(text []byte) (f float64, plain, ok bool) {
	if len(text) > 15 {
		return 0, false, false
	}
	digits, decimals := int64(0), 0
	for i, c := range text {
		switch {
		case c > '9':
			return 0, false, false
		case c >= '0':
			digits = digits*10 + int64(c-'0')
		case c == '.':
			decimals = len(text) - i - 1
		}
	}
	if f = float64(digits); decimals > 0 {
		f /= math.Pow10(decimals)
	}
	if text[0] == '-' {
		f = -f
	}
	return f, decimals == 0, true
}

func (b *binder) number(s *shape.Shape, v reflect.Value) {
	text, err := b.dec.Raw()
	if b.failed(err) {
		return
	}
	nearest, plain, ok := short(text)
	fits := true
	switch {
	case ok && s.Kind == shape.Float && v.Kind() == reflect.Float64:
		v.SetFloat(nearest)
	case ok && plain && s.Kind == shape.Int:
		v.SetInt(int64(nearest))
		fits = v.Kind() == reflect.Int64 || !v.OverflowInt(int64(nearest))
	case ok && (plain || !s.Whole) && !v.IsValid():
	case !b.withinLimits(text):
		return
	case s.Whole && !plain && !jsontree.IsInteger(string(text)):
		b.refuse(func() string { return issue.Expected(s.Want(), jsontree.NewNumber(string(text))) })
		return
	default:
		nearest, fits = b.setNumber(s, v, text)
	}
	if !fits || nearest <= s.Above || nearest >= s.Below || s.Enum != nil || s.MultipleOf != nil {
		b.checkNumber(s, v, text, fits)
	}
}

// setNumber stores a number if its type can hold it, and returns the nearest float64.
func (b *binder) setNumber(s *shape.Shape, v reflect.Value, text []byte) (nearest float64, fits bool) {
	if (s.Kind == shape.Int || s.Kind == shape.Uint) && (!jsontree.IsPlainInteger(text) || string(text) == "-0") {
		text = []byte(jsontree.ParseDecimal(string(text)).Integer())
	}
	switch s.Kind {
	case shape.Int:
		n, err := strconv.ParseInt(string(text), 10, 64)
		v.SetInt(n)
		return float64(n), err == nil && !v.OverflowInt(n)
	case shape.Uint:
		n, err := strconv.ParseUint(string(text), 10, 64)
		v.SetUint(n)
		return float64(n), err == nil && !v.OverflowUint(n)
	case shape.Float:
		f, err := strconv.ParseFloat(string(text), s.Type.Bits())
		if v.SetFloat(f); v.Kind() == reflect.Float32 && s.Bounds != nil {
			return s.Above, err == nil // too coarse to judge by
		}
		return f, err == nil
	}
	if v.IsValid() {
		v.SetString(b.keep(text))
	}
	if s.Bounds != nil {
		nearest, _ = strconv.ParseFloat(string(text), 64)
	}
	return nearest, true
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
