package yamltool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/child"
	"github.com/tooltag/tooltag/internal/redact"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const maxCommandOutput = 10 << 20

var errTooMuchOutput = errors.New("too much output")

// commandTool is a "type: command" tool.
type commandTool struct {
	opts   *Options
	inputs inputs

	program, dir string
	args         []argument
	env          []pair
	stdin        template
	repeatable   bool
}

func (r *reader) commandTool(execution *yamldoc.Node, hints tooltag.Hints) *commandTool {
	r.checkKeys(execution, "execution", commandSection)
	r.claimCredentials(execution, nil)
	c := &commandTool{opts: r.opts, repeatable: isRepeatable(hints)}
	c.program = r.program(r.need(execution, "command", "git"))
	c.args = r.arguments(execution.Get("args"), c.program)
	c.stdin = r.template(execution.Get("stdin"), "stdin")
	if c.dir = r.fixedText(execution.Get("cwd"), "cwd"); !filepath.IsAbs(c.dir) {
		c.dir = filepath.Join(r.opts.Dir, c.dir)
	}
	if env := execution.Get("env"); r.isMap(env, "env") {
		for _, e := range env.Entries {
			if !variableName.MatchString(e.Key) {
				r.fail(e.Line, "%q is not a variable's name; use letters, digits and _", e.Key)
			}
			c.env = append(c.env, pair{e.Key, r.template(e.Value, e.Key)})
		}
	}
	if shell := execution.Get("shell"); shell != nil && shell.Text != "false" {
		r.warn(shell.Line, "shell is ignored; for a script, use command: sh with args: [-c, SCRIPT], and pass values in env")
	}
	c.inputs = r.inputs
	return c
}

func (r *reader) program(n *yamldoc.Node) string {
	if n.Is(yamldoc.List) {
		r.fail(n.Line, "command is only the program; move the other items to args")
		return ""
	}
	if n != nil {
		if words := strings.Fields(n.Text); len(words) > 1 && (!strings.ContainsAny(words[0], `/\`) || strings.ContainsAny(words[1][:1], "-{")) {
			r.fail(n.Line, "command is only the program, as no shell splits it; write command: %s and args: ['%s']", words[0], strings.Join(words[1:], "', '"))
			return ""
		}
	}
	return strings.TrimSpace(r.fixedText(n, "command"))
}

func (r *reader) fixedText(n *yamldoc.Node, name string) string {
	var text string
	for _, p := range r.template(n, name) {
		if text += p.text; p.in != nil {
			r.fail(n.Line, "%s cannot hold {%s}; write a fixed value, and pass the placeholder in args", name, p.in.name)
		}
	}
	return text
}

func (c *commandTool) run(ctx context.Context, call tooltag.Call) (any, error) {
	v, err := c.inputs.bind(call, c.opts)
	if err != nil {
		return nil, err
	}
	args, err := renderArguments(c.args, v)
	if err != nil {
		return nil, err
	}
	plan := Plan{Command: append([]string{c.program}, args...), Dir: c.dir, Env: make(map[string]string), Unset: v.unset}
	for _, p := range c.env {
		if !p.value.isMissing(v) {
			if plan.Env[p.key], err = p.value.render(v, escapeArgument); err != nil {
				return nil, err
			}
		}
	}
	if !c.stdin.isMissing(v) {
		plan.Body, _ = c.stdin.render(v, verbatim)
	}
	if v.dryRun {
		return plan, nil
	}
	return c.execute(ctx, plan, &v.secrets)
}

func (c *commandTool) execute(ctx context.Context, plan Plan, secrets *redact.Secrets) (any, error) {
	var stdout cappedBuffer
	var stderr child.Tail
	cmd := exec.Command(c.program, plan.Command[1:]...)
	if isUnsafeBatch(cmd.Path, plan.Command[1:]) {
		return nil, &tooltag.ToolError{Code: tooltag.CodeValidationFailed,
			Message: c.program + ` is a batch file, so its arguments cannot hold a line break or any of " % ! & | < > ^`}
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = plan.Dir, child.Environ(plan.Env), &stdout, &stderr
	if plan.Body != "" {
		cmd.Stdin = strings.NewReader(plan.Body)
	}
	process, err := child.Start(ctx, cmd)
	if err == nil {
		err = process.Wait()
	}

	output := secrets.Text(strings.TrimRight(stdout.buffer.String(), "\r\n"))
	remarks, cut := strings.CutPrefix(stderr.String(), "...")
	if cut {
		remarks = "..." + secrets.Tail(remarks)
	} else {
		remarks = secrets.Text(remarks)
	}
	failure := &tooltag.ToolError{Code: tooltag.CodeExecutionFailed}
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil && output == "":
		return remarks, nil
	case err == nil:
		result := tooltag.ToolResult{Success: true, Data: output}
		if remarks != "" {
			result.Metadata.Extra = map[string]any{"stderr": remarks}
		}
		return result, nil
	case ctx.Err() != nil:
		return nil, interrupted(ctx, c.program, " and was stopped", c.repeatable)
	case errors.Is(err, errTooMuchOutput):
		failure.Message = fmt.Sprintf("%s was stopped, as its output is over the limit of %d bytes", c.program, maxCommandOutput)
	case exited:
		failure.Message = strings.TrimSuffix(fmt.Sprintf("%s failed with %v: %s", c.program, exit, remarks), ": ")
		failure.Details = map[string]any{"exitCode": exit.ExitCode()}
		if len(output) > maxExcerpt {
			output = "..." + strings.ToValidUTF8(output[len(output)-maxExcerpt:], "")
		}
		if output != "" {
			failure.Details["stdout"] = output // where test runners and linters say what is wrong
		}
	default:
		failure.Message, failure.Cause = "the command could not start: "+err.Error(), err
	}
	return nil, failure
}

// cappedBuffer fails once it is full, which ends the command.
type cappedBuffer struct{ buffer bytes.Buffer }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > maxCommandOutput {
		return 0, errTooMuchOutput
	}
	return b.buffer.Write(p)
}
