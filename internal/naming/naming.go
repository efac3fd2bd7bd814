// Package naming spells tool names, and finds the names that a wrong one may have meant.
package naming

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Valid reports whether every provider accepts name: ^[A-Za-z_][A-Za-z0-9_-]{0,63}$.
func Valid(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_'
		if !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

// Camel lowers the first word of a Go name: URLFetch is urlFetch.
func Camel(name string) string {
	first := words(name)[0]
	return strings.ToLower(first) + name[len(first):]
}

// Join lowers the words of a Go name and puts separator between them.
func Join(name, separator string) string {
	parts := words(name)
	for i, word := range parts {
		parts[i] = strings.ToLower(strings.Trim(word, "_"))
	}
	return strings.Join(parts, separator)
}

// words splits before each capital that opens a word. An initialism stays whole, with its plural (IDs) or its
// version (IPv6).
func words(name string) []string {
	var parts []string
	runes, start := []rune(name), 0
	at := func(i int, is func(rune) bool) bool { return i < len(runes) && is(runes[i]) }
	for i := 1; i < len(runes); i++ {
		if !unicode.IsUpper(runes[i]) {
			continue
		}
		opensWord := at(i+1, unicode.IsLower)
		isOrAs := (runes[i] == 'I' || runes[i] == 'A') && i-start >= 3 && at(i+2, unicode.IsUpper) // URLIsValid, but APIsFor
		if opensWord && (runes[i+1] == 's' && !at(i+2, unicode.IsLower) && !isOrAs || runes[i+1] == 'v' && at(i+2, unicode.IsDigit)) {
			opensWord = false
		}
		if opensWord || !unicode.IsUpper(runes[i-1]) {
			parts, start = append(parts, string(runes[start:i])), i
		}
	}
	return append(parts, string(runes[start:]))
}

// Fold drops what two spellings of one name may differ in: case, "_" and "-".
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Nearest returns up to three of names that are close to wrong, the closest first.
func Nearest(wrong string, names []string) []string {
	if len(wrong) > 256 {
		return nil
	}
	type match struct {
		name     string
		distance int
	}
	var matches []match
	wrong = Fold(wrong)
	for _, name := range names {
		folded := Fold(name)
		distance, shorter := levenshtein.ComputeDistance(wrong, folded), min(len(wrong), len(folded))
		within := shorter >= 3 && (strings.Contains(folded, wrong) || strings.Contains(wrong, folded))
		if within || distance < shorter && distance <= max(2, len(wrong)/3) || distance == 0 {
			matches = append(matches, match{name, distance})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var nearest []string
	for _, m := range matches[:min(len(matches), 3)] {
		nearest = append(nearest, m.name)
	}
	return nearest
}
