package agent_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

func TestFailedCallsGoBackAndTheRunGoesOn(t *testing.T) {
	usage := agent.Usage{InputTokens: 10, OutputTokens: 4, CachedInputTokens: 2, ReasoningTokens: 1}
	broken := tooltag.Call{ID: "x", Name: "read", Arguments: []byte(`{"id":"many"}`)}
	a, s, m := shopAgent(t,
		scripted.WithUsage(scripted.Calls(call("write", 1), call("write", 2), broken, call("fail", 3), call("write", 4)), usage),
		scripted.Call("read", `{id: "5"}`),
		scripted.WithUsage(scripted.Text("Done."), usage),
	)
	res, err := a.Run(t.Context(), "go")
	require.NoError(t, err)

	assert.Equal(t, "Done.", res.Text)
	assert.Equal(t, agent.StopDone, res.Stop)
	assert.Equal(t, "scripted", res.Model)
	assert.Equal(t, agent.Usage{InputTokens: 20, OutputTokens: 8, CachedInputTokens: 4, ReasoningTokens: 2}, res.Usage)
	assert.Equal(t, 28, res.Usage.Total())
	assert.Equal(t, []string{"write 1", "write 2", "fail 3", "read 5"}, s.ran)
	require.Len(t, res.Steps, 3)
	assert.Equal(t, []string{"ok", "ok", "VALIDATION_FAILED", "EXECUTION_FAILED", "SKIPPED"}, codes(res.Steps[0].Results))
	assert.Equal(t, res.Steps[0].Results, last(m.Requests()[1].Messages).Results)
	assert.Equal(t, `{id: "5"}`, string(res.Messages[3].Calls[0].Arguments), "history holds what the model sent")
}

func TestReadsOfOneTurnOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := noArgs("slow", func(context.Context) (string, error) { time.Sleep(time.Second); return "", nil },
			tooltag.WithHints(tooltag.Hints{ReadOnly: true}))
		c := tooltag.Call{Name: "slow"}
		res, err := newAgent(t, agent.Config{Model: scripted.New(scripted.Calls(c, c, c), scripted.Text("ok")), Service: slow}).Run(t.Context(), "go")
		require.NoError(t, err)
		assert.Equal(t, time.Second, res.Duration)
	})
}

func TestCallsOfAnUnfinishedReplyNeverRun(t *testing.T) {
	for finish, want := range map[agent.Finish]string{
		agent.FinishMaxTokens: "TRUNCATED_ARGUMENTS",
		agent.FinishMalformed: "MALFORMED_ARGUMENTS",
		agent.FinishRefused:   "SKIPPED",
		"something new":       "SKIPPED",
	} {
		a, s, _ := shopAgent(t, scripted.Respond(agent.Response{Finish: finish, Calls: []tooltag.Call{call("write", 1), call("read", 2)}}), scripted.Text("ok"))
		res, err := a.Run(t.Context(), "go")
		assert.Equal(t, finish == agent.FinishRefused, err != nil, finish)
		assert.Empty(t, s.ran, finish)
		assert.Equal(t, []string{want, want}, codes(res.Steps[0].Results))
	}
}

func TestAnEarlyEndSaysWhyKeepsTheWorkAndResumes(t *testing.T) {
	down := errors.New("down")
	for _, c := range []struct {
		reply agent.ModelFunc
		stop  agent.Stop
		err   error
		text  string
	}{
		{scripted.Respond(agent.Response{Text: "Half", Finish: agent.FinishMaxTokens}), agent.StopMaxTokens, agent.ErrMaxTokens, "Half"},
		{scripted.Respond(agent.Response{Text: "No.", Finish: agent.FinishRefused}), agent.StopRefused, agent.ErrRefused, "No."},
		{scripted.Fail(down), agent.StopError, down, "Writing."},
	} {
		a, s, m := shopAgent(t, scripted.Respond(agent.Response{Text: "Writing.", Calls: []tooltag.Call{call("write", 1)}}), c.reply, scripted.Text("ok"))
		res, err := a.Run(t.Context(), "go")
		assert.ErrorIs(t, err, c.err)
		assert.Equal(t, c.stop, res.Stop)
		assert.Equal(t, c.text, res.Text)
		assert.True(t, res.MayHaveWritten)

		res, err = a.Run(t.Context(), reopen(t, res).Resume(nil))
		require.NoError(t, err)
		assert.Equal(t, "ok", res.Text)
		assert.Equal(t, []string{"write 1"}, s.ran)
		assert.NotEqual(t, agent.RoleAssistant, last(last(m.Requests()).Messages).Role, "models refuse to go on from their own turn")
	}
}

func TestPausedMalformedAndEmptyReplies(t *testing.T) {
	native := agent.Native{Format: "x", Data: []byte("paused")}
	a, _, m := shopAgent(t,
		scripted.Respond(agent.Response{Finish: agent.FinishPaused, Native: native}),
		scripted.Respond(agent.Response{Finish: agent.FinishMalformed}),
		scripted.Respond(agent.Response{Native: native}),
	)
	res, err := a.Run(t.Context(), "go")
	require.NoError(t, err)
	assert.Equal(t, native, last(m.Requests()[1].Messages).Native)
	assert.Contains(t, last(res.Messages).Text, "could not be read")
	assert.Len(t, res.Messages, 3, "empty replies stay out of the history")
	assert.Len(t, res.Steps, 3)
}

func TestStepLimit(t *testing.T) {
	for limit, want := range map[int]int{0: 10, 3: 3} {
		s := &shop{}
		a := newAgent(t, agent.Config{Model: scripted.Calls(call("read", 1)), Service: s, MaxSteps: limit})
		res, err := a.Run(t.Context(), "go")
		assert.ErrorIs(t, err, agent.ErrMaxSteps)
		assert.Equal(t, agent.StopMaxSteps, res.Stop)
		assert.Len(t, res.Steps, want)
		assert.Len(t, s.ran, want)

		res, err = a.Run(t.Context(), res.Resume(nil))
		assert.ErrorIs(t, err, agent.ErrMaxSteps)
		assert.Len(t, res.Steps, 2*want)
	}
}

func TestWrapUp(t *testing.T) {
	s := &shop{}
	m := scripted.New(
		scripted.Calls(call("read", 1)), scripted.Respond(agent.Response{Text: "Best guess.", Calls: []tooltag.Call{call("write", 2)}}),
		scripted.Calls(call("read", 3)), scripted.Answer(7),
	)
	a := newAgent(t, agent.Config{Model: m, Service: s, MaxSteps: 1, WrapUp: true})
	res, err := a.Run(t.Context(), "go")
	assert.ErrorIs(t, err, agent.ErrMaxSteps)
	assert.Equal(t, "Best guess.", res.Text)
	assert.Equal(t, agent.ToolsNone, m.Requests()[1].ToolChoice)
	assert.Same(t, m.Requests()[0].Tools, m.Requests()[1].Tools)

	n, _, err := agent.RunAs[int](t.Context(), a, "go")
	assert.ErrorIs(t, err, agent.ErrMaxSteps)
	assert.Equal(t, 7, n)
	assert.Equal(t, []string{"read 1", "read 3"}, s.ran)
}

func TestToolsNoneIsEnforced(t *testing.T) {
	s := &shop{}
	m := scripted.New(scripted.Calls(call("write", 1)), scripted.Text("ok"))
	_, err := newAgent(t, agent.Config{Model: m, Service: s, ToolChoice: agent.ToolsNone}).Run(t.Context(), "go")
	require.NoError(t, err)
	assert.Empty(t, s.ran)
}

func TestTimeLimit(t *testing.T) {
	hang := func(ctx context.Context, _ agent.Request) (agent.Response, error) {
		<-ctx.Done()
		return agent.Response{}, errors.New("connection closed")
	}
	for name, c := range map[string]struct {
		reply agent.ModelFunc
		took  time.Duration
		wrote bool
	}{
		"in the model":              {hang, time.Minute, false},
		"in a tool":                 {scripted.Call("polite", nil), time.Minute, true},
		"in a tool that ignores it": {scripted.Call("deaf", nil), time.Minute + time.Second, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			tools := []*tooltag.Tool{
				noArgs("polite", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() }),
				noArgs("deaf", func(ctx context.Context) (string, error) {
					<-release
					tooltag.ReportProgress(ctx, tooltag.Progress{Done: 1})
					return "", nil
				}),
			}
			ctx := agent.WithEvents(t.Context(), func(e agent.Event) {
				assert.NotEqual(t, agent.EventProgress, e.Kind, "an event after the run returned")
			})
			res, err := newAgent(t, agent.Config{Model: c.reply, Service: tools, Timeout: time.Minute}).Run(ctx, "go")
			close(release)
			assert.ErrorIs(t, err, agent.ErrTimeout, name)
			assert.ErrorIs(t, err, context.DeadlineExceeded, name)
			assert.Equal(t, agent.StopTimeout, res.Stop, name)
			assert.Equal(t, c.took, res.Duration, name)
			assert.Equal(t, c.wrote, res.MayHaveWritten, name)
		})
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	left := errors.New("the user left")
	a, s, m := shopAgent(t, func(ctx context.Context, req agent.Request) (agent.Response, error) {
		cancel(left)
		return scripted.Calls(call("write", 1))(ctx, req)
	})
	res, err := a.Run(ctx, "go")
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, err, left)
	assert.Equal(t, agent.StopCanceled, res.Stop)
	assert.Equal(t, []string{"CANCELED"}, codes(last(res.Messages).Results))
	assert.Empty(t, s.ran)
	assert.Len(t, m.Requests(), 1)
}

func TestTransientErrors(t *testing.T) {
	dropped := errors.New("dropped")
	fail := func(after time.Duration) agent.ModelFunc {
		return scripted.WithUsage(scripted.Fail(&agent.TransientError{Err: dropped, RetryAfter: after}), agent.Usage{InputTokens: 1})
	}
	for name, c := range map[string]struct {
		cfg      agent.Config
		failures []agent.ModelFunc
		asked    int
	}{
		"recovers":          {agent.Config{}, []agent.ModelFunc{fail(0), fail(30 * time.Second)}, 3},
		"gives up":          {agent.Config{}, []agent.ModelFunc{fail(0), fail(0), fail(0)}, 3},
		"turned off":        {agent.Config{MaxRetries: -1}, []agent.ModelFunc{fail(0)}, 1},
		"too long a wait":   {agent.Config{}, []agent.ModelFunc{fail(time.Hour)}, 1},
		"past the deadline": {agent.Config{Timeout: time.Second}, []agent.ModelFunc{fail(2 * time.Second)}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := scripted.New(append(c.failures, scripted.Text("ok"))...)
			c.cfg.Model = m
			res, err := newAgent(t, c.cfg).Run(t.Context(), "go")
			assert.Len(t, m.Requests(), c.asked, name)
			assert.Equal(t, len(c.failures), res.Usage.InputTokens, name)
			if name != "recovers" {
				assert.ErrorIs(t, err, dropped, name)
				return
			}
			require.NoError(t, err)
			assert.Len(t, res.Steps, 1)
			assert.InDelta(t, 30.375, res.Duration.Seconds(), 0.125)
		})
	}
}

func TestMiddlewareCannotHideAWrite(t *testing.T) {
	for name, replace := range map[string]func() tooltag.ToolResult{
		"its own error": (&tooltag.ToolError{Code: tooltag.CodeExecutionFailed, Message: "redacted"}).Result,
		"its own data":  func() tooltag.ToolResult { return tooltag.ToolResult{Success: true, Data: "redacted"} },
		"a panic":       func() tooltag.ToolResult { panic("after the write") },
		"a refusal":     (&tooltag.ToolError{Code: tooltag.CodeTimeout, Message: "too slow"}).Result,
	} {
		a := newAgent(t, agent.Config{Model: scripted.New(scripted.Calls(call("write", 1))), Service: &shop{}, Options: []tooltag.Option{
			tooltag.Logger(slog.New(slog.DiscardHandler)),
			tooltag.Use(func(next tooltag.Handler) tooltag.Handler {
				return func(ctx context.Context, c tooltag.Call) tooltag.ToolResult {
					next(ctx, c)
					return replace()
				}
			}),
		}})
		res, _ := a.Run(t.Context(), "go")
		assert.True(t, res.MayHaveWritten, name)
	}
}

func TestMayHaveWritten(t *testing.T) {
	for _, c := range []struct {
		call tooltag.Call
		want bool
	}{
		{call("read", 1), false}, {call("refund", 1), false}, {call("nothing", 1), false}, {tooltag.Call{Name: "write"}, false},
		{call("write", 1), true}, {call("fail", 1), true}, {call("functions.Write", 1), true},
	} {
		a, _, _ := shopAgent(t, scripted.Calls(c.call))
		res, _ := a.Run(t.Context(), "go")
		assert.Equal(t, c.want, res.MayHaveWritten, c.call.Name)
	}
}

func TestEvents(t *testing.T) {
	inner := newAgent(t, agent.Config{Model: scripted.Text("not for the display")})
	delegate := noArgs("delegate", func(ctx context.Context) (string, error) {
		res, err := inner.Run(ctx, "go")
		return res.Text, err
	})
	m := scripted.New(
		func(_ context.Context, req agent.Request) (agent.Response, error) {
			req.Stream(agent.Delta{Text: "Lo"})
			return agent.Response{}, &agent.TransientError{Err: errors.New("dropped")}
		},
		scripted.Respond(agent.Response{Text: "Looking up", Calls: []tooltag.Call{call("read", 1), {ID: "d", Name: "delegate", Arguments: []byte("{}")}}}),
		func(context.Context, agent.Request) (agent.Response, error) {
			return agent.Response{Text: "Not streamed"}, nil
		},
	)
	type seen struct {
		Step       int
		Kind       agent.EventKind
		Text, Call string
	}
	var got []seen
	synctest.Test(t, func(t *testing.T) {
		ctx := agent.WithEvents(t.Context(), func(e agent.Event) {
			got = append(got, seen{e.Step, e.Kind, e.Text + e.Result.Text(), e.Call.ID})
		})
		_, err := newAgent(t, agent.Config{Model: m, Tools: registry(t, &shop{}, delegate)}).Run(ctx, "go")
		require.NoError(t, err)
	})
	assert.Equal(t, []seen{
		{1, agent.EventText, "Lo", ""}, {1, agent.EventRetry, "", ""},
		{1, agent.EventText, "Looking ", ""}, {1, agent.EventText, "up", ""}, {1, agent.EventReply, "Looking up", ""},
		{1, agent.EventCall, "", "read1"}, {1, agent.EventCall, "", "d"}, {1, agent.EventProgress, "", "read1"},
		{1, agent.EventResult, "read 1", "read1"}, {1, agent.EventResult, "not for the display", "d"},
		{2, agent.EventText, "Not streamed", ""}, {2, agent.EventReply, "Not streamed", ""},
	}, got)
}

func TestContinue(t *testing.T) {
	m, instructions := scripted.New(scripted.WithUsage(scripted.Text("a"), agent.Usage{InputTokens: 1}), scripted.Text("b"), scripted.Text("c")), "Monday"
	a := newAgent(t, agent.Config{Model: m, MaxSteps: 1, InstructionsFunc: func(context.Context) (string, error) { return instructions, nil }})
	res, err := a.Run(t.Context(), "one")
	require.NoError(t, err)
	res, err = a.Run(t.Context(), res.Continue(""))
	require.Error(t, err)
	res, err = a.Run(t.Context(), reopen(t, res).Continue("two"))
	require.NoError(t, err)
	assert.Len(t, res.Messages, 4, "a refused input loses no history")
	assert.Len(t, res.Steps, 1)
	assert.Zero(t, res.Usage)
	assert.Zero(t, m.Requests()[1].Stale)

	instructions = "Tuesday"
	_, err = a.Run(t.Context(), res.Continue("three"))
	require.NoError(t, err)
	assert.Equal(t, "Tuesday", m.Requests()[2].System)
	assert.Equal(t, 4, m.Requests()[2].Stale)
}

func TestTimeLimitKeepsFinishedCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, s := make(chan struct{}), &shop{}
		defer close(release)
		r := registry(t, s, noArgs("deaf", func(context.Context) (string, error) { <-release; return "", nil }))
		require.NoError(t, r.Register(noArgs("broken", func(context.Context) (string, error) { return "", nil },
			tooltag.WithHints(tooltag.Hints{ReadOnly: true}), tooltag.Use(func(tooltag.Handler) tooltag.Handler {
				return func(context.Context, tooltag.Call) tooltag.ToolResult { panic("in middleware") }
			}))))
		m := scripted.New(scripted.Calls(call("nothing", 0)), scripted.Calls(
			call("write", 1), tooltag.Call{ID: "b", Name: "broken"}, tooltag.Call{ID: "d", Name: "deaf"}, call("write", 2)))
		res, err := newAgent(t, agent.Config{Model: m, Tools: r, Timeout: time.Minute}).Run(t.Context(), "go")
		require.ErrorIs(t, err, agent.ErrTimeout)
		assert.Equal(t, []string{"TOOL_NOT_FOUND"}, codes(res.Steps[0].Results))
		assert.Equal(t, []string{"ok", "INTERNAL_ERROR", "TIMEOUT", "SKIPPED"}, codes(res.Steps[1].Results))
		assert.Equal(t, []string{"write 1"}, s.ran)
	})
}

func TestInputRules(t *testing.T) {
	type order struct {
		SKU string `json:"sku" validate:"sku"`
	}
	cfg := agent.Config{Model: scripted.New(scripted.Text("ok"))}
	_, err := newAgent(t, cfg).Run(t.Context(), order{"A1"})
	require.ErrorContains(t, err, "Config.InputRules")

	cfg.InputRules = map[string]func(any) error{"sku": func(v any) error {
		if v != "A1" {
			return errors.New("is not stocked")
		}
		return nil
	}}
	a := newAgent(t, cfg)
	_, err = a.Run(t.Context(), order{"B2"})
	require.ErrorContains(t, err, "is not stocked")
	_, err = a.Run(t.Context(), order{"A1"})
	require.NoError(t, err)
}

func TestProgressNamesOnlyTheCallsOfItsRun(t *testing.T) {
	inner, _, _ := shopAgent(t, scripted.Calls(call("read", 1)), scripted.Text("read"))
	outer := newAgent(t, agent.Config{
		Model: scripted.New(scripted.Call("delegate", nil), scripted.Text("done")),
		Service: noArgs("delegate", func(ctx context.Context) (string, error) {
			res, err := inner.Run(ctx, "go")
			tooltag.ReportProgress(ctx, tooltag.Progress{Done: 1})
			return res.Text, err
		}),
	})
	var reporters []string
	_, err := outer.Run(agent.WithEvents(t.Context(), func(e agent.Event) {
		if e.Kind == agent.EventProgress {
			reporters = append(reporters, e.Call.Name)
		}
	}), "go")
	require.NoError(t, err)
	assert.Equal(t, []string{"delegate"}, reporters)
}
