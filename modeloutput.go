package tooltag

import (
	"encoding/json"
	"reflect"
	"runtime"
	"slices"
)

// ModelOutput makes the model read view's result in place of the handler's. Data stays whole.
//
// Over a service or a registry, it skips the results that are not an Out. On one Raw tool, any result is converted
// to an Out through JSON, and one that cannot be is INVALID_OUTPUT.
func ModelOutput[Out any](view func(Out) any) Option {
	return func(s *scope) {
		if s.require(view != nil, "ModelOutput has no function") {
			name := runtime.FuncForPC(reflect.ValueOf(view).Pointer()).Name()
			s.views = append(s.views, &viewOption{name, reflect.TypeFor[Out](), func(data any) (any, error) {
				out, ok := data.(Out)
				if !ok {
					var err error
					if out, err = As[Out](ToolResult{Success: true, Data: data}); err != nil {
						return nil, err
					}
				}
				return view(out), nil
			}})
		}
	}
}

// viewOption is a ModelOutput function, with the type of result that it takes.
type viewOption struct {
	name  string // the same in every process
	takes reflect.Type
	apply func(data any) (any, error)
}

// modelView is the ModelOutput functions that may fit one tool's results, narrowest first.
type modelView struct {
	options []*viewOption
	// What is known to be the tool's result, and so may be converted for the last of them.
	takesJSON, takesAll bool
}

func (r *resolver) modelOutput() {
	var view modelView
	dynamic := r.in == nil || r.out != nil && r.out.Kind() == reflect.Interface
	for _, s := range r.scopes {
		for _, option := range slices.Backward(s.views) {
			fits := dynamic || r.out != nil && r.out.AssignableTo(option.takes)
			if !fits && s.single {
				r.fault("ModelOutput takes %s, which the tool does not return; make the two agree", option.takes)
			}
			if fits && !view.takesJSON {
				view.options, view.takesJSON, view.takesAll = append(view.options, option), !dynamic || s.single, dynamic && s.single
				r.view = &view
			}
		}
	}
}

func (v *modelView) functions() []*viewOption {
	if v == nil {
		return nil
	}
	return v.options
}

// pick returns the function for data, or nil if the model reads it as it is.
func (v *modelView) pick(data any) func(any) (any, error) {
	if v == nil {
		return nil
	}
	_, isJSON := data.(json.RawMessage) // from a cache or another process
	for i, option := range v.options {
		converts := i == len(v.options)-1 && (v.takesAll || v.takesJSON && isJSON)
		if converts || data != nil && reflect.TypeOf(data).AssignableTo(option.takes) {
			return option.apply
		}
	}
	return nil
}
