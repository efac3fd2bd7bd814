package orchestration

import (
	"context"
	"fmt"
	"time"

	"github.com/tooltag/tooltag"
)

// DelegateArgs are the arguments of delegateToAgent.
type DelegateArgs struct {
	_ struct{} `tool:"Gives a task to another agent and returns its answer. With async, returns a taskId at once, for waitForCompletion." category:"orchestration"`
	Assignment
	Timeout int  `json:"timeout" param:"integer: Milliseconds that the task may run" default:"60000" validate:"min=1,max=3600000"`
	Async   bool `json:"async" param:"boolean: Whether to leave the task running in the background" default:"false"`
}

func (o *orchestrator) DelegateToAgent(ctx context.Context, in DelegateArgs) (Report, error) {
	patience := milliseconds(in.Timeout)
	if in.Async {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		// The task outlives this call, whose context ends and whose progress nobody will read.
		ctx, patience = tooltag.WithProgress(context.WithoutCancel(ctx), func(tooltag.Progress) {}), 0
	}
	t, err := o.assign(ctx, in.Assignment, "", in.Timeout)
	if err != nil {
		return Report{}, err
	}
	queued := t.collect()
	if err := o.start(patience, t); err != nil {
		return Report{}, err
	}
	if in.Async {
		return queued, nil
	}
	<-t.done
	report := t.collect()
	if t.failure == nil {
		return report, nil
	}
	failure := *t.failure
	failure.Details = map[string]any{"taskId": t.id, "mayHaveWritten": report.MayHaveWritten, "execution": report.Execution}
	if report.Output != nil {
		failure.Details["output"] = report.Output
	}
	return Report{}, &failure
}

// ParallelArgs are the arguments of parallelExecution.
type ParallelArgs struct {
	_       struct{}     `tool:"Runs independent tasks at the same time and returns the status and answer of each. One failure does not stop the others." category:"orchestration"`
	Tasks   []Assignment `json:"tasks" param:"object[]: The tasks" validate:"min=1,max=50"`
	Timeout int          `json:"timeout" param:"integer: Milliseconds that each task may run" default:"60000" validate:"min=1,max=3600000"`
}

func (o *orchestrator) ParallelExecution(ctx context.Context, in ParallelArgs) (Group, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var tasks []*task
	for i, assignment := range in.Tasks {
		t, err := o.assign(ctx, assignment, fmt.Sprint("/tasks/", i), in.Timeout)
		if err != nil {
			return Group{}, err
		}
		tasks = append(tasks, t)
	}
	rounds := 1 + (len(tasks)-1)/o.cfg.MaxConcurrent
	if err := o.start(time.Duration(rounds)*(milliseconds(in.Timeout)+gracePeriod), tasks...); err != nil {
		return Group{}, err
	}
	for i, t := range tasks {
		<-t.done
		tooltag.ReportProgress(ctx, tooltag.Progress{Done: float64(i + 1), Total: float64(len(tasks))})
	}
	results := group(tasks)
	if ctx.Err() != nil && results.Status != Completed {
		failure := interruption(ctx)
		failure.Retryable = false // some of the tasks may be done
		failure.Details = map[string]any{"results": results.Results, "tokenUsage": results.TokenUsage}
		return Group{}, failure
	}
	return results, nil
}

// WaitArgs are the arguments of waitForCompletion. The tool is not read-only, so that no cache answers for it.
type WaitArgs struct {
	_       struct{} `tool:"Waits for background tasks and returns the status and answer of each. Tasks that are unfinished at the timeout go on running, and can be waited for again." category:"orchestration" hints:"idempotent,parallel"`
	TaskIDs []string `json:"taskIds" param:"string[]: Ids from delegateToAgent" validate:"min=1,max=50,unique"`
	Timeout int      `json:"timeout" param:"integer: Most milliseconds to wait; 0 only looks" default:"60000" validate:"min=0,max=3600000"`
	Cancel  bool     `json:"cancel" param:"boolean: Whether to cancel the tasks that are unfinished at the timeout" default:"false"`
}

func (o *orchestrator) WaitForCompletion(ctx context.Context, in WaitArgs) (Group, error) {
	tasks, err := o.tasks.find(in.TaskIDs...)
	if err != nil {
		return Group{}, err
	}
	waiting, stop := context.WithTimeout(ctx, milliseconds(in.Timeout))
	defer stop()
	for _, t := range tasks {
		select {
		case <-t.done:
		case <-waiting.Done():
		}
	}
	if in.Cancel {
		for _, t := range tasks {
			t.cancel()
		}
		for _, t := range tasks {
			<-t.done
		}
	}
	if err := ctx.Err(); err != nil {
		return Group{}, err
	}
	return group(tasks), nil
}
