package orchestration_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/orchestration"
)

type (
	args   = testkit.Args
	config = orchestration.Config
)

func Example() {
	poet, err := agent.New(agent.Config{Name: "poet", Role: "Writes verse", Model: scripted.Text("Roses are red.")})
	if err != nil {
		log.Fatal(err)
	}
	registry := tooltag.NewRegistry()
	if err := registry.Register(orchestration.New(orchestration.Config{Agents: []*agent.Agent{poet}})); err != nil {
		log.Fatal(err)
	}
	report, err := tooltag.As[orchestration.Report](registry.Invoke(context.Background(), "delegateToAgent", `{"agentName":"poet","task":"One line"}`))
	fmt.Println(report.Status, report.Output.Content, err)
	// Output: success Roses are red. <nil>
}

func member(t *testing.T, name string, model agent.Model, tools ...any) *agent.Agent {
	a, err := agent.New(agent.Config{Name: name, Role: "Role of " + name, Model: model, Tools: testkit.Registry(t, tools...), MaxRetries: -1})
	require.NoError(t, err)
	return a
}

func team(t *testing.T, cfg config, agents ...*agent.Agent) *tooltag.Registry {
	cfg.Agents = agents
	return testkit.Registry(t, orchestration.New(cfg))
}

func costing(reply agent.ModelFunc) agent.ModelFunc {
	return scripted.WithUsage(reply, agent.Usage{InputTokens: 10, OutputTokens: 1})
}

// after answers "done" once the time has passed.
func after(d time.Duration) agent.ModelFunc {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		select {
		case <-time.After(d):
			return costing(scripted.Text("done"))(ctx, req)
		case <-ctx.Done():
			return agent.Response{}, ctx.Err()
		}
	}
}

func down() agent.ModelFunc {
	return scripted.Fail(errors.New(`Post "https://me:hunter2@api.example/v1?key=hunter2": 503`))
}

func task(name string, more ...any) args {
	call := args{"agentName": name, "task": "Do it"}
	for pair := range slices.Chunk(more, 2) {
		call[pair[0].(string)] = pair[1]
	}
	return call
}

func delegate(t *testing.T, registry *tooltag.Registry, call args) orchestration.Report {
	t.Helper()
	return testkit.Succeeds[orchestration.Report](t, registry, "delegateToAgent", call)
}

func wait(t *testing.T, registry *tooltag.Registry, id string, timeout int, cancel bool) orchestration.Group {
	t.Helper()
	return testkit.Succeeds[orchestration.Group](t, registry, "waitForCompletion", args{"taskIds": []string{id}, "timeout": timeout, "cancel": cancel})
}

func write(do func(), opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func("write", "Writes", func(context.Context, struct{}) (string, error) {
		do()
		return "written", nil
	}, opts...)
}

func TestAgentsAreAnEnum(t *testing.T) {
	registry := team(t, config{}, member(t, "writer", after(0)), member(t, `an "odd" one`, after(0)))
	for _, name := range []string{"delegateToAgent", "parallelExecution", "handleError"} {
		tool, _ := registry.Lookup(name)
		assert.Contains(t, string(tool.Definition().InputSchema), `"enum":["writer","an \"odd\" one"]`)
		assert.Contains(t, string(tool.Definition().InputSchema), "writer: Role of writer")
	}
	assert.Equal(t, "writer", delegate(t, registry, task("Writer")).AgentName)
	err := testkit.Fails(t, registry, "delegateToAgent", task("nobody"), orchestration.CodeAgentNotFound)
	assert.Contains(t, err.Result().Text(), "writer")
	testkit.Fails(t, registry, "parallelExecution", args{"tasks": []args{task("writer"), task("nobody")}}, orchestration.CodeAgentNotFound)

	for _, agents := range [][]*agent.Agent{nil, {nil}} {
		testkit.Fails(t, team(t, config{}, agents...), "delegateToAgent", task("writer"), orchestration.CodeNotConfigured)
	}
}

func TestEveryAgentCanBeReached(t *testing.T) {
	first := member(t, "twin", scripted.Text("first"))
	registry := team(t, config{}, nil, first, first, member(t, "twin", scripted.Text("second")),
		member(t, "twin2", scripted.Text("third")), member(t, "", scripted.Text("nameless")))
	tool, _ := registry.Lookup("delegateToAgent")
	assert.Contains(t, string(tool.Definition().InputSchema), `"enum":["twin","twin3","twin2","agent"]`)
	for name, want := range map[string]string{"twin": "first", "twin3": "second", "twin2": "third", "agent": "nameless"} {
		got := delegate(t, registry, task(name))
		assert.Equal(t, name, got.AgentName)
		assert.Equal(t, want, got.Output.Content)
	}
}

func TestDelegate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := scripted.New(after(time.Second))
		got := delegate(t, team(t, config{}, member(t, "a", model)), task("a", "context", args{
			"previousOutputs": []string{"earlier"}, "documents": []string{"a document"}, "constraints": []string{"be 100% brief"},
		}))
		assert.Equal(t, &orchestration.Output{Content: "done", Format: "text"}, got.Output)
		assert.Equal(t, orchestration.TokenUsage{Prompt: 10, Completion: 1}, got.Execution.TokenUsage)
		assert.EqualValues(t, 1000, got.Execution.DurationMs)
		assert.Regexp(t, `^task_[A-Z2-7]{26}$`, got.TaskID)
		assert.Regexp(t, `(?s)Do it.*be 100% brief.*earlier.*<document-\w+>\na document\n`, model.Requests()[0].Messages[0].Text)
	})
}

func TestDelegateFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		halfway := scripted.Respond(agent.Response{Text: "half done", Calls: []tooltag.Call{{Name: "write"}}})
		registry := team(t, config{MaxContextBytes: 1000},
			member(t, "slow", after(time.Hour)),
			member(t, "broken", down()),
			member(t, "crashing", agent.ModelFunc(func(context.Context, agent.Request) (agent.Response, error) { panic("bug") })),
			member(t, "stuck", halfway, write(func() { time.Sleep(time.Hour) })),
			member(t, "halting", scripted.New(halfway, after(time.Hour)), write(func() {})),
			member(t, "asking", halfway, write(func() { t.Error("ran unapproved") }, tooltag.WithHints(tooltag.Hints{Approval: true}))),
		)
		fails := func(call args, code tooltag.Code) tooltag.ToolError {
			return testkit.Fails(t, registry, "delegateToAgent", call, code)
		}
		assert.True(t, fails(task("slow"), tooltag.CodeTimeout).Retryable)
		assert.NotContains(t, fails(task("broken"), orchestration.CodeAgentError).Message, "hunter2")
		fails(task("crashing"), orchestration.CodeAgentError)
		assert.Contains(t, fails(task("asking"), orchestration.CodeAgentError).Message, "approval")
		fails(task("slow", "context", args{"documents": []string{strings.Repeat("x", 1000)}}), orchestration.CodeContextTooLarge)
		fails(task("slow", "task", " "), tooltag.CodeValidationFailed)

		halted := fails(task("halting"), tooltag.CodeTimeout)
		assert.False(t, halted.Retryable)
		assert.Contains(t, halted.Result().Text(), "half done")

		start := time.Now()
		assert.False(t, fails(task("stuck", "timeout", 1000), tooltag.CodeTimeout).Retryable)
		assert.Less(t, time.Since(start), 2*time.Second)
		time.Sleep(time.Hour)
	})
}

func TestExpectedOutput(t *testing.T) {
	schema := `{"type":"object","required":["n"]}`
	for _, c := range []struct {
		expected        args
		bad, good, want string
	}{
		{args{"format": "json"}, "Sure! {}", "```json\n[1]\n```", "[1]"},
		{args{"format": "structured", "schema": schema}, `{}`, `{"n":1}`, `{"n":1}`},
		{args{"maxLength": 3}, "four", "ééé", "ééé"},
	} {
		model := scripted.New(costing(scripted.Text(c.bad)), costing(scripted.Text(c.good)), scripted.Text(c.bad), scripted.Text(c.bad))
		registry := team(t, config{}, member(t, "a", model))
		got := delegate(t, registry, task("a", "expectedOutput", c.expected))
		assert.Equal(t, c.want, got.Output.Content)
		assert.Equal(t, 20, got.Execution.TokenUsage.Prompt)
		testkit.Fails(t, registry, "delegateToAgent", task("a", "expectedOutput", c.expected), tooltag.CodeInvalidOutput)
	}

	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(schema), 0o600))
	for _, bad := range []string{"a list of names", `{"type":7}`, `{"$ref":"file://` + filepath.ToSlash(file) + `"}`} {
		testkit.Fails(t, team(t, config{}, member(t, "a", after(0))), "delegateToAgent", task("a", "expectedOutput", args{"schema": bad}), tooltag.CodeValidationFailed)
	}
}

func TestACorrectionRepeatsNoWrite(t *testing.T) {
	writes := 0
	model := scripted.New(scripted.Call("write", nil), scripted.Text("not JSON"), scripted.Call("write", nil))
	registry := team(t, config{}, member(t, "a", model, write(func() { writes++ })))
	testkit.Fails(t, registry, "delegateToAgent", task("a", "expectedOutput", args{"format": "json"}), tooltag.CodeInvalidOutput)
	assert.Equal(t, 1, writes)
}

func TestParallelExecution(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := team(t, config{}, member(t, "ok", after(time.Second)), member(t, "slow", after(time.Hour)), member(t, "broken", down()))
		run := func(tasks ...args) orchestration.Group {
			return testkit.Succeeds[orchestration.Group](t, registry, "parallelExecution", args{"tasks": tasks, "timeout": 1500})
		}
		start := time.Now()
		got := run(slices.Repeat([]args{task("ok")}, 11)...)
		assert.Equal(t, 3*time.Second, time.Since(start), "five at a time, and waiting does not count against the timeout")
		assert.Equal(t, orchestration.Completed, got.Status)
		assert.Equal(t, orchestration.TokenUsage{Prompt: 110, Completion: 11}, got.TokenUsage)

		got = run(task("slow"), task("ok"), task("broken"))
		assert.Equal(t, orchestration.Partial, got.Status)
		assert.Equal(t, tooltag.CodeTimeout, got.Results[0].Error.Code)
		assert.Equal(t, "done", got.Results[1].Output.Content)
		assert.Equal(t, orchestration.CodeAgentError, got.Results[2].Error.Code)
		assert.Equal(t, orchestration.Failed, run(task("broken")).Status)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		result := registry.Invoke(ctx, "parallelExecution", args{"tasks": slices.Repeat([]args{task("slow")}, 7)})
		assert.Equal(t, tooltag.CodeCanceled, result.Error.Code)
		assert.Equal(t, 2, strings.Count(result.Text(), `"skipped"`), result.Text())
	})
}

func TestBackgroundTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lifetime, shutDown := context.WithCancel(t.Context())
		registry := team(t, config{MaxTasks: 2, MaxConcurrent: 1, Context: lifetime}, member(t, "a", after(10*time.Second)))
		background := task("a", "async", true)

		ctx, cancel := context.WithCancel(t.Context())
		first, err := tooltag.As[orchestration.Report](registry.Invoke(ctx, "delegateToAgent", background))
		require.NoError(t, err)
		cancel() // the task outlives its call
		assert.Equal(t, orchestration.Running, wait(t, registry, first.TaskID, 1000, false).Status)

		second := delegate(t, registry, background)
		assert.Equal(t, orchestration.Queued, wait(t, registry, second.TaskID, 0, false).Results[0].Status)
		time.Sleep(time.Minute)
		testkit.Fails(t, registry, "delegateToAgent", background, orchestration.CodeTooManyTasks) // no answer is dropped unseen
		assert.Equal(t, "done", wait(t, registry, first.TaskID, 0, false).Results[0].Output.Content)

		third := delegate(t, registry, background)
		testkit.Fails(t, registry, "waitForCompletion", args{"taskIds": []string{first.TaskID}}, orchestration.CodeTaskNotFound)
		assert.Equal(t, tooltag.CodeCanceled, wait(t, registry, third.TaskID, 1000, true).Results[0].Error.Code)

		fourth := delegate(t, registry, background)
		time.AfterFunc(time.Second, shutDown)
		assert.Equal(t, tooltag.CodeCanceled, wait(t, registry, fourth.TaskID, 5000, false).Results[0].Error.Code)
	})
}

func TestAQueueIsNotWaitedForForever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := team(t, config{MaxConcurrent: 1}, member(t, "a", after(time.Hour)))
		busy := delegate(t, registry, task("a", "async", true))
		synctest.Wait()
		assert.Contains(t, testkit.Fails(t, registry, "delegateToAgent", task("a", "timeout", 10), tooltag.CodeTimeout).Message, "did not start")
		wait(t, registry, busy.TaskID, 0, true)
	})
}

// delegating returns a registry whose agent "boss" can itself use the orchestration tools.
func delegating(t *testing.T, cfg config, model agent.Model, others ...*agent.Agent) *tooltag.Registry {
	registry := tooltag.NewRegistry()
	boss, err := agent.New(agent.Config{Name: "boss", Model: model, Tools: registry})
	require.NoError(t, err)
	cfg.Agents = append(others, boss)
	require.NoError(t, registry.Register(orchestration.New(cfg)))
	return registry
}

func TestNestedDelegation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refusals atomic.Int32
		passItOn := agent.ModelFunc(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if len(req.Messages) == 1 {
				return costing(scripted.Call("delegateToAgent", task("boss")))(ctx, req)
			}
			if strings.Contains(testkit.LastWord(req), string(orchestration.CodeDepthExceeded)) {
				refusals.Add(1)
			}
			return costing(scripted.Text("done"))(ctx, req)
		})
		got := delegate(t, delegating(t, config{MaxConcurrent: 1}, passItOn), task("boss"))
		assert.EqualValues(t, 1, refusals.Load())
		assert.Equal(t, 60, got.Execution.TokenUsage.Prompt, "three levels of two replies")
	})
}

func TestCancellationReachesBackgroundChildren(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := make(chan time.Time, 1)
		child := member(t, "child", agent.ModelFunc(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			defer func() { stopped <- time.Now() }()
			return after(time.Hour)(ctx, req)
		}))
		boss := scripted.New(scripted.Call("delegateToAgent", task("child", "async", true)), after(time.Hour))
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(time.Second, cancel)
		assert.Equal(t, tooltag.CodeCanceled, delegating(t, config{}, boss, child).Invoke(ctx, "delegateToAgent", task("boss")).Error.Code)
		assert.Equal(t, time.Second, (<-stopped).Sub(start))
	})
}

func failedTask(t *testing.T, registry *tooltag.Registry, name string) string {
	t.Helper()
	return testkit.Fails(t, registry, "delegateToAgent", task(name), orchestration.CodeAgentError).Details["taskId"].(string)
}

func handle(t *testing.T, registry *tooltag.Registry, call args) orchestration.Recovery {
	t.Helper()
	return testkit.Succeeds[orchestration.Recovery](t, registry, "handleError", call)
}

func TestRetryBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := team(t, config{}, member(t, "flaky", scripted.New(down(), down(), down(), after(0))), member(t, "dead", down()))
		id, start := failedTask(t, registry, "flaky"), time.Now()
		got := handle(t, registry, args{"taskId": id})
		assert.Equal(t, "recovered", got.Outcome)
		assert.Equal(t, 3, got.Attempts)
		assert.Equal(t, 10, got.TokenUsage.Prompt)
		assert.InDelta(t, 7.35, time.Since(start).Seconds(), 0.35, "1, 2 and 4 seconds, with jitter")

		again := handle(t, registry, args{"taskId": id})
		assert.Zero(t, again.Attempts, "a task that was recovered is not run again")
		assert.Equal(t, got.Result.TaskID, again.Result.TaskID)

		got = handle(t, registry, args{"taskId": failedTask(t, registry, "dead"), "retryPolicy": args{"maxRetries": 2}})
		assert.Equal(t, "escalated", got.Outcome)
		assert.Equal(t, 2, got.Attempts)
	})
}

func TestHandoverAndEscalation(t *testing.T) {
	var told []string
	spare := scripted.New(after(0))
	registry := team(t, config{Escalate: func(_ context.Context, _ orchestration.Report, reason string) error {
		if told = append(told, reason); reason == "pager" {
			return errors.New("the pager is off")
		}
		return nil
	}}, member(t, "refusing", scripted.Respond(agent.Response{Finish: agent.FinishRefused})), member(t, "spare", spare))
	id := failedTask(t, registry, "refusing")

	assert.Zero(t, handle(t, registry, args{"taskId": id}).Attempts, "a refusal is not worth repeating")
	assert.Equal(t, "help", handle(t, registry, args{"taskId": id, "strategy": "escalate", "guidance": "help"}).Reason)
	testkit.Fails(t, registry, "handleError", args{"taskId": id, "strategy": "escalate", "guidance": "pager"}, tooltag.CodeExecutionFailed)
	assert.Len(t, told, 3)
	testkit.Fails(t, registry, "handleError", args{"taskId": id, "strategy": "handover"}, orchestration.CodeAgentNotFound)
	testkit.Fails(t, registry, "handleError", args{"taskId": "task_1"}, orchestration.CodeTaskNotFound)

	got := handle(t, registry, args{"taskId": id, "strategy": "handover", "agentName": "spare", "guidance": "be kind"})
	assert.Equal(t, "recovered", got.Outcome)
	assert.Equal(t, "spare", got.Result.AgentName)
	assert.Regexp(t, "(?s)Do it.*be kind", spare.Requests()[0].Messages[0].Text)
}

func TestAWriteIsNeverRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writes := 0
		// The first attempt writes nothing, and the second writes and then fails.
		model := scripted.New(down(), scripted.Call("write", nil), down(), scripted.Call("write", nil))
		registry := team(t, config{}, member(t, "a", model, write(func() { writes++ })), member(t, "b", after(0)))
		id := failedTask(t, registry, "a")
		for _, call := range []args{{"taskId": id}, {"taskId": id, "guidance": "again"}, {"taskId": id, "strategy": "handover", "agentName": "b"}} {
			got := handle(t, registry, call)
			assert.Equal(t, "escalated", got.Outcome)
			assert.True(t, got.Result.MayHaveWritten)
		}
		assert.Equal(t, 1, writes)
	})
}

func TestSynthesizeResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		merged := func(output int, result string) agent.ModelFunc {
			return costing(scripted.Answer(args{"attribution": []args{{"output": output, "contribution": "all"}}, "result": result, "confidence": 0.7}))
		}
		model := scripted.New(merged(3, "{}"), merged(2, "prose"), merged(1, `{"a":1}`))
		registry := team(t, config{Model: model, MaxContextBytes: 2000}, member(t, "a", after(time.Second)), member(t, "broken", down()))
		running, failed := delegate(t, registry, task("a", "async", true)).TaskID, failedTask(t, registry, "broken")
		call := args{"taskIds": []string{running, failed}, "outputs": []args{{"agentName": "me", "content": "mine"}}, "format": "json"}
		testkit.Fails(t, registry, "synthesizeResults", call, orchestration.CodeTaskRunning)
		testkit.Fails(t, registry, "handleError", args{"taskId": running}, orchestration.CodeTaskRunning)
		wait(t, registry, running, 5000, false)

		assert.Equal(t, orchestration.Synthesis{
			Result:      orchestration.Output{Content: `{"a":1}`, Format: "json"},
			Attribution: []orchestration.Attribution{{AgentName: "a", Contribution: "all"}},
			Conflicts:   []string{}, Confidence: 0.7, FailedTasks: []string{failed},
			TokenUsage: orchestration.TokenUsage{Prompt: 30, Completion: 3},
		}, testkit.Succeeds[orchestration.Synthesis](t, registry, "synthesizeResults", call))

		outputs := func(content string) args { return args{"outputs": []args{{"agentName": "me", "content": content}}} }
		testkit.Fails(t, registry, "synthesizeResults", args{}, tooltag.CodeValidationFailed)
		testkit.Fails(t, registry, "synthesizeResults", args{"taskIds": []string{"x"}}, orchestration.CodeTaskNotFound)
		testkit.Fails(t, registry, "synthesizeResults", outputs(strings.Repeat("x", 2000)), orchestration.CodeContextTooLarge)
		testkit.Fails(t, registry, "synthesizeResults", outputs("x"), tooltag.CodeExecutionFailed)
		testkit.Fails(t, team(t, config{Model: merged(9, "x")}), "synthesizeResults", outputs("x"), tooltag.CodeInvalidOutput)
		testkit.Fails(t, team(t, config{}), "synthesizeResults", outputs("x"), orchestration.CodeNotConfigured)
	})
}

func TestProgressReachesTheDirectingAgent(t *testing.T) {
	director, err := agent.New(agent.Config{
		Model: scripted.New(scripted.Call("parallelExecution", args{"tasks": []args{task("a"), task("a")}}), scripted.Text("done")),
		Tools: team(t, config{}, member(t, "a", after(0))),
	})
	require.NoError(t, err)
	var ids []string
	res, err := director.Run(agent.WithEvents(t.Context(), func(e agent.Event) {
		if e.Kind == agent.EventProgress {
			ids = append(ids, e.Call.ID)
		}
	}), "go")
	require.NoError(t, err)
	id := res.Steps[0].Calls[0].ID
	assert.Equal(t, []string{id, id}, ids)
}

func TestEscalationKeepsTheNote(t *testing.T) {
	model := scripted.New(scripted.Call("write", nil), down())
	registry := team(t, config{MaxContextBytes: 20}, member(t, "a", model, write(func() {})))
	got := handle(t, registry, args{"taskId": failedTask(t, registry, "a"), "strategy": "escalate", "guidance": "Check order 7 for a double charge."})
	assert.Regexp(t, "may already have changed.*Check order 7", got.Reason)
}
