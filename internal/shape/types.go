package shape

import (
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"time"
	"uuid"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/wire"
)

func implements[I any](t reflect.Type) bool {
	return t.Kind() != reflect.Interface && reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func (w *walker) isText(t reflect.Type) bool {
	if w.mode == Output {
		return implements[encoding.TextMarshaler](t) || implements[encoding.TextAppender](t)
	}
	return implements[encoding.TextUnmarshaler](t)
}

func (w *walker) isCustom(t reflect.Type) bool {
	if w.mode == Output {
		return implements[json.Marshaler](t) || implements[wire.MarshalerTo](t)
	}
	return implements[json.Unmarshaler](t) || implements[wire.UnmarshalerFrom](t)
}

var durationPattern = regexp.MustCompile(DurationPattern)

// byWireForm describes a type whose JSON is not what its kind suggests, and returns nil for any other.
func (w *walker) byWireForm(t reflect.Type) *Shape {
	s := newShape(Text, jsontree.String, t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		s.Kind = Time
		s.publish("format", "date-time")
	case t == reflect.TypeFor[time.Duration]():
		s.Kind, s.Description, w.Special = Duration, `A duration, such as "90s" or "1h30m"`, true
		if w.mode != Output {
			s.Pattern = durationPattern
		}
	case t == reflect.TypeFor[uuid.UUID]():
		s.publish("format", "uuid")
	case t == reflect.TypeFor[json.Number]():
		s.Kind, s.JSON = Number, jsontree.Number
	case w.isCustom(t):
		s.Kind, s.JSON = Custom, schemadoc.AnyKind
	case w.isText(t):
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && w.isPlainByte(t.Elem()):
		s.Kind = Bytes
		s.publish("contentEncoding", "base64")
	default:
		return nil
	}
	return s
}

// isPlainByte reports whether a list of t is base64. One whose items have checks of their own is read as an array,
// which encoding/json takes too.
func (w *walker) isPlainByte(t reflect.Type) bool {
	_, listed := reflect.PointerTo(t).MethodByName("EnumValues")
	return !w.isText(t) && !w.isCustom(t) && (w.mode == Output || !listed && !implements[selfValidator](t))
}

// publish shows a keyword whose enforcement lies elsewhere.
func (s *Shape) publish(keyword, value string) {
	s.Keywords = append(s.Keywords, jsontree.Member{Key: keyword, Value: jsontree.NewString(value)})
}

func (w *walker) byKind(t reflect.Type) *Shape {
	s := newShape(Any, schemadoc.AnyKind, t)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		s.Kind, s.JSON = Bool, jsontree.Bool
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		w.integer(s)
	case kind == reflect.Float32 || kind == reflect.Float64:
		s.Kind, s.JSON = Float, jsontree.Number
	case kind == reflect.String:
		s.Kind, s.JSON = String, jsontree.String
	case kind == reflect.Slice || kind == reflect.Array:
		s.Kind, s.JSON, s.Elem = List, jsontree.Array, w.walk(t.Elem())
		if kind == reflect.Array && w.mode != Output {
			s.MinLen, s.MaxLen = t.Len(), t.Len()
		}
	case kind == reflect.Map:
		s.Kind, s.JSON, s.Key, s.Elem = Map, jsontree.Object, w.key(t.Key()), w.walk(t.Elem())
	case kind == reflect.Struct:
		s.Kind, s.JSON = Struct, jsontree.Object
		w.fields(s, false)
	case kind == reflect.Interface && (t.NumMethod() == 0 || w.mode == Output):
	default:
		w.faultf(`JSON cannot carry %s; use another type, or hide the field with json:"-"`, t)
	}
	return s
}

func (w *walker) integer(s *Shape) {
	s.Kind, s.JSON, s.Whole = Int, jsontree.Number, true
	if s.Type.Kind() >= reflect.Uint {
		s.Kind = Uint
	}
	if w.mode == Output {
		return
	}
	least, most := s.Range()
	small := s.Type.Bits() < 64 && s.Type.Kind() != reflect.Int && s.Type.Kind() != reflect.Uint
	if small || s.Kind == Uint {
		s.addBound(least, false, false)
	}
	if small {
		s.addBound(most, true, false)
	}
}

// Range returns the least and the greatest value of an Int or a Uint.
func (s *Shape) Range() (least, most string) {
	top := ^uint64(0) >> (64 - s.Type.Bits())
	if s.Kind == Uint {
		return "0", strconv.FormatUint(top, 10)
	}
	return "-" + strconv.FormatUint(top/2+1, 10), strconv.FormatUint(top/2, 10)
}

func (w *walker) key(t reflect.Type) *Shape {
	kind := t.Kind()
	switch {
	case t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[time.Duration]():
		return w.byWireForm(t)
	case w.isText(t):
		return w.checked(newShape(Text, jsontree.String, t))
	case kind == reflect.String:
		return w.checked(w.byKind(t))
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		return w.quoted(w.checked(w.byKind(t)))
	}
	w.faultf("JSON cannot carry a map with %s keys; use strings, integers or a text marshaler", t)
	return newShape(String, jsontree.String, t)
}

var (
	intPattern   = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)
	uintPattern  = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	floatPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	boolPattern  = regexp.MustCompile(`^(true|false)$`)
	quotePattern = regexp.MustCompile(`^".*"$`)
)

// quoted puts a scalar inside a string, and leaves any other shape alone, as encoding/json does.
func (w *walker) quoted(inner *Shape) *Shape {
	pattern := map[Kind]*regexp.Regexp{
		Int: intPattern, Uint: uintPattern, Float: floatPattern, Number: floatPattern, Bool: boolPattern, String: quotePattern,
	}[inner.Kind]
	if pattern == nil {
		return inner
	}
	s := newShape(Quoted, jsontree.String, inner.Type)
	if s.Elem = inner; w.mode != Output {
		s.Pattern = pattern
	}
	if inner.Enum != nil {
		s.note("must hold %s", inner.Want())
	}
	return s
}
