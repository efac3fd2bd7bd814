package orchestration

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// SynthesizeArgs are the arguments of synthesizeResults.
type SynthesizeArgs struct {
	_            struct{}      `tool:"Merges the outputs of several agents into one result, and says what each contributed and where they conflict. Give taskIds, outputs or both." category:"orchestration" hints:"readonly"`
	TaskIDs      []string      `json:"taskIds,omitempty" param:"string[]: Finished tasks whose answers to merge" validate:"max=50,unique"`
	Outputs      []AgentOutput `json:"outputs,omitempty" param:"object[]: Other outputs to merge" validate:"max=50"`
	Instructions string        `json:"instructions,omitempty" param:"string: What the merged result is for, and what to stress"`
	Format       string        `json:"format" param:"string: The merged result's format" enum:"text,json,markdown,structured" default:"markdown"`
}

// An AgentOutput is what one agent wrote.
type AgentOutput struct {
	AgentName string `json:"agentName" param:"string: Who wrote it" validate:"min=1,max=200"`
	Content   string `json:"content" param:"string: What it wrote" validate:"min=1"`
}

// Synthesis is the result of synthesizeResults.
type Synthesis struct {
	Result      Output        `json:"result"`
	Attribution []Attribution `json:"attribution"`
	Conflicts   []string      `json:"conflicts"`
	Confidence  float64       `json:"confidence" param:"number: From 0 to 1"`
	FailedTasks []string      `json:"failedTasks,omitempty" param:"string[]: Ids of the tasks that were left out, having no answer"`
	TokenUsage  TokenUsage    `json:"tokenUsage" param:"object: Of the merging alone"`
}

// An Attribution says what one output gave to a [Synthesis].
type Attribution struct {
	AgentName    string `json:"agentName"`
	Contribution string `json:"contribution"`
}

type merger struct {
	Attribution []struct {
		Output       int    `json:"output" param:"integer: The output's number"`
		Contribution string `json:"contribution" param:"string: What you take from it" validate:"min=1"`
	} `json:"attribution" param:"object[]: One for each output that you use" validate:"min=1"`
	Conflicts  []string `json:"conflicts,omitempty" param:"string[]: Where the outputs disagree"`
	Result     string   `json:"result" param:"string: The merged result" validate:"min=1"`
	Confidence float64  `json:"confidence" param:"number: How well the outputs support it, from 0 to 1" validate:"min=0,max=1"`
}

const mergeInstructions = `You merge the numbered outputs of several agents into one result.
Keep every point that matters, say each once, and add no facts of your own. Where outputs disagree, report it rather than pick one silently.`

func (o *orchestrator) SynthesizeResults(ctx context.Context, in SynthesizeArgs) (Synthesis, error) {
	outputs, failed, err := o.answers(in.TaskIDs)
	if err != nil {
		return Synthesis{}, err
	}
	if outputs = slices.Concat(outputs, in.Outputs); len(outputs) == 0 {
		return Synthesis{}, fail.Argument("/outputs", "there is nothing to merge: give outputs, or the id of a task that succeeded")
	}
	prompt := new(ask.Prompt)
	for i, output := range outputs {
		prompt.Data(fmt.Sprint("output", i+1), output.AgentName+" wrote:\n"+output.Content)
	}
	if in.Instructions != "" {
		prompt.Say("Instructions for the merged result: %s", in.Instructions)
	}
	expected := expectation{Format: in.Format}
	prompt.Say("Write the text of the result field as %s.", strings.Replace(in.Format, "structured", "json", 1))
	if err := o.checkSize(prompt.String()); err != nil {
		return Synthesis{}, err
	}

	out := Synthesis{FailedTasks: failed, Result: Output{Format: expected.format()}}
	answer, err := ask.Question[merger]{
		Instructions: mergeInstructions,
		Input:        prompt,
		Temperature:  0.3,
		Limits:       []ask.Limit{ask.Range("output", len(outputs))},
		Check: func(m merger, problems *ask.Problems) {
			for _, a := range m.Attribution {
				if a.Output < 1 || a.Output > len(outputs) {
					problems.Addf("there is no output %d; they are numbered from 1 to %d", a.Output, len(outputs))
				}
			}
			var problem error
			if out.Result.Content, problem = expected.check(m.Result); problem != nil {
				problems.Addf("the result field cannot be used: %v", problem)
			}
		},
	}.Ask(ask.WithMeter(ctx, out.TokenUsage.add), o.cfg.Model)
	if err != nil {
		return Synthesis{}, err
	}
	out.Conflicts, out.Confidence = answer.Value.Conflicts, answer.Value.Confidence
	for _, a := range answer.Value.Attribution {
		out.Attribution = append(out.Attribution, Attribution{outputs[a.Output-1].AgentName, a.Contribution})
	}
	return out, nil
}

// answers returns the outputs of the tasks that succeeded, and the ids of the others.
func (o *orchestrator) answers(ids []string) (outputs []AgentOutput, failed []string, err error) {
	tasks, err := o.tasks.find(ids...)
	if err != nil {
		return nil, nil, err
	}
	for _, report := range group(tasks).Results {
		switch {
		case report.Status == Queued, report.Status == Running:
			return nil, nil, fail.ForNow(CodeTaskRunning, 0, "task %s has not finished; call waitForCompletion first", report.TaskID)
		case report.Status == Succeeded && report.Output != nil:
			outputs = append(outputs, AgentOutput{report.AgentName, report.Output.Content})
		default:
			failed = append(failed, report.TaskID)
		}
	}
	return outputs, failed, nil
}
