package tooltest_test

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

type doubleArgs struct {
	_ struct{} `tool:"Doubles" hints:"approval"`
	N int      `json:"n" default:"2" validate:"max=9"`
}

// witness keeps what a helper would have failed the test with.
type witness struct {
	testing.TB
	complaint string
}

func (w *witness) Fatalf(format string, args ...any) { w.complaint = fmt.Sprintf(format, args...) }

func complaintOf(t *testing.T, use func(testing.TB)) string {
	w := &witness{TB: t}
	use(w)
	return w.complaint
}

func doubler(t *testing.T, description string) *tooltag.Registry {
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(tooltag.Func("double", description, func(_ context.Context, in struct{ N int }) (int, error) { return 2 * in.N, nil })))
	return registry
}

func TestArgs(t *testing.T) {
	assert.Equal(t, 2, tooltest.Args[doubleArgs](t, `{}`).N)
	assert.Equal(t, 3, tooltest.Args[*doubleArgs](t, `{"n":"3"}`).N)
	assert.Contains(t, complaintOf(t, func(tb testing.TB) { tooltest.Args[doubleArgs](tb, `{"n":10}`) }), "/n must be at most 9")
}

func TestCallAndFail(t *testing.T) {
	registry := doubler(t, "Doubles")
	assert.Equal(t, 4, tooltest.Call[int](t, registry, "double", `{"N":2}`))
	assert.Equal(t, "/N", tooltest.Fail(t, registry, "double", nil, tooltag.CodeValidationFailed).Issues[0].Path)
	assert.Contains(t, complaintOf(t, func(tb testing.TB) { tooltest.Call[int](tb, registry, "double", nil) }), "/N is required")
	assert.Contains(t, complaintOf(t, func(tb testing.TB) { _ = tooltest.Fail(tb, registry, "double", `{"N":2}`, tooltag.CodeTimeout) }), "but gave 4")
}

func TestSnapshot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "tools.json")
	against := func(description string) string {
		return complaintOf(t, func(tb testing.TB) { tooltest.Snapshot(tb, doubler(t, description), path) })
	}
	assert.Contains(t, against("Doubles"), "-tooltest.update")
	require.NoError(t, flag.Set("tooltest.update", "true"))
	assert.Empty(t, against("Doubles"))
	require.NoError(t, flag.Set("tooltest.update", "false"))
	assert.Empty(t, against("Doubles"))
	assert.Contains(t, against("Triples"), `+     "description": "Triples",`)
}
