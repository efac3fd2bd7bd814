package tooltag

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/issue"
)

// The path of a call:
//
//	look up -> middleware -> bind -> approve -> cache -> retry( rate limit -> timeout -> run ) -> encode
//	                          |  ^
//	                   refused v  | once
//	                         repair
//
// Each step fills in one ToolResult, and is skipped by a nil check where the tool has no such policy.

// Invoke calls a tool by name. The arguments are JSON text as a string, []byte or json.RawMessage; nil for {};
// or any other Go value, which is encoded first.
func (r *Registry) Invoke(ctx context.Context, name string, args any) ToolResult {
	text, err := argumentText(args)
	if err != nil {
		res := (&ToolError{Code: CodeMalformedArguments, Message: "the arguments cannot be written as JSON", Cause: err}).Result()
		res.Metadata.Tool = name
		return res
	}
	return r.Dispatch(ctx, Call{Name: name, Arguments: text})
}

// Dispatch answers one call. Whatever goes wrong, a panic included, is in the result.
func (r *Registry) Dispatch(ctx context.Context, call Call) (res ToolResult) {
	start, sent := time.Since(r.epoch), call.Name
	var t *Tool
	defer func() {
		if p := recover(); p != nil {
			res = crashed(p)
		}
		res.Metadata.ExecutionTime = time.Since(r.epoch) - start
		r.finish(ctx, t, sent, &call, &res)
	}()
	if t = r.find(sent); t == nil {
		if r.unknown == nil {
			return r.notFound(sent)
		}
		return through(context.WithValue(ctx, viewKey{}, r), r.unknown, nil, call)
	}
	if call.Name = t.def.Name; call.Decision == Approved && isInherited(ctx, call) {
		call.Decision = Undecided
	}
	if t.middleware != nil {
		return through(ctx, t.middleware, t, call)
	}
	t.answer(ctx, &call, nil, &res)
	return res
}

func (r *Registry) find(name string) *Tool {
	if t, ok := r.Lookup(name); ok {
		return t
	}
	return r.meant(name)
}

// through runs a call through middleware, which may return a result of its own making.
func through(ctx context.Context, middleware Handler, t *Tool, call Call) (res ToolResult) {
	f := &frame{Context: ctx, tool: t, call: call}
	defer func() {
		if p := recover(); p != nil {
			res = crashed(p)
		}
		res.Metadata.Attempts = cmp.Or(res.Metadata.Attempts, int(f.started.Load())) // so that it cannot hide a write
	}()
	res = middleware(f, call)
	if res.Error != nil && len(res.Output) == 1 && strings.HasPrefix(res.Output[0].Text, `{"error":{"code":`) {
		res.Output = nil // the error may have been edited since it was rendered
	}
	res.normalize()
	return res
}

// handle is the Handler at the heart of a tool's middleware.
func (t *Tool) handle(ctx context.Context, call Call) (res ToolResult) {
	start, outer := time.Now(), frameOf(ctx)
	if outer != nil {
		outer.started.Add(1) // middleware may give up before the count is known
		defer func() { outer.started.Add(int32(res.Metadata.Attempts) - 1) }()
	}
	defer func() {
		if p := recover(); p != nil {
			res = crashed(p)
		}
		res.Metadata.Tool, res.Metadata.CallID, res.Metadata.ExecutionTime = t.def.Name, call.ID, time.Since(start)
	}()
	call.Name = t.def.Name
	t.answer(ctx, &call, outer, &res)
	return res
}

// answer takes a call from its bytes to its result.
func (t *Tool) answer(ctx context.Context, call *Call, outer *frame, res *ToolResult) {
	f, in := t.newCall()
	f.Context, f.tool, f.call, f.outer = ctx, t, *call, outer
	if call.Decision == Denied {
		res.fail(denied())
		return
	}
	in, refusal := t.bind(f, in, &res.Metadata)
	switch {
	case refusal != nil:
		res.fail(refusal)
	case (t.def.Hints.Approval || t.conditions != nil) && !t.approve(f, in, res):
	case t.cache != nil:
		t.cache.answer(f, res, func() { t.attempts(f, in, res) })
	default:
		t.attempts(f, in, res)
	}
}

// attempts runs the handler until it succeeds or may not be tried again.
func (t *Tool) attempts(f *frame, in any, res *ToolResult) {
	for try := 1; ; try++ {
		var running <-chan struct{} // closed when a handler that was left behind returns
		switch {
		case f.Err() != nil:
			res.fail(t.interrupted(f, res.Metadata.Attempts > 0))
			return
		case t.gates != nil && !t.pass(f, res):
		case t.timeout > 0:
			running = t.runTimed(f, in, res)
		default:
			t.run(f, f, in, res)
		}
		if res.Error == nil || !t.approveRemote(f, res) && !t.retry.wait(f, try, res.Error, running) {
			return
		}
		// A fresh copy, since the last attempt may have changed its arguments.
		var refusal *ToolError
		if in, refusal = t.rebind(f); refusal != nil {
			res.fail(refusal)
			return
		}
	}
}

// finish applies what holds for every result, whoever made it.
func (r *Registry) finish(ctx context.Context, t *Tool, sent string, call *Call, res *ToolResult) {
	res.Metadata.Tool, res.Metadata.CallID = call.Name, call.ID
	logger, limit := r.scope.logger, cmp.Or(r.scope.maxOutput, defaultMaxOutput)
	if t == nil {
		res.Metadata.Tool = issue.Clip(sent, 100)
	} else if logger, limit = t.logger, t.maxOutput; sent != call.Name {
		res.Metadata.Repairs = slices.Insert(res.Metadata.Repairs, 0, "read the tool name "+strconv.Quote(sent)+" as "+strconv.Quote(call.Name))
	}
	res.limitOutput(limit)
	if logger != nil {
		logCall(ctx, logger, res)
	}
}
