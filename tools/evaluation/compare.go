package evaluation

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// CompareArgs are the arguments of pairwiseCompare.
type CompareArgs struct {
	_             struct{} `tool:"Compares two responses to one request and picks the better. The judge sees them in both orders; if the two verdicts differ, the result is a TIE that says so." category:"evaluation" hints:"readonly"`
	ResponseA     string   `json:"responseA" param:"string: The first response"`
	ResponseB     string   `json:"responseB" param:"string: The second response"`
	Prompt        string   `json:"prompt" param:"string: The request that both answer"`
	Context       string   `json:"context,omitempty" param:"string: Background that the judge needs"`
	Criteria      []string `json:"criteria" param:"string[]: What to compare them on" validate:"min=1,max=50"`
	AllowTie      bool     `json:"allowTie" param:"boolean: Whether the judge may call a tie" default:"true"`
	SwapPositions bool     `json:"swapPositions" param:"boolean: Whether to ask in both orders, to expose a bias for one position" default:"true"`
}

// A Winner names the better of two responses.
type Winner string

// The winners.
const (
	A   Winner = "A"
	B   Winner = "B"
	Tie Winner = "TIE"
)

// EnumValues lists the winners for the schema.
func (Winner) EnumValues() []Winner { return []Winner{A, B, Tie} }

func (w Winner) swapped() Winner {
	switch w {
	case A:
		return B
	case B:
		return A
	}
	return w
}

// Comparison is the result of pairwiseCompare. Its texts come from the pass that showed A first.
type Comparison struct {
	Success bool `json:"success" param:"boolean: Always true; a failure is an error"`
	Verdict
	Differentiators     []string             `json:"differentiators" param:"string[]: A line for each criterion that was not tied"`
	PositionConsistency *PositionConsistency `json:"positionConsistency,omitempty" param:"object: How the two orders compare"`
	Metadata            CompareMetadata      `json:"metadata" param:"object: About this evaluation"`
}

// A Verdict is the part of a [Comparison] that the judge writes, reasons first.
type Verdict struct {
	Analysis   Analysis              `json:"analysis" param:"object: Each response on its own"`
	Comparison []CriterionComparison `json:"comparison" param:"object[]: Exactly one for each criterion"`
	Winner     Winner                `json:"winner" param:"string: The better response overall"`
	Confidence float64               `json:"confidence" param:"number: How sure the verdict is, from 0 to 1" validate:"min=0,max=1"`
}

// An Analysis looks at each response alone.
type Analysis struct {
	ResponseA Merits `json:"responseA" param:"object: Response A"`
	ResponseB Merits `json:"responseB" param:"object: Response B"`
}

// Merits are the good and bad points of a response.
type Merits struct {
	Strengths  []string `json:"strengths" param:"string[]: What it does well"`
	Weaknesses []string `json:"weaknesses" param:"string[]: What it does badly"`
}

// A CriterionComparison sets the responses side by side on one criterion.
type CriterionComparison struct {
	Criterion   string `json:"criterion" param:"string: The criterion, as given"`
	AAssessment string `json:"aAssessment" param:"string: How response A does on it"`
	BAssessment string `json:"bAssessment" param:"string: How response B does on it"`
	Reasoning   string `json:"reasoning" param:"string: What decides between them" validate:"min=1"`
	Winner      Winner `json:"winner" param:"string: The better response on this criterion"`
}

// PositionConsistency gives the winner in each order, under the caller's names for the responses.
type PositionConsistency struct {
	Consistent       bool   `json:"consistent" param:"boolean: False if the order changed the verdict"`
	FirstPassWinner  Winner `json:"firstPassWinner"`
	SecondPassWinner Winner `json:"secondPassWinner"`
}

// CompareMetadata describes a call of pairwiseCompare.
type CompareMetadata struct {
	EvaluationTimeMs int64  `json:"evaluationTimeMs"`
	Model            string `json:"model"`
	PositionsSwapped bool   `json:"positionsSwapped"`
}

const compareInstructions = `You are an impartial judge of two responses to one request.
Study each alone, then compare them on every criterion, giving your reasons before each verdict. Name the overall winner last.
Which comes first, which is longer and which sounds surer of itself do not matter.`

// PairwiseCompare picks the better of two responses.
func (j *Judge) PairwiseCompare(ctx context.Context, in CompareArgs) (Comparison, error) {
	start := time.Now()
	if err := distinct(in.Criteria); err != nil {
		return Comparison{}, err
	}
	var first, second ask.Answer[Verdict]
	passes, ctx := errgroup.WithContext(ctx)
	passes.Go(func() (err error) {
		first, err = j.compare(ctx, in, in.ResponseA, in.ResponseB)
		return err
	})
	if in.SwapPositions {
		passes.Go(func() (err error) {
			second, err = j.compare(ctx, in, in.ResponseB, in.ResponseA)
			return err
		})
	}
	if err := passes.Wait(); err != nil {
		return Comparison{}, err
	}

	out := Comparison{Success: true, Verdict: first.Value}
	if in.SwapPositions {
		out.reconcile(second.Value)
	}
	for i := range out.Comparison {
		c := &out.Comparison[i]
		if c.Criterion = in.Criteria[i]; c.Winner != Tie {
			out.Differentiators = append(out.Differentiators, fmt.Sprintf("%s: %s is better. %s", c.Criterion, c.Winner, c.Reasoning))
		}
	}
	out.Metadata = CompareMetadata{time.Since(start).Milliseconds(), first.Model, in.SwapPositions}
	return out, nil
}

// reconcile keeps only the verdicts that held when the responses changed places.
func (c *Comparison) reconcile(swapped Verdict) {
	second := swapped.Winner.swapped()
	c.PositionConsistency = &PositionConsistency{c.Winner == second, c.Winner, second}
	c.Confidence = twoDecimals((c.Confidence + swapped.Confidence) / 2)
	if c.Winner != second {
		c.Winner, c.Confidence = Tie, 0.5
	}
	for i := range c.Comparison {
		if c.Comparison[i].Winner != swapped.Comparison[i].Winner.swapped() {
			c.Comparison[i].Winner = Tie
		}
	}
}

func (j *Judge) compare(ctx context.Context, in CompareArgs, a, b string) (answer ask.Answer[Verdict], err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fail.Crashed(tooltag.CodeInternalError, "the model crashed", cause)
		}
	}()
	prompt := new(ask.Prompt).Data("request", in.Prompt).Optional("context", in.Context).
		Data("responseA", a).Data("responseB", b).JSON("criteria", in.Criteria)
	if !in.AllowTie {
		prompt.Say("The overall winner must be A or B, however close they are.")
	}
	var ordered []CriterionComparison
	answer, err = ask.Question[Verdict]{
		Instructions: compareInstructions,
		Input:        prompt,
		Temperature:  0.3,
		Limits:       []ask.Limit{ask.Exactly("comparison", len(in.Criteria)), ask.OneOf("criterion", in.Criteria)},
		Check: func(v Verdict, problems *ask.Problems) {
			ordered = perCriterion(in.Criteria, v.Comparison, func(c CriterionComparison) string { return c.Criterion }, problems)
			if v.Winner == Tie && !in.AllowTie {
				problems.Addf("a tie is not allowed: the overall winner must be A or B")
			}
		},
	}.Ask(ctx, j.model)
	answer.Value.Comparison = ordered
	return answer, err
}
