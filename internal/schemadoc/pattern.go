package schemadoc

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Matcher is a compiled pattern.
type Matcher interface {
	MatchString(string) bool
	String() string
}

// CompilePattern reads a schema's pattern. Go's engine takes linear time, so it gets every pattern that it can read.
// JSON Schema's patterns are ECMAScript's, and schemas made by zod use its lookahead.
func CompilePattern(pattern string) (Matcher, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = 250 * time.Millisecond
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

// MatchString counts a search that runs out of time as no match.
func (b backtracking) MatchString(s string) bool {
	matched, _ := b.Regexp.MatchString(s)
	return matched
}
