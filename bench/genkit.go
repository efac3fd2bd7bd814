package bench

import (
	"context"
	"encoding/json"

	"github.com/firebase/genkit/go/ai"
	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/bench/workload"
)

// Genkit takes a typed tool's schema only from its type, so these twins supply it through invopop's hook.
type (
	genkitAdd     workload.AddArgs
	genkitContact workload.ContactArgs
	genkitOrder   workload.OrderArgs
	genkitWrite   workload.WriteArgs
	genkitList    workload.ListArgs
)

func (genkitAdd) JSONSchema() *jsonschema.Schema     { return genkitSchema("tiny") }
func (genkitContact) JSONSchema() *jsonschema.Schema { return genkitSchema("typical") }
func (genkitOrder) JSONSchema() *jsonschema.Schema   { return genkitSchema("nested") }
func (genkitWrite) JSONSchema() *jsonschema.Schema   { return genkitSchema("text") }
func (genkitList) JSONSchema() *jsonschema.Schema    { return genkitSchema("rows") }

func genkitSchema(name string) *jsonschema.Schema {
	schema := new(jsonschema.Schema)
	if err := json.Unmarshal(workload.Schema(name), schema); err != nil {
		panic(err)
	}
	return schema
}

// openGenkit uses RunRaw, as Genkit's own loop does, and encodes the value that it returns.
func openGenkit(s *workload.Service) (Prepare, error) {
	tools := map[string]ai.Tool{
		"tiny": ai.NewTool("tiny", "", func(ctx *ai.ToolContext, in genkitAdd) (workload.Total, error) {
			return s.Add(ctx, workload.AddArgs(in))
		}),
		"typical": ai.NewTool("typical", "", func(ctx *ai.ToolContext, in genkitContact) (workload.Receipt, error) {
			return s.Save(ctx, workload.ContactArgs(in))
		}),
		"nested": ai.NewTool("nested", "", func(ctx *ai.ToolContext, in genkitOrder) (workload.Total, error) {
			return s.Price(ctx, workload.OrderArgs(in))
		}),
		"text": ai.NewTool("text", "", func(ctx *ai.ToolContext, in genkitWrite) (workload.Receipt, error) {
			return s.Write(ctx, workload.WriteArgs(in))
		}),
		"rows": ai.NewTool("rows", "", func(ctx *ai.ToolContext, in genkitList) (workload.Page, error) {
			return s.List(ctx, workload.ListArgs(in))
		}),
	}
	return func(tool, arguments string) Call {
		input := json.RawMessage(arguments)
		return func(ctx context.Context) (string, error) {
			out, err := tools[tool].RunRaw(ctx, input)
			if err != nil {
				return "", err
			}
			text, err := json.Marshal(out)
			return string(text), err
		}
	}, nil
}
