package yamltool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

// defaultTimeout bounds a call whose file and context set no limit.
const defaultTimeout = 30 * time.Second

var notNameText = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Plan is the result of a call under Options.DryRun: what would have been done, with secrets masked.
type Plan struct {
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"` // of a request, or a command's standard input

	Command []string          `json:"command,omitempty"`
	Dir     string            `json:"dir,omitempty"`
	Env     map[string]string `json:"env,omitempty"`

	Arguments json.RawMessage `json:"arguments,omitempty"` // of a function

	Unset []string `json:"unset,omitempty"` // environment variables that a real call would need
}

// tool returns nil if the document has an error.
func (r *reader) tool(root *yamldoc.Node) *tooltag.Tool {
	r.checkKeys(root, "a tool", toolSection)
	def := r.definition(root)
	execution := r.need(root, "execution", "{type: http, method: GET, url: 'https://...'}")
	schema := r.parameters(root)
	if !r.isMap(execution, "execution") {
		return nil
	}
	timeout := r.timeout(execution)

	var run Function
	kind := r.executionType(execution)
	switch kind {
	case "http":
		run = r.httpTool(root, execution, &def.Hints).run
	case "command":
		run = r.commandTool(execution, def.Hints).run
	case "function":
		run = r.function(execution, def.Name)
	}
	opts := r.policies(root, def.Hints, kind)
	// The core's timeout returns without waiting, and a host that then exits would leave a command's group behind.
	if timeout > 0 && kind != "command" {
		opts = append(opts, tooltag.Timeout(timeout))
	}
	def.InputSchema = r.finishParameters(schema, kind != "function")
	def.Examples = r.examples(root.Get("examples"), schema)
	if kind != "command" {
		def.OutputSchema = outputSchema(root.Get("output_schema"), kind == "http")
	}
	if len(r.errors) > 0 {
		return nil
	}
	return tooltag.Raw(def, bounded(run, timeout, kind == "command"), opts...)
}

func (r *reader) definition(root *yamldoc.Node) tooltag.Definition {
	name := r.need(root, "name", "get-weather")
	def := tooltag.Definition{
		Name:        r.text(name, "name"),
		Description: strings.TrimSpace(r.text(r.need(root, "description", "Gets the weather for a city"), "description")),
		Version:     cmp.Or(r.text(root.Get("version"), "version"), "1.0.0"),
		Title:       r.text(root.Get("title"), "title"),
		Category:    r.text(root.Get("category"), "category"),
		Hints:       r.hints(root),
	}
	if def.Name != "" && !naming.Valid(def.Name) {
		r.fail(name.Line, "providers refuse the name %.80q; use up to 64 ASCII letters, digits, _ and -, starting with a letter, as in %.64s",
			def.Name, cmp.Or(strings.Trim(strings.TrimLeft(notNameText.ReplaceAllString(def.Name, "-"), "0123456789"), "-"), "get-weather"))
	}
	if tags := oneOrMore(root.Get("tags")); def.Category == "" && len(tags) > 0 {
		def.Category = r.text(tags[0], "a tag")
	}
	if r.flag(root.Get("deprecated"), "deprecated", false) {
		advice := r.text(root.Get("deprecation_message"), "deprecation_message")
		def.Description += "\n\n" + strings.TrimSpace("Deprecated. "+advice)
	}
	return def
}

func (r *reader) executionType(execution *yamldoc.Node) string {
	if execution.Get("type") == nil {
		r.fail(execution.Line, "execution has no type; add type: http, type: command or type: function")
	}
	return r.choice(execution.Get("type"), "execution type", "http", "command", "function")
}

func (r *reader) function(execution *yamldoc.Node, name string) Function {
	r.checkKeys(execution, "execution", functionSection)
	fn := r.opts.Functions[name]
	if fn == nil && len(r.errors) == 0 {
		r.fail(execution.Line, "%s has type: function, and no Go function is bound to it; add Functions[%[1]q] to the yamltool.Options of a Go host", name)
		r.errors[0].cause = ErrNoFunction
	}
	if r.opts.DryRun {
		return func(_ context.Context, call tooltag.Call) (any, error) { return Plan{Arguments: call.Arguments}, nil }
	}
	return fn
}

func (r *reader) timeout(execution *yamldoc.Node) time.Duration {
	n := r.either(execution, "timeout", "timeout_ms")
	d := r.duration(n, "timeout")
	if d > 0 && d < 200*time.Millisecond && n.Kind == yamldoc.Number {
		r.warn(n.Line, "the timeout is %v; for seconds, write %ss", d, n.Text)
	}
	return d
}

// either reads a key that has two spellings.
func (r *reader) either(n *yamldoc.Node, a, b string) *yamldoc.Node {
	if n.Get(a) != nil && n.Get(b) != nil {
		r.fail(n.Get(b).Line, "%s and %s mean the same; remove one", a, b)
	}
	return cmp.Or(n.Get(a), n.Get(b))
}

// errTimeLimit is the cause of a context that bounded has ended.
type errTimeLimit time.Duration

func (e errTimeLimit) Error() string {
	return fmt.Sprintf("did not finish within %v", time.Duration(e))
}

func (errTimeLimit) Unwrap() error { return context.DeadlineExceeded }

// bounded sets the time limits that the core does not: a command's own, and the default. The default gives way to any
// deadline of the host's.
func bounded(run Function, timeout time.Duration, own bool) Function {
	return func(ctx context.Context, call tooltag.Call) (any, error) {
		if _, hasDeadline := ctx.Deadline(); !hasDeadline || own && timeout > 0 {
			limit := cmp.Or(timeout, defaultTimeout)
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit(limit))
			defer cancel()
		}
		return run(ctx, call)
	}
}

// interrupted is the error for work that its context ended.
func interrupted(ctx context.Context, what, aftermath string, repeatable bool) error {
	if limit, ok := context.Cause(ctx).(errTimeLimit); ok { //nolint:errorlint // bounded sets it, unwrapped
		return &tooltag.ToolError{Code: tooltag.CodeTimeout, Message: what + " " + limit.Error() + aftermath, Retryable: repeatable, Cause: limit}
	}
	return ctx.Err()
}

func isRepeatable(h tooltag.Hints) bool { return h.ReadOnly || h.Idempotent }
