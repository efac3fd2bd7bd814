package rewrite

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// maxRepeat is the largest {n,m} count sent to Anthropic, which refuses "large" ones without naming a number.
const maxRepeat = 32

// isPortable reports whether a pattern keeps to the syntax that Go shares with ECMAScript and Python.
// Providers check patterns with engines of their own, and refuse the request over one that they cannot read.
func isPortable(pattern string) bool {
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return false
	}
	for i := 0; i < len(pattern); i++ {
		switch rest := pattern[i:]; {
		case rest[0] == '\\':
			if i++; strings.ContainsRune("pPAzQCa0123456789", rune(rest[1])) || strings.HasPrefix(rest, `\x{`) {
				return false
			}
		case strings.HasPrefix(rest, "(?") && !strings.HasPrefix(rest, "(?:"),
			strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"),
			strings.HasPrefix(rest, "[]"), strings.HasPrefix(rest, "[^]"):
			return false
		}
	}
	return true
}

// isSimple reports whether a pattern has no word boundary and no large repeat.
func isSimple(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && !isComplex(re)
}

func isComplex(re *syntax.Regexp) bool {
	return re.Op == syntax.OpWordBoundary || re.Op == syntax.OpNoWordBoundary ||
		re.Op == syntax.OpRepeat && max(re.Min, re.Max) > maxRepeat ||
		slices.ContainsFunc(re.Sub, isComplex)
}
