package width_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

// BenchmarkWorkload repeats tooltag's rows of the peer table, in a binary that links quickly for profiling.
func BenchmarkWorkload(b *testing.B) {
	s := workload.NewService()
	for _, name := range workload.Names() {
		for _, lib := range []struct {
			id    string
			tools any
		}{{"register", s}, {"func", s.Funcs()}, {"raw", s.Raws()}} {
			b.Run("workload="+name+"/lib="+lib.id, func(b *testing.B) {
				dispatch(b, register(b, lib.tools), name, workload.Arguments(name), valid)
			})
		}
	}
}

// BenchmarkEmailRule is the part of the typical workload that belongs to validator.
func BenchmarkEmailRule(b *testing.B) {
	rules := validator.New()
	require.NoError(b, rules.Var("ada@example.com", "email"))
	b.ReportAllocs()
	for b.Loop() {
		_ = rules.Var("ada@example.com", "email")
	}
}

type SumTool struct {
	_     struct{} `tool:"Adds two numbers"`
	A     float64  `json:"a" param:"First term"`
	B     float64  `json:"b" param:"Second term"`
	Scale *float64
}

func (t SumTool) Execute(context.Context) (workload.Total, error) {
	return workload.Total{Total: (t.A + t.B) * *t.Scale}, nil
}

type directory struct {
	_ struct{} `tool:"Counts users" method:"Count"`
	_ struct{} `tool:"Names a user" method:"Name" arg:"id" param:"string: The user's ID"`
}

func (*directory) Count() int            { return 3 }
func (*directory) Name(id string) string { return id }

func BenchmarkDeclaration(b *testing.B) {
	b.Run("form=struct", func(b *testing.B) {
		dispatch(b, register(b, SumTool{Scale: new(1.0)}), "sum", workload.Arguments("tiny"), valid)
	})
	b.Run("form=noArguments", func(b *testing.B) { dispatch(b, register(b, &directory{}), "count", `{}`, valid) })
	b.Run("form=plainParameter", func(b *testing.B) { dispatch(b, register(b, &directory{}), "name", `{"id":"u1"}`, valid) })
}

func BenchmarkInvoke(b *testing.B) {
	registry := register(b, workload.NewService())
	for _, w := range []struct {
		name  string
		value any
	}{{"tiny", new(workload.AddArgs)}, {"typical", new(workload.ContactArgs)}, {"nested", new(workload.OrderArgs)}} {
		text := workload.Arguments(w.name)
		var object map[string]any
		require.NoError(b, json.Unmarshal([]byte(text), &object))
		require.NoError(b, json.Unmarshal([]byte(text), w.value))
		for _, form := range []struct {
			name string
			args any
		}{{"string", text}, {"bytes", []byte(text)}, {"value", w.value}, {"map", object}} {
			b.Run("workload="+w.name+"/args="+form.name, func(b *testing.B) {
				measure(b, valid, func(ctx context.Context) tooltag.ToolResult { return registry.Invoke(ctx, w.name, form.args) })
			})
		}
	}
}

func BenchmarkDispatchAll(b *testing.B) {
	for _, readOnly := range []bool{false, true} {
		registry := register(b, workload.NewService(), tooltag.WithHints(tooltag.Hints{ReadOnly: readOnly}))
		for _, n := range []int{1, 4, 64} {
			calls := slices.Repeat([]tooltag.Call{newCall("typical", workload.Arguments("typical"))}, n)
			b.Run(fmt.Sprintf("readonly=%t/calls=%d", readOnly, n), func(b *testing.B) {
				measure(b, valid, func(ctx context.Context) tooltag.ToolResult { return registry.DispatchAll(ctx, calls)[n-1] })
			})
		}
	}
}
