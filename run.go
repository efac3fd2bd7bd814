package tooltag

import (
	"context"
	"slices"

	"github.com/tooltag/tooltag/internal/wire"
)

// smallCall is the size of arguments up to which a result may keep its frame, and so them, alive.
const smallCall = 1 << 10

// run calls the handler once, and encodes what it returns.
func (t *Tool) run(ctx context.Context, f *frame, in any, res *ToolResult) {
	res.Metadata.Attempts++
	res.Error, res.view = nil, t.view
	returned := false
	defer func() {
		if p := recover(); p != nil {
			e := crashed(p).Error
			if returned {
				e.Message = "the tool did run, but writing its result failed unexpectedly"
			}
			res.fail(e)
		}
		t.dropCached(ctx)
	}()
	var data any
	var err error
	if t.raw != nil {
		data, err = t.raw(ctx, f.call)
	} else {
		data, err = t.call(ctx, in)
	}
	returned = true
	if unset, ok := err.(*ToolError); err != nil && (!ok || unset != nil) { //nolint:errorlint // a nil *ToolError is no error
		res.fail(t.handlerError(ctx, err))
		return
	}
	switch data := data.(type) {
	case ToolResult:
		passThrough(f, data, res)
		return
	case *ToolResult:
		if data != nil {
			passThrough(f, *data, res)
			return
		}
	}
	var buf []Content
	if len(f.call.Arguments) <= smallCall && t.timeout == 0 {
		buf = f.output[:0]
	}
	switch {
	case t.plainResult && t.view == nil:
		buf = append(buf, Content{})
		res.setOutput(data, buf, wire.WritePlain(&buf[0].Text, data))
	case t.in != nil && t.out == nil:
		res.setOutput(nil, append(buf, Content{Text: `{"success":true}`}), nil)
	default:
		res.setData(data, buf)
		t.withhold(res)
	}
}

// passThrough takes over a result that the handler made, often by asking another process.
func passThrough(f *frame, made ToolResult, res *ToolResult) {
	own, m := res.Metadata, made.Metadata
	if made.view == nil && made.Error == nil && made.Success && res.view.pick(made.Data) != nil {
		made.view, made.Output = res.view, nil
	}
	rendersData := len(made.Output) == 0
	made.normalize()
	if *res = made; rendersData {
		f.tool.withhold(res)
	}
	res.Metadata.Repairs, res.Metadata.Attempts = slices.Concat(own.Repairs, m.Repairs), own.Attempts
	if res.Pending = nil; made.Error == nil || !isApproval(made.Error.Code) {
		return
	}
	if m.Tool != f.call.Name || m.CallID != f.call.ID || made.Error.Code == CodeApprovalRequired && f.call.Decision == Approved {
		res.fail(nestedApproval(made.Error))
		return
	}
	// The other side has not run the call either.
	if res.Metadata.Attempts--; made.Error.Code == CodeApprovalRequired {
		res.Pending = f.pending()
	}
}

// runTimed is run under the tool's timeout. If the handler outlives the call, the channel is closed when it returns.
func (t *Tool) runTimed(f *frame, in any, res *ToolResult) (running <-chan struct{}) {
	ctx, cancel := context.WithTimeout(f, t.timeout)
	defer cancel()
	if res.Metadata.Attempts == 0 {
		f.call.Arguments = slices.Clone(f.call.Arguments) // the caller may reuse its own
	}
	done, own := make(chan struct{}), ToolResult{Metadata: res.Metadata}
	go func() {
		defer close(done)
		t.run(ctx, f, in, &own)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	select {
	case <-done:
		if *res = own; !own.Success && own.Error == nil { // runtime.Goexit
			res.fail(crashed("the handler's goroutine exited").Error)
		}
		return nil
	default:
		res.Metadata.Attempts++
		res.fail(t.interrupted(ctx, true))
		t.dropCached(f)
		if t.logger != nil {
			go func() {
				if <-done; own.Error != nil {
					logPanic(f, t.logger, f.call.Name, f.call.ID, own.Error)
				}
			}()
		}
		return done
	}
}
