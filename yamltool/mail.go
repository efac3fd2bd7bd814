package yamltool

import (
	"bytes"
	"encoding/base64"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// maxMailLine is RFC 5322's limit.
const maxMailLine = 998

// mail writes a message in the form that Gmail's API takes.
func (e *encoding) mail(fields *jsontree.Value) (string, error) {
	var b bytes.Buffer
	for _, header := range []string{"To", "Subject", "Cc", "Bcc"} {
		name := strings.ToLower(header)
		text, err := mailField(e.source(name), fields.Get(name))
		if err != nil {
			return "", err
		}
		if text != "" {
			b.WriteString(foldHeader(header+": "+text) + "\r\n")
		}
	}
	kind := "plain"
	if fields.Get("isHtml").IsTrue() || fields.Get("is_html").IsTrue() {
		kind = "html"
	}
	b.WriteString("Content-Type: text/" + kind + "; charset=\"UTF-8\"\r\n")

	text := fields.Get("body").Str()
	if text == "" {
		return "", e.source("body").refuse("must not be empty")
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	transfer := "7bit"
	if strings.Contains(text, "\x00") || slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxMailLine }) {
		transfer = "quoted-printable"
	} else if !isASCII(text) {
		transfer = "8bit"
	}
	b.WriteString("Content-Transfer-Encoding: " + transfer + "\r\nMIME-Version: 1.0\r\n\r\n")
	if text = strings.Join(lines, "\r\n"); transfer == "quoted-printable" {
		w := quotedprintable.NewWriter(&b)
		_, _ = w.Write([]byte(text)) // a buffer cannot fail
		_ = w.Close()
	} else {
		b.WriteString(text)
	}
	return base64.RawURLEncoding.EncodeToString(b.Bytes()), nil
}

func mailField(in *input, value *jsontree.Value) (string, error) {
	if value == nil {
		return "", nil
	}
	text := asText(value)
	switch {
	case strings.ContainsFunc(text, isControl):
		return "", in.refuse("goes in a mail header, so it must be one line")
	case strings.TrimSpace(text) == "" && (in.name == "to" || in.name == "subject"):
		return "", in.refuse("must not be empty")
	case in.name == "subject":
		return mime.QEncoding.Encode("UTF-8", text), nil
	case isASCII(text):
		return text, nil
	}
	addresses, err := mail.ParseAddressList(text)
	if err != nil {
		return "", in.refuse("must be email addresses with commas between them")
	}
	texts := make([]string, len(addresses))
	for i, address := range addresses {
		texts[i] = address.String()
	}
	return strings.Join(texts, ", "), nil
}

// foldHeader breaks a line that is too long before a space, which readers join again.
func foldHeader(line string) string {
	var b strings.Builder
	for len(line) > maxMailLine {
		i := len(strings.TrimRight(line[:max(strings.LastIndexByte(line[:maxMailLine], ' '), 0)], " "))
		if i == 0 {
			break
		}
		b.WriteString(line[:i] + "\r\n")
		line = line[i:]
	}
	return b.String() + line
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
