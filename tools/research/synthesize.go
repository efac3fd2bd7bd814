package research

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/cite"
)

// SynthesizeArgs are the arguments of synthesize.
type SynthesizeArgs struct {
	_             struct{}  `tool:"Combines findings from several sources into a report with citations, showing where they agree, where they conflict and what is missing. It reads nothing but the findings given." category:"research" hints:"readonly"`
	Findings      []Finding `json:"findings" param:"object[]: What was found" validate:"min=1,max=100"`
	Questions     []string  `json:"questions,omitempty" param:"string[]: What the report should answer"`
	Format        string    `json:"format" param:"string: Whether the report's points are paragraphs or bullets" enum:"narrative,bullets" default:"narrative"`
	CitationStyle string    `json:"citationStyle" param:"string: How the report names its sources" enum:"inline,footnote,endnote" default:"inline"`
	Length        string    `json:"length" param:"string: How much to write" enum:"brief,standard,comprehensive" default:"standard"`
}

// A Finding is material from one source.
type Finding struct {
	Source  string `json:"source" param:"string: The source's URL or name" validate:"min=1,max=2000"`
	Date    string `json:"date,omitempty" param:"string: When it was published"`
	Type    string `json:"type,omitempty" param:"string: The kind of source, such as paper or news"`
	Content string `json:"content" param:"string: What it says, in its own words" validate:"min=1"`
}

// Synthesis is the result of synthesize.
type Synthesis struct {
	Summary       string     `json:"summary"`
	Insights      []Point    `json:"insights"`
	Agreements    []Point    `json:"agreements"`
	Conflicts     []Point    `json:"conflicts"`
	Gaps          []string   `json:"gaps"`
	Actions       []string   `json:"actions"`
	SourceQuality string     `json:"sourceQuality"`
	Citations     []Citation `json:"citations"`
	Report        string     `json:"report" param:"string: All of the above as Markdown"`
}

// A Point is a statement and its evidence.
type Point struct {
	Text      string `json:"text"`
	Citations []int  `json:"citations" param:"integer[]: The id of each citation that backs it"`
}

// A Citation is a passage that was found in the finding from Source.
type Citation struct {
	ID     int    `json:"id"`
	Source string `json:"source"`
	Date   string `json:"date,omitempty"`
	Quote  string `json:"quote"`
}

type draft struct {
	Insights      []draftPoint `json:"insights" param:"object[]: The main things learned, by theme"`
	Agreements    []draftPoint `json:"agreements,omitempty" param:"object[]: What several sources say alike"`
	Conflicts     []draftPoint `json:"conflicts,omitempty" param:"object[]: Where sources differ, with evidence for each side"`
	Gaps          []string     `json:"gaps,omitempty" param:"string[]: What the sources leave unanswered"`
	Actions       []string     `json:"actions,omitempty" param:"string[]: What the reader should do next"`
	SourceQuality string       `json:"sourceQuality,omitempty" param:"string: How far the sources can be trusted"`
	Summary       string       `json:"summary" param:"string: The answer, drawn from the points above" validate:"min=1"`
}

type draftPoint struct {
	Evidence []struct {
		Source int    `json:"source" param:"integer: The source's number"`
		Quote  string `json:"quote" param:"string: One unbroken passage, copied exactly from that source's content"`
	} `json:"evidence" param:"object[]: The passages that back the point" validate:"min=1"`
	Text string `json:"text" param:"string: The point in your own words, without reference numbers" validate:"min=1"`
}

const synthesizeInstructions = `You combine numbered sources into one account, using nothing that you know from elsewhere.
Arrange it by theme, not by source, and back every point with passages copied from the sources.
Show a conflict rather than settle it by guessing, and name a gap rather than fill it.`

// Synthesize combines findings into a report.
func (r *Researcher) Synthesize(ctx context.Context, in SynthesizeArgs) (Synthesis, error) {
	prompt := new(ask.Prompt)
	var contents, shown cite.Sources
	for i, f := range in.Findings {
		about := strings.TrimSpace(strings.Join([]string{f.Source, f.Date, f.Type}, " "))
		prompt.Data(fmt.Sprint("source", i+1), about+"\n\n"+f.Content)
		contents = append(contents, cite.NewSource(f.Content))
		shown = append(shown, contents[i], cite.NewSource(about))
	}
	for _, question := range in.Questions {
		prompt.Data("question", question)
		shown = append(shown, cite.NewSource(question))
	}
	words := map[string]int{"brief": 150, "standard": 500, "comprehensive": 1500}
	prompt.Say("Answer any questions above. Write up to about %d words, not counting quotations.", words[in.Length])

	answer, err := ask.Question[draft]{
		Instructions: synthesizeInstructions,
		Input:        prompt,
		Temperature:  0.3,
		Limits:       []ask.Limit{ask.Range("source", len(in.Findings))},
		Check: func(d draft, problems *ask.Problems) {
			prose := slices.Concat(d.Gaps, d.Actions, []string{d.SourceQuality, d.Summary})
			for _, point := range slices.Concat(d.Insights, d.Agreements, d.Conflicts) {
				prose = append(prose, point.Text)
				for _, e := range point.Evidence {
					contents.Check(e.Source, e.Quote, problems)
				}
			}
			shown.CheckProse(strings.Join(prose, "\n"), problems)
		},
	}.Ask(ctx, r.model)
	if err != nil {
		return Synthesis{}, err
	}
	d := answer.Value
	out := Synthesis{Summary: d.Summary, Gaps: d.Gaps, Actions: d.Actions, SourceQuality: d.SourceQuality}
	out.Insights = out.cite(d.Insights, in.Findings)
	out.Agreements = out.cite(d.Agreements, in.Findings)
	out.Conflicts = out.cite(d.Conflicts, in.Findings)
	out.Report = out.report(in)
	return out, nil
}

// cite numbers the evidence of each point, in order of first use.
func (s *Synthesis) cite(drafts []draftPoint, findings []Finding) []Point {
	var points []Point
	for _, d := range drafts {
		point := Point{Text: d.Text}
		for _, e := range d.Evidence {
			f := findings[e.Source-1]
			id := 1 + slices.IndexFunc(s.Citations, func(c Citation) bool { return c.Source == f.Source && c.Quote == e.Quote })
			if id == 0 {
				id = len(s.Citations) + 1
				s.Citations = append(s.Citations, Citation{id, f.Source, f.Date, e.Quote})
			}
			if !slices.Contains(point.Citations, id) {
				point.Citations = append(point.Citations, id)
			}
		}
		points = append(points, point)
	}
	return points
}
