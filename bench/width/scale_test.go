package width_test

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

func toolName(i int) string { return fmt.Sprintf("tool%d", i) }

func manyFuncs(n int) []*tooltag.Tool {
	tools := make([]*tooltag.Tool, n)
	for i := range tools {
		tools[i] = accept[workload.ContactArgs](toolName(i))
	}
	return tools
}

// Runner gives a generated struct tool its Execute method.
type Runner struct{}

func (Runner) Execute() string { return "ok" }

// distinctTools returns struct tools with the typical workload's fields, each of a type of its own, so that nothing
// learnt about one type can serve the next.
func distinctTools(n int) []any {
	tools := make([]any, n)
	for i := range tools {
		fields := []reflect.StructField{{Name: "Runner", Type: reflect.TypeFor[Runner](), Anonymous: true}}
		for f := range reflect.TypeFor[workload.ContactArgs]().Fields() {
			if f.Name == "_" {
				f.Tag = reflect.StructTag(fmt.Sprintf(`tool:"Saves a contact" name:%q`, toolName(i)))
			} else {
				f.Tag += ` param:"A field of the contact"`
			}
			fields = append(fields, f)
		}
		tools[i] = reflect.Zero(reflect.StructOf(fields)).Interface()
	}
	return tools
}

// BenchmarkRegister includes making each tool. All kinds but batch call Register once for each.
func BenchmarkRegister(b *testing.B) {
	schema := workload.Schema("typical")
	for _, n := range []int{1000, 10_000} {
		run := func(b *testing.B, calls int, tool func(i int) any) {
			b.ReportAllocs()
			for b.Loop() {
				registry := tooltag.NewRegistry()
				for i := range calls {
					if err := registry.Register(tool(i)); err != nil {
						b.Fatal(err)
					}
				}
				require.Equal(b, n, len(registry.Tools()))
			}
		}
		size := fmt.Sprintf("/tools=%d", n)
		b.Run("kind=types"+size, func(b *testing.B) {
			tools := distinctTools(n)
			run(b, n, func(i int) any { return tools[i] })
		})
		b.Run("kind=func"+size, func(b *testing.B) {
			run(b, n, func(i int) any { return accept[workload.ContactArgs](toolName(i)) })
		})
		b.Run("kind=batch"+size, func(b *testing.B) { run(b, 1, func(int) any { return manyFuncs(n) }) })
		b.Run("kind=raw"+size, func(b *testing.B) { run(b, n, func(i int) any { return acceptRaw(toolName(i), schema) }) })
	}
}

func BenchmarkCallAmong(b *testing.B) {
	for _, n := range []int{10, 10_000} {
		b.Run(fmt.Sprintf("tools=%d", n), func(b *testing.B) {
			dispatch(b, register(b, manyFuncs(n)), toolName(n/2), workload.Arguments("typical"), valid)
		})
	}
}

func BenchmarkRegistry(b *testing.B) {
	for _, n := range []int{10, 1000} {
		registry, size := register(b, manyFuncs(n)), fmt.Sprintf("/tools=%d", n)
		b.Run("op=unknownTool"+size, func(b *testing.B) { dispatch(b, registry, "tol5", `{}`, tooltag.CodeToolNotFound) })
		b.Run("op=toolNameCase"+size, func(b *testing.B) { dispatch(b, registry, "Tool5", workload.Arguments("typical"), repaired) })
		for _, op := range []struct {
			name string
			fn   func() int
		}{
			{"tools", func() int { return len(registry.Tools()) }},
			{"lint", func() int { return len(registry.Lint()) }},
			{"index", func() int { return len(registry.Index()) }},
		} {
			b.Run("op="+op.name+size, func(b *testing.B) {
				require.Positive(b, op.fn())
				b.ReportAllocs()
				for b.Loop() {
					op.fn()
				}
			})
		}
	}
}

// BenchmarkCores gives the time of a call when one core, or two, make calls without pause.
func BenchmarkCores(b *testing.B) {
	registry := register(b, workload.NewService().Funcs())
	for _, name := range []string{"tiny", "typical", "nested"} {
		call := newCall(name, workload.Arguments(name))
		for _, cores := range []int{1, 2} {
			b.Run(fmt.Sprintf("workload=%s/cores=%d", name, cores), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
				ctx := context.Background()
				require.NoError(b, registry.Dispatch(ctx, call).Err())
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						registry.Dispatch(ctx, call).Text()
					}
				})
			})
		}
	}
}
