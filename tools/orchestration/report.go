package orchestration

import (
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
)

// A Status is where a task, or a group of tasks, stands.
type Status string

// The statuses of a task. Running and Failed describe groups too.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Succeeded Status = "success"
	Failed    Status = "failed"  // it started, and then failed, ran out of time or was canceled
	Skipped   Status = "skipped" // it never started
)

// The statuses that only a group has.
const (
	Completed Status = "completed" // every task succeeded
	Partial   Status = "partial"   // some did
)

// A Report is the state of one task, and the result of delegateToAgent.
type Report struct {
	Success        bool       `json:"success" param:"boolean: False if the task failed or was skipped"`
	TaskID         string     `json:"taskId" param:"string: For waitForCompletion and handleError"`
	Status         Status     `json:"status" param:"string: queued, running, success, failed or skipped"`
	AgentName      string     `json:"agentName"`
	Task           string     `json:"task"`
	Error          *TaskError `json:"error,omitempty"`
	MayHaveWritten bool       `json:"mayHaveWritten" param:"boolean: Whether the finished task ran a tool that is not read-only"`
	Execution      Execution  `json:"execution"`
	Output         *Output    `json:"output,omitempty" param:"object: The answer, or the last thing that a failed task wrote"`
}

// Output is what an agent wrote.
type Output struct {
	Content string `json:"content"`
	Format  string `json:"format"`
}

// Execution is the time and tokens that a task has taken.
type Execution struct {
	StartTime  time.Time  `json:"startTime,omitzero"`
	EndTime    time.Time  `json:"endTime,omitzero"`
	DurationMs int64      `json:"durationMs"`
	TokenUsage TokenUsage `json:"tokenUsage" param:"object: Includes the tasks that it delegated in turn"`
}

// TokenUsage counts a model's tokens.
type TokenUsage struct {
	Prompt     int `json:"prompt"`
	Completion int `json:"completion"`
}

func (t *TokenUsage) add(u agent.Usage) {
	t.Prompt += u.InputTokens
	t.Completion += u.OutputTokens
}

// A TaskError says why a task has no answer.
type TaskError struct {
	Code      tooltag.Code `json:"code"`
	Message   string       `json:"message"`
	Retryable bool         `json:"retryable" param:"boolean: Whether the same task might succeed, and is safe to repeat"`
}

// Group is the result of parallelExecution and waitForCompletion.
type Group struct {
	Status     Status     `json:"status" param:"string: completed, partial or failed; running while any task is unfinished"`
	TokenUsage TokenUsage `json:"tokenUsage" param:"object: Of all the tasks"`
	Results    []Report   `json:"results" param:"object[]: One for each task, in the order given"`
}

func group(tasks []*task) Group {
	var g Group
	counts := map[Status]int{}
	for _, t := range tasks {
		report := t.collect()
		g.Results = append(g.Results, report)
		g.TokenUsage.Prompt += report.Execution.TokenUsage.Prompt
		g.TokenUsage.Completion += report.Execution.TokenUsage.Completion
		counts[report.Status]++
	}
	switch {
	case counts[Queued]+counts[Running] > 0:
		g.Status = Running
	case counts[Succeeded] == len(tasks):
		g.Status = Completed
	case counts[Succeeded] > 0:
		g.Status = Partial
	default:
		g.Status = Failed
	}
	return g
}
