package tooltag

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/tooltag/tooltag/internal/bind"
	"github.com/tooltag/tooltag/internal/repair"
)

// Definition is what a model, or another process, is told about a tool.
type Definition struct {
	Name         string            `json:"name"`
	Title        string            `json:"title,omitempty"`
	Description  string            `json:"description"`
	Version      string            `json:"version,omitempty"`
	Category     string            `json:"category,omitempty"`
	InputSchema  json.RawMessage   `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage   `json:"outputSchema,omitempty"` // absent where the result has no fixed form
	Hints        Hints             `json:"hints,omitzero"`
	Examples     []json.RawMessage `json:"examples,omitempty"`
}

// Hints say what is safe to do with a tool.
type Hints struct {
	ReadOnly    bool `json:"readOnly,omitempty"`    // it changes nothing: it may be cached, retried and run beside others
	Idempotent  bool `json:"idempotent,omitempty"`  // a second identical call changes nothing more: it may be retried
	Destructive bool `json:"destructive,omitempty"` // it deletes or overwrites, which MCP clients show
	Parallel    bool `json:"parallel,omitempty"`    // DispatchAll may run it beside others
	Strict      bool `json:"strict,omitempty"`      // providers should hold the model to its schema
	Approval    bool `json:"approval,omitempty"`    // every call needs approval
}

func (h Hints) plus(more Hints) Hints {
	return Hints{
		h.ReadOnly || more.ReadOnly, h.Idempotent || more.Idempotent, h.Destructive || more.Destructive,
		h.Parallel || more.Parallel, h.Strict || more.Strict, h.Approval || more.Approval,
	}
}

func (h Hints) repeatable() bool { return h.ReadOnly || h.Idempotent }

// Tool is a definition with the code that answers it. It never changes, and is safe for concurrent use.
// One that is taken from a registry keeps its policies when it is registered in another.
type Tool struct {
	*declaration
	scopes []*scope     // its options, narrowest first
	alone  func() *Tool // until it is registered: the tool as its own options make it

	// What the scopes come to.
	def          Definition
	binding      bind.Options
	repair       repair.Options
	maxArguments int
	maxOutput    int
	timeout      time.Duration
	conditions   []condition
	approver     func(context.Context, Call) (bool, error)
	view         *modelView
	gates        []gate
	cache        *toolCache
	invalidates  []*cacheGroup
	retry        *RetryPolicy
	logger       *slog.Logger
	middleware   Handler // nil if there is none
}

// Func makes a tool of a function. In is a struct, a pointer to one, or a map with string keys; a tool tag on it may
// give the hints and the rest. Register returns any fault in it.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error), opts ...Option) *Tool {
	d := &declaration{
		where: name, base: Definition{Name: name, Description: description},
		in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](),
		newInput: func() any { return new(In) },
		newFrame: func() (*frame, any) { // one allocation for both
			both := new(struct {
				frame frame
				in    In
			})
			return &both.frame, &both.in
		},
		call: func(ctx context.Context, in any) (any, error) { return fn(ctx, *in.(*In)) },
	}
	if fn == nil {
		d.faults = append(d.faults, fmt.Errorf("%s: the function is nil", name))
	}
	d.readOwnTag()
	return newTool(d, opts)
}

// Raw makes a tool whose schema is known only at run time: draft 2020-12, unless its $schema names another.
// Formats are not enforced, and an example or a default that breaks the schema is left out.
//
// The handler's Call holds checked, repaired and defaulted arguments. It may return a ToolResult, which passes
// through. Register returns any fault in the definition.
func Raw(def Definition, fn func(context.Context, Call) (any, error), opts ...Option) *Tool {
	d := &declaration{where: def.Name, base: def.clone(), raw: fn}
	if fn == nil {
		d.faults = append(d.faults, fmt.Errorf("%s: the handler is nil", def.Name))
	}
	return newTool(d, opts)
}

func newTool(d *declaration, opts []Option) *Tool {
	own := newScope(opts)
	own.single = true
	t := &Tool{declaration: d, scopes: []*scope{own}}
	t.alone = sync.OnceValue(func() *Tool {
		alone, _ := t.resolve(newRegistration(NewRegistry().state, nil))
		return alone
	})
	return t
}

func (t *Tool) resolved() *Tool {
	if t.alone != nil {
		return t.alone()
	}
	return t
}

// Name returns the name by which the tool is called.
func (t *Tool) Name() string { return t.resolved().def.Name }

// Hints returns the tool's hints, from every scope.
func (t *Tool) Hints() Hints { return t.resolved().def.Hints }

// HasModelOutput reports whether the model reads something other than the tool's Data, which an adapter must then
// keep from it.
func (t *Tool) HasModelOutput() bool { return t.resolved().view != nil }

// Definition returns a copy of what the tool publishes.
func (t *Tool) Definition() Definition { return t.resolved().def.clone() }

func (d Definition) clone() Definition {
	d.InputSchema, d.OutputSchema, d.Examples = slices.Clone(d.InputSchema), slices.Clone(d.OutputSchema), slices.Clone(d.Examples)
	for i, example := range d.Examples {
		d.Examples[i] = slices.Clone(example)
	}
	return d
}
