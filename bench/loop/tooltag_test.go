package loop

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
)

func tooltagLoop(tb testing.TB, s *script) runFunc {
	model := func(context.Context, agent.Request) (agent.Response, error) {
		if id, call := s.next(); call {
			return agent.Response{Calls: []tooltag.Call{{ID: id, Name: "add", Arguments: []byte(arguments)}}}, nil
		}
		return agent.Response{Text: answer}, nil
	}
	tools := tooltag.NewRegistry()
	require.NoError(tb, tools.Register(tooltag.Func("add", "Adds", func(_ context.Context, in addArgs) (string, error) { return s.add(in), nil })))
	a, err := agent.New(agent.Config{
		Instructions: system, Model: agent.ModelFunc(model), Tools: tools, MaxSteps: len(s.ids) + 1, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(tb, err)
	return func(ctx context.Context) (string, error) {
		res, err := a.Run(ctx, prompt)
		return res.Text, err
	}
}
