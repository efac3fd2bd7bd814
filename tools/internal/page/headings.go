package page

import (
	"fmt"
	"strings"
)

// A Heading is a line of Markdown that opens a section.
type Heading struct {
	Text       string
	Level      int
	Start, End int // of the line, in bytes
}

// headings finds the lines that start with one to six # signs, outside code fences.
func headings(markdown string) []Heading {
	var found []Heading
	var fence string
	end := 0
	for line := range strings.Lines(markdown) {
		start := end
		end += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		if fence != "" {
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
			continue
		}
		if line == "" {
			continue
		}
		rest := strings.TrimLeft(line, line[:1])
		switch run := len(line) - len(rest); {
		case run >= 3 && (line[0] == '~' || line[0] == '`' && !strings.Contains(rest, "`")):
			fence = line[:run]
		case line[0] == '#' && run <= 6 && strings.HasPrefix(rest, " "):
			found = append(found, Heading{fmt.Sprintf("%.500s", strings.TrimSpace(rest)), run, start, end})
		}
	}
	return found
}
