// Package orchestration provides tools with which one agent directs others:
// delegateToAgent, parallelExecution, waitForCompletion, synthesizeResults and handleError.
//
// Concurrency, depth and the number of stored tasks are bounded. A task that may
// have written something is never repeated by these tools.
package orchestration

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// The error codes of the orchestration tools, beside tooltag's own.
const (
	CodeAgentNotFound   tooltag.Code = "AGENT_NOT_FOUND"
	CodeAgentError      tooltag.Code = "AGENT_ERROR"       // the agent's run ended without an answer
	CodeContextTooLarge tooltag.Code = "CONTEXT_TOO_LARGE" // see Config.MaxContextBytes
	CodeDepthExceeded   tooltag.Code = "DEPTH_EXCEEDED"    // see Config.MaxDepth
	CodeTooManyTasks    tooltag.Code = "TOO_MANY_TASKS"    // see Config.MaxTasks
	CodeTaskNotFound    tooltag.Code = "TASK_NOT_FOUND"
	CodeTaskRunning     tooltag.Code = "TASK_RUNNING"         // the task has not finished
	CodeNotConfigured                = fail.CodeNotConfigured // Config lacks a Model, or its Agents cannot be used
)

// Config sets up the orchestration tools.
type Config struct {
	// Model serves synthesizeResults.
	Model agent.Model
	// Agents can be given tasks. Each needs a name of its own. Its role and description are shown to the caller.
	Agents []*agent.Agent

	// MaxConcurrent bounds the tasks that run at once at each depth. The default is 5.
	MaxConcurrent int
	// MaxDepth bounds a chain of agents that delegate in turn. The default is 3.
	MaxDepth int
	// MaxTasks bounds the tasks that are remembered, finished or not. The default is 256.
	MaxTasks int
	// MaxContextBytes bounds a task with its context, and the input of synthesizeResults. The default is 256 KiB.
	MaxContextBytes int

	// Context, if set, cancels every task when it ends. Set it to stop background tasks at shutdown.
	Context context.Context
	// Escalate, if set, is told of each failure that handleError passes on to a person.
	Escalate func(ctx context.Context, failed Report, reason string) error
}

// orchestrator is the tagged service behind the tools.
type orchestrator struct {
	cfg   Config
	tasks store
	// slots has a semaphore for each depth. With only one, parents could hold every slot while their children wait.
	slots []chan struct{}
}

// New returns the orchestration tools, for [tooltag.Registry.Register].
func New(cfg Config) []*tooltag.Tool {
	cfg.Agents = slices.Clone(cfg.Agents)
	cfg.MaxConcurrent = cmp.Or(max(cfg.MaxConcurrent, 0), 5)
	cfg.MaxContextBytes = cmp.Or(max(cfg.MaxContextBytes, 0), 256<<10)
	if cfg.Context == nil {
		cfg.Context = context.Background()
	}
	o := &orchestrator{cfg: cfg, tasks: store{limit: cmp.Or(max(cfg.MaxTasks, 0), 256)}}
	for range cmp.Or(max(cfg.MaxDepth, 0), 3) {
		o.slots = append(o.slots, make(chan struct{}, cfg.MaxConcurrent))
	}

	tagged := tooltag.NewRegistry()
	if err := tagged.Register(o); err != nil {
		panic(err) // only this package's own tags can be at fault
	}
	tools := tagged.Tools()
	if o.checkAgents() == nil {
		for i, tool := range tools {
			tools[i] = o.withRoster(tagged, tool)
		}
	}
	return tools
}

func (o *orchestrator) checkAgents() error {
	if len(o.cfg.Agents) == 0 {
		return fail.With(CodeNotConfigured, "there is no agent to run: set orchestration.Config.Agents")
	}
	seen := map[string]bool{}
	for i, a := range o.cfg.Agents {
		if a == nil || a.Name() == "" || seen[a.Name()] {
			return fail.With(CodeNotConfigured, "orchestration.Config.Agents[%d] must be an agent with a name of its own", i)
		}
		seen[a.Name()] = true
	}
	return nil
}

func (o *orchestrator) agent(name string) (*agent.Agent, error) {
	if err := o.checkAgents(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(o.cfg.Agents, func(a *agent.Agent) bool { return a.Name() == name })
	if i < 0 {
		return nil, fail.With(CodeAgentNotFound, "there is no agent named %.100q", name)
	}
	return o.cfg.Agents[i], nil
}

// agentParam is how the tag of every agentName parameter appears in a schema.
const agentParam = `"description":"The agent to run"`

// withRoster puts the agents, which no tag can know, into a tool's schema.
func (o *orchestrator) withRoster(tagged *tooltag.Registry, tool *tooltag.Tool) *tooltag.Tool {
	def := tool.Definition()
	if !bytes.Contains(def.InputSchema, []byte(agentParam)) {
		return tool
	}
	var names []string
	roster := "The agent to run"
	for _, a := range o.cfg.Agents {
		names = append(names, a.Name())
		if about := strings.Trim(a.Config().Role+". "+a.Config().Description, ". "); about != "" {
			roster += fmt.Sprintf("\n%s: %s", a.Name(), about)
		}
	}
	keywords, _ := json.Marshal(map[string]any{"description": roster, "enum": names}) // strings always encode
	def.InputSchema = bytes.ReplaceAll(def.InputSchema, []byte(agentParam), keywords[1:len(keywords)-1])
	return tooltag.Raw(def, func(ctx context.Context, call tooltag.Call) (any, error) {
		// Under the caller's ID, by which a listener knows whose progress it hears.
		result := tagged.Dispatch(ctx, tooltag.Call{ID: call.ID, Name: tool.Name(), Arguments: call.Arguments})
		return result.Data, result.Err()
	}, tooltag.Use(nameUnknownAgent))
}

// nameUnknownAgent gives its own code to a call whose only fault is the agent's name.
func nameUnknownAgent(next tooltag.Handler) tooltag.Handler {
	return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
		result := next(ctx, call)
		if result.Error == nil || len(result.Error.Issues) == 0 ||
			slices.ContainsFunc(result.Error.Issues, func(issue tooltag.Issue) bool { return !strings.HasSuffix(issue.Path, "/agentName") }) {
			return result
		}
		renamed := *result.Error
		renamed.Code = CodeAgentNotFound
		result.Error, result.Output = &renamed, renamed.Result().Output
		return result
	}
}
