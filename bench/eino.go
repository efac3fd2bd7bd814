package bench

import (
	"context"
	"errors"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/go-playground/validator/v10"

	"github.com/tooltag/tooltag/bench/workload"
)

func openEino(s *workload.Service) (Prepare, error) { return openEinoWith(s, nil) }

// openEinoValidator checks the validate tags at the top of each handler, since eino has no such step.
func openEinoValidator(s *workload.Service) (Prepare, error) { return openEinoWith(s, validator.New()) }

func openEinoWith(s *workload.Service, rules *validator.Validate) (Prepare, error) {
	tools := map[string]tool.InvokableTool{}
	err := errors.Join(
		addEino(tools, rules, "tiny", s.Add),
		addEino(tools, rules, "typical", s.Save),
		addEino(tools, rules, "nested", s.Price),
		addEino(tools, rules, "text", s.Write),
		addEino(tools, rules, "rows", s.List),
	)
	return func(name, arguments string) Call {
		return func(ctx context.Context) (string, error) { return tools[name].InvokableRun(ctx, arguments) }
	}, err
}

func addEino[In, Out any](tools map[string]tool.InvokableTool, rules *validator.Validate, name string, fn func(context.Context, In) (Out, error)) (err error) {
	handler := fn
	if rules != nil {
		handler = func(ctx context.Context, in In) (out Out, err error) {
			if err := rules.Struct(&in); err != nil {
				return out, err
			}
			return fn(ctx, in)
		}
	}
	tools[name], err = utils.InferTool(name, name, handler)
	return err
}
