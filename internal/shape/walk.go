package shape

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"

	"github.com/go-playground/validator/v10"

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
	Shape   *Shape
	Faults  []error  // each opens with Type.Field
	Samples []Sample // for the binder to try
	Unknown []Use    // rules that validator lacks, which the tool's options must supply
	Special bool     // somewhere in it is a duration, an interface, a type that encodes itself or a hidden field
	Open    bool     // somewhere in it is an interface

	hidden string // the first field of a result that param:"-" should keep from the model
}

// Sample is a value that a tag gives for a shape.
type Sample struct {
	Role, Where string // Role is "default" or "example"
	Shape       *Shape
	JSON        []byte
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
	w.Open = w.Open || s.Kind == Any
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
