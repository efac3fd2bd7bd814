package modeltest

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent"
)

// Usage returns what a Protocol reports for each reply.
func Usage() agent.Usage {
	return agent.Usage{InputTokens: 100, CachedInputTokens: 60, OutputTokens: 20, ReasoningTokens: 5}
}

// ModelName is the name that a Protocol gives in each reply.
const ModelName = "model-2027"

// A Provider is one agent.Model and the server that it talks to.
type Provider struct {
	Protocol func() Protocol
	// Model returns the model with nil options, on a client for url.
	Model func(t *testing.T, url string) agent.Model
	// TextArguments reports whether arguments travel as text, and so can be malformed.
	TextArguments func(stream bool) bool
	// Faults are edits that the Protocol must refuse. Each gets a request that
	// holds a question, a turn with text and two calls, and their results.
	Faults map[string]func(body string) (string, error)
	// Fixture is the file that holds a conversation as an earlier release saved it.
	Fixture string
}

// Run takes p through every scenario, plain and streamed.
func Run(t *testing.T, p Provider) {
	for name, scenario := range map[string]func(*Session){
		"several steps":                     severalSteps,
		"no tools":                          noTools,
		"repaired call":                     repairedCall,
		"refused call, corrected":           correctedCall,
		"malformed arguments":               malformedArguments,
		"cut-off call":                      cutOffCall,
		"cut-off answer":                    cutOffAnswer,
		"refusal":                           refusal,
		"empty content":                     emptyContent,
		"exact integers":                    exactIntegers,
		"any text and integer":              anyValue,
		"images":                            images,
		"settings":                          settings,
		"typed answer":                      typedAnswer,
		"429":                               rateLimited,
		"429 that lasts":                    rateLimitedForGood,
		"400":                               badRequest,
		"dropped reply":                     droppedReply,
		"cancellation":                      cancellation,
		"saved and resumed":                 savedAndResumed,
		"continued with other instructions": continued,
		"another provider's history":        foreignHistory,
		"stored conversation":               storedConversation,
		"concurrent requests":               concurrentRequests,
		"the server refuses":                serverRefuses,
	} {
		t.Run(name, func(t *testing.T) { Both(t, p, scenario) })
	}
}

// A Session is one scenario's test, provider and tools.
type Session struct {
	*testing.T
	Provider
	Stream bool
	Shop   *Shop
	Server *Server
	Events []agent.Event // if Stream
}

// Both runs a scenario with plain requests and with streamed ones.
func Both(t *testing.T, p Provider, scenario func(*Session)) {
	for name, stream := range map[string]bool{"plain": false, "streamed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(&Session{T: t, Provider: p, Stream: stream, Shop: new(Shop)})
		})
	}
}

// Serve starts the session's server.
func (s *Session) Serve(script ...Reply) { s.Server = Serve(s.T, s.Protocol(), script...) }

// Agent returns an agent with the session's tools, on a new client and, unless
// cfg has one, a new model.
func (s *Session) Agent(cfg agent.Config) *agent.Agent {
	if cfg.Model == nil {
		cfg.Model = s.Model(s.T, s.Server.URL)
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	cfg.Role, cfg.Service = "shopkeeper", s.Shop
	a, err := agent.New(cfg)
	require.NoError(s, err)
	return a
}

// Context returns the context for a run, which is watched if s streams.
func (s *Session) Context() context.Context {
	if !s.Stream {
		return s.T.Context()
	}
	return agent.WithEvents(s.T.Context(), func(e agent.Event) { s.Events = append(s.Events, e) })
}

// Ask runs a new agent on input.
func (s *Session) Ask(input any) (*agent.Result, error) {
	return s.Agent(agent.Config{}).Run(s.Context(), input)
}

// Play runs a new agent through script, which must end in an answer.
func (s *Session) Play(script ...Reply) *agent.Result {
	s.Serve(script...)
	res, err := s.Ask("What is in stock?")
	require.NoError(s, err)
	return res
}

// Calls returns a reply that holds calls, each written "name arguments".
func Calls(calls ...string) (reply Reply) {
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		reply.Calls = append(reply.Calls, Call{name, arguments})
	}
	return reply
}

// Done returns a final answer.
func Done() Reply { return Reply{Text: "All done, señor <b>."} }

// Question returns a request with no tools, for calling a model directly.
func (s *Session) Question() agent.Request {
	req := agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Text: "Hello"}}}
	if s.Stream {
		req.Stream = func(agent.Delta) {}
	}
	return req
}

// reload returns res as another process would read it.
func (s *Session) reload(res *agent.Result) *agent.Result {
	saved, err := json.MarshalIndent(res, "", "  ")
	require.NoError(s, err)
	loaded := new(agent.Result)
	require.NoError(s, json.Unmarshal(saved, loaded))
	return loaded
}

func (s *Session) eventTexts(kind agent.EventKind) (texts []string) {
	for _, e := range s.Events {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}
