package yamldoc

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v4"
)

// searchBytes is the largest file that is parsed again in order to find the line at fault.
const searchBytes = 128 << 10

const (
	noBreakSpace = "\u00a0"
	useSpaces    = "indent with ordinary spaces, not tabs or no-break spaces"
)

var (
	missingSpace = regexp.MustCompile(`^\s*[\w-]+:[^\s/]`)
	missingColon = regexp.MustCompile(`^\s*[\w-]+\s*(=|$|\s[^:]*$)`)
	colonInValue = regexp.MustCompile(`^[\s-]*[\w-]+: +[^'"\s].*:(\s|$)`)
	markFirst    = regexp.MustCompile("(: +|- +)[{\\[@`%*&|>]")
	quoteInValue = regexp.MustCompile(`: +('.*'.*'|".*".*"|'.*' *[^\s#]|".*" *[^\s#])`)
	oddIndent    = regexp.MustCompile(`^ *[\t\x{a0}]`)
)

// explain turns the parser's message into the line at fault and a fix. The parser's own line is often that of the
// enclosing block, so the line is found as the end of the shortest beginning of the file that fails in the same way.
func explain(data []byte, err error) Error {
	found := locate(err)
	line, problem := found.Line, found.Message
	lines := bytes.SplitAfter(data, []byte("\n"))
	if len(data) <= searchBytes {
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, again := decode(bytes.Join(lines[:i+1], nil))
			return again != nil && locate(again) == found
		})
	}
	line = min(line, len(lines))
	text := func(line int) string { return strings.TrimRight(string(lines[line-1]), "\r\n") }

	// A key with no ": " reads as text that runs on, so the parser trips only on the next key.
	if strings.Contains(problem, "mapping values") && !colonInValue.MatchString(text(line)) && !strings.Contains(text(line), noBreakSpace) {
		before := line - 1
		for before > 1 && strings.TrimSpace(text(before)) == "" {
			before--
		}
		if before > 0 && (missingSpace.MatchString(text(before)) || missingColon.MatchString(text(before))) {
			line = before
		}
	}
	// Text copied from a web page has these, and the parser takes them for part of a key.
	if i := slices.IndexFunc(lines[:line], func(l []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(l, " "), []byte(noBreakSpace)) }); i >= 0 {
		line = i + 1
	}
	return Error{line, "not valid YAML (" + problem + "); " + fix(problem, text(line))}
}

// locate gives a problem the line on which its construct begins, which stays the same when the file is cut short.
func locate(err error) Error {
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		return Error{cmp.Or(e.ContextMark.Line, e.Mark.Line, 1), e.Message}
	}
	return Error{1, err.Error()}
}

func fix(problem, line string) string {
	has := func(s string) bool { return strings.Contains(problem, s) }
	switch {
	case has("UTF-") || has("Unicode") || has("surrogate"):
		return "save the file as UTF-8"
	case has("control characters"):
		return "remove the control character, or save the file as UTF-8"
	case oddIndent.MatchString(line) || has("tab character"):
		return useSpaces
	case strings.Contains(line, noBreakSpace):
		return "replace the no-break space on this line with an ordinary one"
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return "remove the lines of ``` that Markdown puts round code"
	case has("escape") || has("hexdecimal"):
		return `a backslash is special in double quotes, so use single quotes, as in '\d+'`
	case has("unknown anchor"):
		return "define the anchor with & above its first use, or put a value that starts with * in quotes"
	case has("end of stream") || has("document indicator") || strings.Count(line, "'") == 1 && strings.Contains(line, ": '"):
		return "close the quote that opens here"
	case has("',' or"):
		return "close the bracket or brace, and put each item that holds a {placeholder} in quotes"
	case missingSpace.MatchString(line):
		return "put a space after the colon"
	case missingColon.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "-"):
		return `write the line as "key: value"`
	case quoteInValue.MatchString(line):
		return "put the whole value in one pair of quotes, and write a ' inside single quotes as ''"
	case markFirst.MatchString(line):
		return "put the whole value in quotes, since it starts with a character that YAML treats as special"
	case colonInValue.MatchString(line):
		return `put the value in quotes, since it holds ": "`
	}
	return "check the indentation: keys of one block must line up, and a quote opened above must be closed"
}
