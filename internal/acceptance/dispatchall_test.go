package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// batchRegistry has tools that each take a second, and tools that fail or wait for approval.
func batchRegistry(t *rig) *tooltag.Registry {
	second, broken := takes(time.Second), fails(errors.New("no"))
	return register(t, list(
		t.tool("read", second, readOnly()),
		t.tool("send", second, tooltag.WithHints(tooltag.Hints{Parallel: true})),
		t.tool("write", second),
		t.tool("put", second, idempotent()),
		t.tool("badRead", broken, readOnly()),
		t.tool("badWrite", broken),
		t.tool("guardedRead", second, readOnly(), needsDecision()),
		t.tool("guardedWrite", second, needsDecision()),
		t.tool("panics", func(context.Context, policyArgs) (any, error) { panic("oops") }, readOnly()),
	))
}

// batch dispatches one call for each name, and checks that the results are in call order.
func batch(ctx context.Context, t *rig, names ...string) (codes []tooltag.Code) {
	var calls []tooltag.Call
	for i, name := range names {
		calls = append(calls, tooltag.Call{ID: fmt.Sprint(i), Name: name, Arguments: []byte(`{}`)})
	}
	results := batchRegistry(t).DispatchAll(ctx, calls)
	require.Len(t, results, len(calls))
	for i, res := range results {
		assert.Equal(t, calls[i].ID, res.Metadata.CallID)
		assert.NotEmpty(t, res.Text())
		codes = append(codes, codeOf(res))
	}
	return codes
}

func seconds(each ...time.Duration) []time.Duration {
	for i := range each {
		each[i] *= time.Second
	}
	return each
}

func TestDispatchAllOverlapsEightAtATime(t *testing.T) {
	eachKind(t, func(t *rig) {
		assert.Empty(t, batch(t.Context(), t))
		assert.Equal(t, slices.Repeat([]tooltag.Code{ok}, 18), batch(t.Context(), t, slices.Repeat([]string{"read", "send"}, 9)...))
		assert.Equal(t, seconds(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2),
			slices.Sorted(slices.Values(slices.Concat(t.started("read"), t.started("send")))))
	})
}

func TestDispatchAllRunsOtherCallsAloneInOrder(t *testing.T) {
	eachKind(t, func(t *rig) {
		batch(t.Context(), t, "read", "functions.READ", "write", "put", "read", "send", "write")
		assert.Equal(t, seconds(0, 0, 3), t.started("read"))
		assert.Equal(t, seconds(1, 4), t.started("write"))
		assert.Equal(t, seconds(2), t.started("put"))
		assert.Equal(t, seconds(3), t.started("send"))
	})
}

func TestDispatchAllSkips(t *testing.T) {
	const skipped, broke, waits = tooltag.CodeSkipped, tooltag.CodeExecutionFailed, tooltag.CodeApprovalRequired
	for name, c := range map[string]struct {
		calls []string
		want  []tooltag.Code
	}{
		"after a failed write":    {[]string{"put", "badWrite", "read", "write", "send", "write"}, []tooltag.Code{ok, broke, ok, skipped, ok, skipped}},
		"after a waiting write":   {[]string{"guardedWrite", "write", "read", "guardedWrite"}, []tooltag.Code{waits, skipped, ok, skipped}},
		"after a waiting read":    {[]string{"guardedRead", "read", "write"}, []tooltag.Code{waits, ok, skipped}},
		"after an unknown tool":   {[]string{"missing", "write", "read"}, []tooltag.Code{tooltag.CodeToolNotFound, skipped, ok}},
		"not after a failed read": {[]string{"badRead", "panics", "put"}, []tooltag.Code{broke, tooltag.CodeInternalError, ok}},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *rig) {
				assert.Equal(t, c.want, batch(t.Context(), t, c.calls...))
				assert.Zero(t, t.runs("write"))
			})
		})
	}
}

func TestDispatchAllAnswersEveryCallWhenCancelled(t *testing.T) {
	eachKind(t, func(t *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		assert.NotContains(t, batch(ctx, t, append(slices.Repeat([]string{"read"}, 12), "write")...), ok)
		assert.Equal(t, 8, t.runs("read"))
		assert.Zero(t, t.runs("write"))
	})
}
