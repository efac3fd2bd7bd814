package redact

import (
	"encoding/hex"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// escapeStarts are the bytes that can open an escape.
const escapeStarts = `%\&+`

var (
	entity     = regexp.MustCompile(`^&#?\w{2,8};`)
	lastEscape = regexp.MustCompile(`(%[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\[nrt])$`)
)

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// maskEscaped masks a secret whichever of its characters are escaped, as no two encoders agree on that.
func maskEscaped(text, secret string) string {
	// Encoders leave ASCII letters and digits alone, so the search can skip to those that open the secret.
	opening := 0
	for isWordByte(secret, opening) {
		opening++
	}
	return mask(text, secret[:opening], len(secret) < MinEmbedded, func(rest string) int { return spelling(rest, secret) })
}

// spelling returns the length of the secret's spelling at the start of text, or -1.
func spelling(text, secret string) int {
	if secret == "" {
		return 0
	}
	if text == "" {
		return -1
	}
	if plain, size := unescape(text); plain != "" && strings.HasPrefix(secret, plain) {
		if n := spelling(text[size:], secret[len(plain):]); n >= 0 {
			return size + n
		}
	}
	if text[0] == secret[0] {
		if n := spelling(text[1:], secret[1:]); n >= 0 {
			return 1 + n
		}
	}
	return -1
}

// unescape reads the URL, JSON or HTML escape at the start of text. It returns "" if there is none.
func unescape(text string) (plain string, size int) {
	switch {
	case text[0] == '+':
		return " ", 1
	case text[0] == '%' && len(text) >= 3:
		b, _ := hex.DecodeString(text[1:3]) // empty if it is no escape
		return string(b), 3
	case strings.HasPrefix(text, `\/`):
		return "/", 2
	case text[0] == '\\':
		if r, _, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
			return string(r), len(text) - len(rest)
		}
	case text[0] == '&':
		name := entity.FindString(text)
		return html.UnescapeString(name), len(name)
	}
	return "", 0
}

// startsWord does not take the end of an escape, as in key%3Dabc, for part of a word.
func startsWord(text string, i int) bool {
	return !isWordByte(text, i-1) || lastEscape.MatchString(text[max(i-len(`\u0000`), 0):i])
}
