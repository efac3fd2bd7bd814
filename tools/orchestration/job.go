package orchestration

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// An Assignment is a task for one agent.
type Assignment struct {
	AgentName      string         `json:"agentName" param:"string: The agent to run"`
	Task           string         `json:"task" param:"string: What to do. The agent sees nothing of your conversation, so say all that it needs" validate:"min=1"`
	Context        TaskContext    `json:"context,omitzero" param:"object: Material for the task"`
	ExpectedOutput ExpectedOutput `json:"expectedOutput,omitzero" param:"object: The form that the answer must have"`
}

// TaskContext is the material that goes with a task.
type TaskContext struct {
	PreviousOutputs []string `json:"previousOutputs,omitempty" param:"string[]: What other agents produced"`
	Documents       []string `json:"documents,omitempty" param:"string[]: The text of documents to use"`
	Constraints     []string `json:"constraints,omitempty" param:"string[]: Rules that the agent must keep"`
}

// A job is what was asked for. It has several tasks if handleError tries it again.
type job struct {
	text     string
	expected expectation
	timeout  time.Duration

	recovering sync.Mutex // held by handleError
	retried    *task      // the last task that handleError started
}

// assign checks an assignment, at the JSON pointer path, and prepares its first task.
func (o *orchestrator) assign(ctx context.Context, in Assignment, path string, timeoutMs int) (*task, error) {
	a, err := o.team.find(in.AgentName)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(in.Task) == "" {
		return nil, fail.Argument(path+"/task", "must not be blank")
	}
	expected, err := in.ExpectedOutput.compile()
	if err != nil {
		return nil, fail.Argument(path+"/expectedOutput/schema", "must be a JSON Schema, written as JSON, that refers to no other document")
	}
	// The task and its constraints are the caller's orders; only the material is data.
	prompt := new(ask.Prompt).Say("%s", in.Task)
	for _, constraint := range in.Context.Constraints {
		prompt.Say("Constraint: %s", constraint)
	}
	for _, output := range in.Context.PreviousOutputs {
		prompt.Data("previousOutput", output)
	}
	for _, document := range in.Context.Documents {
		prompt.Data("document", document)
	}
	expected.describe(prompt)
	if err := o.checkSize(prompt.String()); err != nil {
		return nil, err
	}
	j := &job{text: in.Task, expected: expected, timeout: milliseconds(timeoutMs)}
	return newTask(ctx, j, a, prompt.String()), nil
}

func (o *orchestrator) checkSize(prompt string) error {
	if len(prompt) > o.cfg.MaxContextBytes {
		return fail.With(CodeContextTooLarge, "the input has %d bytes, and the limit is %d; shorten it or split it", len(prompt), o.cfg.MaxContextBytes)
	}
	return nil
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// An outcome is how a task ended.
type outcome struct {
	text    string
	wrote   bool
	failure *tooltag.ToolError
}

// perform runs the agent, and gives it one chance to put its answer into the expected form.
func (j *job) perform(ctx context.Context, a *agent.Agent, prompt string) (result outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			result = outcome{wrote: true, failure: fail.Crashed(CodeAgentError, "the agent crashed", cause)}
		}
	}()
	run, err := a.Run(ctx, prompt)
	ask.Spend(ctx, run.Usage)
	result = outcome{text: run.Text, wrote: run.MayHaveWritten}
	if err != nil {
		result.failure = runError(ctx, run, err)
		return result
	}
	text, problem := j.expected.check(run.Text)
	if problem != nil {
		cfg := a.Config()
		cfg.ToolChoice, cfg.MaxSteps = agent.ToolsNone, 1 // the work is done, and must not be done again
		if rewriter, err := agent.New(cfg); err == nil {
			run, err = rewriter.Run(ctx, run.Continue(fmt.Sprintf("That answer cannot be used: %v. Call no tools, and give the whole answer again.", problem)))
			ask.Spend(ctx, run.Usage)
			if result.wrote = result.wrote || run.MayHaveWritten; err == nil {
				text, problem = j.expected.check(run.Text)
			}
		}
	}
	switch result.text = text; {
	case problem != nil && ctx.Err() != nil:
		result.failure = interruption(ctx)
	case problem != nil:
		result.failure = fail.With(tooltag.CodeInvalidOutput, "the agent's answer is not as expected: %v", problem)
	}
	return result
}

// forModel returns what a registry would tell a model of err. A provider's error often quotes a URL that holds a key.
func forModel(ctx context.Context, err error) string {
	private := tooltag.NewRegistry(tooltag.Logger(slog.New(slog.DiscardHandler)))
	if fault := private.Register(tooltag.Func("run", "Fails as the agent did.", func(context.Context, struct{}) (any, error) {
		return nil, errors.New(err.Error()) // only the text: a ToolError in the chain would pass as it is
	})); fault != nil {
		panic(fault) // only this declaration can be at fault
	}
	return private.Invoke(context.WithoutCancel(ctx), "run", "{}").Error.Message
}

func runError(ctx context.Context, run *agent.Result, err error) (failure *tooltag.ToolError) {
	switch {
	case ctx.Err() != nil:
		failure = interruption(ctx)
	case run.Stop == agent.StopTimeout:
		failure = fail.ForNow(tooltag.CodeTimeout, 0, "the agent reached its own time limit")
	case run.Stop == agent.StopApproval:
		failure = fail.With(CodeAgentError, "the agent stopped at a call of %s, which needs a person's approval", run.Pending[0].Name)
	default:
		failure = fail.With(CodeAgentError, "the agent gave no answer: %.500s", forModel(ctx, err))
		failure.Retryable = run.Stop == agent.StopError
		if transient, ok := errors.AsType[*agent.TransientError](err); ok {
			failure.RetryAfter = transient.RetryAfter
		}
	}
	failure.Cause = err
	return failure
}

func interruption(ctx context.Context) *tooltag.ToolError {
	failure := fail.With(tooltag.CodeCanceled, "the task was canceled")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure = fail.ForNow(tooltag.CodeTimeout, 0, "the task ran out of time")
	}
	failure.Cause = ctx.Err()
	return failure
}
