package bench

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/go-playground/validator/v10"

	"github.com/tooltag/tooltag/bench/workload"
)

// openStdlib is the registry that people write for themselves: encoding/json, validator and a reflective call.
func openStdlib(s *workload.Service) (Prepare, error) {
	rules := validator.New()
	service := reflect.ValueOf(s)
	methods := map[string]reflect.Value{
		"tiny":    service.MethodByName("Add"),
		"typical": service.MethodByName("Save"),
		"nested":  service.MethodByName("Price"),
		"text":    service.MethodByName("Write"),
		"rows":    service.MethodByName("List"),
	}
	return func(tool, arguments string) Call {
		input := []byte(arguments)
		inType := methods[tool].Type().In(1)
		return func(ctx context.Context) (string, error) {
			in := reflect.New(inType)
			if err := json.Unmarshal(input, in.Interface()); err != nil {
				return "", err
			}
			if err := rules.Struct(in.Interface()); err != nil {
				return "", err
			}
			out := methods[tool].Call([]reflect.Value{reflect.ValueOf(ctx), in.Elem()})
			if err, _ := out[1].Interface().(error); err != nil {
				return "", err
			}
			text, err := json.Marshal(out[0].Interface())
			return string(text), err
		}
	}, nil
}
