package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

// report prints a result, and returns the error that gives its exit code.
func (c *caller) report(result tooltag.ToolResult) error {
	var err error
	switch plan, isPlan := result.Data.(yamltool.Plan); {
	case c.json:
		err = c.printJSON(result)
	case !result.Success:
		c.printFailure(result.Error)
	case isPlan:
		c.printPlan(plan)
	default:
		err = c.printOutput(result.Output)
	}
	if !c.json {
		for _, repair := range result.Metadata.Repairs {
			c.say("repaired: %s", repair)
		}
		if remarks, ok := result.Metadata.Extra["stderr"]; ok {
			c.say("%v", remarks)
		}
	}
	switch {
	case err != nil || result.Success:
		return err
	case c.unasked:
		return &exitError{exitUnapproved, fmt.Errorf("the call needs approval, and %w; pass --yes to give it", errNoTerminal)}
	}
	return &exitError{code: exitCode(result.Error.Code)}
}

func exitCode(code tooltag.Code) int {
	switch code {
	case tooltag.CodeToolNotFound, tooltag.CodeMalformedArguments, tooltag.CodeTruncatedArguments,
		tooltag.CodeArgumentsTooLarge, tooltag.CodeValidationFailed:
		return exitRefused
	case tooltag.CodeApprovalRequired, tooltag.CodeApprovalDenied:
		return exitUnapproved
	}
	return exitFailed
}

func (c *caller) printFailure(e *tooltag.ToolError) {
	c.say("%s: %s", e.Code, e.Message)
	for _, issue := range e.Issues {
		if !strings.Contains(e.Message, issue.Message) {
			c.say("  %s: %s", issue.Path, issue.Message)
		}
	}
	if output, ok := e.Details["stdout"]; ok {
		c.say("%v", output)
	}
	if e.RetryAfter > 0 {
		c.say("Try again in %v.", e.RetryAfter.Round(time.Millisecond))
	}
}

// printOutput writes text as it is into a pipe, and lays it out on a terminal. A lone file goes into a pipe as bytes.
func (c *caller) printOutput(output []tooltag.Content) error {
	onTerminal := isTerminal(c.stdout)
	if len(output) == 1 && output[0].Data != nil && !onTerminal {
		_, err := c.stdout.Write(output[0].Data)
		return failed(err)
	}
	for _, content := range output {
		text := content.Text
		if content.Data != nil {
			text = fmt.Sprintf("[%s, %d bytes: use --json, or redirect to a file]", content.MIMEType, len(content.Data))
		} else if text == "" {
			text = content.URI
		}
		if onTerminal {
			text = printable(indent([]byte(text)))
		}
		if _, err := fmt.Fprintln(c.stdout, strings.TrimSuffix(text, "\n")); err != nil {
			return failed(err)
		}
	}
	return nil
}

// indent lays JSON out, and leaves other text alone.
func indent(text []byte) string {
	var b bytes.Buffer
	if json.Indent(&b, text, "", "  ") != nil {
		return string(text)
	}
	return b.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (c *caller) printPlan(plan yamltool.Plan) {
	var lines, words []string
	if plan.Dir != "" {
		lines = append(lines, "cd "+shellQuote(plan.Dir))
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Env)) {
		words = append(words, name+"="+shellQuote(plan.Env[name]))
	}
	for _, word := range plan.Command {
		words = append(words, shellQuote(word))
	}
	switch {
	case plan.Method != "":
		lines = append(lines, plan.Method+" "+plan.URL)
	case plan.Command != nil:
		lines = append(lines, strings.Join(words, " "))
	default:
		lines = append(lines, indent(plan.Arguments))
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Headers)) {
		lines = append(lines, name+": "+plan.Headers[name])
	}
	if plan.Body != "" {
		lines = append(lines, "", plan.Body)
	}
	fmt.Fprintln(c.stdout, printable(strings.Join(lines, "\n")))
	if plan.Unset != nil {
		c.say("A real call needs these environment variables, which are not set: %s", strings.Join(plan.Unset, ", "))
	}
}
