package evaluation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tooltag/tooltag/tools/internal/ask"
)

// RubricArgs are the arguments of generateRubric.
type RubricArgs struct {
	_                    struct{} `tool:"Writes a scoring rubric for one criterion: what each score means, how to apply it, and what to do in hard cases." category:"evaluation" hints:"readonly"`
	CriterionName        string   `json:"criterionName" param:"string: The criterion's name" validate:"min=1"`
	CriterionDescription string   `json:"criterionDescription" param:"string: What it measures"`
	Scale                Scale    `json:"scale" param:"string: The range of scores" default:"1-5"`
	Domain               string   `json:"domain,omitempty" param:"string: The field in which it will be used, such as medical writing"`
	IncludeExamples      bool     `json:"includeExamples" param:"boolean: Whether each level gets an example" default:"true"`
	Strictness           string   `json:"strictness" param:"string: How hard a high score is to earn" enum:"lenient,balanced,strict" default:"balanced"`
}

// Rubric is the result of generateRubric.
type Rubric struct {
	Success   bool            `json:"success" param:"boolean: Always true; a failure is an error"`
	Criterion RubricCriterion `json:"criterion" param:"object: The criterion, as given"`
	Scale     RubricScale     `json:"scale" param:"object: The range of scores"`
	Guide
	Metadata RubricMetadata `json:"metadata" param:"object: About this rubric"`
}

// A RubricCriterion is what a rubric measures.
type RubricCriterion struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// A RubricScale spells out a [Scale].
type RubricScale struct {
	Min  int   `json:"min"`
	Max  int   `json:"max"`
	Type Scale `json:"type"`
}

// A Guide is the part of a [Rubric] that the model writes.
type Guide struct {
	Levels            []Level    `json:"levels" param:"object[]: Exactly one for each score, lowest first"`
	ScoringGuidelines []string   `json:"scoringGuidelines" param:"string[]: How to apply the levels consistently"`
	EdgeCases         []EdgeCase `json:"edgeCases" param:"object[]: Cases that the levels leave in doubt"`
}

// A Level says what one score means.
type Level struct {
	Score           int      `json:"score" param:"integer: The score"`
	Label           string   `json:"label" param:"string: A word or two for it" validate:"min=1"`
	Description     string   `json:"description" param:"string: What earns it" validate:"min=1"`
	Characteristics []string `json:"characteristics" param:"string[]: Signs that a reader can observe"`
	Example         string   `json:"example,omitempty" param:"string: A short response that would earn it"`
}

// An EdgeCase settles a doubtful case.
type EdgeCase struct {
	Situation string `json:"situation" param:"string: The case"`
	Guidance  string `json:"guidance" param:"string: How to score it"`
}

// RubricMetadata describes a call of generateRubric.
type RubricMetadata struct {
	Domain           string `json:"domain"`
	Strictness       string `json:"strictness"`
	GenerationTimeMs int64  `json:"generationTimeMs"`
}

const rubricInstructions = `You write scoring rubrics. Two people who apply yours to one response should reach the same score.
Describe each level by what can be observed, leave no gap or overlap between neighbours, and use the terms of the domain.
A lenient rubric gives credit for a fair attempt, a balanced one expects competent work, and a strict one keeps its top score for faultless work.`

// GenerateRubric writes a rubric with one level for each score.
func (j *Judge) GenerateRubric(ctx context.Context, in RubricArgs) (Rubric, error) {
	start, top := time.Now(), in.Scale.top()
	criterion := RubricCriterion{in.CriterionName, in.CriterionDescription}
	prompt := new(ask.Prompt).JSON("criterion", criterion).Optional("domain", in.Domain).
		Say("Write a %s rubric with one level for each score from 1 (worst) to %d (best).", in.Strictness, top)
	limits := []ask.Limit{ask.Exactly("levels", top), ask.Range("score", top)}
	if in.IncludeExamples {
		limits = append(limits, ask.Require("example", "characteristics"))
		prompt.Say("Give every level an example.")
	} else {
		prompt.Say("Leave out examples.")
	}
	answer, err := ask.Question[Guide]{
		Instructions: rubricInstructions,
		Input:        prompt,
		Temperature:  0.4,
		Limits:       limits,
		Check:        in.check,
	}.Ask(ctx, j.model)
	if err != nil {
		return Rubric{}, err
	}
	guide := answer.Value
	slices.SortFunc(guide.Levels, func(a, b Level) int { return cmp.Compare(a.Score, b.Score) })
	if !in.IncludeExamples {
		for i := range guide.Levels {
			guide.Levels[i].Example = ""
		}
	}
	return Rubric{
		Success:   true,
		Criterion: criterion,
		Scale:     RubricScale{1, top, in.Scale},
		Guide:     guide,
		Metadata:  RubricMetadata{in.Domain, in.Strictness, time.Since(start).Milliseconds()},
	}, nil
}

func (in RubricArgs) check(guide Guide, problems *ask.Problems) {
	top, levels := in.Scale.top(), map[int]int{}
	for _, level := range guide.Levels {
		levels[level.Score]++
		if level.Score < 1 || level.Score > top {
			problems.Addf("score %d is not on the scale from 1 to %d", level.Score, top)
		} else if in.IncludeExamples && level.Example == "" {
			problems.Addf("the level for score %d needs an example", level.Score)
		}
	}
	for score := 1; score <= top; score++ {
		if levels[score] != 1 {
			problems.Addf("score %d must have one level, and has %d", score, levels[score])
		}
	}
}
