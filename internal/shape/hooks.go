package shape

import (
	"encoding/json"
	"reflect"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/wire"
)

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
