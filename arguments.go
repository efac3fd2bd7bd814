package tooltag

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/tooltag/tooltag/internal/bind"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/repair"
	"github.com/tooltag/tooltag/internal/wire"
)

func argumentText(args any) (text json.RawMessage, err error) {
	switch args := args.(type) {
	case json.RawMessage:
		return args, nil
	case []byte:
		return args, nil
	case string:
		return json.RawMessage(args), nil
	case nil:
		return json.RawMessage("{}"), nil
	}
	return encodeArguments(args)
}

func encodeArguments(args any) (text json.RawMessage, err error) {
	err = guard(func() (err error) {
		text, err = wire.MarshalArguments(args)
		return err
	})
	return text, err
}

// newCall returns an empty frame and, for a Go tool, a pointer to the arguments that binding fills.
func (t *Tool) newCall() (*frame, any) {
	if t.newFrame != nil {
		return t.newFrame()
	}
	return new(frame), t.fresh()
}

func (t *Tool) fresh() any {
	if t.newInput == nil {
		return nil
	}
	return t.newInput()
}

func target(in any) reflect.Value {
	if in == nil {
		return reflect.Value{}
	}
	return reflect.ValueOf(in).Elem()
}

// bind checks the frame's arguments and fills in, or a fresh value if they needed repair. It leaves in the frame
// the text that was accepted.
func (t *Tool) bind(f *frame, in any, m *Metadata) (any, *ToolError) {
	text := f.call.Arguments
	if len(text) > t.maxArguments {
		return nil, failure(CodeArgumentsTooLarge, "the arguments take %d bytes, and the limit is %d; send less in one call", len(text), t.maxArguments)
	}
	incomplete, err := false, bind.ErrSyntax
	if isObject(text) {
		incomplete, err = bind.Try(t.input.Shape, text, target(in), &t.binding)
	}
	if _, pastLimit := err.(jsontree.LimitError); err != nil && !pastLimit { //nolint:errorlint // never wrapped
		if text, m.Repairs, err = repair.Arguments(text, t.input.doc(), &t.repair); err == nil {
			in = t.fresh()
			incomplete, err = bind.Explain(t.input.Shape, text, target(in), &t.binding)
		}
	}
	if err != nil {
		return nil, refusal(err)
	}
	if f.call.Arguments, f.incomplete = text, incomplete; incomplete && t.raw != nil {
		f.call.Arguments, f.incomplete = t.complete(text), false
	}
	return in, nil
}

// isObject keeps out other JSON, which a schema that names no type would let in.
func isObject(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")))
}

// rebind makes a second copy of arguments that were accepted.
func (t *Tool) rebind(f *frame) (any, *ToolError) {
	in := t.fresh()
	if in == nil {
		return nil, nil
	}
	if _, err := bind.Explain(t.input.Shape, f.call.Arguments, target(in), &t.binding); err != nil {
		return nil, refusal(err)
	}
	return in, nil
}

// accepts says why the tool would not take text just as it is.
func (t *Tool) accepts(text []byte) error {
	if !isObject(text) {
		return errors.New("not a JSON object")
	}
	_, err := bind.Explain(t.input.Shape, text, target(t.fresh()), &t.binding)
	return err
}

// complete returns accepted arguments as the handler has them: without the nulls that mean absent, and with the
// defaults, unless those would break a rule between keys.
func (t *Tool) complete(text []byte) json.RawMessage {
	arena := jsontree.NewArena()
	defer arena.Release()
	for _, defaults := range []bool{true, false} {
		tree, _, err := arena.Parse(string(text))
		if err != nil || !t.input.doc().Complete(tree, defaults) {
			break
		}
		if completed := tree.Append(make([]byte, 0, len(text)+32)); t.input.independent || t.accepts(completed) == nil {
			return completed
		}
	}
	return slices.Clone(text)
}

// refusal puts what binding or repair found into words for the model.
func refusal(err error) *ToolError {
	var refused *bind.Refusal
	var limit jsontree.LimitError
	switch {
	case errors.As(err, &refused):
		if chosen := (*ToolError)(nil); len(refused.Issues) == 1 && errors.As(refused.Cause, &chosen) && chosen != nil && !isApproval(chosen.Code) {
			return chosen.from(refused.Cause, CodeValidationFailed)
		}
		e := &ToolError{Code: CodeValidationFailed, Message: "the arguments are not valid; correct each issue and call again", Cause: refused.Cause}
		if refused.More {
			e.Message += " (only the first 20 are listed)"
		}
		e.Issues = make([]Issue, len(refused.Issues))
		for i, found := range refused.Issues {
			e.Issues[i] = Issue(found)
		}
		return e
	case errors.As(err, &limit):
		return failure(CodeArgumentsTooLarge, "%s, which is the limit", limit)
	case errors.Is(err, jsontree.ErrTruncated):
		return failure(CodeTruncatedArguments, "the arguments were cut off before their end, so the tool did not run; send the whole call again, shorter if you can")
	}
	return failure(CodeMalformedArguments, "the arguments cannot be read as one JSON object: %s", err)
}

// Check does what Dispatch does before any middleware or policy, and runs nothing. It returns the call with the
// tool's registered name and its arguments repaired and defaulted, or a *ToolError with the name alone mended.
func (r *Registry) Check(call Call) (checked Call, err error) {
	defer func() {
		if p := recover(); p != nil {
			checked, err = call, crashed(p).Error
		}
	}()
	t := r.find(call.Name)
	if t == nil {
		return call, r.notFound(call.Name).Error
	}
	call.Name = t.def.Name
	f := &frame{Context: context.Background(), tool: t, call: call}
	if _, refusal := t.bind(f, t.fresh(), &Metadata{}); refusal != nil {
		return call, refusal
	}
	call.Arguments = t.complete(f.call.Arguments)
	return call, nil
}
