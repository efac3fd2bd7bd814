// Package fantasytool puts the tools of a [tooltag.Registry] into an agent of Charm's Fantasy.
//
// Every call goes through the registry, with its checks, repairs and policies. A call that fails goes back to the
// model as an error result, and does not end the run. A call that needs approval ends it; see [Pending].
// Once a write fails or a call awaits approval, the later writes of that turn return SKIPPED.
package fantasytool

import (
	"context"
	"encoding/json"
	"slices"

	"charm.land/fantasy"
	"charm.land/fantasy/jsonrepair"

	"github.com/tooltag/tooltag"
)

// NewAgent is [fantasy.NewAgent] with the registry's current tools. The options may add others.
//
// Left to itself, Fantasy guesses the end of unfinished arguments, and runs them. This agent gives the registry's
// tools the registry's repairs instead, which never guess, in both Generate and Stream.
func NewAgent(model fantasy.LanguageModel, r *tooltag.Registry, opts ...fantasy.AgentOption) fantasy.Agent {
	ours := []fantasy.AgentOption{fantasy.WithTools(tools(r)...), fantasy.WithRepairToolCall(repair)}
	return agent{fantasy.NewAgent(watchedModel{model}, slices.Concat(ours, opts)...)}
}

type agent struct{ fantasy.Agent }

func (a agent) Generate(ctx context.Context, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	return a.Agent.Generate(withTurn(ctx), call)
}

// Stream names the repair function again, because Fantasy's Stream ignores the agent's own.
func (a agent) Stream(ctx context.Context, call fantasy.AgentStreamCall) (*fantasy.AgentResult, error) {
	if call.RepairToolCall == nil {
		call.RepairToolCall = repair
	}
	return a.Agent.Stream(withTurn(ctx), call)
}

// repair sees the calls that Fantasy will not pass to a tool: those that do not parse or lack a required key.
func repair(_ context.Context, opts fantasy.ToolCallRepairOptions) (*fantasy.ToolCallContent, error) {
	call := opts.OriginalToolCall
	i := slices.IndexFunc(opts.AvailableTools, func(t fantasy.AgentTool) bool { return t.Info().Name == call.ToolName })
	if i < 0 {
		return nil, opts.ValidationError
	}
	t, ours := opts.AvailableTools[i].(*tool)
	if !ours {
		var err error
		call.Input, err = jsonrepair.RepairJSON(call.Input)
		return &call, err
	}
	checked, err := t.registry.Check(tooltag.Call{Name: call.ToolName, Arguments: json.RawMessage(call.Input)})
	call.Input = string(checked.Arguments)
	return &call, err
}

// metadata is the ClientMetadata of a result that awaits approval.
type metadata struct {
	Pending *tooltag.Call `json:"tooltagPending"`
}

// Pending returns the calls that ended a run because they await approval, as they would run. Give each a
// [tooltag.Decision] and dispatch it on the registry. To ask without ending the run, use [tooltag.Approver].
func Pending(result *fantasy.AgentResult) []tooltag.Call {
	if result == nil || len(result.Steps) == 0 {
		return nil
	}
	var calls []tooltag.Call
	for _, res := range result.Steps[len(result.Steps)-1].Content.ToolResults() {
		var m metadata
		if json.Unmarshal([]byte(res.ClientMetadata), &m) == nil && m.Pending != nil {
			calls = append(calls, *m.Pending)
		}
	}
	return calls
}
