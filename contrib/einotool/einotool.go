// Package einotool puts the tools of a [tooltag.Registry] into CloudWeGo's Eino: its ReAct agent, its ADK agents, or
// the tools node of any graph.
//
// Every call goes through the registry, with its checks, repairs and policies. A call that fails goes back to the
// model as text, and does not end the run. Unlike [tooltag.Registry.DispatchAll], Eino runs the later writes of a turn
// after one has failed or awaits approval, and it does not tell a tool which turn it is in. Where writes depend on each
// other, turn off the model's parallel calls.
//
// A call that needs approval interrupts the run. The Info of the interrupt is the [tooltag.Call] as it would run.
// Resume that interrupt with a [tooltag.Decision] as its data.
package einotool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

// An interrupt's Info goes into Eino's checkpoints, which take registered types only.
func init() { schema.RegisterName[tooltag.Call]("tooltag_call") }

// Options adjust [NodeConfig]. Nil means the defaults.
type Options struct {
	// TextOnly replaces images and other media in results with a note, for a model that refuses them there.
	TextOnly bool
	// Logger takes warnings about schemas that had to be loosened. The default is [slog.Default].
	Logger *slog.Logger
}

// NodeConfig returns the registry's current tools, set up for Eino. A call of an unknown tool goes back to the
// model. Unless every tool is read-only or parallel, the calls of a turn run one at a time, in order.
//
// A tool with an output schema gives a message with Content. Any other may return media, so it is one of Eino's
// enhanced tools, whose message has UserInputMultiContent.
func NodeConfig(r *tooltag.Registry, opts *Options) compose.ToolsNodeConfig {
	opts = cmp.Or(opts, &Options{})
	cfg := compose.ToolsNodeConfig{UnknownToolsHandler: unknownTool}
	for _, t := range r.Tools() {
		def := t.Definition()
		params, warnings := dialect.InlineSchema(t)
		for _, w := range warnings {
			cmp.Or(opts.Logger, slog.Default()).Warn(w.Message, "tool", w.Tool, "code", w.Code)
		}
		base := baseTool{registry: r, name: def.Name, description: def.Description, params: params}
		if opts.TextOnly || len(def.OutputSchema) > 0 {
			cfg.Tools = append(cfg.Tools, &textTool{base})
		} else {
			cfg.Tools = append(cfg.Tools, &mediaTool{base})
		}
		if !def.Hints.ReadOnly && !def.Hints.Parallel {
			cfg.ExecuteSequentially = true
		}
	}
	return cfg
}

// unknownTool does not ask the registry, which would run a tool that the host has left out of Eino's list.
func unknownTool(_ context.Context, name, _ string) (string, error) {
	err := &tooltag.ToolError{
		Code:    tooltag.CodeToolNotFound,
		Message: fmt.Sprintf("There is no tool named %.64q. Use a name exactly as it is in your list of tools.", name),
	}
	return err.Result().Text(), nil
}

type baseTool struct {
	registry          *tooltag.Registry
	name, description string
	params            json.RawMessage
}

// Info builds a new value each time, which the caller may edit.
func (t *baseTool) Info(context.Context) (*schema.ToolInfo, error) {
	params, err := convertSchema(t.params)
	if err != nil {
		return nil, fmt.Errorf("einotool: the schema of %s: %w", t.name, err)
	}
	return &schema.ToolInfo{Name: t.name, Desc: t.description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(params)}, nil
}

// dispatch runs a call. Its only error is an interrupt, for approval.
func (t *baseTool) dispatch(ctx context.Context, arguments string) (tooltag.ToolResult, error) {
	call := tooltag.Call{ID: compose.GetToolCallID(ctx), Name: t.name, Arguments: json.RawMessage(arguments)}
	if _, resumed, shown := tool.GetInterruptState[string](ctx); resumed {
		call.Arguments = json.RawMessage(shown) // what runs is what was approved
		if target, _, decision := tool.GetResumeContext[tooltag.Decision](ctx); target {
			call.Decision = decision
		}
	}
	res := t.registry.Dispatch(ctx, call)
	if res.Pending != nil {
		return res, tool.StatefulInterrupt(ctx, *res.Pending, string(res.Pending.Arguments))
	}
	return res, nil
}

type textTool struct{ baseTool }

func (t *textTool) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	res, err := t.dispatch(ctx, arguments)
	if err != nil {
		return "", err
	}
	return outputText(res.Output), nil
}

type mediaTool struct{ baseTool }

func (t *mediaTool) InvokableRun(ctx context.Context, arguments *schema.ToolArgument, _ ...tool.Option) (*schema.ToolResult, error) {
	res, err := t.dispatch(ctx, cmp.Or(arguments, &schema.ToolArgument{}).Text)
	if err != nil {
		return nil, err
	}
	return &schema.ToolResult{Parts: outputParts(res.Output)}, nil
}
