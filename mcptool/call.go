package mcptool

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
)

// A servedCall is one tools/call request on its way through the registry.
type servedCall struct {
	*server
	req  *mcp.CallToolRequest
	rev  revision
	view *tooltag.Registry
	// stream is the SDK's context, which routes what is sent to the client onto this request's stream.
	stream context.Context
}

func (s *server) call(stream context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, done := s.callerContext(stream, req.Extra)
	defer done()
	if token := req.Params.GetProgressToken(); token != nil {
		p := &progressSender{stream: stream, session: req.Session, token: token, sent: math.Inf(-1)}
		defer p.stop()
		ctx = tooltag.WithProgress(ctx, p.send)
	}
	c := servedCall{server: s, req: req, rev: revisionOf(req), view: s.view(ctx), stream: stream}

	call := tooltag.Call{ID: rand.Text(), Name: req.Params.Name, Arguments: req.Params.Arguments}
	if len(call.Arguments) == 0 {
		call.Arguments = json.RawMessage("{}")
	}
	if req.Params.RequestState != "" {
		return c.resume(ctx, call)
	}
	res, l := c.dispatch(ctx, call)
	if res.Pending != nil && req.Params.Meta[metaApproval] != true {
		return c.askApproval(ctx, call, *res.Pending)
	}
	out, err := c.answer(res, l)
	if res.Pending != nil && err == nil && out.IsError {
		out.Meta[metaApproval] = c.approvals.issue(call.ID, c.subject(ctx, call))
	}
	return out, err
}

// dispatch also returns the listing that the tool had when it ran, since it may be replaced meanwhile.
func (c servedCall) dispatch(ctx context.Context, call tooltag.Call) (tooltag.ToolResult, *listing) {
	listings := c.listings()
	res := c.view.Dispatch(ctx, call)
	return res, listings[res.Metadata.Tool]
}

// answer turns a result into the protocol's.
func (c servedCall) answer(res tooltag.ToolResult, l *listing) (*mcp.CallToolResult, error) {
	if res.Error != nil && res.Error.Code == tooltag.CodeToolNotFound && res.Metadata.Attempts == 0 {
		return nil, c.unknownTool(res.Error)
	}
	out := newResult(c.rev, resultComplete)
	out.Content = make([]mcp.Content, 0, len(res.Output))
	for _, content := range res.Output {
		if content.Text != "" && len(content.Data) > 0 { // no kind of block holds both
			out.Content = append(out.Content, &mcp.TextContent{Text: content.Text})
		}
		out.Content = append(out.Content, exportContent(content, c.rev))
	}
	if !res.Success {
		out.IsError, out.Meta = true, mcp.Meta{metaToolError: true}
	} else if data := structured(res, l, c.rev); data != nil {
		out.StructuredContent = data
	}
	return out, nil
}

func (c servedCall) unknownTool(cause *tooltag.ToolError) error {
	err := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: cause.Message}
	if c.shared { // a hidden tool must be refused in the words that the SDK has for a missing one
		err.Message = fmt.Sprintf("unknown tool %q", c.req.Params.Name)
	} else {
		err.Data, _ = json.Marshal(map[string]*tooltag.ToolError{metaToolError: cause})
	}
	return err
}

// structured returns a success's data as the tool's listing describes it, or nil if the content says it all.
func structured(res tooltag.ToolResult, l *listing, rev revision) json.RawMessage {
	// Clients show structured content to their model, which must not read what ModelOutput hides.
	if l == nil || l.tool.HasModelOutput() || rev < sinceStructured {
		return nil
	}
	described := l.older.OutputSchema != nil || rev >= sinceStateless && l.newest.OutputSchema != nil
	switch res.Data.(type) {
	case tooltag.Content, *tooltag.Content, []tooltag.Content:
		return nil
	case nil, string:
		if !described {
			return nil
		}
	}
	data, err := tooltag.As[json.RawMessage](res)
	switch {
	case err != nil || len(data) == 0:
		return nil
	case described && rev >= sinceStateless:
		return data
	case l.nullIsEmpty && string(data) == "null":
		return json.RawMessage("{}")
	case described && l.wraps:
		return slices.Concat([]byte(`{"`+resultKey+`":`), data, []byte("}"))
	case data[0] == '{', data[0] == '[' && rev >= sinceStateless:
		return data
	}
	return nil
}

// The SDK sets a result's type only for the calls that it routes, and the field can be reached only by decoding.
var (
	resultComplete      = resultOfType("complete")
	resultInputRequired = resultOfType("input_required")
)

func resultOfType(name string) (res mcp.CallToolResult) {
	_ = res.UnmarshalJSON([]byte(`{"resultType":"` + name + `"}`))
	res.Content = nil
	return res
}

func newResult(rev revision, ofType mcp.CallToolResult) *mcp.CallToolResult {
	if rev < sinceStateless {
		return &mcp.CallToolResult{}
	}
	return &ofType
}

// progressSender keeps the protocol's rules for progress: it only rises, and it stops when the call has ended.
type progressSender struct {
	stream  context.Context
	session *mcp.ServerSession
	token   any

	mu      sync.Mutex
	last    tooltag.Progress
	sent    float64
	stopped bool
}

func (s *progressSender) send(p tooltag.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch sum := p.Done + p.Total; {
	case s.stopped || math.IsNaN(sum) || math.IsInf(sum, 0):
		return
	case p.Done > s.sent:
		s.sent = p.Done
	case p.Done == s.last.Done && p.Message != s.last.Message: // news, but no advance: take the least step
		s.sent = math.Nextafter(s.sent, math.Inf(1))
	default:
		return
	}
	s.last = p
	// If the client has gone, the call learns of it from its context.
	_ = s.session.NotifyProgress(s.stream, &mcp.ProgressNotificationParams{
		ProgressToken: s.token, Progress: s.sent, Total: p.Total, Message: p.Message,
	})
}

func (s *progressSender) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}
