package acceptance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func decided(name string, decision tooltag.Decision) tooltag.Call {
	return tooltag.Call{ID: "c1", Name: name, Arguments: json.RawMessage(`{}`), Decision: decision}
}

func answers(approved bool, err error) tooltag.Option {
	return tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return approved, err })
}

func TestPendingIsTheCallAsItWouldRun(t *testing.T) {
	eachKind(t, func(t *rig) {
		newProcess := func() *tooltag.Registry { return register(t, t.tool("remove", nil, needsDecision())) }
		res := newProcess().Dispatch(t.Context(), tooltag.Call{ID: "c1", Name: "functions.Remove", Arguments: json.RawMessage(`{KEY: 7}`)})
		assert.False(t, failed(t, res, tooltag.CodeApprovalRequired).Retryable)

		var saved tooltag.ToolResult
		require.NoError(t, json.Unmarshal([]byte(encode(t, res)), &saved))
		pending := *saved.Pending
		assert.Equal(t, "c1", pending.ID)
		assert.Equal(t, "remove", pending.Name)
		sameJSON(t, `{"key":"7","n":1}`, string(pending.Arguments))
		failed(t, newProcess().Dispatch(t.Context(), pending), tooltag.CodeApprovalRequired)
		assert.Zero(t, t.runs("remove"))

		pending.Decision = tooltag.Approved
		res = newProcess().Dispatch(t.Context(), pending)
		sameJSON(t, `{"key":"7","n":1}`, succeeded(t, res))
		assert.Empty(t, res.Metadata.Repairs)
		assert.Equal(t, 1, t.runs("remove"))
	})
}

func TestPendingBindsToTheSameValues(t *testing.T) {
	type args struct {
		Clear tooltag.Nullable[string] `json:"clear"`
		Leave tooltag.Nullable[string] `json:"leave"`
		Limit int                      `json:"limit,omitempty" default:"10"`
		Floor int                      `json:"floor,omitempty" validate:"min=1"`
		Tags  []string                 `json:"tags,omitempty"`
		Wait  time.Duration            `json:"wait"`
		ID    int64                    `json:"id"`
	}
	registry := register(t, echo[args]("t", needsDecision()))
	pending := registry.Invoke(t.Context(), "t", `{"clear":null,"limit":0,"tags":[],"wait":"90s","id":"9007199254740993"}`).Pending
	require.NotNil(t, pending)
	pending.Decision = tooltag.Approved
	got, err := tooltag.As[args](registry.Dispatch(t.Context(), *pending))
	require.NoError(t, err)
	assert.Equal(t, args{Clear: tooltag.Nullable[string]{Set: true, Null: true}, Tags: []string{}, Wait: 90 * time.Second, ID: 9007199254740993}, got)
}

func TestABadCallIsRefusedBeforeAnyoneIsAsked(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("remove", nil, needsDecision(), tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) {
			t.Error("asked")
			return true, nil
		})))
		for _, decision := range []tooltag.Decision{tooltag.Undecided, tooltag.Approved} {
			call := tooltag.Call{Name: "remove", Arguments: json.RawMessage(`{"n":"many"}`), Decision: decision}
			failed(t, registry.Dispatch(t.Context(), call), tooltag.CodeValidationFailed)
		}
	})
}

func TestNothingThatAModelSendsApproves(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("remove", nil, needsDecision()))
		for _, value := range []string{`1`, `true`, `"approved"`, `"Approved"`} {
			var call tooltag.Call
			require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"name":"remove","arguments":{},"decision":%[1]s,"Decision":%[1]s,"-":%[1]s}`, value), &call))
			failed(t, registry.Dispatch(t.Context(), call), tooltag.CodeApprovalRequired)
			registry.Invoke(t.Context(), "remove", `{"Decision":`+value+`}`)
			registry.Invoke(t.Context(), "remove", `{"name":"remove","arguments":{},"decision":`+value+`}`)
		}
		assert.Zero(t, t.runs("remove"))
		assert.Equal(t, encode(t, decided("remove", tooltag.Undecided)), encode(t, decided("remove", tooltag.Approved)))
	})
}

func TestDeniedAlwaysRefuses(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(
			t.tool("plain", nil),
			t.tool("guarded", nil, needsDecision(), answers(true, nil)),
			t.tool("cached", nil, readOnly(), tooltag.Cache(time.Hour, nil)),
		))
		for _, tool := range registry.Tools() {
			succeeded(t, t.call(registry, tool.Name()))
			failed(t, registry.Dispatch(t.Context(), decided(tool.Name(), tooltag.Denied)), tooltag.CodeApprovalDenied)
			assert.Equal(t, 1, t.runs(tool.Name()))
		}
	})
}

func TestApprover(t *testing.T) {
	eachKind(t, func(t *rig) {
		var asked []tooltag.Call
		registry := register(t, list(t.tool("plain", nil), t.tool("remove", nil, needsDecision())),
			tooltag.Approver(func(_ context.Context, call tooltag.Call) (bool, error) {
				asked = append(asked, call)
				return len(asked) == 1, nil
			}))
		succeeded(t, t.call(registry, "plain"))
		succeeded(t, registry.Dispatch(t.Context(), decided("remove", tooltag.Approved)))
		require.Empty(t, asked)

		succeeded(t, registry.Invoke(t.Context(), "remove", `{"key":7}`))
		sameJSON(t, `{"key":"7","n":1}`, string(asked[0].Arguments))
		res := t.call(registry, "remove")
		failed(t, res, tooltag.CodeApprovalDenied)
		assert.Nil(t, res.Pending)
		assert.Equal(t, 2, t.runs("remove"))
	})
}

func TestNobodyIsAskedAboutACanceledCall(t *testing.T) {
	eachKind(t, func(t *rig) {
		asked := false
		registry := register(t, t.tool("t", nil, needsDecision()), tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) {
			asked = true
			return true, nil
		}))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		failed(t, registry.Invoke(ctx, "t", nil), tooltag.CodeCanceled)
		assert.False(t, asked)
	})
}

func TestABrokenApproverRefuses(t *testing.T) {
	eachKind(t, func(t *rig) {
		down := errors.New("the pager is down")
		registry := register(t, list(
			t.tool("errs", nil, answers(true, down)),
			t.tool("panics", nil, tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { panic("private") })),
		), needsDecision())
		assert.ErrorIs(t, t.call(registry, "errs").Err(), down)
		res := t.call(registry, "panics")
		assert.False(t, res.Success)
		assert.NotContains(t, res.Text(), "private")
		assert.Zero(t, t.runs("errs")+t.runs("panics"))
	})
}

func TestNeedsApproval(t *testing.T) {
	when := func(condition func(policyArgs) bool) tooltag.Option {
		return tooltag.NeedsApproval(func(_ context.Context, in policyArgs) bool { return condition(in) })
	}
	t.Run("conditions see bound values and add up", func(t *testing.T) {
		registry := tooltag.NewRegistry(when(func(in policyArgs) bool { return in.Key == "root" }))
		tool := echo[policyArgs]("t", when(func(in policyArgs) bool { return in.N == 1 }))
		require.NoError(t, registry.Register(tool, when(func(in policyArgs) bool { return in.N > 100 })))
		for arguments, want := range map[string]tooltag.Code{
			`{"n":2}`:              ok,
			`{}`:                   tooltag.CodeApprovalRequired,
			`{"N":"500"}`:          tooltag.CodeApprovalRequired,
			`{"n":2,"key":"root"}`: tooltag.CodeApprovalRequired,
		} {
			assert.Equal(t, want, codeOf(registry.Invoke(t.Context(), "t", arguments)), arguments)
		}
	})
	t.Run("a false condition does not lift the hint", func(t *testing.T) {
		registry := register(t, echo[policyArgs]("t", when(func(policyArgs) bool { return false })), needsDecision())
		failed(t, registry.Invoke(t.Context(), "t", nil), tooltag.CodeApprovalRequired)
	})
	t.Run("a panic does not let the call run", func(t *testing.T) {
		res := register(t, echo[policyArgs]("t", when(func(policyArgs) bool { panic("oops") }))).Invoke(t.Context(), "t", nil)
		assert.False(t, res.Success)
		assert.Zero(t, res.Metadata.Attempts)
	})
	t.Run("a condition for another type is a fault", func(t *testing.T) {
		assert.Error(t, tooltag.NewRegistry().Register(echo[box]("t", when(func(policyArgs) bool { return true }))))
	})
}

func TestANestedCallInheritsNoDecision(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("inner", nil, needsDecision()))
		nested := map[string]func(context.Context) error{
			"returns": func(ctx context.Context) error { return registry.Invoke(ctx, "inner", nil).Err() },
			"wraps": func(ctx context.Context) error {
				return fmt.Errorf("step 2: %w", registry.Invoke(ctx, "inner", nil).Err())
			},
			"forwards": func(ctx context.Context) error {
				call, _, _ := tooltag.FromContext(ctx)
				call.Name = "inner"
				return registry.Dispatch(ctx, call).Err()
			},
			"denies": func(ctx context.Context) error { return registry.Dispatch(ctx, decided("inner", tooltag.Denied)).Err() },
		}
		for name, fn := range nested {
			require.NoError(t, registry.Register(t.tool(name, func(ctx context.Context, _ policyArgs) (any, error) { return nil, fn(ctx) }, needsDecision())))
			res := registry.Dispatch(t.Context(), decided(name, tooltag.Approved))
			failed(t, res, tooltag.CodeExecutionFailed)
			assert.Nil(t, res.Pending, "resuming would repeat the outer handler's work")
		}
		assert.Zero(t, t.runs("inner"))
	})
}

func TestApprovalComesBeforeTheCache(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("payroll", nil, readOnly(), needsDecision(), tooltag.Cache(time.Hour, nil)))
		succeeded(t, registry.Dispatch(t.Context(), decided("payroll", tooltag.Approved)))
		failed(t, t.call(registry, "payroll"), tooltag.CodeApprovalRequired)
		assert.True(t, registry.Dispatch(t.Context(), decided("payroll", tooltag.Approved)).Metadata.Cached)
		assert.Equal(t, 1, t.runs("payroll"))
	})
}

func TestWaitingForTheApproverIsOutsideTheTimeout(t *testing.T) {
	eachKind(t, func(t *rig) {
		slow := tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) {
			time.Sleep(time.Hour)
			return true, nil
		})
		registry := register(t, t.tool("remove", nil, needsDecision(), slow, tooltag.Timeout(time.Second)))
		succeeded(t, t.call(registry, "remove"))

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.False(t, registry.Invoke(ctx, "remove", nil).Success, "the caller left while the approver thought")
		assert.Equal(t, 1, t.runs("remove"))
	})
}
