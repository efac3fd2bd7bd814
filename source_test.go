package tooltag_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func imported(name, schema string) *tooltag.Tool {
	return tooltag.Raw(tooltag.Definition{Name: name, Description: "Imported", InputSchema: json.RawMessage(schema)},
		func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil })
}

func TestASourceKeepsWhatItCanUse(t *testing.T) {
	registry := tooltag.NewRegistry()
	source := registry.NewSource("server", tooltag.Prefix("s_"), tooltag.RateLimit(tooltag.Limit{PerMinute: 1, MaxWait: -1}))
	require.NoError(t, source.Set([]*tooltag.Tool{imported("good", `{}`), imported("bad", `{"type":"array"}`)}))
	assert.Equal(t, []string{"s_good"}, names(registry))
	require.Len(t, registry.Lint(), 1)
	assert.Equal(t, "s_bad", registry.Lint()[0].Tool)
	require.NoError(t, registry.Invoke(t.Context(), "s_good", nil).Err())

	require.NoError(t, source.Set([]*tooltag.Tool{imported("other", `{}`)}))
	assert.Empty(t, registry.Lint())
	tooltest.Fail(t, registry, "s_other", nil, tooltag.CodeRateLimitExceeded)

	assert.ErrorContains(t, registry.NewSource("twin", tooltag.Prefix("s_")).Set([]*tooltag.Tool{imported("other", `{}`)}), "duplicate")
	assert.ErrorContains(t, registry.NewSource("typo", tooltag.For("x")).Set([]*tooltag.Tool{imported("y", `{}`)}), "names no tool")
	require.NoError(t, source.Set(nil))
	assert.Empty(t, registry.Tools())
}

func TestAToolKeepsItsPoliciesInAnotherRegistry(t *testing.T) {
	calls := 0
	first := tooltag.NewRegistry(tooltag.Prefix("a_"), tooltag.WithHints(tooltag.Hints{Approval: true}),
		tooltag.Use(func(next tooltag.Handler) tooltag.Handler {
			return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult { calls++; return next(ctx, call) }
		}))
	require.NoError(t, first.Register(returning(1)))
	tooltest.Fail(t, registered(t, first.Tools(), tooltag.Prefix("b_")), "b_a_get", nil, tooltag.CodeApprovalRequired)
	require.NoError(t, first.Replace([]string{"a_get"}, first.Tools()))
	tooltest.Fail(t, first, "a_get", nil, tooltag.CodeApprovalRequired)
	assert.Equal(t, 2, calls)
}

func TestMemoFollowsChangesAndViews(t *testing.T) {
	type key struct{}
	builds, show := 0, true
	count := func(tools []*tooltag.Tool) int { builds++; return len(tools) }
	registry := registered(t, returning(1))
	view := registry.Filter(func(*tooltag.Tool) bool { return show })
	assert.Equal(t, []int{1, 1, 1}, []int{tooltag.Memo(registry, key{}, count), tooltag.Memo(registry, key{}, count), builds})
	assert.Equal(t, 1, tooltag.Memo(view, key{}, count))
	show = false
	assert.Equal(t, 0, tooltag.Memo(view, key{}, count))
	require.NoError(t, registry.Register(echo[struct{}]()))
	assert.Equal(t, 2, tooltag.Memo(registry, key{}, count))
}

func TestCheckMendsACallWithoutRunningIt(t *testing.T) {
	registry := registered(t, imported("find", `{"properties":{"n":{"type":"integer"},"max":{"default":5}}}`))
	call, err := registry.Check(tooltag.Call{ID: "1", Name: "functions.Find", Arguments: []byte(`{n: "3"}`)})
	require.NoError(t, err)
	assert.Equal(t, tooltag.Call{ID: "1", Name: "find", Arguments: []byte(`{"n":3,"max":5}`)}, call)
	_, err = registry.Check(tooltag.Call{Name: "find", Arguments: []byte(`{"n":`)})
	assert.ErrorContains(t, err, "TRUNCATED_ARGUMENTS")
}

func TestNullMeansAbsentInsideARecursiveChoice(t *testing.T) {
	registry := registered(t, imported("tree", `{"properties":{"v":{"$ref":"#/$defs/B"}},
		"$defs":{"B":{"anyOf":[{"type":"integer"},{"type":"object","properties":{"a":{"$ref":"#/$defs/B"}}}]}}}`))
	assert.JSONEq(t, `{"v":{}}`, registry.Invoke(t.Context(), "tree", `{"v":{"a":null}}`).Text())
}

func TestAReferenceMayNameItsOwnDocument(t *testing.T) {
	registry := registered(t, imported("count", `{"$id":"urn:example:count","$defs":{"n":{"type":"integer","default":2}},
		"properties":{"a":{"$ref":"urn:example:count#/$defs/n"},"b":{"$ref":"urn:example:count#/$defs/n"}}}`))
	assert.JSONEq(t, `{"a":1,"b":2}`, registry.Invoke(t.Context(), "count", `{"a":"1"}`).Text())
}
