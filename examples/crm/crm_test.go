package main

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func Example() {
	main()
	// Output:
	// createContact {"id":1,"name":"Ada Lovelace","email":"ada@example.com","stage":"lead","phone":"+442079460000"}
	// updateContact {"id":1,"name":"Ada Lovelace","email":"ada@example.com","stage":"customer"}
	// searchContacts []
}

// twoContacts returns a registry over a new database that holds Ada (1) and Grace (2).
func twoContacts(t *testing.T) *tooltag.Registry {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "crm.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	crm, err := NewCRM(t.Context(), db)
	require.NoError(t, err)
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(crm))
	tooltest.Call[Contact](t, registry, "createContact", `{"name":"Ada","email":"ada@example.com","phone":"+442079460000"}`)
	tooltest.Call[Contact](t, registry, "createContact", `{"name":"Grace","email":"grace_h@example.org","stage":"customer"}`)
	return registry
}

func search(t *testing.T, registry *tooltag.Registry, arguments string) (names []string) {
	for _, contact := range tooltest.Call[[]Contact](t, registry, "searchContacts", arguments) {
		names = append(names, contact.Name)
	}
	return names
}

func TestDefinitions(t *testing.T) {
	registry := twoContacts(t)
	tooltest.Snapshot(t, registry, "testdata/tools.json")
	assert.Empty(t, registry.Lint())
}

func TestSearch(t *testing.T) {
	registry := twoContacts(t)
	for arguments, want := range map[string][]string{
		`{}`:                       {"Ada", "Grace"},
		`{"limit":1}`:              {"Ada"},
		`{"email":"ADA@"}`:         {"Ada"},
		`{"stage":"customer"}`:     {"Grace"},
		`{"email":"_"}`:            {"Grace"},
		`{"email":"%"}`:            nil,
		`{"email":"' OR '1'='1 "}`: nil,
	} {
		assert.Equal(t, want, search(t, registry, arguments), arguments)
	}
}

func TestCreateRefuses(t *testing.T) {
	registry := twoContacts(t)
	tooltest.Fail(t, registry, "createContact", `{"name":"Other Ada","email":"ADA@example.com"}`, codeEmailTaken)
	failure := tooltest.Fail(t, registry, "createContact", `{"name":"","email":"alan","stage":"friend","phone":"call me"}`, tooltag.CodeValidationFailed)
	assert.Len(t, failure.Issues, 4)
	assert.Len(t, search(t, registry, `{}`), 2)
}

func TestUpdateTellsAbsentFromNull(t *testing.T) {
	registry := twoContacts(t)
	update := func(arguments string) Contact { return tooltest.Call[Contact](t, registry, "updateContact", arguments) }
	assert.Equal(t, new("+442079460000"), update(`{"id":1,"stage":"former"}`).Phone)
	assert.Equal(t, new("+442079460001"), update(`{"id":1,"phone":"+442079460001"}`).Phone)
	assert.Equal(t, Contact{ID: 1, Name: "Ada", Email: "ada@example.com", Stage: "former"}, update(`{"id":1,"phone":null}`))
	tooltest.Fail(t, registry, "updateContact", `{"id":1,"phone":"call me"}`, tooltag.CodeValidationFailed)
	tooltest.Fail(t, registry, "updateContact", `{"id":9}`, codeNotFound)
}

func TestDeleteWaitsForApproval(t *testing.T) {
	registry := twoContacts(t)
	pending := registry.Invoke(t.Context(), "deleteContact", `{"id":1}`).Pending
	require.NotNil(t, pending)
	assert.Equal(t, []string{"Ada", "Grace"}, search(t, registry, `{}`))

	pending.Decision = tooltag.Approved
	require.NoError(t, registry.Dispatch(t.Context(), *pending).Err())
	assert.Equal(t, []string{"Grace"}, search(t, registry, `{}`))
}
