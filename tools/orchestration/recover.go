package orchestration

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

const maxBackoff = time.Minute

// HandleErrorArgs are the arguments of handleError.
type HandleErrorArgs struct {
	_           struct{}    `tool:"Deals with a failed task: retries it with backoff, hands it over to another agent (give agentName), or escalates it to a person. A task that may already have changed something is always escalated, never repeated." category:"orchestration"`
	TaskID      string      `json:"taskId" param:"string: The failed task's id, from its result or its error's details"`
	Strategy    string      `json:"strategy" param:"string: What to do. If a retry or handover fails too, the task is escalated" enum:"retry,handover,escalate" default:"retry"`
	AgentName   string      `json:"agentName,omitempty" param:"string: The agent to run"`
	Guidance    string      `json:"guidance,omitempty" param:"string: Advice to add to the task, or a note for the person"`
	Timeout     int         `json:"timeout,omitempty" param:"integer: Milliseconds that each attempt may run; by default as before" validate:"min=1,max=3600000"`
	RetryPolicy RetryPolicy `json:"retryPolicy" param:"object: How often to try, and how long to wait" default:"{\"maxRetries\":3,\"initialDelayMs\":1000,\"backoffMultiplier\":2}"`
}

// A RetryPolicy spaces the attempts of handleError.
type RetryPolicy struct {
	MaxRetries        int     `json:"maxRetries" param:"integer: Most attempts to make" default:"3" validate:"min=1,max=10"`
	InitialDelayMs    int     `json:"initialDelayMs" param:"integer: Milliseconds before the first retry" default:"1000" validate:"min=0,max=60000"`
	BackoffMultiplier float64 `json:"backoffMultiplier" param:"number: How much longer each wait is than the last" default:"2" validate:"min=1,max=10"`
}

// Recovery is the result of handleError.
type Recovery struct {
	Outcome    string     `json:"outcome" param:"string: recovered or escalated"`
	Reason     string     `json:"reason,omitempty" param:"string: Why it needs a person; tell the user"`
	Attempts   int        `json:"attempts" param:"integer: How many times this call ran the task"`
	TokenUsage TokenUsage `json:"tokenUsage" param:"object: Of those attempts"`
	Result     Report     `json:"result" param:"object: The task's last attempt"`
}

func (o *orchestrator) HandleError(ctx context.Context, in HandleErrorArgs) (Recovery, error) {
	found, err := o.tasks.find(in.TaskID)
	if err != nil {
		return Recovery{}, err
	}
	j := found[0].job
	if !j.recovering.TryLock() {
		return Recovery{}, fail.ForNow(CodeTaskRunning, 0, "another call is already dealing with this task")
	}
	defer j.recovering.Unlock()
	// Whichever id names the job, its last attempt decides, so that asking twice cannot run it twice.
	last := cmp.Or(j.retried, found[0])
	select {
	case <-last.done:
	default:
		return Recovery{}, fail.ForNow(CodeTaskRunning, 0, "the task has not finished; call waitForCompletion first")
	}
	next, prompt, err := o.plan(last, in)
	if err != nil {
		return Recovery{}, err
	}
	j.timeout = cmp.Or(milliseconds(in.Timeout), j.timeout)

	var attempts []*task
	for last.failure != nil {
		if reason := in.reasonToStop(last, next, len(attempts)); reason != "" {
			return o.escalate(ctx, recovery("escalated", last, attempts), reason)
		}
		if next == last.agent {
			select {
			case <-time.After(max(in.RetryPolicy.delay(len(attempts)), last.failure.RetryAfter)):
			case <-ctx.Done():
				return Recovery{}, ctx.Err()
			}
		}
		last = newTask(ctx, j, next, prompt)
		if err := o.start(j.timeout, last); err != nil {
			return Recovery{}, err
		}
		j.retried, attempts = last, append(attempts, last)
		<-last.done
		if last.collect(); last.failure != nil && ctx.Err() != nil {
			return Recovery{}, ctx.Err()
		}
	}
	return recovery("recovered", last, attempts), nil
}

// plan returns the agent and the prompt for the next attempts.
func (o *orchestrator) plan(last *task, in HandleErrorArgs) (next member, prompt string, err error) {
	if in.Strategy == "handover" && in.AgentName == "" {
		return member{}, "", fail.With(CodeAgentNotFound, "a handover needs agentName")
	}
	if next, err = o.team.find(cmp.Or(in.AgentName, last.agent.name)); err != nil {
		return member{}, "", err
	}
	if prompt = last.prompt; in.Guidance != "" && in.Strategy != "escalate" {
		prompt += "\n\nAn earlier attempt failed. Advice for this one: " + in.Guidance
	}
	return next, prompt, o.checkSize(prompt)
}

// reasonToStop returns "" if the job may run again after its failed task last.
func (in HandleErrorArgs) reasonToStop(last *task, next member, attempts int) string {
	changed := attempts == 0 && (next != last.agent || in.Guidance != "")
	switch {
	case last.collect().MayHaveWritten:
		return strings.TrimSpace("The task may already have changed something, so it was not repeated. " + in.Guidance)
	case in.Strategy == "escalate":
		return cmp.Or(in.Guidance, "The caller asked for a person.")
	case attempts >= in.RetryPolicy.MaxRetries:
		return fmt.Sprintf("The task failed in %d more attempts.", attempts)
	case !last.failure.Retryable && !changed:
		return "The same task would fail in the same way. It needs guidance or another agent."
	case next == last.agent && last.failure.RetryAfter > maxBackoff:
		return fmt.Sprintf("The agent's model asks for a wait of %v.", last.failure.RetryAfter)
	}
	return ""
}

// delay adds up to a tenth at random, so that tasks that failed together do not return together.
func (p RetryPolicy) delay(attempts int) time.Duration {
	wait := float64(milliseconds(p.InitialDelayMs)) * math.Pow(p.BackoffMultiplier, float64(attempts))
	return time.Duration(min(wait*(1+rand.Float64()/10), float64(maxBackoff)))
}

func recovery(outcome string, last *task, attempts []*task) Recovery {
	return Recovery{Outcome: outcome, Attempts: len(attempts), TokenUsage: group(attempts).TokenUsage, Result: last.collect()}
}

func (o *orchestrator) escalate(ctx context.Context, out Recovery, reason string) (Recovery, error) {
	if out.Reason = reason; o.cfg.Escalate != nil {
		if err := o.cfg.Escalate(ctx, out.Result, reason); err != nil {
			return Recovery{}, fmt.Errorf("task %s needs a person, who could not be told: %w", out.Result.TaskID, err)
		}
	}
	return out, nil
}
