package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

// shop has one tool of each kind that the loop tells apart, and notes what ran.
type shop struct {
	_ struct{} `tool:"Reads" method:"Read" arg:"id" param:"integer: Which" hints:"readonly"`
	_ struct{} `tool:"Writes" method:"Write" arg:"id" param:"integer: Which"`
	_ struct{} `tool:"Fails to write" method:"Fail" arg:"id" param:"integer: Which"`
	_ struct{} `tool:"Refunds" method:"Refund" arg:"id" param:"integer: Which" hints:"approval"`
	_ struct{} `tool:"Reads a secret" method:"Peek" arg:"id" param:"integer: Which" hints:"readonly,approval"`

	mu  sync.Mutex
	ran []string
}

func (s *shop) note(name string, id int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := fmt.Sprint(name, " ", id)
	s.ran = append(s.ran, line)
	return line
}

func (s *shop) Read(ctx context.Context, id int64) string {
	tooltag.ReportProgress(ctx, tooltag.Progress{Done: 1, Total: 2})
	return s.note("read", id)
}
func (s *shop) Write(id int64) string  { return s.note("write", id) }
func (s *shop) Refund(id int64) string { return s.note("refund", id) }
func (s *shop) Peek(id int64) string   { return s.note("peek", id) }
func (s *shop) Fail(id int64) error    { return errors.New(s.note("fail", id)) }

// call returns a call of a shop's tool, whose ID is its name and number.
func call(name string, id int64) tooltag.Call {
	return tooltag.Call{ID: fmt.Sprint(name, id), Name: name, Arguments: fmt.Appendf(nil, `{"id":%d}`, id)}
}

func newAgent(t require.TestingT, cfg agent.Config) *agent.Agent {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	a, err := agent.New(cfg)
	require.NoError(t, err)
	return a
}

func registry(t require.TestingT, values ...any) *tooltag.Registry {
	r := tooltag.NewRegistry()
	for _, v := range values {
		require.NoError(t, r.Register(v))
	}
	return r
}

// shopAgent returns an agent that plays replies against a new shop.
func shopAgent(t *testing.T, replies ...agent.ModelFunc) (*agent.Agent, *shop, *scripted.Model) {
	s, m := &shop{}, scripted.New(replies...)
	return newAgent(t, agent.Config{Model: m, Tools: registry(t, s)}), s, m
}

func noArgs(name string, fn func(context.Context) (string, error), opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Does "+name, func(ctx context.Context, _ struct{}) (string, error) { return fn(ctx) }, opts...)
}

// reopen saves a run and opens it again, as another process would.
func reopen(t require.TestingT, res *agent.Result) *agent.Result {
	data, err := json.Marshal(res)
	require.NoError(t, err)
	var opened agent.Result
	require.NoError(t, json.Unmarshal(data, &opened))
	return &opened
}

// codes returns the error code of each result, or "ok".
func codes(results []tooltag.ToolResult) []string {
	list := make([]string, len(results))
	for i, res := range results {
		list[i] = "ok"
		if !res.Success {
			list[i] = string(res.Error.Code)
		}
	}
	return list
}

func last[T any](list []T) T { return list[len(list)-1] }

func toolNames(r *tooltag.Registry) (names []string) {
	for _, tool := range r.Tools() {
		names = append(names, tool.Name())
	}
	return names
}
