package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

func TestNewReportsEveryFault(t *testing.T) {
	_, err := agent.New(agent.Config{MaxSteps: -1, Timeout: -1, Service: struct{}{}, ToolChoice: "any"})
	for _, want := range []string{"Model", "MaxSteps", "Timeout", "Service", "ToolChoice"} {
		assert.ErrorContains(t, err, "Config."+want)
	}
	_, err = agent.New(agent.Config{Model: scripted.New(), Service: &shop{}, Tools: registry(t, &shop{})})
	assert.ErrorContains(t, err, "refund")
	_, err = agent.New(agent.Config{Model: scripted.New(), Tools: registry(t, &shop{}), Options: []tooltag.Option{tooltag.ExactArguments()}})
	assert.ErrorContains(t, err, "Config.Options", "an option must not be dropped silently")
}

func TestSystemPromptAndSettings(t *testing.T) {
	m, runs := scripted.New(scripted.Call("read", `{"id":1}`), scripted.Text("a"), scripted.Text("b")), 0
	settings := agent.Settings{MaxTokens: 9, Temperature: new(0.0), TopP: new(0.5), TopK: 3, PresencePenalty: new(1.0), FrequencyPenalty: new(2.0)}
	a := newAgent(t, agent.Config{
		Name: "Ada", Role: "Clerk", Description: "Keeps the books.", Objective: "Balance them", Instructions: "\n Be brief. ",
		InstructionsFunc: func(context.Context) (string, error) { runs++; return fmt.Sprint("Run ", runs), nil },
		Model:            m, Service: &shop{}, Settings: settings,
	})
	for range 2 {
		_, err := a.Run(t.Context(), "hi")
		require.NoError(t, err)
	}
	const fixed = "Your name: Ada\nYour role: Clerk\n\nKeeps the books.\n\nYour objective: Balance them\n\nBe brief.\n\n"
	for i, want := range []string{"Run 1", "Run 1", "Run 2"} {
		assert.Equal(t, fixed+want, m.Requests()[i].System)
		assert.Equal(t, settings, m.Requests()[i].Settings)
	}
	assert.Len(t, m.Requests()[2].Messages, 1, "an agent keeps no history")
	assert.Equal(t, "Ada", a.Name())
	assert.Equal(t, "Clerk", a.Config().Role)
}

func TestBareAgent(t *testing.T) {
	m := scripted.New(scripted.Call("read", nil), scripted.Text("sorry"))
	res, err := newAgent(t, agent.Config{Model: m}).Run(t.Context(), "hi")
	require.NoError(t, err)
	assert.Empty(t, m.Requests()[0].System)
	assert.Empty(t, m.Requests()[0].Tools.Tools())
	assert.Equal(t, []string{"TOOL_NOT_FOUND"}, codes(res.Steps[0].Results))
}

func TestFailedInstructionsEndTheRun(t *testing.T) {
	boom := errors.New("boom")
	a := newAgent(t, agent.Config{Model: scripted.New(), InstructionsFunc: func(context.Context) (string, error) { return "", boom }})
	res, err := a.Run(t.Context(), "hi")
	assert.ErrorIs(t, err, boom)
	assert.Equal(t, agent.StopError, res.Stop)
}

type order struct {
	ID    int64         `json:"id" validate:"min=1"`
	Note  string        `json:"note"`
	Wait  time.Duration `json:"wait"`
	Items []string      `json:"items"`
}

func TestInput(t *testing.T) {
	type city string
	image := tooltag.Content{MIMEType: "image/png", Data: []byte{1}}
	for want, input := range map[string]any{
		"plain":          "plain",
		"bytes":          []byte("bytes"),
		"Oslo":           city("Oslo"),
		"42":             42,
		"true":           true,
		`{"a":[1,null]}`: map[string]any{"a": []any{1, nil}},
		"[1,2]":          json.RawMessage(`[1,2]`),
		"look":           []tooltag.Content{{Text: "look"}, image},
		"":               image,
		`{"id":9007199254740993,"note":"a<b","wait":"1m30s","items":[]}`: &order{ID: 9007199254740993, Note: "a<b", Wait: 90 * time.Second},
	} {
		res, err := newAgent(t, agent.Config{Model: scripted.Text("ok")}).Run(t.Context(), input)
		require.NoError(t, err, want)
		assert.Equal(t, want, res.Messages[0].Text)
		if want == "look" || want == "" {
			assert.Equal(t, []tooltag.Content{image}, res.Messages[0].Media)
		}
	}
}

func TestBadInputNeverReachesTheModel(t *testing.T) {
	a, _, m := shopAgent(t)
	for _, c := range []struct {
		input any
		want  string
	}{
		{nil, "empty"}, {" \n", "empty"}, {(*order)(nil), "input"}, {tooltag.Content{}, "empty"},
		{order{}, "/id"}, {[]order{{}}, "/0/id"}, {make(chan int), "not valid"},
		{struct {
			Token string `param:"-"`
		}{"secret"}, "Token"},
		{struct {
			N int `validate:"even"`
		}{}, "even"},
		{&agent.Result{}, "Continue"},
	} {
		res, err := a.Run(t.Context(), c.input)
		assert.ErrorContains(t, err, c.want, "%#v", c.input)
		assert.Equal(t, agent.StopError, res.Stop)
	}
	assert.Empty(t, m.Requests())
}

func TestOwnMethodsJoinTheRegistry(t *testing.T) {
	s := &shop{}
	r := registry(t, noArgs("ping", func(context.Context) (string, error) { return "pong", nil }))
	m := scripted.New(scripted.Calls(call("my_write", 1), tooltag.Call{Name: "ping", Arguments: []byte("{}")}), scripted.Text("ok"))
	res, err := newAgent(t, agent.Config{Model: m, Tools: r, Service: s, Options: []tooltag.Option{tooltag.Prefix("my_")}}).Run(t.Context(), "hi")
	require.NoError(t, err)
	assert.Equal(t, []string{"ok", "ok"}, codes(res.Steps[0].Results))
	assert.Equal(t, []string{"write 1"}, s.ran)
	assert.Len(t, m.Requests()[0].Tools.Tools(), 6)
	assert.Len(t, r.Tools(), 1, "the host's registry is not changed")
}

func TestToolListIsFixedForARunButWithdrawnToolsCannotRun(t *testing.T) {
	for _, service := range []any{nil, noArgs("own", func(context.Context) (string, error) { return "", nil })} {
		s := &shop{}
		r := registry(t, s)
		withdraw := func(ctx context.Context, req agent.Request) (agent.Response, error) {
			require.NoError(t, r.Replace([]string{"write"}, nil))
			return scripted.Calls(call("write", 1))(ctx, req)
		}
		m := scripted.New(withdraw, scripted.Text("a"), scripted.Text("b"), scripted.Text("c"))
		a := newAgent(t, agent.Config{Model: m, Tools: r, Service: service})
		var res *agent.Result
		for range 3 {
			var err error
			res, err = a.Run(t.Context(), res.Continue("hi"))
			require.NoError(t, err)
		}
		asked := m.Requests()
		assert.Empty(t, s.ran)
		assert.Same(t, asked[0].Tools, asked[1].Tools)
		assert.Contains(t, toolNames(asked[1].Tools), "write")
		assert.NotContains(t, toolNames(asked[2].Tools), "write")
		assert.Same(t, asked[2].Tools, asked[3].Tools)
		assert.Equal(t, []int{0, 0, 4, 4}, []int{asked[0].Stale, asked[1].Stale, asked[2].Stale, asked[3].Stale})
	}
}

func TestLintWarningsAreLoggedOnce(t *testing.T) {
	var log strings.Builder
	r := tooltag.NewRegistry()
	a := newAgent(t, agent.Config{Name: "Ada", Model: scripted.Text("ok"), Tools: r, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, r.Register(noArgs("wordy", nil, tooltag.Describe(strings.Repeat("word ", 200)))))
	for range 2 {
		_, err := a.Run(t.Context(), "hi")
		require.NoError(t, err)
	}
	require.Len(t, r.Lint(), 1)
	assert.Equal(t, 1, strings.Count(log.String(), "agent=Ada tool=wordy"))
}

func TestConcurrentRunsFromOneResult(t *testing.T) {
	echo := agent.ModelFunc(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if req.AnswerTool != "" {
			return scripted.Answer([]string{last(req.Messages).Text})(ctx, req)
		}
		return scripted.Text("hello")(ctx, req)
	})
	a := newAgent(t, agent.Config{Model: echo, Service: &shop{}})
	var root *agent.Result
	for range 3 { // leaves spare capacity in the history
		root, _ = a.Run(t.Context(), root.Continue("hi"))
	}
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			got, res, err := agent.RunAs[[]string](t.Context(), a, root.Continue(fmt.Sprint("branch ", i)))
			assert.NoError(t, err)
			assert.Equal(t, []string{fmt.Sprint("branch ", i)}, got)
			assert.Equal(t, got[0], res.Messages[6].Text)
		})
	}
	wg.Wait()
	assert.Len(t, root.Messages, 6)
}
