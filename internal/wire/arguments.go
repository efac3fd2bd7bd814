package wire

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// IsNullable reports whether t is a tooltag.Nullable, which this package cannot import.
func IsNullable(t reflect.Type) bool {
	return t.PkgPath() == "github.com/tooltag/tooltag" && strings.HasPrefix(t.Name(), "Nullable[")
}

// MarshalArguments is Marshal for a call's arguments. An unset Nullable is left out whatever its tag says, since the
// null that it would become means "clear it".
func MarshalArguments(v any) ([]byte, error) {
	data, err := Marshal(v)
	if err != nil || !bytes.Contains(data, []byte(":null")) {
		return data, err
	}
	tree, err := jsontree.Parse(data)
	if err != nil {
		return nil, err
	}
	dropUnset(reflect.ValueOf(v), tree)
	return tree.Append(nil), nil
}

// dropUnset walks a value beside its JSON, and reports whether it is an unset Nullable.
func dropUnset(v reflect.Value, tree *jsontree.Value) bool {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	drop := func(key string, member reflect.Value) {
		if dropUnset(member, tree.Get(key)) {
			tree.Delete(key)
		}
	}
	switch {
	case !v.IsValid() || tree == nil:
	case IsNullable(v.Type()):
		dropUnset(v.Field(0), tree)
		return tree.Is(jsontree.Null) && !v.Field(1).Bool() && !v.Field(2).Bool()
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i, item := range tree.Items[:min(len(tree.Items), v.Len())] {
			dropUnset(v.Index(i), item)
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		tree.Members = slices.DeleteFunc(tree.Members, func(m jsontree.Member) bool {
			return dropUnset(v.MapIndex(reflect.ValueOf(m.Key).Convert(v.Type().Key())), m.Value)
		})
	case v.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				drop(name, member)
			} else if field.Anonymous {
				dropUnset(member, tree)
			} else {
				drop(field.Name, member)
			}
		}
	}
	return false
}
