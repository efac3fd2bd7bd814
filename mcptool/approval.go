package mcptool

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
)

const (
	questionKey  = "confirm"
	actionAccept = "accept"
)

// askApproval puts a call that needs approval to the person at the client.
func (c servedCall) askApproval(ctx context.Context, call, pending tooltag.Call) (*mcp.CallToolResult, error) {
	caps := c.req.ClientCapabilities()
	if caps == nil || caps.Elicitation == nil || caps.Elicitation.Form == nil && caps.Elicitation.URL != nil {
		return c.refuse("it needs a person's approval, and this client cannot ask for one (it lacks MCP elicitation)")
	}
	question := &mcp.ElicitParams{
		Mode:            "form",
		Message:         fmt.Sprintf("Allow %s to run with these arguments?\n%s", pending.Name, legible(pending.Arguments)),
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}
	if c.rev >= sinceStateless { // the client calls again, with the answer and the state
		res := newResult(c.rev, resultInputRequired)
		res.InputRequests = mcp.InputRequestMap{questionKey: question}
		res.RequestState = c.approvals.issue(call.ID, c.subject(ctx, call))
		return res, nil
	}

	waiting, cancel := context.WithTimeout(c.stream, c.opts.ApprovalTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	reply, err := c.req.Session.Elicit(waiting, question)
	if err != nil {
		return c.refuse("it needs a person's approval, and no answer came: " + err.Error())
	}
	return c.decide(ctx, pending, reply)
}

// resume takes a call that comes back with the state of a question.
func (c servedCall) resume(ctx context.Context, call tooltag.Call) (*mcp.CallToolResult, error) {
	id, expires, ok := c.approvals.verify(c.req.Params.RequestState, c.subject(ctx, call))
	if !ok {
		return nil, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidParams,
			Message: "requestState was not issued by this server for this caller, tool and arguments",
		}
	}
	if !c.approvals.spend(id, expires) {
		return c.refuse("its approval has expired or was already used")
	}
	reply, _ := c.req.Params.InputResponses[questionKey].(*mcp.ElicitResult)
	if reply == nil { // the protocol says to ask again
		c.req.Params.RequestState = ""
		return c.call(c.stream, c.req)
	}
	call.ID = id
	return c.decide(ctx, call, reply)
}

func (c servedCall) decide(ctx context.Context, call tooltag.Call, reply *mcp.ElicitResult) (*mcp.CallToolResult, error) {
	call.Decision = tooltag.Denied
	if reply.Action == actionAccept {
		call.Decision = tooltag.Approved
	}
	return c.answer(c.dispatch(ctx, call))
}

func (c servedCall) refuse(why string) (*mcp.CallToolResult, error) {
	return c.answer((&tooltag.ToolError{Code: tooltag.CodeApprovalDenied, Message: "The call did not run: " + why}).Result(), nil)
}

// subject is all that an approval is good for. It has the schema because another one could give other defaults.
func (c servedCall) subject(ctx context.Context, call tooltag.Call) string {
	var schema json.RawMessage
	if tool, ok := c.view.Lookup(call.Name); ok {
		schema = tool.Definition().InputSchema
	}
	args := call.Arguments
	if tree, err := jsontree.Parse(args); err == nil { // a client may encode them afresh
		args = tree.AppendCanonical([]byte("="))
	}
	return fmt.Sprintf("%q %q %q %s", Caller(ctx), call.Name, schema, args)
}

// legible escapes the characters with which arguments could hide or reorder what a person reads.
func legible(args json.RawMessage) string {
	if tree, err := jsontree.Parse(args); err == nil {
		args = tree.Append(nil)
	}
	var b strings.Builder
	for _, r := range string(args) {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// approvals signs the states of open questions, and remembers the answered ones until they expire. The key is never
// shared, since another process would not know which states are spent.
type approvals struct {
	key      string
	lifetime time.Duration

	mu        sync.Mutex
	spent     map[string]time.Time
	nextSweep time.Time
}

func newApprovals(lifetime time.Duration) *approvals {
	return &approvals{key: rand.Text(), lifetime: lifetime, spent: map[string]time.Time{}}
}

func (a *approvals) issue(id, subject string) string {
	return a.sign(id, time.Now().Add(a.lifetime).UnixMilli(), subject)
}

func (a *approvals) sign(id string, expires int64, subject string) string {
	claim := id + "." + strconv.FormatInt(expires, 10) + "."
	mac := hmac.New(sha256.New, []byte(a.key))
	mac.Write([]byte(claim + subject))
	return claim + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (a *approvals) verify(state, subject string) (id string, expires time.Time, ok bool) {
	id, rest, _ := strings.Cut(state, ".")
	stamp, _, _ := strings.Cut(rest, ".")
	millis, err := strconv.ParseInt(stamp, 10, 64)
	return id, time.UnixMilli(millis), err == nil && hmac.Equal([]byte(state), []byte(a.sign(id, millis, subject)))
}

// spend reports whether a verified state is still good, and makes sure that it never is again.
func (a *approvals) spend(id string, expires time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if now.After(a.nextSweep) {
		maps.DeleteFunc(a.spent, func(_ string, expires time.Time) bool { return now.After(expires) })
		a.nextSweep = now.Add(a.lifetime)
	}
	if _, spent := a.spent[id]; spent || now.After(expires) {
		return false
	}
	a.spent[id] = expires
	return true
}
