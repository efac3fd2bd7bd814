package research

import (
	"context"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/cite"
)

// ClaimsArgs are the arguments of extractClaims.
type ClaimsArgs struct {
	_          struct{}    `tool:"Lists the separate claims that a text makes, each with the passage that makes it. It does not say whether they are true; verifyClaim does." category:"research" hints:"readonly"`
	Text       string      `json:"text" param:"string: The text to examine" validate:"min=1"`
	ClaimTypes []ClaimType `json:"claimTypes,omitempty" param:"string[]: The kinds of claim wanted; all kinds if left out"`
	MaxClaims  int         `json:"maxClaims" param:"integer: Most claims to return" default:"20" validate:"min=1,max=100"`
}

// A ClaimType is a kind of claim.
type ClaimType string

// EnumValues lists the kinds of claim.
func (ClaimType) EnumValues() []ClaimType {
	return []ClaimType{"factual", "statistical", "causal", "predictive", "opinion"}
}

// Claims is the result of extractClaims.
type Claims struct {
	Claims []Claim `json:"claims" param:"object[]: The claims, most important first"`
}

// A Claim is one thing that a text asserts.
type Claim struct {
	Context    string    `json:"context" param:"string: The passage that makes the claim, copied exactly from the text"`
	Claim      string    `json:"claim" param:"string: The claim as one sentence that can be understood without the text" validate:"min=1"`
	Type       ClaimType `json:"type" param:"string: The kind of claim"`
	Confidence float64   `json:"confidence" param:"number: How clearly the text asserts it, from 0 to 1" validate:"min=0,max=1"`
}

const claimsInstructions = `You list the claims that a text makes, whether or not they are true.
Give each a single assertion, replace pronouns with what they stand for, and keep the text's numbers and hedges.
Add nothing that the text does not say. If it claims nothing, give an empty list.`

// ExtractClaims lists the claims in a text.
func (r *Researcher) ExtractClaims(ctx context.Context, in ClaimsArgs) (Claims, error) {
	prompt := new(ask.Prompt).Data("text", in.Text).Say("Give at most %d claims.", in.MaxClaims)
	if len(in.ClaimTypes) > 0 {
		prompt.Say("Only these kinds are wanted: %v.", in.ClaimTypes)
	}
	text := cite.NewSource(in.Text)
	var wanted []Claim
	_, err := ask.Question[Claims]{
		Instructions: claimsInstructions,
		Input:        prompt,
		Temperature:  0.2,
		Check: func(answer Claims, problems *ask.Problems) {
			wanted = nil
			for _, claim := range answer.Claims {
				repeated := slices.ContainsFunc(wanted, func(c Claim) bool { return strings.EqualFold(c.Claim, claim.Claim) })
				if repeated || len(wanted) == in.MaxClaims || len(in.ClaimTypes) > 0 && !slices.Contains(in.ClaimTypes, claim.Type) {
					continue
				}
				if wanted = append(wanted, claim); !text.Has(claim.Context) {
					problems.Addf("the text does not contain %.200q; copy one unbroken passage exactly", claim.Context)
				}
			}
		},
	}.Ask(ctx, r.model)
	if err != nil {
		return Claims{}, err
	}
	return Claims{wanted}, nil
}
