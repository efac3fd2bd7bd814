package acceptance_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

type accounts struct {
	_ struct{} `tool:"Gets a user" method:"GetUserByID" arg:"id" param:"string: The ID" validate:"min=2" hints:"readonly"`
	_ struct{} `tool:"Fetches a page" method:"URLFetch"`
}

func (*accounts) GetUserByID(id string) string { return id }
func (*accounts) URLFetch() string             { return "page" }

func namesOf(registry *tooltag.Registry) (names []string) {
	for _, tool := range registry.Tools() {
		names = append(names, tool.Name())
	}
	return names
}

func definitionOf(t testing.TB, registry *tooltag.Registry, name string) tooltag.Definition {
	t.Helper()
	tool, found := registry.Lookup(name)
	require.True(t, found, name)
	return tool.Definition()
}

func TestPrefixAndNaming(t *testing.T) {
	for want, opts := range map[string][]tooltag.Option{
		"getUserByID urlFetch":             {tooltag.Naming(tooltag.CamelCase)},
		"get_user_by_id url_fetch":         {tooltag.Naming(tooltag.SnakeCase)},
		"CRM_get-user-by-id CRM_url-fetch": {tooltag.Naming(tooltag.KebabCase), tooltag.Prefix("CRM_")},
		"crmgetUserByID crmurlFetch":       {tooltag.Prefix("crm")},
	} {
		assert.ElementsMatch(t, strings.Fields(want), namesOf(register(t, &accounts{}, opts...)))
	}
	for _, prefix := range []string{"crm.", "1", strings.Repeat("x", 60)} {
		assert.Error(t, tooltag.NewRegistry().Register(&accounts{}, tooltag.Prefix(prefix)), prefix)
	}
}

func TestFor(t *testing.T) {
	registry := register(t, &accounts{}, tooltag.For("getUserByID", tooltag.Describe("Finds a user"), tooltag.Examples(`{"id":"u1"}`, map[string]string{"id": "u2"})))
	def := definitionOf(t, registry, "getUserByID")
	assert.Equal(t, "Finds a user", def.Description)
	assert.JSONEq(t, `[{"id":"u1"},{"id":"u2"}]`, encode(t, def.Examples))
	assert.Equal(t, "Fetches a page", definitionOf(t, registry, "urlFetch").Description)

	empty := tooltag.NewRegistry()
	assert.ErrorContains(t, empty.Register(&accounts{}, tooltag.For("getUser", readOnly())), "getUser")
	assert.Error(t, empty.Register(&accounts{}, tooltag.For("getUserByID", tooltag.Examples(`{"id":"u"}`))), "an example that breaks a rule")
	assert.Error(t, empty.Register(&accounts{}, tooltag.For("urlFetch", cached())), "an option that does not fit")
	assert.Empty(t, empty.Tools())
}

func TestHintsAddUp(t *testing.T) {
	registry := tooltag.NewRegistry(tooltag.WithHints(tooltag.Hints{Strict: true}))
	require.NoError(t, registry.Register(&accounts{}, needsDecision(), tooltag.For("getUserByID", tooltag.WithHints(tooltag.Hints{Parallel: true}))))
	assert.Equal(t, tooltag.Hints{ReadOnly: true, Strict: true, Approval: true, Parallel: true}, definitionOf(t, registry, "getUserByID").Hints)
	assert.Equal(t, tooltag.Hints{Strict: true, Approval: true}, definitionOf(t, registry, "urlFetch").Hints)
}

func TestRule(t *testing.T) {
	type args struct {
		N    int   `json:"n" validate:"even"`
		More []int `json:"more,omitempty" validate:"dive,even"`
	}
	even := tooltag.Rule("even", func(value any) error {
		if value.(int)%2 != 0 {
			return errors.New("must be even")
		}
		return nil
	})
	registry := tooltag.NewRegistry(even)
	require.NoError(t, registry.Register(echo[args]("t")))
	succeeded(t, registry.Invoke(t.Context(), "t", `{"n":2}`))
	failure := failed(t, registry.Invoke(t.Context(), "t", `{"n":"3","more":[2,5]}`), tooltag.CodeValidationFailed)
	require.ElementsMatch(t, []string{"/n", "/more/1"}, pathsOf(failure))
	assert.Contains(t, failure.Issues[0].Message, "must be even")

	assert.ErrorContains(t, tooltag.NewRegistry().Register(echo[args]("t")), "even", "a rule belongs to its registry")
}

func TestFilter(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(t.tool("readFile", nil, readOnly()), t.tool("deleteFile", nil)), neverWaits(tooltag.Limit{PerMinute: 2}))
		view := registry.Filter(func(tool *tooltag.Tool) bool { return tool.Hints().ReadOnly })
		_, found := view.Lookup("deleteFile")
		assert.False(t, found)
		failed(t, t.call(view, "deleteFile"), tooltag.CodeToolNotFound)
		for _, near := range []string{"DELETEFILE", "deleteFil"} {
			res := t.call(view, near)
			failed(t, res, tooltag.CodeToolNotFound)
			assert.NotContains(t, res.Text(), "deleteFile")
		}
		assert.NotContains(t, view.Index(), "deleteFile")
		assert.Zero(t, t.runs("deleteFile"))

		succeeded(t, t.call(view, "readFile"))
		assert.Equal(t, 1, admitted(t, registry, "readFile"), "a view shares its registry's budgets")

		assert.Error(t, view.Register(t.tool("extra", nil, readOnly())))
		assert.Error(t, view.Replace([]string{"readFile"}, nil))
		changed := view.Changed()
		require.NoError(t, registry.Register(t.tool("readDir", nil, readOnly())))
		<-changed
		assert.Equal(t, []string{"readFile", "readDir"}, namesOf(view))
		assert.Equal(t, []string{"readDir"}, namesOf(view.Filter(func(tool *tooltag.Tool) bool { return tool.Name() != "readFile" })))
	})
}

func TestReplaceDuringACall(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("t", takes(time.Second), readOnly(), cached()))
		old := begin(t.Context(), registry, "t")
		require.NoError(t, registry.Replace([]string{"t"}, t.tool("t", returns("new"), readOnly(), cached())))
		assert.Equal(t, "new", t.call(registry, "t").Text())
		assert.Equal(t, "done", old().Text())
		assert.Equal(t, "new", t.call(registry, "t").Text(), "the old call's result is not cached for the new tool")

		require.Error(t, registry.Replace([]string{"t"}, t.tool("bad name", nil)))
		succeeded(t, t.call(registry, "t"))
		require.NoError(t, registry.Replace([]string{"t"}, nil))
		failed(t, t.call(registry, "t"), tooltag.CodeToolNotFound)
	})
}
