// Package evaluation provides tools with which a language model judges text:
// directScore, pairwiseCompare, generateRubric and extractCriteria.
//
// The judge's answer is typed and checked, and goes back for correction if it is bad. Totals are
// computed here, not by the judge. A failure is an error, never a zero or a tie.
package evaluation

import (
	"fmt"
	"math"
	"strings"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// CodeNotConfigured is the error code of a call made without [Config.Model].
const CodeNotConfigured = fail.CodeNotConfigured

// Config sets up the evaluation tools.
type Config struct {
	Model agent.Model // the judge
}

// Judge is the service that holds the evaluation tools. It is safe for concurrent use.
type Judge struct{ model agent.Model }

// New returns the evaluation tools, for [tooltag.Registry.Register].
func New(cfg Config) *Judge { return &Judge{model: cfg.Model} }

// A Scale is a range of whole scores that starts at 1.
type Scale string

// The scales.
const (
	OneToThree Scale = "1-3"
	OneToFive  Scale = "1-5"
	OneToTen   Scale = "1-10"
)

// EnumValues lists the scales for the schema.
func (Scale) EnumValues() []Scale { return []Scale{OneToThree, OneToFive, OneToTen} }

func (s Scale) top() int {
	switch s {
	case OneToThree:
		return 3
	case OneToTen:
		return 10
	}
	return 5
}

// key is the form in which the names of criteria are compared.
func key(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// distinct refuses a list of criteria that the judge's answer could not be matched to.
func distinct(names []string) error {
	seen := map[string]bool{}
	for i, name := range names {
		if key(name) == "" || seen[key(name)] {
			return fail.Argument(fmt.Sprintf("/criteria/%d", i), "each criterion needs a name of its own")
		}
		seen[key(name)] = true
	}
	return nil
}

// perCriterion returns the judge's entries in the order of names, and notes any that is missing, repeated or unknown.
func perCriterion[T any](names []string, entries []T, nameOf func(T) string, problems *ask.Problems) []T {
	byName := map[string][]T{}
	for _, entry := range entries {
		byName[key(nameOf(entry))] = append(byName[key(nameOf(entry))], entry)
	}
	var ordered []T
	for _, name := range names {
		found := byName[key(name)]
		if len(found) != 1 {
			problems.Addf("criterion %q must appear once, and appears %d times", name, len(found))
		}
		ordered = append(ordered, found...)
		delete(byName, key(name))
	}
	for _, entry := range entries {
		if byName[key(nameOf(entry))] != nil {
			problems.Addf("%.100q is not one of the criteria", nameOf(entry))
		}
	}
	return ordered
}

func twoDecimals(x float64) float64 { return math.Round(x*100) / 100 }
