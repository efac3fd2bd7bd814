package shape

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-playground/validator/v10"

	"github.com/tooltag/tooltag/internal/tag"
	"github.com/tooltag/tooltag/internal/wire"
)

// Checker runs validator's rules on one value.
type Checker interface {
	Var(value any, rules string) error
	VarWithValue(value, other any, rules string) error
}

// NewValidator returns the validator that Walk needs. It is told to read no tag, since the binder descends itself.
func NewValidator() *validator.Validate {
	v := validator.New()
	v.SetTagName("-")
	return v
}

// asField judges a value as validator judges a struct's field. Given a value alone, validator passes any struct and
// refuses any nil interface without a look at the rules, so those go in as the one item of a list.
type asField struct{ validator *validator.Validate }

func (c asField) Var(value any, rules string) error { return c.validator.Var(enlist(value, rules)) }

func (c asField) VarWithValue(value, other any, rules string) error {
	value, rules = enlist(value, rules)
	return c.validator.VarWithValue(value, other, rules)
}

func enlist(value any, rules string) (any, string) {
	if value == nil {
		return []any{nil}, "dive," + rules
	}
	v, t := reflect.ValueOf(value), reflect.TypeOf(value)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]():
		return value, rules
	case wire.IsNullable(v.Type()) && strings.HasPrefix(rules, "dive,"):
		return v.Field(0).Interface(), rules
	}
	return reflect.Append(reflect.Zero(reflect.SliceOf(v.Type())), v).Interface(), "dive," + rules
}

// byValue is for the rules that ask whether a value is zero. Behind the pointer that the binder passes, none is.
type byValue struct{ Checker }

func (c byValue) Var(pointer any, rules string) error {
	return c.Checker.Var(reflect.ValueOf(pointer).Elem().Interface(), rules)
}

// byOwnTags judges a struct by the validate tags on its fields, whatever rules it is given.
type byOwnTags struct{ *validator.Validate }

func (c byOwnTags) Var(value any, _ string) error { return c.Struct(value) }

// ownRules keeps in force the validate tags of a struct that decodes itself, whose fields the binder never sees.
func (w *walker) ownRules(s *Shape) {
	var listed []string
	for _, f := range reflect.VisibleFields(s.Type) {
		if rules := f.Tag.Get("validate"); rules != "" && rules != "-" && f.IsExported() {
			json, _ := tag.ParseJSON(f.Tag.Get("json"), f.Anonymous)
			listed = append(listed, strconv.Quote(cmp.Or(json.Name, f.Name))+" ("+rules+")")
		}
	}
	if listed != nil {
		w.handOver(s, byOwnTags{validator.New()}, "-", "must pass the rules of its parts: "+strings.Join(listed, ", "))
	}
}

// handOver leaves to validator the inside of a value, where the binder does not go.
func (w *walker) handOver(s *Shape, checker Checker, rules, message string) {
	if panicked := try(func() { _ = checker.Var(sample(s.Type, 0).Addr().Interface(), rules) }); panicked != "" {
		w.faultf("validator cannot run the rules inside %s (%s); correct them, or check them in a Validate method", s.Type, panicked)
		return
	}
	s.Rules = append(s.Rules, &Rule{Validator: checker, Tests: []Test{{Tag: rules}}, Message: message})
	s.note("%s", message)
}

type selfValidator interface{ Validate() error }

// embeddedValidators makes sure that the Validate method which a struct has from an embedded one can run.
func (w *walker) embeddedValidators(s *Shape, embedded []candidate) {
	for _, c := range embedded {
		t := c.typ
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch {
		case !implements[selfValidator](t):
		case !implements[selfValidator](s.Type):
			w.faultf("%s does not get the Validate method of %s, so it would never run; give %[1]s one that calls each", s.Type, c.where)
			return
		case t != c.typ:
			s.promoters = append(s.promoters, c.index)
		}
	}
}

// Validate calls the Validate method of v, which must be addressable. An embedded pointer that may be the method's
// receiver is made first, if no argument reached it.
func (s *Shape) Validate(v reflect.Value) error {
	for _, index := range s.promoters {
		if f, err := v.FieldByIndexErr(index); err == nil && f.IsNil() && f.CanSet() {
			f.Set(reflect.New(f.Type().Elem()))
		}
	}
	return v.Addr().Interface().(selfValidator).Validate()
}
