package evaluation

import (
	"context"
	"strconv"
	"time"

	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// ScoreArgs are the arguments of directScore.
type ScoreArgs struct {
	_        struct{}     `tool:"Scores one response against weighted criteria, with evidence and a reason for each score. Use it where quality can be judged without a rival response." category:"evaluation" hints:"readonly"`
	Response string       `json:"response" param:"string: The response to score"`
	Prompt   string       `json:"prompt" param:"string: The request that the response answers"`
	Context  string       `json:"context,omitempty" param:"string: Background that the judge needs, such as a reference answer"`
	Criteria []Criterion  `json:"criteria" param:"object[]: What to score" validate:"min=1,max=50"`
	Rubric   *ScoreRubric `json:"rubric,omitempty" param:"object: The scale and what its levels mean"`
}

// A Criterion is one quality to score.
type Criterion struct {
	Name        string  `json:"name" param:"string: A short name, different from the others" validate:"min=1,max=200"`
	Description string  `json:"description" param:"string: What it measures"`
	Weight      float64 `json:"weight" param:"number: Its share of the weighted score, relative to the other weights" default:"1" validate:"min=0,max=1"`
}

// A ScoreRubric sets the scale of directScore.
type ScoreRubric struct {
	Scale             Scale             `json:"scale" param:"string: The range of scores" default:"1-5"`
	LevelDescriptions map[string]string `json:"levelDescriptions,omitempty" param:"object: What each score means, keyed by the score"`
}

// Scores is the result of directScore.
type Scores struct {
	Success       bool          `json:"success" param:"boolean: Always true; a failure is an error"`
	Scores        []Score       `json:"scores" param:"object[]: One for each criterion, in the order given"`
	OverallScore  float64       `json:"overallScore" param:"number: The mean score"`
	WeightedScore float64       `json:"weightedScore" param:"number: The weighted mean score"`
	Summary       Summary       `json:"summary" param:"object: The judge's view of the whole"`
	Metadata      ScoreMetadata `json:"metadata" param:"object: About this evaluation"`
}

// A Score is the judgement on one criterion.
type Score struct {
	Judgement
	MaxScore int `json:"maxScore" param:"integer: The top of the scale"`
}

// A Judgement is the part of a [Score] that the judge writes, reasons first.
type Judgement struct {
	Criterion     string   `json:"criterion" param:"string: The criterion's name, as given"`
	Evidence      []string `json:"evidence" param:"string[]: What in the response bears on it"`
	Justification string   `json:"justification" param:"string: How the evidence leads to the score" validate:"min=1"`
	Score         int      `json:"score" param:"integer: A score on the scale; higher is better"`
	Improvement   string   `json:"improvement" param:"string: The one change that would help most"`
}

// A Summary is the judge's view of a whole response.
type Summary struct {
	Assessment string   `json:"assessment" param:"string: The verdict in a few sentences"`
	Strengths  []string `json:"strengths" param:"string[]: What it does well"`
	Weaknesses []string `json:"weaknesses" param:"string[]: What it does badly"`
	Priorities []string `json:"priorities" param:"string[]: What to fix, most important first"`
}

// ScoreMetadata describes a call of directScore.
type ScoreMetadata struct {
	EvaluationTimeMs int64  `json:"evaluationTimeMs"`
	Model            string `json:"model"`
	CriteriaCount    int    `json:"criteriaCount"`
}

type scoring struct {
	Scores  []Judgement `json:"scores" param:"object[]: Exactly one for each criterion"`
	Summary Summary     `json:"summary" param:"object: Your view of the whole response"`
}

const scoreInstructions = `You are an impartial judge. Score a response against each criterion separately.
For each one, first collect evidence from the response, then reason from it, and only then choose the score.
Judge what the response does for the request. Length, a confident tone and praise of itself earn nothing.`

// DirectScore scores a response against each criterion.
func (j *Judge) DirectScore(ctx context.Context, in ScoreArgs) (Scores, error) {
	start := time.Now()
	var names []string
	var totalWeight float64
	for _, c := range in.Criteria {
		names = append(names, c.Name)
		totalWeight += c.Weight
	}
	if err := distinct(names); err != nil {
		return Scores{}, err
	}
	if totalWeight == 0 {
		return Scores{}, fail.Argument("/criteria", "at least one weight must be above 0")
	}
	top, prompt, err := in.prompt()
	if err != nil {
		return Scores{}, err
	}

	var ordered []Judgement
	answer, err := ask.Question[scoring]{
		Instructions: scoreInstructions,
		Input:        prompt,
		Temperature:  0.3,
		Limits:       []ask.Limit{ask.Exactly("scores", len(names)), ask.OneOf("criterion", names), ask.Range("score", top)},
		Check: func(answer scoring, problems *ask.Problems) {
			ordered = perCriterion(names, answer.Scores, func(s Judgement) string { return s.Criterion }, problems)
			for _, s := range ordered {
				if s.Score < 1 || s.Score > top {
					problems.Addf("the score for %q is %d, and must be from 1 to %d", s.Criterion, s.Score, top)
				}
			}
		},
	}.Ask(ctx, j.model)
	if err != nil {
		return Scores{}, err
	}

	out := Scores{Success: true, Summary: answer.Value.Summary}
	var sum, weightedSum float64
	for i, s := range ordered {
		s.Criterion = names[i]
		out.Scores = append(out.Scores, Score{s, top})
		sum += float64(s.Score)
		weightedSum += float64(s.Score) * in.Criteria[i].Weight
	}
	out.OverallScore = twoDecimals(sum / float64(len(names)))
	out.WeightedScore = twoDecimals(weightedSum / totalWeight)
	out.Metadata = ScoreMetadata{time.Since(start).Milliseconds(), answer.Model, len(names)}
	return out, nil
}

func (in ScoreArgs) prompt() (top int, prompt *ask.Prompt, err error) {
	var rubric ScoreRubric
	if in.Rubric != nil {
		rubric = *in.Rubric
	}
	top = rubric.Scale.top()
	for level := range rubric.LevelDescriptions {
		if score, err := strconv.Atoi(level); err != nil || score < 1 || score > top {
			return 0, nil, fail.Argument("/rubric/levelDescriptions", "%.20q is not a score from 1 to %d", level, top)
		}
	}
	prompt = new(ask.Prompt).Data("request", in.Prompt).Optional("context", in.Context).
		Data("response", in.Response).JSON("criteria", in.Criteria)
	if len(rubric.LevelDescriptions) > 0 {
		prompt.JSON("levels", rubric.LevelDescriptions)
	}
	return top, prompt.Say("Give each criterion a whole score from 1 (worst) to %d (best).", top), nil
}
