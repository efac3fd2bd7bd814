package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

func benchDialects(b *testing.B, run func(dialect.Dialect) error) {
	for _, d := range dialects {
		b.Run(string(d), func(b *testing.B) {
			require.NoError(b, run(d))
			b.ReportAllocs()
			for b.Loop() {
				if err := run(d); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func benchExport(b *testing.B, tools func(...tooltag.Option) []*tooltag.Tool) {
	for _, c := range []struct {
		name          string
		strict, again bool
	}{{"first", false, false}, {"first-strict", true, false}, {"again", true, true}} {
		b.Run(c.name, func(b *testing.B) {
			r := registryOf(b, tools(tooltag.WithHints(tooltag.Hints{Strict: c.strict}))...)
			benchDialects(b, func(d dialect.Dialect) error {
				view := r
				if !c.again {
					view = r.Filter(func(*tooltag.Tool) bool { return true }) // a new view has nothing cached
				}
				_, _, err := dialect.Export(view, d)
				return err
			})
		})
	}
}

func BenchmarkExportTenTools(b *testing.B) {
	benchExport(b, func(opts ...tooltag.Option) (tools []*tooltag.Tool) {
		for _, name := range "abcdefghij" {
			tools = append(tools, echoTool[search](string(name), opts...))
		}
		return tools
	})
}

func BenchmarkExportGitHub(b *testing.B) {
	benchExport(b, func(opts ...tooltag.Option) []*tooltag.Tool { return githubTools(b, opts...) })
}

// BenchmarkTurn reads a reply that has two calls, and writes their results.
func BenchmarkTurn(b *testing.B) {
	result := tooltag.ToolResult{}.WithData(search{Query: "ada"})
	benchDialects(b, func(d dialect.Dialect) error {
		turn, err := dialect.ReadTurn(d, []byte(wires[d].reply))
		if err == nil {
			_, err = dialect.ResultMessages(d, turn.Calls, []tooltag.ToolResult{result, result})
		}
		return err
	})
}
