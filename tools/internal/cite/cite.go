// Package cite checks that what a model quotes is really in its source.
package cite

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tooltag/tooltag/tools/internal/ask"
)

var (
	linkTarget = regexp.MustCompile(`!?\[([^\[\]]*)\]\([^()]*\)`)
	// A token is a number, a character of a script that has no spaces, a word, or a sign that is not Markdown's.
	token   = regexp.MustCompile(`(?:\B-)?\d+(?:[.,]\d+)*|[` + unspaced + `]|(?:[^\P{L}` + unspaced + `]\pM*)+|[^\s\pZ\p{Cf}*_\\` + "`]")
	typeset = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "–", "-", "—", "-", "−", "-", "‑", "-", "…", "...")

	quotation = regexp.MustCompile(`"([^"\n]*)"|“([^”\n]*)”`)
	reference = regexp.MustCompile(`https?://[^\s<>"'()\[\]]*[^\s<>"'()\[\].,;:!?*]|\B\[\^?\d+\]`)
)

const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

// A Source is a text that may be quoted.
type Source struct{ text, folded string }

// NewSource prepares a text for checking quotations.
func NewSource(text string) Source { return Source{text, fold(text)} }

// fold evens out case, spacing, typography and Markdown, and puts a space round each token.
func fold(text string) string {
	text = linkTarget.ReplaceAllString(text, "$1")
	text = strings.ToLower(typeset.Replace(norm.NFC.String(html.UnescapeString(text))))
	return " " + strings.Join(token.FindAllString(text, -1), " ") + " "
}

// Has reports whether quote is an unbroken run of whole words in the source.
// A full stop that the quoter put at its end does not count.
func (s Source) Has(quote string) bool {
	hasWord := strings.ContainsFunc(quote, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	folded := fold(strings.TrimRight(quote, ".,; \n"))
	return hasWord && strings.Contains(s.folded, folded)
}

// Sources are numbered from 1, as the model saw them.
type Sources []Source

// Check notes a problem unless source number id exists and has the quotation.
func (s Sources) Check(id int, quote string, problems *ask.Problems) {
	if id < 1 || id > len(s) {
		problems.Addf("there is no source %d; they are numbered from 1 to %d", id, len(s))
	} else if !s[id-1].Has(quote) {
		problems.Addf("source %d does not contain %.200q; copy one unbroken passage exactly, or leave it out", id, quote)
	}
}

// CheckProse notes each URL, numbered reference and quotation in the model's own words that no
// source has. Quotation marks round fewer than four words name a term, and quote nobody.
func (s Sources) CheckProse(prose string, problems *ask.Problems) {
	for _, found := range reference.FindAllString(prose, -1) {
		if !slices.ContainsFunc(s, func(in Source) bool { return slices.Contains(reference.FindAllString(in.text, -1), found) }) {
			problems.Addf("%.200q is in none of the sources; write no links or reference numbers of your own", found)
		}
	}
	for _, match := range quotation.FindAllStringSubmatch(prose, -1) {
		quote := match[1] + match[2]
		if len(strings.Fields(quote)) >= 4 && !slices.ContainsFunc(s, func(in Source) bool { return in.Has(quote) }) {
			problems.Addf("no source contains the quotation %.200q", quote)
		}
	}
}
