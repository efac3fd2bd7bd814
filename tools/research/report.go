package research

import (
	"fmt"
	"slices"
	"strings"
)

// plainText keeps outside text from becoming HTML or a link in the report.
var plainText = strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "]", `\]`)

func oneLine(text string) string { return plainText.Replace(strings.Join(strings.Fields(text), " ")) }

// report writes a synthesis as Markdown. The references are made here, so the model cannot invent one.
func (s *Synthesis) report(in SynthesizeArgs) string {
	blocks := []string{oneLine(s.Summary)}
	section := func(title string, items []string, bullets bool) {
		if len(items) == 0 {
			return
		}
		body := strings.Join(items, "\n\n")
		if bullets {
			body = "- " + strings.Join(items, "\n- ")
		}
		blocks = append(blocks, "## "+title, body)
	}
	points := func(title string, points []Point) {
		var items []string
		for _, point := range points {
			items = append(items, oneLine(point.Text)+s.marks(point, in.CitationStyle))
		}
		section(title, items, in.Format == "bullets")
	}
	notes := func(title string, texts ...string) {
		var items []string
		for _, text := range texts {
			if text != "" {
				items = append(items, oneLine(text))
			}
		}
		section(title, items, in.Format == "bullets")
	}
	points("Insights", s.Insights)
	points("Agreements", s.Agreements)
	points("Conflicts", s.Conflicts)
	notes("Gaps", s.Gaps...)
	notes("Actions", s.Actions...)
	notes("Source quality", s.SourceQuality)

	var endnotes []string
	for _, c := range s.Citations {
		note := fmt.Sprintf("%s: “%s”", oneLine(c.Source), oneLine(c.Quote))
		switch in.CitationStyle {
		case "footnote":
			blocks = append(blocks, fmt.Sprintf("[^%d]: %s", c.ID, note))
		case "endnote":
			endnotes = append(endnotes, fmt.Sprintf("%d. %s", c.ID, note))
		}
	}
	section("Notes", endnotes, false)
	return strings.Join(blocks, "\n\n")
}

func (s *Synthesis) marks(point Point, style string) string {
	var marks []string
	for _, id := range point.Citations {
		mark := " (" + oneLine(s.Citations[id-1].Source) + ")"
		switch style {
		case "footnote":
			mark = fmt.Sprintf("[^%d]", id)
		case "endnote":
			mark = fmt.Sprintf(" [%d]", id)
		}
		if !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return strings.Join(marks, "")
}
