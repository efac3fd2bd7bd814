package tooltag

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/tooltag/tooltag/internal/wire"
)

// condition is a NeedsApproval function, with the type of arguments that it takes.
type condition struct {
	takes reflect.Type
	holds func(f *frame, in any) bool
}

// NeedsApproval makes a call need approval whenever when says so of the values that the handler would get.
//
// In is the tool's argument type. For any tool it may also be Call, json.RawMessage or map[string]any, and for a Raw
// tool any type that its arguments decode into; if they do not, the call needs approval.
func NeedsApproval[In any](when func(context.Context, In) bool) Option {
	holds := func(f *frame, in any) bool {
		for _, value := range f.tool.argumentForms(in) {
			if value, ok := value.(In); ok {
				return when(f, value)
			}
		}
		var decoded In
		if call, ok := any(&decoded).(*Call); ok {
			*call = *f.pending()
		} else if wire.UnmarshalUnambiguous(f.pending().Arguments, &decoded) != nil {
			return true
		}
		return when(f, decoded)
	}
	return func(s *scope) {
		if s.require(when != nil, "NeedsApproval has no function") {
			s.conditions = append(s.conditions, condition{reflect.TypeFor[In](), holds})
		}
	}
}

// Approver asks in line about each call that needs approval. An error or a panic refuses the call.
//
// With no approver, such a call gets APPROVAL_REQUIRED. The host may store its Pending, and dispatch that later, from
// any process, with a Decision.
func Approver(ask func(context.Context, Call) (bool, error)) Option {
	return func(s *scope) {
		s.require(ask != nil, "Approver has no function")
		s.approver = ask
	}
}

// argumentForms returns a Go tool's bound arguments by value and by pointer.
func (d *declaration) argumentForms(in any) []any {
	if in == nil {
		return nil
	}
	v := reflect.ValueOf(in).Elem()
	if d.plain {
		v = v.Field(0)
	}
	forms := []any{v.Interface(), v.Addr().Interface()}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		forms = append(forms, v.Elem().Interface())
	}
	return forms
}

func (c condition) fits(d *declaration) bool {
	if d.in == nil || c.takes == reflect.TypeFor[Call]() || c.takes == reflect.TypeFor[json.RawMessage]() || c.takes == reflect.TypeFor[map[string]any]() {
		return true
	}
	in := d.in
	if d.plain {
		in = in.Field(0).Type
	}
	return in == c.takes || reflect.PointerTo(in).AssignableTo(c.takes) || !d.plain && in == reflect.PointerTo(c.takes)
}

// approve reports whether the call may go on, and otherwise says why in res.
func (t *Tool) approve(f *frame, in any, res *ToolResult) bool {
	if f.call.Decision == Approved {
		return true
	}
	needed := t.def.Hints.Approval
	for _, c := range t.conditions {
		needed = c.holds(f, in) || needed
	}
	switch {
	case !needed:
		return true
	case t.approver != nil:
		return t.ask(f, res)
	}
	res.fail(failure(CodeApprovalRequired, "the call needs a person's approval, and has not run"))
	res.Pending = f.pending()
	return false
}

// approveRemote asks the approver about a call that another process wants approved, and reports whether to send
// it again.
func (t *Tool) approveRemote(f *frame, res *ToolResult) bool {
	return res.Pending != nil && t.approver != nil && t.ask(f, res)
}

func (t *Tool) ask(f *frame, res *ToolResult) bool {
	var yes bool
	err := guard(func() (err error) {
		if f.Err() == nil { // or the person would be asked in vain
			yes, err = t.approver(f, *f.pending())
		}
		return err
	})
	switch {
	case f.Err() != nil:
		res.fail(t.interrupted(f, false))
	case err != nil:
		res.fail(&ToolError{Code: CodeApprovalDenied, Message: "approval could not be obtained, so the call did not run", Cause: err})
	case !yes:
		res.fail(denied())
	default:
		f.call.Decision = Approved
		return true
	}
	return false
}

// pending returns the call as it would run.
func (f *frame) pending() *Call {
	call := f.identified()
	call.Arguments = f.tool.complete(call.Arguments)
	return &call
}

func denied() *ToolError {
	return failure(CodeApprovalDenied, "approval was denied, so the call did not run; do not try it again unless you are asked to")
}

// isInherited reports whether an approved call is just a Raw handler's own, aimed at another tool.
func isInherited(ctx context.Context, call Call) bool {
	f := frameOf(ctx)
	return f != nil && f.tool != nil && f.tool.raw != nil && f.call.Decision == Approved && f.call.ID == call.ID && f.call.Name != call.Name
}
