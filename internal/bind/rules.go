package bind

import (
	"reflect"
	"slices"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/wire"
)

// reject refuses a value in the words of the user's own code.
func (b *binder) reject(err error, prefix string) {
	if b.cause == nil {
		b.cause = err
	}
	b.refuse(func() string { return prefix + issue.Clip(issue.Scrub(err.Error()), 300) })
}

// judge runs the rules that need a whole Go value. Validate comes last, and only if nothing from first on is wrong.
func (b *binder) judge(s *shape.Shape, v reflect.Value, first int) {
	if len(b.issues) > first {
		return
	}
	if s.NonZero && v.IsZero() {
		b.refuse(func() string { return "must not be zero, empty or null (required)" })
		return
	}
	for _, rule := range s.Rules {
		if !b.obeys(rule, func(test *shape.Test) error { return rule.Validator.Var(v.Addr().Interface(), test.Tag) }, v) {
			return
		}
	}
	if s.Validates {
		if err := s.Validate(v); err != nil {
			b.reject(err, "")
		}
	}
}

// obeys refuses v unless one of the rule's tests passes, and reports whether one did.
func (b *binder) obeys(rule *shape.Rule, validate func(*shape.Test) error, v reflect.Value) bool {
	var own error // a custom rule's words, which say more than its name
	for i := range rule.Tests {
		test := &rule.Tests[i]
		if custom := b.options.Rules[test.Name]; custom != nil {
			if own = custom(v.Interface()); own == nil {
				return true
			}
		} else if test.Tag == "" || validate(test) == nil { // registration makes sure that no rule stays unknown
			return true
		}
	}
	if own != nil && len(rule.Tests) == 1 {
		b.reject(own, "")
	} else {
		b.refuse(func() string { return rule.Message })
	}
	return false
}

// crossCheck runs the rules that look at more than one field.
func (b *binder) crossCheck(s *shape.Shape, v reflect.Value, states []state) {
	for i, f := range s.Fields {
		first := len(b.issues)
		for _, rule := range f.Cross {
			if states[i] == refused || states[i] != bound && !rule.WhenAbsent && (f.Default == nil || rule.Tests[0].Owner) {
				continue
			}
			own := follow(v, f.Index)
			if !own.IsValid() {
				own = reflect.Zero(f.Shape.Type)
			}
			if !b.obeys(rule, func(test *shape.Test) error { return crossTest(rule, test, s, v, f, own, states) }, own) {
				break
			}
		}
		b.under(first, f.Name)
	}
}

func crossTest(rule *shape.Rule, test *shape.Test, s *shape.Shape, v reflect.Value, f *shape.Field, own reflect.Value, states []state) error {
	if slices.ContainsFunc(test.Reads, func(i int) bool { return states[i] == refused }) {
		return nil // what that field should hold is not known
	}
	var other reflect.Value
	if test.Operand != nil {
		sibling := test.Reads[0]
		other = held(follow(v, test.Operand))
		if !other.IsValid() || states[sibling] != bound && s.Fields[sibling].Default == nil {
			return nil
		}
	}
	if test.Owner {
		owner := follow(v, f.Index[:len(f.Index)-1])
		if !owner.IsValid() || owner.Kind() == reflect.Pointer && owner.IsNil() {
			owner = reflect.Zero(ownerType(s.Type, f.Index))
		}
		return rule.Validator.VarWithValue(own.Interface(), exported(owner), test.Tag)
	}
	if own = held(own); !own.IsValid() {
		return nil
	}
	if test.Operand == nil {
		return rule.Validator.Var(own.Interface(), test.Tag)
	}
	return rule.Validator.VarWithValue(own.Interface(), other.Interface(), test.Tag)
}

func ownerType(t reflect.Type, index []int) reflect.Type {
	if len(index) > 1 {
		t = t.FieldByIndex(index[:len(index)-1]).Type
	}
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// exported returns a struct as an interface value. One that is embedded under an unexported name must be copied
// field by field, since reflect hands out only its exported fields.
func exported(v reflect.Value) any {
	if v.CanInterface() {
		return v.Interface()
	}
	c := reflect.New(v.Type()).Elem()
	for i := range c.NumField() {
		if c.Field(i).CanSet() {
			c.Field(i).Set(v.Field(i))
		}
	}
	return c.Interface()
}

// follow walks to a field, and returns the zero Value if something on the way is not there.
func follow(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v = held(v); !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v
}

// held returns what a pointer or a Nullable holds, or the zero Value if it holds nothing.
func held(v reflect.Value) reflect.Value {
	for v.IsValid() {
		switch {
		case v.Kind() == reflect.Pointer:
			v = v.Elem()
		case !wire.IsNullable(v.Type()):
			return v
		case v.Field(nullableSet).Bool() && !v.Field(nullableNull).Bool():
			v = v.Field(nullableValue)
		default:
			return reflect.Value{}
		}
	}
	return v
}
