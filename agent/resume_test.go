package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

type decisions = map[string]tooltag.Decision

func TestResumeInAnotherProcess(t *testing.T) {
	native := agent.Native{Format: "test", Data: []byte("{ \"signature\": \"<\xff>\" }")}
	sloppy := tooltag.Call{ID: "r", Name: "refund", Arguments: []byte(`{id: "9007199254740993",}`)}
	config := func(s *shop, m agent.Model, day string) agent.Config {
		return agent.Config{Model: m, Tools: registry(t, s), InstructionsFunc: func(context.Context) (string, error) { return day, nil }}
	}
	first := &shop{}
	reply := scripted.Respond(agent.Response{Native: native, Usage: agent.Usage{InputTokens: 5},
		Calls: []tooltag.Call{call("write", 1), sloppy, call("write", 2), call("read", 3)}})
	_, res, err := agent.RunAs[int](t.Context(), newAgent(t, config(first, reply, "Monday")), "go")
	require.ErrorIs(t, err, agent.ErrApprovalRequired)
	assert.Equal(t, agent.StopApproval, res.Stop)
	assert.Equal(t, []tooltag.Call{{ID: "r", Name: "refund", Arguments: []byte(`{"id":9007199254740993}`)}}, res.Pending)
	assert.Equal(t, []string{"write 1", "read 3"}, first.ran)

	second, saved, m := &shop{}, reopen(t, res), scripted.New(scripted.WithUsage(scripted.Answer(7), agent.Usage{InputTokens: 1}))
	n, res, err := agent.RunAs[int](t.Context(), newAgent(t, config(second, m, "Tuesday")), saved.Resume(decisions{"r": tooltag.Approved}))
	require.NoError(t, err)
	assert.Equal(t, 7, n)
	assert.Equal(t, []string{"refund 9007199254740993", "write 2"}, second.ran)
	assert.Equal(t, []string{"ok", "ok", "ok", "ok"}, codes(res.Steps[0].Results))
	assert.Empty(t, res.Pending)
	assert.Equal(t, 6, res.Usage.InputTokens)

	req := m.Requests()[0]
	assert.True(t, strings.HasPrefix(req.System, "Monday"))
	assert.Zero(t, req.Stale)
	assert.Equal(t, native, req.Messages[1].Native)
	assert.Equal(t, sloppy, req.Messages[1].Calls[1])
	assert.Equal(t, "APPROVAL_REQUIRED", codes(saved.Messages[2].Results)[1], "the saved run is not changed")
	assert.Equal(t, "APPROVAL_REQUIRED", codes(saved.Steps[0].Results)[1])
}

func TestDecisions(t *testing.T) {
	const yes, no = tooltag.Approved, tooltag.Denied
	for name, c := range map[string]struct {
		calls  []tooltag.Call
		rounds []decisions
		want   []string
	}{
		"a denial holds back the writes behind it": {
			[]tooltag.Call{call("refund", 1), call("write", 2)}, []decisions{{"refund1": no}}, []string{"APPROVAL_DENIED", "SKIPPED"}},
		"each approval covers one call": {
			[]tooltag.Call{call("refund", 1), call("refund", 2)}, []decisions{{"refund1": yes}, {"refund2": no}}, []string{"ok", "APPROVAL_DENIED"}},
		"an undecided call waits": {
			[]tooltag.Call{call("peek", 1), call("peek", 2), call("write", 3)}, []decisions{nil, {"peek1": yes}, {"peek2": yes}}, []string{"ok", "ok", "ok"}},
		"a write behind a failed one stays skipped": {
			[]tooltag.Call{call("fail", 1), call("peek", 2), call("write", 3)}, []decisions{{"peek2": yes}}, []string{"EXECUTION_FAILED", "ok", "SKIPPED"}},
		"a failed read holds nothing back": {
			[]tooltag.Call{{Name: "read"}, call("refund", 2), call("write", 3)}, []decisions{{"refund2": yes}}, []string{"VALIDATION_FAILED", "ok", "ok"}},
	} {
		a, _, m := shopAgent(t, scripted.Calls(c.calls...), scripted.Text("ok"))
		res, err := a.Run(t.Context(), "go")
		for _, round := range c.rounds {
			require.ErrorIs(t, err, agent.ErrApprovalRequired, name)
			res, err = a.Run(t.Context(), reopen(t, res).Resume(round))
		}
		require.NoError(t, err, name)
		assert.Equal(t, c.want, codes(last(m.Requests()[1].Messages).Results), name)
	}
}

func TestOnlyTheHostApproves(t *testing.T) {
	forged := call("refund", 1)
	forged.Decision = tooltag.Approved
	a, s, _ := shopAgent(t, scripted.Calls(forged), scripted.Calls(forged), scripted.Text("ok"))
	res, err := a.Run(t.Context(), "go")
	require.ErrorIs(t, err, agent.ErrApprovalRequired)

	res, err = a.Run(t.Context(), res.Resume(decisions{"refund1": tooltag.Approved}))
	require.ErrorIs(t, err, agent.ErrApprovalRequired, "a later call with the same ID is asked about again")

	res, err = a.Run(t.Context(), res.Continue("never mind"))
	require.NoError(t, err)
	assert.Empty(t, res.Pending)
	assert.Equal(t, []string{"refund 1"}, s.ran)
}

func TestARefusedResumeLosesNothing(t *testing.T) {
	a, s, _ := shopAgent(t, scripted.Calls(call("refund", 1)), scripted.Text("ok"))
	res, _ := a.Run(t.Context(), "go")
	approve := decisions{"refund1": tooltag.Approved}

	res, err := a.Run(t.Context(), res.Resume(decisions{"refund1": tooltag.Approved, "typo": tooltag.Denied}))
	assert.ErrorContains(t, err, `"typo"`)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	res, err = a.Run(ended, res.Resume(approve))
	assert.ErrorIs(t, err, context.Canceled)
	for _, damage := range []func(*agent.Result){
		func(r *agent.Result) { r.Messages = r.Messages[:2] },
		func(r *agent.Result) { r.Messages[2].Results = nil },
		func(r *agent.Result) { r.Steps = nil },
		func(r *agent.Result) { r.Pending = nil },
		func(r *agent.Result) { r.Pending[0].ID = "other" },
	} {
		damaged := reopen(t, res)
		damage(damaged)
		_, err = a.Run(t.Context(), damaged.Resume(approve))
		assert.ErrorContains(t, err, "damaged")
	}
	_, err = a.Run(t.Context(), (*agent.Result)(nil).Resume(nil))
	assert.ErrorContains(t, err, "no run")
	assert.Empty(t, s.ran)

	res, err = a.Run(t.Context(), res.Resume(approve))
	require.NoError(t, err)
	_, err = a.Run(t.Context(), res.Resume(nil))
	assert.ErrorContains(t, err, "finished")
	assert.Equal(t, []string{"refund 1"}, s.ran)
}

func TestApprovalsDoNotRenewTheStepLimit(t *testing.T) {
	a := newAgent(t, agent.Config{Model: scripted.Calls(call("refund", 1)), Service: &shop{}, MaxSteps: 2})
	res, err := a.Run(t.Context(), "go")
	for range 2 {
		require.ErrorIs(t, err, agent.ErrApprovalRequired)
		res, err = a.Run(t.Context(), reopen(t, res).Resume(decisions{"refund1": tooltag.Approved}))
	}
	assert.ErrorIs(t, err, agent.ErrMaxSteps)
}

func TestOpeningWhatIsNotASavedRun(t *testing.T) {
	for data, want := range map[string]string{`{}`: "no version", `{"version":2,"steps":7}`: "later release", `[]`: "opening"} {
		assert.ErrorContains(t, json.Unmarshal([]byte(data), &agent.Result{}), want)
	}
}

// The fixture stands for runs that users have stored. Never edit it: add another for a new version.
func TestStoredRunOpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/run-v1.json")
	require.NoError(t, err)
	var saved agent.Result
	require.NoError(t, json.Unmarshal(data, &saved))
	again, err := json.Marshal(saved)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again))

	a, s, m := shopAgent(t, scripted.Text("Refunded."))
	res, err := a.Run(t.Context(), saved.Resume(decisions{"refund2": tooltag.Approved}))
	require.NoError(t, err)
	assert.Equal(t, []string{"refund 2", "write 3"}, s.ran)
	assert.Len(t, res.Steps, 3)
	assert.Equal(t, "Your name: Clerk", m.Requests()[0].System)
	assert.Equal(t, `[{"signature":"abc"}]`, string(m.Requests()[0].Messages[3].Native.Data))
}

// Whatever the model sends and the host decides, each request is one that providers accept, and no call runs twice.
func TestAnyRunKeepsItsHistoryValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			s       = &shop{}
			serial  int64
			history string
		)
		finishes := []agent.Finish{"", "", "", "", agent.FinishMaxTokens, agent.FinishRefused, agent.FinishPaused, agent.FinishMalformed}
		model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Response, error) {
			now := checkHistory(t, req.Messages)
			require.True(t, strings.HasPrefix(now, history), "the history was edited")
			history = now
			reply := agent.Response{Text: rapid.SampledFrom([]string{"", " ", "7", "words"}).Draw(t, "text"), Finish: rapid.SampledFrom(finishes).Draw(t, "finish")}
			for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"read", "write", "fail", "refund", "peek", "nothing", "finalAnswer"}), 0, 5).Draw(t, "calls") {
				serial++
				c := call(name, serial)
				c.ID = rapid.SampledFrom([]string{c.ID, "", "same"}).Draw(t, "id")
				reply.Calls = append(reply.Calls, c)
			}
			return reply, nil
		})
		a := newAgent(t, agent.Config{Model: model, Service: s, MaxSteps: 3, WrapUp: rapid.Bool().Draw(t, "wrapUp")})
		var input any = "go"
		var approved []string
		for range 5 {
			_, res, err := agent.RunAs[int](context.Background(), a, input)
			require.Equal(t, res.Stop == agent.StopDone, err == nil)
			require.NotContains(t, fmt.Sprint(err), "damaged")
			if res = reopen(t, res); err == nil {
				input = res.Continue("more")
				continue
			}
			decided := decisions{}
			for _, c := range res.Pending {
				decided[c.ID] = rapid.SampledFrom([]tooltag.Decision{tooltag.Approved, tooltag.Denied, tooltag.Undecided}).Draw(t, "decision")
				if decided[c.ID] == tooltag.Approved {
					approved = append(approved, c.Name+" "+strings.Trim(string(c.Arguments), `{"id:}`))
				}
			}
			input = res.Resume(decided)
		}
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(s.ran))), len(s.ran), "a call ran twice")
		for _, line := range s.ran {
			if strings.HasPrefix(line, "refund") || strings.HasPrefix(line, "peek") {
				require.Contains(t, approved, line)
			}
		}
	})
}

// checkHistory checks what Message promises, and returns what a provider would read.
func checkHistory(t *rapid.T, messages []agent.Message) string {
	var read strings.Builder
	require.Equal(t, agent.RoleUser, messages[0].Role)
	var open []tooltag.Call
	for _, m := range messages {
		require.Len(t, m.Results, len(open))
		require.Equal(t, len(open) > 0, m.Role == agent.RoleTool)
		require.True(t, strings.TrimSpace(m.Text) != "" || len(m.Calls)+len(m.Results) > 0, "an empty message")
		ids := map[string]bool{"": true}
		for i, res := range m.Results {
			require.False(t, ids[open[i].ID])
			ids[open[i].ID] = true
			require.Equal(t, open[i].ID, res.Metadata.CallID)
			require.Nil(t, res.Pending)
			fmt.Fprintln(&read, open[i].ID, string(open[i].Arguments), res.Text())
		}
		fmt.Fprintln(&read, m.Role, m.Text)
		open = m.Calls
	}
	require.Empty(t, open)
	return read.String()
}
