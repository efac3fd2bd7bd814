package placeholder_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/internal/placeholder"
)

// show writes parts with each name between the given marks.
func show(parts []placeholder.Part, open, shut string) string {
	var b strings.Builder
	for _, p := range parts {
		if p.IsName {
			p.Text = open + p.Text + shut
		}
		b.WriteString(p.Text)
	}
	return b.String()
}

var cases = map[string]string{
	"":                  "",
	"{a}{b}":            "<a><b>",
	"/x/{user-id}.json": "/x/<user-id>.json",
	"{prénom} {a.b}":    "<prénom> <a.b>",
	`{"n":{n}}`:         `{"n":<n>}`,
	"{print $1} {} {1}": "{print $1} {} {1}",
	"{{name}} {{.ID}}":  "{{name}} {{.ID}}",
	`\{print} \d{2} \`:  `{print} \d{2} \`,
	"{{a} {b":           "{<a> {b",
}

func TestParse(t *testing.T) {
	for text, want := range cases {
		assert.Equal(t, want, show(placeholder.Parse(text), "<", ">"), text)
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts := placeholder.Parse(text)
		for i, p := range parts {
			require.NotEmpty(t, p.Text)
			if p.IsName {
				require.True(t, placeholder.IsName(p.Text))
				require.Contains(t, text, "{"+p.Text+"}")
			} else if i > 0 {
				require.True(t, parts[i-1].IsName)
			}
		}
		// Nothing is lost but the backslash of an escape.
		again := show(parts, "{", "}")
		require.Equal(t, strings.ReplaceAll(text, `\`, ""), strings.ReplaceAll(again, `\`, ""))
		if !strings.Contains(text, `\{`) {
			require.Equal(t, text, again)
		}
	})
}
