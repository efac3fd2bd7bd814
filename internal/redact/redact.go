// Package redact removes known secrets from text, in the spellings that servers and programs echo them in.
package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json/jsontext"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// Mask stands in for a secret.
const Mask = "REDACTED"

// MinEmbedded is the length below which a secret is masked only as a whole word, or a password "a" would shred every
// reply.
const MinEmbedded = 8

// minRun is the length from which a run of letters and digits in a secret is masked wherever it stands. Escaping leaves
// such runs alone, so this catches the spellings that Add does not list.
const minRun = 16

// Secrets is a set of secrets. The zero value is empty.
type Secrets struct {
	spellings []string
	escapable []string // the secrets that an encoder may change
}

// Add puts a secret in the set.
func (s *Secrets) Add(secret string) {
	if secret == "" || slices.Contains(s.spellings, secret) {
		return
	}
	s.spellings = append(s.spellings, secret)
	if len(secret) >= MinEmbedded {
		s.spellings = append(s.spellings, base64.RawStdEncoding.EncodeToString([]byte(secret)))
	}
	if query := url.QueryEscape(secret); query != secret {
		s.escapable = append(s.escapable, secret)
		quoted := jsontree.Quote(secret)
		quoted = quoted[1 : len(quoted)-1]
		s.spellings = append(s.spellings,
			query, lowerEscapes(query), strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"), url.QueryEscape(query),
			url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath(), html.EscapeString(secret),
			quoted, strings.ReplaceAll(quoted, "/", `\/`))
		for run := range strings.FieldsFuncSeq(secret, isPunctuation) {
			if len(run) >= minRun {
				s.spellings = append(s.spellings, run)
			}
		}
	}
	slices.SortFunc(s.escapable, longestFirst)
	slices.SortFunc(s.spellings, longestFirst)
	s.spellings = slices.Compact(s.spellings)
}

// longestFirst keeps a secret whole where it holds a shorter one.
func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func lowerEscapes(escaped string) string {
	pieces := strings.Split(escaped, "%")
	for i, p := range pieces[1:] {
		pieces[i+1] = strings.ToLower(p[:2]) + p[2:]
	}
	return strings.Join(pieces, "%")
}

// In reports whether text holds a secret.
func (s *Secrets) In(text string) bool { return s.Text(text) != text }

// Text masks the secrets in text.
func (s *Secrets) Text(text string) string {
	if len(s.escapable) > 0 && strings.ContainsAny(text, escapeStarts) {
		for _, secret := range s.escapable {
			text = maskEscaped(text, secret)
		}
	}
	for _, secret := range s.spellings {
		if len(secret) >= MinEmbedded {
			text = strings.ReplaceAll(text, secret, Mask)
		} else {
			text = mask(text, secret, true, func(string) int { return len(secret) })
		}
	}
	return text
}

// mask replaces what starts with opening and is measured by length, which returns -1 for something else.
func mask(text, opening string, wholeWords bool, length func(rest string) int) string {
	var b strings.Builder
	done := 0
	for from := 0; from < len(text); {
		i := strings.Index(text[from:], opening)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+length(text[from+i:])
		if from = start + 1; end > start && (!wholeWords || !isWordByte(text, end) && startsWord(text, start)) {
			b.WriteString(text[done:start])
			b.WriteString(Mask)
			done, from = end, end
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

func isWordByte(text string, i int) bool {
	return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
}

// Tail is Text for the end of a longer text, which may start in the middle of a secret.
func (s *Secrets) Tail(text string) string {
	cut := 0
	for _, secret := range s.spellings {
		for n := min(len(secret), len(text)); n > cut; n-- {
			if strings.HasSuffix(secret, text[:n]) {
				cut = n
			}
		}
	}
	return s.Text(text[cut:])
}

// JSON masks the secrets in valid JSON, however its strings are escaped, and keeps it valid.
func (s *Secrets) JSON(data []byte) []byte {
	if !s.mayBeIn(data) {
		return data
	}
	var out []byte
	done := 0
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		from := int(dec.InputOffset())
		token, err := dec.ReadToken()
		if err != nil {
			return append(out, data[done:]...)
		}
		if token.Kind() != '"' && token.Kind() != '0' {
			continue
		}
		text := token.String()
		if masked := s.Text(text); masked != text {
			start := len(data) - len(bytes.TrimLeft(data[from:], " \t\r\n,:"))
			out = jsontree.AppendString(append(out, data[done:start]...), masked)
			done = int(dec.InputOffset())
		}
	}
}

func (s *Secrets) mayBeIn(data []byte) bool {
	return len(s.spellings) > 0 && bytes.IndexByte(data, '\\') >= 0 ||
		len(s.escapable) > 0 && bytes.ContainsAny(data, escapeStarts) && s.In(string(data)) ||
		slices.ContainsFunc(s.spellings, func(secret string) bool { return bytes.Contains(data, []byte(secret)) })
}
