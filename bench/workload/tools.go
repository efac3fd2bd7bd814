package workload

import (
	"context"
	"encoding/json"

	"github.com/tooltag/tooltag"
)

// Funcs returns the service's handlers as tools made by tooltag.Func.
func (s *Service) Funcs() []*tooltag.Tool {
	return []*tooltag.Tool{
		tooltag.Func("tiny", "Adds two numbers", s.Add),
		tooltag.Func("typical", "Saves a contact", s.Save),
		tooltag.Func("nested", "Prices an order", s.Price),
		tooltag.Func("text", "Writes a file", s.Write),
		tooltag.Func("rows", "Lists accounts", s.List),
	}
}

// Raws returns the service's handlers as tools made by tooltag.Raw. Each decodes its checked arguments with
// encoding/json, so a timing includes the step from JSON to a struct, as it does for every other library.
func (s *Service) Raws() []*tooltag.Tool {
	return []*tooltag.Tool{
		raw("tiny", s.Add), raw("typical", s.Save), raw("nested", s.Price), raw("text", s.Write), raw("rows", s.List),
	}
}

func raw[In, Out any](name string, fn func(context.Context, In) (Out, error)) *tooltag.Tool {
	def := tooltag.Definition{Name: name, Description: "The " + name + " workload", InputSchema: Schema(name)}
	return tooltag.Raw(def, func(ctx context.Context, call tooltag.Call) (any, error) {
		var in In
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return nil, err
		}
		return fn(ctx, in)
	})
}
