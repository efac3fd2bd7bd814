package evaluation

import (
	"context"
	"math"

	"github.com/tooltag/tooltag/tools/internal/ask"
)

// CriteriaArgs are the arguments of extractCriteria.
type CriteriaArgs struct {
	_                   struct{} `tool:"Works out the criteria by which a task's result should be judged, with suggested weights. They can be passed to directScore as they are." category:"evaluation" hints:"readonly"`
	Task                string   `json:"task" param:"string: The task whose result will be judged" validate:"min=1"`
	Domain              string   `json:"domain,omitempty" param:"string: The field that it belongs to"`
	QualityExpectations string   `json:"qualityExpectations,omitempty" param:"string: What a good result must achieve"`
	MaxCriteria         int      `json:"maxCriteria" param:"integer: Most criteria to return" default:"6" validate:"min=1,max=20"`
}

// Criteria is the result of extractCriteria.
type Criteria struct {
	Criteria []Criterion `json:"criteria" param:"object[]: The criteria, with weights that add up to 1 but for rounding"`
}

type proposal struct {
	Criteria []struct {
		Name        string `json:"name" param:"string: A short name" validate:"min=1,max=200"`
		Description string `json:"description" param:"string: What it measures, and why that matters to the task" validate:"min=1"`
		Importance  int    `json:"importance" param:"integer: From 1 (minor) to 5 (decisive)" validate:"min=1,max=5"`
	} `json:"criteria" param:"object[]: The criteria, most important first" validate:"min=1"`
}

const criteriaInstructions = `You design evaluations. Given a task, name the qualities that tell a good result from a bad one.
Each criterion measures one thing, can be judged from the result alone, and overlaps no other. Do not carry out the task.`

// ExtractCriteria proposes weighted criteria for a task.
func (j *Judge) ExtractCriteria(ctx context.Context, in CriteriaArgs) (Criteria, error) {
	answer, err := ask.Question[proposal]{
		Instructions: criteriaInstructions,
		Input: new(ask.Prompt).Data("task", in.Task).Optional("domain", in.Domain).
			Optional("expectations", in.QualityExpectations).Say("Give at most %d criteria.", in.MaxCriteria),
		Temperature: 0.3,
		Limits:      []ask.Limit{ask.AtMost("criteria", in.MaxCriteria)},
		Check: func(p proposal, problems *ask.Problems) {
			if len(p.Criteria) > in.MaxCriteria {
				problems.Addf("there are %d criteria, and at most %d are wanted", len(p.Criteria), in.MaxCriteria)
			}
			var names []string
			for _, c := range p.Criteria {
				names = append(names, c.Name)
			}
			if distinct(names) != nil {
				problems.Addf("each criterion needs a name of its own")
			}
		},
	}.Ask(ctx, j.model)
	if err != nil {
		return Criteria{}, err
	}
	var total float64
	for _, c := range answer.Value.Criteria {
		total += float64(c.Importance)
	}
	var out Criteria
	for _, c := range answer.Value.Criteria {
		out.Criteria = append(out.Criteria, Criterion{c.Name, c.Description, math.Round(float64(c.Importance)/total*1e4) / 1e4})
	}
	return out, nil
}
