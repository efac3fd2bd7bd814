package bench_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench"
	"github.com/tooltag/tooltag/bench/workload"
)

func open(tb testing.TB, lib bench.Library) bench.Prepare {
	tb.Helper()
	prepare, err := lib.Open(workload.NewService())
	require.NoError(tb, err)
	return prepare
}

func BenchmarkCall(b *testing.B) {
	ctx := context.Background()
	for _, name := range workload.Names() {
		for _, lib := range bench.Libraries() {
			b.Run("workload="+name+"/lib="+lib.ID, func(b *testing.B) {
				call := open(b, lib)(name, workload.Arguments(name))
				_, err := call(ctx) // some libraries compile on first use
				require.NoError(b, err)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := call(ctx); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// direct returns the handler's own answer, with no library in between.
func direct[In, Out any](t *testing.T, name string, fn func(context.Context, In) (Out, error)) string {
	var in In
	require.NoError(t, json.Unmarshal([]byte(workload.Arguments(name)), &in))
	out, err := fn(t.Context(), in)
	require.NoError(t, err)
	text, err := json.Marshal(out)
	require.NoError(t, err)
	return string(text)
}

func TestAllGiveTheSameAnswer(t *testing.T) {
	s := workload.NewService()
	want := map[string]string{
		"tiny":    direct(t, "tiny", s.Add),
		"typical": direct(t, "typical", s.Save),
		"nested":  direct(t, "nested", s.Price),
		"text":    direct(t, "text", s.Write),
		"rows":    direct(t, "rows", s.List),
	}
	assert.InEpsilon(t, 80_000, len(want["rows"]), 0.05)
	assert.InEpsilon(t, 64<<10, len(workload.Arguments("text")), 0.01)
	for _, lib := range bench.Libraries() {
		t.Run(lib.ID, func(t *testing.T) {
			prepare := open(t, lib)
			for _, name := range workload.Names() {
				got, err := prepare(name, workload.Arguments(name))(t.Context())
				require.NoError(t, err, name)
				assert.JSONEq(t, want[name], got, name)
			}
		})
	}
}

// The table says what each library checks, so both a false claim and a missing one fail here.
func TestEachRefusesExactlyWhatItClaims(t *testing.T) {
	faults := []struct {
		check          bench.Check
		tool, old, new string
	}{
		{bench.Types, "tiny", `2.5`, `"two"`},
		{bench.Types, "typical", `"age":36`, `"age":36.5`},
		{bench.Types, "rows", `500`, `[500,1]`},
		{bench.Required, "tiny", `,"b":40`, ``},
		{bench.Required, "nested", `"price":1.25,`, ``},
		{bench.UnknownKeys, "tiny", `"b":40`, `"b":40,"c":1`},
		{bench.UnknownKeys, "nested", `"sku":"SKU-000199"`, `"sku":"SKU-000199","colour":"red"`},
		{bench.Rules, "typical", `"Ada"`, `""`},
		{bench.Rules, "typical", `Lovelace`, strings.Repeat("x", 51)},
		{bench.Rules, "typical", `"customer"`, `"stranger"`},
		{bench.Rules, "typical", `"age":36`, `"age":121`},
		{bench.Rules, "typical", `"maths"`, strings.Repeat(`"x",`, 9) + `"y"`},
		{bench.Rules, "nested", `SKU-000199`, `S`},
		{bench.Rules, "nested", `"quantity":20`, `"quantity":0`},
		{bench.Rules, "nested", `"price":90.25`, `"price":-1`},
		{bench.Rules, "nested", `"kg"`, `"ton"`},
		{bench.Rules, "text", `store/save.go`, ``},
		{bench.Rules, "rows", `500`, `0`},
		{bench.Email, "typical", `ada@example.com`, `ada`},
	}
	for _, lib := range bench.Libraries() {
		t.Run(lib.ID, func(t *testing.T) {
			prepare := open(t, lib)
			for _, f := range faults {
				valid := workload.Arguments(f.tool)
				require.Contains(t, valid, f.old)
				_, err := prepare(f.tool, strings.Replace(valid, f.old, f.new, 1))(t.Context())
				assert.Equal(t, slices.Contains(lib.Checks, f.check), err != nil, "%s: %s for %s: %v", f.check, f.new, f.old, err)
			}
		})
	}
}

func TestSchemasStateTheSameRulesAsTheTags(t *testing.T) {
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(workload.NewService()))
	require.Len(t, registry.Tools(), len(workload.Names()))
	for _, tool := range registry.Tools() {
		assert.JSONEq(t, string(workload.Schema(tool.Name())), string(tool.Definition().InputSchema), tool.Name())
	}
}
