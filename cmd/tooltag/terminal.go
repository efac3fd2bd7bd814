package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

var errNoTerminal = errors.New("there is no terminal to ask on")

// terminal reports whether a stream is one, and its width, which is 0 if unknown.
func terminal(stream any) (width int, ok bool) {
	f, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0, false
	}
	width, _, _ = term.GetSize(int(f.Fd()))
	return width, true
}

func isTerminal(stream any) bool {
	_, ok := terminal(stream)
	return ok
}

// printable spells out the characters with which a file, a server or an argument could redraw the screen.
func printable(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine fits text into width characters, if that is not 0.
func oneLine(text string, width int) string {
	runes := []rune(printable(strings.Join(strings.Fields(text), " ")))
	if width > 3 && len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return string(runes)
}

// say writes a line to standard error.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return failed(enc.Encode(v))
}

// failed marks an error as not being one of usage.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitFailed, err}
}

// await runs a read that cannot be canceled, and leaves it behind if ctx ends.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// ask puts a yes-or-no question to a person. Piped input never answers it.
func (a *app) ask(ctx context.Context, question string) (bool, error) {
	keyboard := a.stdin
	if !isTerminal(keyboard) {
		if !isTerminal(a.stderr) {
			return false, errNoTerminal
		}
		name := "/dev/tty"
		if runtime.GOOS == "windows" {
			name = "CONIN$"
		}
		tty, err := os.Open(name)
		if err != nil {
			return false, errNoTerminal
		}
		defer tty.Close()
		keyboard = tty
	}
	fmt.Fprint(a.stderr, printable(question), " [y/N] ")
	answer, err := await(ctx, func() (string, error) { return bufio.NewReader(keyboard).ReadString('\n') })
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}
