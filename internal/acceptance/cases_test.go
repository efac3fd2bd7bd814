package acceptance_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

type box struct {
	W int `json:"w"`
	H int `json:"h"`
}

type caseArgs struct {
	Query   string        `json:"query"`
	MaxRows int           `json:"max_rows" default:"10" validate:"min=1,max=100"`
	ID      int64         `json:"id,omitempty"`
	Order   string        `json:"order,omitempty" enum:"asc,desc"`
	Purge   *bool         `json:"purge,omitempty"`
	Tags    []string      `json:"tags,omitempty"`
	Box     *box          `json:"box,omitempty"`
	Since   *time.Time    `json:"since,omitempty"`
	Wait    time.Duration `json:"wait,omitempty"`
}

type argumentCase struct {
	Name, Tool, Arguments string
	Want                  json.RawMessage
	Repaired, GoOnly      bool
	Code                  tooltag.Code
	Paths                 []string
}

func argumentCases(t testing.TB) []argumentCase {
	cases := readLines[argumentCase](t, "testdata/arguments.jsonl")
	require.Len(t, cases, 55)
	// Here the Go type says more than the schema does: times, durations and overflow.
	goOnly := []string{
		"keep: duration", "repair: space in a time", "refuse: blank filter on a write", "refuse: overflow",
		"refuse: day and month", "refuse: no zone", "refuse: bare number for a duration",
	}
	for i, c := range cases {
		cases[i].GoOnly = slices.Contains(goOnly, c.Name)
	}
	return append(cases, readLines[argumentCase](t, "testdata/variants.jsonl")...)
}

func TestArgumentCases(t *testing.T) {
	schema := echo[caseArgs]("any").Definition().InputSchema
	for _, c := range argumentCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			hints := tooltag.WithHints(tooltag.Hints{ReadOnly: c.Tool == "find"})
			check := func(tool *tooltag.Tool, runs *int) tooltag.ToolResult {
				res := register(t, tool, hints).Invoke(t.Context(), c.Tool, c.Arguments)
				if c.Want == nil {
					require.Zero(t, *runs, "ran with %s", res.Text())
					require.False(t, res.Success)
					if c.Code != "" {
						failed(t, res, c.Code)
					}
					assert.NotEqual(t, tooltag.CodeInternalError, res.Error.Code)
					assert.Subset(t, pathsOf(*res.Error), c.Paths, res.Text())
					assert.NotRegexp(t, `int64|\*bool|\[\]string|time\.|caseArgs|acceptance_test|strconv|jsontext`, res.Text())
					return res
				}
				sameJSON(t, string(c.Want), succeeded(t, res))
				assert.Equal(t, 1, *runs)
				if !strings.HasPrefix(c.Name, "either:") {
					assert.Equal(t, c.Repaired, len(res.Metadata.Repairs) > 0, "repairs: %q", res.Metadata.Repairs)
				}
				return res
			}

			var goRuns, rawRuns int
			fromGo := check(tooltag.Func(c.Tool, "Returns its arguments", func(_ context.Context, in caseArgs) (caseArgs, error) {
				goRuns++
				return in, nil
			}), &goRuns)
			if c.GoOnly {
				return
			}
			def := tooltag.Definition{Name: c.Tool, Description: "Returns its arguments", InputSchema: schema}
			fromRaw := check(tooltag.Raw(def, func(_ context.Context, call tooltag.Call) (any, error) {
				rawRuns++
				return call.Arguments, nil
			}), &rawRuns)
			if c.Want == nil {
				assert.Equal(t, fromGo.Error.Message, fromRaw.Error.Message, "one wording for both kinds")
				assert.ElementsMatch(t, fromGo.Error.Issues, fromRaw.Error.Issues, "one wording for both kinds")
			}
		})
	}
}

func TestExactArgumentsRefusesEveryRepair(t *testing.T) {
	for kind, tool := range echoes[caseArgs]("remove", tooltag.ExactArguments(), readOnly()) {
		registry := register(t, tool)
		for _, c := range argumentCases(t) {
			if c.Want == nil || strings.HasPrefix(c.Name, "either:") || c.GoOnly && kind == "raw" {
				continue
			}
			res := registry.Invoke(t.Context(), "remove", c.Arguments)
			assert.Equal(t, !c.Repaired, res.Success, "%s, %s: %s", kind, c.Name, res.Text())
			assert.Empty(t, res.Metadata.Repairs, c.Name)
		}
	}
}
