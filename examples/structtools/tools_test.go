package main

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

func Example() {
	main()
	// Output:
	// Hello, Ada!
	// {"id":1,"login":"ada","email":"ada@example.com","roles":["reader"]}
	// 3.5
	// 7 cannot be divided by zero
}

// A struct tool can be tested as the plain struct that it is.
func TestGreet(t *testing.T) {
	assert.Equal(t, "Bonjour, Ada !", GreetTool{Name: "Ada", Language: "fr"}.Execute())
}

func TestTools(t *testing.T) {
	var logged strings.Builder
	registry, err := newRegistry(slog.New(slog.NewTextHandler(&logged, nil)))
	require.NoError(t, err)
	tooltest.Snapshot(t, registry, "testdata/tools.json")

	t.Run("calls share dependencies and nothing else", func(t *testing.T) {
		first := tooltest.Call[Account](t, registry, "create-user", `{"login":"ada","email":"ada@example.com","age":36,"roles":["admin"]}`)
		second := tooltest.Call[Account](t, registry, "create-user", `{"login":"alan","email":"alan@example.com"}`)
		assert.Equal(t, Account{1, "ada", "ada@example.com", new(36), []string{"admin"}}, first)
		assert.Equal(t, Account{2, "alan", "alan@example.com", nil, []string{"reader"}}, second)
		assert.Equal(t, 2, strings.Count(logged.String(), "account opened"))
	})
	t.Run("every problem is reported at once", func(t *testing.T) {
		failure := tooltest.Fail(t, registry, "create-user", `{"login":"Ada!","age":7,"roles":["root"],"LastID":5}`, tooltag.CodeValidationFailed)
		var paths []string
		for _, issue := range failure.Issues {
			paths = append(paths, issue.Path)
		}
		assert.ElementsMatch(t, []string{"/login", "/email", "/age", "/roles/0", "/LastID"}, paths)
	})
	t.Run("a handler's own error", func(t *testing.T) {
		failure := tooltest.Fail(t, registry, "divide", `{"dividend":7,"divisor":0}`, tooltag.CodeValidationFailed)
		assert.Equal(t, map[string]any{"dividend": 7.0}, failure.Details)
	})
}
