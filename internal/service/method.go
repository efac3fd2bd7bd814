package service

import (
	"cmp"
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/tag"
)

// signature is a method that can be a tool.
type signature struct {
	fn            reflect.Value // takes the receiver first
	takesContext  bool
	parameter     reflect.Type // nil if there is none
	result        reflect.Type
	returnsError  bool
	receiverIsPtr bool
}

func (f *finder) signature(name string) (s signature, ok bool) {
	where := f.name + "." + name
	method, ok := f.receiver.Type().MethodByName(name)
	if !ok {
		f.faultf(where, "the method has a pointer receiver, but the value was registered; pass a pointer, as in &%s{}", f.name)
		return s, false
	}
	t, next := method.Type, 1
	s.fn, s.receiverIsPtr = method.Func, f.receiver.Kind() == reflect.Pointer
	if s.takesContext = t.NumIn() > next && t.In(next) == reflect.TypeFor[context.Context](); s.takesContext {
		next++
	}
	if t.NumIn() > next {
		s.parameter = t.In(next)
	}
	if t.NumIn() > next+1 || t.IsVariadic() {
		f.faultf(where, "a tool takes an optional context.Context and then at most one argument; put the context first, and the rest in one struct")
		ok = false
	}
	results := t.NumOut()
	if s.returnsError = results > 0 && isError(t.Out(results-1)); s.returnsError {
		results--
	}
	if results > 0 {
		s.result = t.Out(0)
	}
	if results > 1 || results == 1 && isError(s.result) {
		f.faultf(where, "a tool returns a result, an error, or both in that order; put several results in one struct")
		ok = false
	}
	return s, ok
}

func isError(t reflect.Type) bool {
	return (t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer) && t.Implements(reflect.TypeFor[error]())
}

// call runs the method. The argument is the zero Value if it takes none.
func (s *signature) call(ctx context.Context, receiver, argument reflect.Value) (result any, err error) {
	in := append(make([]reflect.Value, 0, 3), receiver)
	if s.takesContext {
		in = append(in, reflect.ValueOf(&ctx).Elem()) // typed as the interface, which spares Call a check
	}
	if argument.IsValid() {
		in = append(in, argument)
	}
	out := s.fn.Call(in)
	if last := len(out) - 1; s.returnsError && !out[last].IsNil() {
		return nil, out[last].Interface().(error)
	}
	if s.result != nil {
		result = out[0].Interface()
	}
	return result, nil
}

func (f *finder) method(name string, m tag.Set) {
	s, ok := f.signature(name)
	if !ok {
		return
	}
	d := Declaration{Where: f.name + "." + name, GoName: name, Tags: m, Out: s.result, Plain: m.Has("arg")}
	argument := func(in reflect.Value) reflect.Value { return in.Elem() }
	switch {
	case d.Plain && (s.parameter == nil || m["arg"] == "" || m["arg"] == "-" || strings.Contains(m["arg"], ",")):
		f.faultf(d.Where, `arg must name the method's one parameter, as in arg:"id"; remove it if the method has none`)
		return
	case d.Plain:
		tags := "json:" + strconv.Quote(m["arg"])
		for _, key := range tag.FieldKeys()[1:] {
			if m.Has(key) {
				tags += " " + key + ":" + strconv.Quote(m[key])
			}
		}
		d.In = reflect.StructOf([]reflect.StructField{{Name: shape.PlainField, Type: s.parameter, Tag: reflect.StructTag(tags)}})
		argument = func(in reflect.Value) reflect.Value { return in.Elem().Field(0) }
	case s.parameter == nil:
		d.In = reflect.TypeFor[struct{}]()
		argument = func(reflect.Value) reflect.Value { return reflect.Value{} }
	default:
		if d.In = indirect(s.parameter); d.In != s.parameter {
			argument = func(in reflect.Value) reflect.Value { return in }
		}
	}
	receiver, in := f.receiver, d.In
	d.NewInput = func() any { return reflect.New(in).Interface() }
	d.Call = func(ctx context.Context, in any) (any, error) {
		return s.call(ctx, receiver, argument(reflect.ValueOf(in)))
	}
	f.found = append(f.found, d)
}

// structTool declares a struct that is its own tool.
func (f *finder) structTool(value reflect.Value, tags tag.Set) {
	t := value.Type()
	if !value.MethodByName("Execute").IsValid() && !reflect.New(t).MethodByName("Execute").IsValid() {
		f.faultf(f.name+"._", `the tool tag names no method; add method:"Name", or give the struct an Execute method. `+
			"If this is an argument struct, register the service that takes it")
		return
	}
	f.claimed["Execute"] = true
	f.checkCopy(value, f.name)
	s, ok := f.signature("Execute")
	if ok && s.parameter != nil {
		f.faultf(f.name+".Execute", `a struct tool's parameters are its fields; remove the argument, or add method:"Execute" to the tag`)
	}
	if !ok || s.parameter != nil {
		return
	}
	template := reflect.New(t).Elem()
	template.Set(value)
	f.found = append(f.found, Declaration{
		Where: f.name, GoName: cmp.Or(strings.TrimSuffix(f.name, "Tool"), f.name), Tags: tags, In: t, Out: s.result, Mode: shape.StructTool,
		NewInput: func() any {
			in := reflect.New(t)
			in.Elem().Set(template)
			return in.Interface()
		},
		Call: func(ctx context.Context, in any) (any, error) {
			receiver := reflect.ValueOf(in)
			if !s.receiverIsPtr {
				receiver = receiver.Elem()
			}
			return s.call(ctx, receiver, reflect.Value{})
		},
	})
}

// checkCopy makes sure that copies of a struct tool share no parameter and split no lock.
func (f *finder) checkCopy(value reflect.Value, owner string) {
	for i := range value.NumField() {
		field, where := value.Type().Field(i), owner+"."+value.Type().Field(i).Name
		switch {
		case field.Name == "_":
		case holdsLock(field.Type):
			f.faultf(where, "each call runs on a copy, which would copy this lock; hold it by pointer")
		case field.Anonymous && field.Type.Kind() == reflect.Struct && field.Tag.Get("json") == "":
			f.checkCopy(value.Field(i), typeName(field.Type))
		case isParameter(field, 0) && !value.Field(i).IsZero():
			f.faultf(where, "a parameter is preset; leave it zero and use a default tag, or remove its param tag to make it a dependency")
		}
	}
}

// isParameter reports whether a field of a struct tool is a parameter, or embeds one.
func isParameter(field reflect.StructField, depth int) bool {
	if text, ok := field.Tag.Lookup("param"); ok && field.Name != "_" {
		return text != "-" && field.Tag.Get("json") != "-"
	}
	if t := indirect(field.Type); field.Anonymous && t.Kind() == reflect.Struct && depth < 8 {
		for inner := range t.Fields() {
			if isParameter(inner, depth+1) {
				return true
			}
		}
	}
	return false
}

// holdsLock finds what go vet's copylocks does, and sync/atomic's values.
func holdsLock(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsLock(t.Elem())
	case reflect.Struct:
		locker := reflect.TypeFor[sync.Locker]()
		if t.PkgPath() == "sync/atomic" || reflect.PointerTo(t).Implements(locker) && !t.Implements(locker) {
			return true
		}
		for field := range t.Fields() {
			if holdsLock(field.Type) {
				return true
			}
		}
	}
	return false
}
