// Package placeholder splits text with {name} placeholders into its parts.
package placeholder

import (
	"strings"
	"unicode"
)

// Part is literal text, or the name of a placeholder.
type Part struct {
	Text   string
	IsName bool
}

// Parse splits text. Braces round anything but a name are literal, as are {{name}} and, less its backslash, \{name}.
// No part is empty, and no two literal parts are adjacent.
func Parse(text string) []Part {
	var parts []Part
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			parts = append(parts, Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for text != "" {
		n := 1
		if size := Length(text); size > 0 {
			flush()
			parts = append(parts, Part{Text: text[1 : size-1], IsName: true})
			text = text[size:]
			continue
		} else if size = Length(text[1:]); size > 0 && text[0] == '\\' {
			text, n = text[1:], size
		} else if size > 0 && text[0] == '{' && strings.HasPrefix(text[1+size:], "}") {
			n = size + 2
		}
		literal.WriteString(text[:n])
		text = text[n:]
	}
	flush()
	return parts
}

// Length returns the size of the placeholder that text starts with, braces included, or 0.
func Length(text string) int {
	if !strings.HasPrefix(text, "{") {
		return 0
	}
	n := 1 + nameLength(text[1:])
	if n == 1 || !strings.HasPrefix(text[n:], "}") {
		return 0
	}
	return n + 1
}

// IsName reports whether a placeholder can have this name.
func IsName(name string) bool { return name != "" && nameLength(name) == len(name) }

func nameLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '-' && r != '.' && !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return i
		}
	}
	return len(text)
}
