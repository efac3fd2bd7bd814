package cite_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag/tools/internal/cite"
)

func TestHas(t *testing.T) {
	source := cite.NewSource("The **bridge** is\n[unsafe](https://example.com/a) at -5 degrees; it’s 3.5 km &gt; 2\\*3 km. Café open. 東京は首都です。")
	for quote, want := range map[string]bool{
		"the bridge is unsafe.": true, "The **bridge** is [unsafe](https://example.com/a)": true, "it's 3.5 km > 2*3 km": true,
		"Cafe\u0301 open": true, "首都": true, "at −5 degrees": true,
		"safe": false, "5 km": false, "5 degrees": false, "23 km": false, "3.5 km < 2*3 km": false,
		"The bridge ... degrees": false, "bridge unsafe": false, "": false, "**": false, ";": false,
	} {
		assert.Equal(t, want, source.Has(quote), quote)
	}
}

func TestAnyRunOfWordsIsAQuotation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`["(*]?[a-zA-Zé0-9語]{1,6}[.,)*]?`), 1, 12).Draw(t, "words")
		from := rapid.IntRange(0, len(words)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(words)).Draw(t, "to")
		assert.True(t, cite.NewSource(strings.Join(words, "\n")).Has(strings.Join(words[from:to], " ")))
	})
}
