// Package scripted provides an [agent.Model] that plays replies written in advance, for testing agents.
//
// [New] plays a list of replies in order. Each reply is also a model in itself, which gives the same response every
// time. Where requests come in no fixed order, choose among replies in an [agent.ModelFunc].
package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/internal/wire"
)

// A Model plays its replies in order, one for each request. It is safe for concurrent use.
type Model struct {
	replies []agent.ModelFunc

	mu       sync.Mutex
	requests []agent.Request
}

// New returns a model that plays replies, and fails if it is asked for more.
func New(replies ...agent.ModelFunc) *Model { return &Model{replies: slices.Clone(replies)} }

// Generate plays the next reply.
func (m *Model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	if err := ctx.Err(); err != nil {
		return agent.Response{}, err
	}
	m.mu.Lock()
	n := len(m.requests)
	m.requests = append(m.requests, req)
	m.mu.Unlock()
	if n >= len(m.replies) {
		return agent.Response{}, fmt.Errorf("scripted: asked for reply %d, but the script has %d", n+1, len(m.replies))
	}
	return m.replies[n](ctx, req)
}

// Requests returns what the model has been asked so far.
func (m *Model) Requests() []agent.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Remaining returns the number of replies that have not been played.
func (m *Model) Remaining() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return max(0, len(m.replies)-len(m.requests))
}

// Respond replies with r. When the run is watched, it streams the text and the arguments word by word.
func Respond(r agent.Response) agent.ModelFunc {
	if r.Model == "" {
		r.Model = "scripted"
	}
	return func(_ context.Context, req agent.Request) (agent.Response, error) {
		if req.Stream != nil {
			stream(r, req.Stream)
		}
		return r, nil
	}
}

func stream(r agent.Response, to func(agent.Delta)) {
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		to(agent.Delta{Text: word})
	}
	for _, call := range r.Calls {
		for word := range strings.SplitAfterSeq(string(call.Arguments), " ") {
			to(agent.Delta{Tool: call.Name, Arguments: word})
		}
	}
}

// Text replies with text.
func Text(text string) agent.ModelFunc { return Respond(agent.Response{Text: text}) }

// Calls replies with several calls in one turn. Their IDs may be left out.
func Calls(calls ...tooltag.Call) agent.ModelFunc {
	return Respond(agent.Response{Calls: slices.Clone(calls)})
}

// Call replies with one call. Its args are JSON text as a string, []byte or [json.RawMessage], which may be
// malformed; nil for none; or any other value, which is encoded.
func Call(name string, args any) agent.ModelFunc {
	if args == nil {
		args = "{}"
	}
	data, err := encode(args)
	if err != nil {
		return Fail(err)
	}
	return Calls(tooltag.Call{Name: name, Arguments: data})
}

// Answer replies with the answer that [agent.RunAs] asked for: a value, or JSON text as for [Call].
func Answer(v any) agent.ModelFunc {
	data, err := encode(v)
	if err != nil {
		return Fail(err)
	}
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if req.AnswerTool == "" {
			return agent.Response{}, errors.New("scripted: Answer is for a typed answer, and this run wants text: use Text")
		}
		if req.AnswerKey != "" {
			return Call(req.AnswerTool, fmt.Sprintf("{%q:%s}", req.AnswerKey, data))(ctx, req)
		}
		return Call(req.AnswerTool, data)(ctx, req)
	}
}

// Fail replies with an error.
func Fail(err error) agent.ModelFunc {
	return func(context.Context, agent.Request) (agent.Response, error) { return agent.Response{}, err }
}

// WithUsage makes a reply report that it used u.
func WithUsage(reply agent.ModelFunc, u agent.Usage) agent.ModelFunc {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		r, err := reply(ctx, req)
		r.Usage = u
		return r, err
	}
}

func encode(v any) (json.RawMessage, error) {
	switch v := v.(type) {
	case string:
		return json.RawMessage(v), nil
	case []byte:
		return v, nil
	case json.RawMessage:
		return v, nil
	}
	data, err := wire.MarshalArguments(v)
	if err != nil {
		return nil, fmt.Errorf("scripted: encoding a %T: %w", v, err)
	}
	return data, nil
}
