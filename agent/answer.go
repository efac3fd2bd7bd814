package agent

import (
	"context"
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
)

const (
	answerToolName        = "finalAnswer"
	answerToolDescription = "Gives your final answer and ends your work. Call it alone, once you have all that you need."
)

// RunAs is [Agent.Run] for an answer of type T, which may be any type that JSON can carry.
//
// The model is offered one more tool, which takes a T. Its answer is bound as any tool's arguments are, with the
// tags, defaults, repairs and Validate method of T. If the answer is refused, the model is told why and may correct
// it while steps remain. JSON that the model writes as plain text is accepted too. Result.Text is the answer as JSON.
//
// For string, RunAs is the same as Run.
func RunAs[T any](ctx context.Context, a *Agent, input any) (T, *Result, error) {
	var kind answerKind
	if reflect.TypeFor[T]() != reflect.TypeFor[string]() {
		kind = answerOf[T]{}
	}
	value, res, err := a.run(ctx, input, kind)
	answer, _ := value.(T) // the zero T if there was no answer
	return answer, res, err
}

// An answerKind is the type of an answer, in a form that the loop can use without being generic.
type answerKind interface {
	goType() reflect.Type
	// boxed reports whether the answer needs an object round it to be a tool's arguments.
	boxed() bool
	// tool returns a tool whose result is the answer that it was given.
	tool(name string) *tooltag.Tool
}

type answerOf[T any] struct{}

const boxKey = "value"

type box[T any] struct {
	Value T `json:"value" param:"Required - The answer"`
}

func (answerOf[T]) goType() reflect.Type { return reflect.TypeFor[T]() }

func (k answerOf[T]) boxed() bool {
	t := k.goType()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	p := reflect.PointerTo(t)
	// Some providers drop the keys of a root that lists no properties, so a map is boxed too.
	return t.Kind() != reflect.Struct ||
		p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (k answerOf[T]) tool(name string) *tooltag.Tool {
	if k.boxed() {
		return tooltag.Func(name, answerToolDescription, func(_ context.Context, in box[T]) (any, error) { return in.Value, nil })
	}
	return tooltag.Func(name, answerToolDescription, func(_ context.Context, in T) (any, error) { return in, nil })
}

// answerHint tells the model how to give a typed answer.
func (r *run) answerHint() string {
	if r.cfg.ToolChoice == ToolsNone {
		return "Give your final answer as nothing but JSON that fits the parameters of the " + r.offer.answerName + " tool."
	}
	return "Give your final answer by calling the " + r.offer.answerName + " tool."
}

// isAnswer reports whether a call is meant for the tool that takes the answer.
func (r *run) isAnswer(name string) bool {
	if r.kind == nil {
		return false
	}
	if _, known := r.offer.tools.Lookup(name); !known {
		meant, _ := r.offer.tools.Check(tooltag.Call{Name: name}) // mends the name, whatever it says of the arguments
		name = meant.Name
	}
	return name == r.offer.answerName
}

// answerByCall checks the answer in a call, and returns what the model is told.
func (r *run) answerByCall(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
	res := r.offer.answerTool.Dispatch(ctx, call)
	if !r.accept(res) {
		return res
	}
	return res.WithData("Answer accepted.")
}

// answerByText takes a reply without calls as the answer, or tells the model why it will not do.
func (r *run) answerByText(ctx context.Context, text string) {
	if r.kind == nil {
		r.answered, r.answer, r.res.Text = true, text, text
		return
	}
	if blank(text) {
		r.say(r.answerHint())
		return
	}
	res := r.offer.answerTool.Invoke(ctx, r.offer.answerName, text)
	if !res.Success && r.offer.answerKey != "" {
		// Only JSON is boxed: as a string, an apology would pass for a list of one.
		if bare, _, err := jsontree.ParseLenient(text); err == nil {
			boxed := r.offer.answerTool.Invoke(ctx, r.offer.answerName, jsontree.NewObject().Set(boxKey, bare).Append(nil))
			if boxed.Success || bare.Get(boxKey) == nil {
				res = boxed
			}
		}
	}
	switch {
	case r.accept(res):
	case res.Error.Code == tooltag.CodeMalformedArguments:
		r.say(r.answerHint())
	default:
		r.say(paragraphs("That answer was refused:", res.Text(), r.answerHint()))
	}
}

// accept keeps the result of the answer's tool, if it holds an answer.
func (r *run) accept(res tooltag.ToolResult) bool {
	if res.Success {
		text, _ := tooltag.As[json.RawMessage](res) // a successful result has been encoded once already
		r.answered, r.answer, r.res.Text = true, res.Data, string(text)
	}
	return res.Success
}
