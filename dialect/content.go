package dialect

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tooltag/tooltag"
)

// maxTextFile is the size up to which a text file is shown as text. It is the registry's default limit on output.
const maxTextFile = 100 << 10

// A part is text that is not blank, or media.
type part struct {
	text string
	media
}

type media struct {
	mimeType string // in lower case, with no parameters
	data     []byte
}

func (p part) isMedia() bool { return len(p.data) > 0 }

func (m media) String() string { return fmt.Sprintf("%s of %d bytes", m.mimeType, len(m.data)) }

func (m media) is(mimeTypes ...string) bool { return slices.Contains(mimeTypes, m.mimeType) }

func (m media) isImage() bool { return m.is("image/png", "image/jpeg", "image/gif", "image/webp") }

func (m media) isPDF() bool { return m.is("application/pdf") }

func (m media) isText() bool {
	return (strings.HasPrefix(m.mimeType, "text/") || m.is("application/json")) && len(m.data) <= maxTextFile && utf8.Valid(m.data)
}

func (m media) dataURL() string {
	return "data:" + m.mimeType + ";base64," + base64.StdEncoding.EncodeToString(m.data)
}

func toParts(content []tooltag.Content) []part {
	var parts []part
	say := func(text string) {
		if !isBlank(text) {
			parts = append(parts, part{text: text})
		}
	}
	for _, c := range content {
		if c.URI != "" {
			say("[resource: " + c.URI + "]")
		}
		say(c.Text)
		if len(c.Data) == 0 {
			continue
		}
		mimeType, _, _ := mime.ParseMediaType(c.MIMEType)
		if m := (media{cmp.Or(mimeType, "application/octet-stream"), c.Data}); m.isText() {
			say(string(m.data))
		} else {
			parts = append(parts, part{media: m})
		}
	}
	return parts
}

// resultParts returns what the model is to read of a result. Providers refuse an empty one.
func resultParts(p provider, result tooltag.ToolResult) []part {
	if len(result.Output) == 0 && result.Error != nil {
		result = result.Error.Result()
	} else if len(result.Output) == 0 && result.Success && result.Data != nil {
		result = result.WithData(result.Data)
	}
	parts := toParts(result.Output)
	for i, each := range parts {
		// Anthropic takes only text in an error.
		if each.isMedia() && (!result.Success || !p.takes(each.media, true)) {
			parts[i] = part{text: fmt.Sprintf("[%s, which cannot be shown here]", each.media)}
		}
	}
	if len(parts) == 0 {
		return []part{{text: "(no output)"}}
	}
	return parts
}

// separate joins the text of the parts, and returns their media apart.
func separate(parts []part) (string, []part) {
	var lines []string
	var files []part
	for _, p := range parts {
		if p.isMedia() {
			files = append(files, p)
		} else {
			lines = append(lines, p.text)
		}
	}
	return strings.Join(lines, "\n"), files
}
