// Package service finds the tools that a Go value declares with tags.
package service

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/tag"
)

// Declaration is one tool of a value.
type Declaration struct {
	Where  string // Type.Method, for faults
	GoName string // what the tool's name derives from
	Tags   tag.Set

	In, Out reflect.Type // Out is nil for a method with no result
	Mode    shape.Mode
	Plain   bool // In only wraps the method's parameter

	NewInput func() any // a pointer to a fresh In
	Call     func(ctx context.Context, in any) (any, error)
}

type finder struct {
	receiver reflect.Value
	name     string
	found    []Declaration
	faults   []error
	claimed  map[string]bool // methods that a tag on the service names
}

func (f *finder) faultf(where, format string, args ...any) {
	f.faults = append(f.faults, fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...)))
}

// Find returns the tools of v, and every fault in how they are declared.
func Find(v any) ([]Declaration, []error) {
	receiver := reflect.ValueOf(v)
	switch {
	case isNil(receiver):
		return nil, []error{fmt.Errorf("%T: the value is nil; pass a service, a struct tool or a *Tool", v)}
	case receiver.Kind() == reflect.Func && receiver.NumMethod() == 0:
		return nil, []error{errors.New("a function has no tags; wrap it with tooltag.Func")}
	}
	value := reflect.Indirect(receiver)
	f := finder{receiver: receiver, name: typeName(value.Type()), claimed: map[string]bool{}}
	if value.Kind() == reflect.Struct {
		f.ownTags(value)
		f.embedded(value, []reflect.Type{value.Type()})
	}
	f.taggedArguments()
	if f.found == nil && f.faults == nil {
		f.faultf(f.name, "no tools found; give an exported method an argument struct with the field _ struct{} `tool:\"What it does\"`")
	}
	return f.found, f.faults
}

// isNil sees through an interface, which is not nil itself when it holds a nil pointer.
func isNil(v reflect.Value) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

func typeName(t reflect.Type) string {
	if name, _, _ := strings.Cut(t.Name(), "["); name != "" {
		return name
	}
	if t.Kind() == reflect.Struct {
		return "struct"
	}
	return t.String()
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// markers returns the tool tags on a struct's own blank fields.
func (f *finder) markers(t reflect.Type) []tag.Set {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var markers []tag.Set
	for field := range t.Fields() {
		where := typeName(t) + "." + field.Name
		if field.Name != "_" {
			if _, ok := field.Tag.Lookup("tool"); ok {
				f.faultf(where, "the tool tag belongs on a blank field; write _ struct{} `tool:\"...\"`")
			}
			continue
		}
		tags, err := tag.Parse(field.Tag)
		if err == nil {
			err = tags.Misspelt(tag.Keys()...)
		}
		switch {
		case err != nil:
			f.faultf(where, "%v", err)
			if tags.Has("tool") && !tags.Has("method") { // so that the faults in its fields are found too
				markers = append(markers, tags)
			}
		case tags.Has("tool"):
			markers = append(markers, tags)
			f.checkPlacement(where, tags)
		case tags.Has("method") || tags.Has("hints") || tags.Has("arg") || tags.Has("timeout"):
			f.faultf(where, `the field has no tool tag, so it declares nothing; put tool:"What it does" on the same field`)
		}
	}
	return markers
}

func (f *finder) checkPlacement(where string, tags tag.Set) {
	if tags.Has("arg") && !tags.Has("method") {
		f.faultf(where, "arg names the plain parameter of a method; add the method tag, on the service")
	}
	for _, key := range tag.FieldKeys() {
		if tags.Has(key) && (key == "json" || key != "param" && !tags.Has("arg")) {
			f.faultf(where, "the %s tag has no effect here; move it to the field that it describes, or name a plain parameter with arg", key)
		}
	}
}

// ownTags reads the tags on the registered struct: those that name a method, and one that makes it a tool.
func (f *finder) ownTags(value reflect.Value) {
	itself := 0
	for _, m := range f.markers(value.Type()) {
		if m.Has("method") {
			f.namedMethod(f.name+"._", m)
		} else if itself++; itself == 1 {
			f.structTool(value, m)
		} else {
			f.faultf(f.name+"._", "a second tool tag names no method; add method:\"Name\"")
		}
	}
}

// embedded brings in the tools of embedded services, which must be there and must not hide each other.
func (f *finder) embedded(value reflect.Value, path []reflect.Type) {
	for i := range value.NumField() {
		field, inner := value.Type().Field(i), value.Field(i)
		t, where := indirect(field.Type), typeName(value.Type())+"."+field.Name
		if !field.Anonymous || slices.Contains(path, t) {
			continue
		}
		markers := slices.DeleteFunc(f.markers(t), func(m tag.Set) bool { return !m.Has("method") })
		names := (&finder{}).taggedMethods(t)
		for _, m := range markers {
			names = append(names, m["method"])
		}
		if isNil(inner) {
			if len(names) > 0 || embedsTools(t, path) {
				f.faultf(where, "the embedded service is nil; set it before Register")
			}
			continue
		}
		f.promote(where, t, names, markers)
		if inner = reflect.Indirect(inner); inner.Kind() == reflect.Struct {
			f.embedded(inner, append(path, t))
		}
	}
}

func embedsTools(t reflect.Type, path []reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	probe := finder{receiver: reflect.New(t), claimed: map[string]bool{}}
	probe.embedded(probe.receiver.Elem(), append(path, t))
	return probe.found != nil || probe.faults != nil
}

func (f *finder) promote(where string, t reflect.Type, names []string, markers []tag.Set) {
	outer := reflect.PointerTo(indirect(f.receiver.Type()))
	for _, name := range names {
		_, promoted := outer.MethodByName(name)
		if _, declared := withMethods(t).MethodByName(name); declared && !promoted {
			f.faultf(where, "%s is ambiguous, since another embedded field has it too; register the services one by one, with Prefix", name)
			f.claimed[name] = true
		}
	}
	// What the outer struct says of a method overrides what an embedded one does.
	for _, m := range slices.DeleteFunc(markers, func(m tag.Set) bool { return f.claimed[m["method"]] }) {
		f.namedMethod(typeName(t)+"._", m)
	}
}

// withMethods returns the type that has all of t's methods.
func withMethods(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Interface {
		return t
	}
	return reflect.PointerTo(t)
}

// taggedMethods returns the names of t's methods that take a struct with a tool tag.
func (f *finder) taggedMethods(t reflect.Type) []string {
	var names []string
	for method := range withMethods(t).Methods() {
		if arguments, _ := f.taggedParameter(method); arguments != nil {
			names = append(names, method.Name)
		}
	}
	return names
}

func (f *finder) taggedParameter(method reflect.Method) (reflect.Type, []tag.Set) {
	for i := range method.Type.NumIn() {
		if i == 0 && method.Func.IsValid() {
			continue // the receiver
		}
		t := indirect(method.Type.In(i))
		markers := slices.DeleteFunc(f.markers(t), func(m tag.Set) bool { return m.Has("method") })
		if len(markers) > 0 {
			return t, markers
		}
	}
	return nil, nil
}

// taggedArguments declares each method whose argument struct has a tool tag.
func (f *finder) taggedArguments() {
	users := map[reflect.Type]string{}
	for method := range withMethods(indirect(f.receiver.Type())).Methods() {
		if f.claimed[method.Name] {
			continue
		}
		arguments, markers := f.taggedParameter(method)
		switch {
		case arguments == nil, arguments == indirect(f.receiver.Type()): // a struct tool's tag describes Execute alone
		case len(markers) > 1:
			f.faultf(typeName(arguments)+"._", "the struct has two tool tags; keep one")
		case users[arguments] != "":
			f.faultf(f.name+"."+method.Name, "%s also takes %s, whose tool tag can describe only one of them; give each its own type, "+
				"or declare them on the service with method tags", users[arguments], typeName(arguments))
		default:
			users[arguments] = method.Name
			f.method(method.Name, markers[0])
		}
	}
}

func (f *finder) namedMethod(where string, m tag.Set) {
	name := m["method"]
	f.claimed[name] = true
	var names []string
	for method := range withMethods(indirect(f.receiver.Type())).Methods() {
		if names = append(names, method.Name); method.Name == name {
			f.method(name, m)
			return
		}
	}
	advice := "name an exported method"
	if nearest := naming.Nearest(name, names); nearest != nil {
		advice = fmt.Sprintf("did you mean %q?", nearest[0])
	}
	f.faultf(where, "%s has no exported method %q; %s", f.name, name, advice)
}

// Tag returns the tool tag of an argument type, or nil if it has none.
func Tag(t reflect.Type) (tag.Set, []error) {
	var f finder
	for _, tags := range f.markers(indirect(t)) {
		if !tags.Has("method") {
			return tags, f.faults
		}
	}
	return nil, f.faults
}
