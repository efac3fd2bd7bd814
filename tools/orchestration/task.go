package orchestration

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

const (
	keepUncollected = time.Hour
	// gracePeriod is how long an interrupted agent has to hand back what it did.
	gracePeriod = 500 * time.Millisecond
)

// A task is one run of an agent on a job.
type task struct {
	id     string
	job    *job
	agent  member
	prompt string
	parent *task // whose agent delegated this one, if any
	depth  int
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}

	mu        sync.Mutex
	report    Report
	failure   *tooltag.ToolError
	collected bool
}

// parentKey holds the task whose agent is making the current call.
type parentKey struct{}

// newTask prepares a task that ends with ctx.
func newTask(ctx context.Context, j *job, a member, prompt string) *task {
	t := &task{id: "task_" + rand.Text(), job: j, agent: a, prompt: prompt, done: make(chan struct{})}
	if parent, ok := ctx.Value(parentKey{}).(*task); ok {
		t.parent, t.depth = parent, parent.depth+1
	}
	t.report = Report{Success: true, TaskID: t.id, Status: Queued, AgentName: a.name, Task: j.text}
	t.ctx, t.cancel = context.WithCancel(ask.WithMeter(context.WithValue(ctx, parentKey{}, t), func(u agent.Usage) {
		t.update(func(r *Report) { r.Execution.TokenUsage.add(u) })
	}))
	return t
}

// start runs all of tasks or none. Each waits for a slot for at most patience, if that is not 0.
func (o *orchestrator) start(patience time.Duration, tasks ...*task) error {
	var err error
	if tasks[0].depth >= len(o.slots) {
		err = fail.With(CodeDepthExceeded, "tasks can be delegated only %d deep; do this one yourself", len(o.slots))
	} else {
		err = o.tasks.add(tasks...)
	}
	for _, t := range tasks {
		if err != nil {
			t.cancel()
			continue
		}
		go func() {
			defer t.cancel()
			defer context.AfterFunc(o.cfg.Context, t.cancel)()
			if t.parent != nil {
				defer context.AfterFunc(t.parent.ctx, t.cancel)() // a background task has no other tie to it
			}
			if o.cfg.Context.Err() != nil {
				t.cancel()
			}
			t.run(o.slots[t.depth], patience)
		}()
	}
	return err
}

func (t *task) run(slots chan struct{}, patience time.Duration) {
	var tooLong <-chan time.Time
	if patience > 0 {
		tooLong = time.After(patience)
	}
	select {
	case slots <- struct{}{}:
	case <-t.ctx.Done():
		t.finish(outcome{failure: interruption(t.ctx)})
		return
	case <-tooLong:
		t.finish(outcome{failure: fail.ForNow(tooltag.CodeTimeout, 0, "the task did not start, because other tasks kept the agents busy")})
		return
	}
	if t.ctx.Err() != nil {
		<-slots
		t.finish(outcome{failure: interruption(t.ctx)})
		return
	}
	t.update(func(r *Report) { r.Status, r.Execution.StartTime = Running, time.Now() })

	ctx, cancel := context.WithTimeout(t.ctx, t.job.timeout)
	defer cancel()
	ended := make(chan outcome, 1)
	go func() {
		defer func() { <-slots }() // only when the agent really stops
		ended <- t.job.perform(ctx, t.agent.Agent, t.prompt)
	}()
	select {
	case result := <-ended:
		t.finish(result)
	case <-ctx.Done():
		select {
		case result := <-ended:
			t.finish(result)
		case <-time.After(gracePeriod):
			failure := interruption(ctx)
			failure.Message += ", and one of its calls is still running"
			t.finish(outcome{failure: failure, wrote: true})
		}
	}
}

func (t *task) finish(result outcome) {
	t.update(func(r *Report) {
		started := r.Status == Running
		r.Status, r.MayHaveWritten, r.Execution.EndTime = Succeeded, result.wrote, time.Now()
		if started {
			r.Execution.DurationMs = r.Execution.EndTime.Sub(r.Execution.StartTime).Milliseconds()
		}
		if result.text != "" {
			r.Output = &Output{result.text, t.job.expected.format()}
		}
		if t.failure = result.failure; t.failure == nil {
			return
		}
		if result.wrote {
			t.failure.Retryable = false
			t.failure.Message += "; it may already have changed something, so check before you repeat it"
		}
		r.Success, r.Status, r.Error = false, Failed, &TaskError{t.failure.Code, t.failure.Message, t.failure.Retryable}
		if !started {
			r.Status = Skipped
		}
	})
	close(t.done)
}

func (t *task) update(change func(*Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

// collect returns the task's state. Once a caller has seen how it ended, the store may forget it.
func (t *task) collect() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.collected = !t.report.Execution.EndTime.IsZero()
	return t.report
}

func (t *task) forgettable() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := t.report.Execution.EndTime
	return t.collected || !end.IsZero() && time.Since(end) > keepUncollected
}
