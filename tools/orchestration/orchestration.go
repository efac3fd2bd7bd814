// Package orchestration provides tools with which one agent directs others:
// delegateToAgent, parallelExecution, waitForCompletion, synthesizeResults and handleError.
//
// Concurrency, depth and the number of stored tasks are bounded. A task that may
// have written something is never repeated by these tools.
package orchestration

import (
	"cmp"
	"context"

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
	CodeNotConfigured                = fail.CodeNotConfigured // Config lacks a Model or Agents
)

// Config sets up the orchestration tools.
type Config struct {
	// Model serves synthesizeResults.
	Model agent.Model
	// Agents can be given tasks. The caller is shown the name, role and description of each. One with no name is
	// called "agent", and a name that is taken gets a number. Nil entries and repeats of one agent are left out.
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
	team  team
	tasks store
	// slots has a semaphore for each depth. With only one, parents could hold every slot while their children wait.
	slots []chan struct{}
}

// New returns the orchestration tools, for [tooltag.Registry.Register].
func New(cfg Config) []*tooltag.Tool {
	cfg.MaxConcurrent = cmp.Or(max(cfg.MaxConcurrent, 0), 5)
	cfg.MaxContextBytes = cmp.Or(max(cfg.MaxContextBytes, 0), 256<<10)
	if cfg.Context == nil {
		cfg.Context = context.Background()
	}
	o := &orchestrator{cfg: cfg, team: newTeam(cfg.Agents), tasks: store{limit: cmp.Or(max(cfg.MaxTasks, 0), 256)}}
	for range cmp.Or(max(cfg.MaxDepth, 0), 3) {
		o.slots = append(o.slots, make(chan struct{}, cfg.MaxConcurrent))
	}

	tagged := tooltag.NewRegistry()
	if err := tagged.Register(o); err != nil {
		panic(err) // only this package's own tags can be at fault
	}
	tools := tagged.Tools()
	if len(o.team) > 0 {
		for i, tool := range tools {
			tools[i] = o.team.withRoster(tagged, tool)
		}
	}
	return tools
}
