package research

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	passageLength   = 1000 // characters
	passagesPerPage = 10
)

// excerpt returns the passages of a long text that share the most with a claim, in
// their own order. A word counts for more the fewer passages have it.
func excerpt(text, claim string) string {
	type passage struct {
		index        int
		text, folded string
		score        float64
	}
	var passages []*passage
	for text != "" {
		part := firstPart(text, passageLength)
		passages = append(passages, &passage{index: len(passages), text: part, folded: strings.ToLower(part)})
		text = text[len(part):]
	}
	for _, term := range terms(claim) {
		var having []*passage
		for _, p := range passages {
			if strings.Contains(p.folded, term) {
				having = append(having, p)
			}
		}
		for _, p := range having {
			p.score += math.Log(float64(len(passages)) / float64(len(having)))
		}
	}
	slices.SortStableFunc(passages, func(a, b *passage) int { return cmp.Compare(b.score, a.score) })
	passages = passages[:min(len(passages), passagesPerPage)]
	slices.SortFunc(passages, func(a, b *passage) int { return cmp.Compare(a.index, b.index) })

	var out strings.Builder
	next := 0
	for _, p := range passages {
		if p.index != next {
			out.WriteString("\n\n[...]\n\n")
		}
		out.WriteString(p.text)
		next = p.index + 1
	}
	return out.String()
}

// terms returns the words of a claim. Chinese characters stand alone, having no spaces between them.
func terms(claim string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(claim) {
		switch {
		case unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsPunct(r):
			spaced.WriteByte(' ')
		default:
			spaced.WriteRune(r)
		}
	}
	return slices.Compact(slices.Sorted(strings.FieldsSeq(spaced.String())))
}
