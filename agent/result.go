package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tooltag/tooltag"
)

// The reasons why a run ends early, for [errors.Is]. The errors of a model or a context are wrapped as they are.
var (
	ErrMaxSteps         = errors.New("agent: the step limit was reached")
	ErrTimeout          = errors.New("agent: the time limit was reached") // comes with context.DeadlineExceeded
	ErrMaxTokens        = errors.New("agent: the answer was cut off at the token limit")
	ErrRefused          = errors.New("agent: the model refused to answer")
	ErrApprovalRequired = errors.New("agent: a call awaits approval")
)

// Stop says why a run ended.
type Stop string

// The reasons why a run ends. With all but StopDone there is an error too.
const (
	StopDone      Stop = "done"       // the model gave its answer
	StopMaxSteps  Stop = "max_steps"  // ErrMaxSteps
	StopTimeout   Stop = "timeout"    // ErrTimeout: Config.Timeout or the context's deadline passed
	StopCanceled  Stop = "canceled"   // context.Canceled
	StopMaxTokens Stop = "max_tokens" // ErrMaxTokens
	StopRefused   Stop = "refused"    // ErrRefused
	StopApproval  Stop = "approval"   // ErrApprovalRequired
	StopError     Stop = "error"      // the model failed, or the run could not start
)

// A Result is a run, finished or not. It marshals to JSON and back whole, which is how a run is saved. The JSON
// holds the system prompt, the conversation and the data of every call, so keep it where users cannot read or
// change it.
type Result struct {
	// Text is the answer. After an early end it is the last text that the model wrote.
	Text string `json:"text"`
	Stop Stop   `json:"stop"`
	// Pending holds the calls that await approval, as they would run.
	Pending []tooltag.Call `json:"pending,omitempty"`
	// MayHaveWritten reports that the handler of a tool that is not read-only may have started, whatever came of it.
	// If it is false, the run can safely be repeated.
	MayHaveWritten bool `json:"mayHaveWritten,omitzero"`

	// Steps, Usage and Duration cover this run with its resumed parts, but no earlier run of the conversation.
	Steps    []Step        `json:"steps,omitempty"`
	Usage    Usage         `json:"usage"`
	Duration time.Duration `json:"durationNs"`
	// Model is the model's name, as its provider last gave it.
	Model string `json:"model,omitempty"`

	// Messages is the whole conversation. Treat it as read-only: providers refuse a history that was edited.
	Messages []Message `json:"messages,omitempty"`

	state state
}

// state is what a later run needs to carry on, beyond what users read.
type state struct {
	System     string `json:"system,omitempty"`
	Tools      string `json:"tools,omitempty"` // the digest of the offer
	Stale      int    `json:"stale,omitzero"`
	SpentSteps int    `json:"spentSteps,omitzero"` // towards Config.MaxSteps
}

// A Step is one reply of the model, and what came of its calls.
type Step struct {
	Text    string               `json:"text,omitempty"`
	Calls   []tooltag.Call       `json:"calls,omitempty"`
	Results []tooltag.ToolResult `json:"results,omitempty"` // one for each call
	Finish  Finish               `json:"finish,omitempty"`
	Usage   Usage                `json:"usage"`
}

// savedVersion is the version of the stored form. Every release opens all earlier versions.
const savedVersion = 1

// resultFields is Result without its methods.
type resultFields Result

type savedRun struct {
	Version int `json:"version"`
	resultFields
	State state `json:"state"`
}

// MarshalJSON saves the run.
func (r Result) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedRun{savedVersion, resultFields(r), r.state})
}

// UnmarshalJSON opens a saved run. The Data of each tool result is then a [json.RawMessage]; see [tooltag.As].
func (r *Result) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var saved savedRun
	err := json.Unmarshal(data, &saved)
	switch {
	case saved.Version > savedVersion:
		return fmt.Errorf("agent: the run was saved by a later release, in version %d of the format", saved.Version)
	case err != nil:
		return fmt.Errorf("agent: opening a saved run: %w", err)
	case saved.Version < 1:
		return errors.New("agent: not a saved run: it has no version")
	}
	*r = Result(saved.resultFields)
	r.state = saved.State
	return nil
}
