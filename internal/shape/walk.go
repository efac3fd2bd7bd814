package shape

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/wire"
)

// Mode says what a type is walked as.
type Mode uint8

// A struct that is its own tool has only the fields with a param tag as its input.
const (
	Input Mode = iota
	StructTool
	Output
)

// Walked is the outcome of walking a type.
type Walked struct {
	Shape    *Shape
	Faults   []error  // each opens with Type.Field
	Defaults []*Field // for the binder to try
	Unknown  []Use    // rules that validator lacks, which the tool's options must supply
	Special  bool     // somewhere in it is a duration, an interface, a type that encodes itself or a hidden field
}

// Use is a rule's name where it stands.
type Use struct{ Name, Where string }

// maxShapes refuses types whose inlined schema no model could read.
const maxShapes = 200_000

type walker struct {
	Walked
	mode      Mode
	validator Checker
	where     string // the field being walked
	open      map[reflect.Type]*Def
	recursive map[reflect.Type]*Def
	names     map[string]bool
	shapes    int
	deferred  []func() // checks that need every Def complete
}

// Walk describes t. Faults that belong to no field, and those of fields that have no named struct, open with where.
func Walk(t reflect.Type, mode Mode, where string, v *validator.Validate) Walked {
	w := walker{mode: mode, validator: asField{v}, where: where, open: map[reflect.Type]*Def{}, recursive: map[reflect.Type]*Def{}, names: map[string]bool{}}
	if mode == StructTool {
		w.Shape = newShape(Struct, jsontree.Object, t)
		w.mode = Input
		w.fields(w.Shape, true)
		w.methods(w.Shape)
	} else {
		w.Shape = w.walk(t)
	}
	for _, check := range w.deferred {
		check()
	}
	return w.Walked
}

func (w *walker) faultf(format string, args ...any) {
	w.Faults = append(w.Faults, fmt.Errorf("%s: %s", w.where, fmt.Sprintf(format, args...)))
}

func (w *walker) walk(t reflect.Type) *Shape {
	if w.shapes++; w.shapes >= maxShapes {
		if w.shapes == maxShapes {
			w.faultf("the type unfolds into too large a schema; use a smaller type")
		}
		return newShape(Any, schemadoc.AnyKind, t)
	}
	if def := w.open[t]; def != nil {
		w.recursive[t] = def
	}
	if w.recursive[t] == nil {
		def := &Def{}
		if t.Name() != "" && !wire.IsNullable(t) {
			w.open[t] = def
		}
		def.Shape = w.describe(t)
		delete(w.open, t)
		if w.recursive[t] == nil {
			return def.Shape
		}
		def.Name = w.defName(t)
	}
	ref := newShape(Ref, jsontree.Object, t)
	if ref.Def = w.recursive[t]; t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		ref.JSON = jsontree.Array
	} else if t.Kind() == reflect.Pointer {
		w.faultf("%s points to itself, which JSON cannot carry; use a struct", t)
		ref.Kind = Any
	}
	return ref
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_].*`)

// defName keeps apart the same-named types of two packages.
func (w *walker) defName(t reflect.Type) string {
	base := notInName.ReplaceAllString(t.Name(), "")
	name := base
	for i := 2; name == "" || w.names[name]; i++ {
		name = base + strconv.Itoa(i)
	}
	w.names[name] = true
	return name
}

func (w *walker) describe(t reflect.Type) *Shape {
	if t.Kind() == reflect.Pointer || wire.IsNullable(t) {
		return w.wrapper(t)
	}
	s := w.byWireForm(t)
	if s == nil {
		s = w.byKind(t)
	}
	if w.mode != Output {
		if w.methods(s); t.Kind() == reflect.Struct && s.Kind != Struct {
			w.ownRules(s)
		}
	}
	w.Special = w.Special || s.Kind == Any || s.Kind == Custom
	return s
}

func (w *walker) wrapper(t reflect.Type) *Shape {
	s := newShape(Pointer, 0, t)
	if t.Kind() == reflect.Pointer {
		s.Elem = w.walk(t.Elem())
	} else {
		s.Kind, s.Elem = Nullable, w.walk(t.Field(0).Type)
	}
	if s.JSON = s.Elem.JSON; s.Kind == Nullable || w.mode == Output {
		s.JSON |= jsontree.Null
	}
	return s
}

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

// methods takes in what an input type says about itself.
func (w *walker) methods(s *Shape) {
	if s.Type.Kind() == reflect.Interface {
		return
	}
	w.checked(s)
	zero := reflect.New(s.Type).Interface()
	if hook, ok := zero.(interface{ JSONSchema() *jsonschema.Schema }); ok {
		declared, err := FromInvopop(hook.JSONSchema())
		if err != nil {
			w.faultf("%s.JSONSchema: %v", s.Type, err)
		}
		s.Declared = declared
	} else if hook, ok := zero.(interface{ JSONSchemaExtend(*jsonschema.Schema) }); ok {
		s.Extend = hook.JSONSchemaExtend
	}
}

// checked takes in an input type's EnumValues and Validate methods, and returns s.
func (w *walker) checked(s *Shape) *Shape {
	if w.mode != Output {
		s.Validates = implements[selfValidator](s.Type)
		w.enumValues(s)
	}
	return s
}

func (w *walker) enumValues(s *Shape) {
	method := reflect.New(s.Type).MethodByName("EnumValues")
	if !method.IsValid() || s.Type.Kind() == reflect.Struct && method.Type().NumOut() == 1 && method.Type().Out(0) != reflect.SliceOf(s.Type) {
		return // a struct may have the method from an embedded field
	}
	if t := method.Type(); t.NumIn() != 0 || t.NumOut() != 1 || t.Out(0) != reflect.SliceOf(s.Type) {
		w.faultf("%s.EnumValues must be a func() []%s", s.Type, s.Type.Name())
		return
	}
	data, err := wire.Marshal(method.Call(nil)[0].Interface())
	if err != nil {
		w.faultf("%s.EnumValues: %v", s.Type, err)
		return
	}
	values, _ := jsontree.Parse(data)
	if values.Is(jsontree.String) { // a slice of bytes, to the encoder
		var small []byte
		_ = json.Unmarshal(data, &small)
		for values = jsontree.NewArray(); len(small) > 0; small = small[1:] {
			values.Items = append(values.Items, jsontree.NewNumber(strconv.Itoa(int(small[0]))))
		}
	}
	w.enum(s, values.Elems())
}

// FromInvopop converts a schema value of the invopop library. Where that writes true, the result has {}.
func FromInvopop(schema *jsonschema.Schema) (*jsontree.Value, error) {
	data, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	v, err := jsontree.Parse(data)
	if !v.Is(jsontree.Object) {
		return jsontree.NewObject(), err
	}
	schemadoc.EachSchema(v, func(sub *jsontree.Value) {
		children := []*jsontree.Value{sub.Get("items"), sub.Get("additionalProperties")}
		for _, m := range sub.Get("properties").Fields() {
			children = append(children, m.Value)
		}
		for _, child := range append(children, sub.Get("anyOf").Elems()...) {
			if child.IsTrue() {
				*child = *jsontree.NewObject()
			}
		}
	})
	return v, nil
}
