package shape

import (
	"reflect"
	"sync"
)

// Inspector finds, in the interfaces of a result, the fields that param:"-" keeps from the model. Registration sees
// only the declared types. The zero value is ready to use.
type Inspector struct {
	types sync.Map // reflect.Type to *Walked
}

// Hidden returns the Type.Field of one such field, or "". The value must hold no cycle.
func (in *Inspector) Hidden(value any) string {
	switch value := value.(type) { // what decoded JSON is made of needs no look-up
	case nil, string, bool, int, float64:
		return ""
	case map[string]any:
		for _, member := range value {
			if where := in.Hidden(member); where != "" {
				return where
			}
		}
		return ""
	}
	v := reflect.ValueOf(value)
	known, ok := in.types.Load(v.Type())
	if !ok {
		known = new(Walk(v.Type(), Output, "the result", nil))
		in.types.Store(v.Type(), known)
	}
	walked := known.(*Walked)
	if walked.hidden != "" || !walked.Open {
		return walked.hidden
	}
	return in.below(walked.Shape, v)
}

func (in *Inspector) below(s *Shape, v reflect.Value) (where string) {
	switch s.Kind {
	case Any:
		if v.Kind() == reflect.Interface && v.CanInterface() {
			return in.Hidden(v.Interface())
		}
	case Ref:
		return in.below(s.Def.Shape, v)
	case Pointer:
		if !v.IsNil() {
			return in.below(s.Elem, v.Elem())
		}
	case Nullable:
		if v.FieldByName("Set").Bool() && !v.FieldByName("Null").Bool() {
			return in.below(s.Elem, v.Field(0))
		}
	case List:
		for i := 0; i < v.Len() && where == ""; i++ {
			where = in.below(s.Elem, v.Index(i))
		}
	case Map:
		for members := v.MapRange(); where == "" && members.Next(); {
			where = in.below(s.Elem, members.Value())
		}
	case Struct:
		for _, f := range s.Fields {
			field, err := v.FieldByIndexErr(f.Index)
			if err == nil && field.Kind() == reflect.Pointer && field.Type() != f.Shape.Type { // the shape of an omitempty one
				field = field.Elem()
			}
			if field.IsValid() && where == "" {
				where = in.below(f.Shape, field)
			}
		}
	}
	return where
}
