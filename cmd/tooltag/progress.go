package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tooltag/tooltag"
)

// progress shows a call that takes long. On a terminal it is one line that counts the seconds; elsewhere it is a line
// for each report that the tool makes.
type progress struct {
	out        io.Writer
	tool       string
	isTerminal bool
	width      int

	mu      sync.Mutex
	timer   *time.Timer
	started time.Time
	status  string
	drawn   int // characters on the terminal's line
	hidden  bool
}

func newProgress(out io.Writer, tool string) *progress {
	p := &progress{out: out, tool: tool, hidden: true}
	p.width, p.isTerminal = terminal(out)
	return p
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden = false; p.isTerminal {
		p.started, p.timer = time.Now(), time.AfterFunc(time.Second, p.tick)
	}
}

// hide clears the line, for a question or the result, and reports whether it was being shown.
func (p *progress) hide() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	shown := !p.hidden
	if p.hidden = true; shown && p.isTerminal {
		p.timer.Stop()
		p.draw("")
	}
	return shown
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hidden {
		p.draw(p.line())
		p.timer.Reset(time.Second)
	}
}

func (p *progress) report(r tooltag.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.status = r.Message; {
	case r.Total > 0:
		p.status = fmt.Sprintf("%.0f%% %s", 100*r.Done/r.Total, r.Message)
	case r.Done > 0:
		p.status = fmt.Sprintf("%g %s", r.Done, r.Message)
	}
	switch {
	case p.hidden:
	case p.isTerminal:
		p.draw(p.line())
	default:
		fmt.Fprintln(p.out, oneLine(p.tool+": "+p.status, 0))
	}
}

func (p *progress) line() string {
	return oneLine(fmt.Sprintf("%s: %v %s", p.tool, time.Since(p.started).Round(time.Second), p.status), cmp.Or(p.width, 80)-1)
}

// draw rubs out with spaces, which every console understands.
func (p *progress) draw(line string) {
	if p.drawn > 0 {
		fmt.Fprint(p.out, "\r", strings.Repeat(" ", p.drawn), "\r")
	}
	fmt.Fprint(p.out, line)
	p.drawn = utf8.RuneCountInString(line)
}
