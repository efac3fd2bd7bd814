// Package tooltest helps to unit-test tools: it binds arguments for calling a method directly, makes calls that must
// succeed or fail, and keeps snapshots of schemas.
package tooltest

import (
	"context"
	"reflect"
	"testing"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/service"
)

// Args returns the value that a tool taking T would get for these arguments: bound, repaired, defaulted and checked.
// If T is a struct tool, its dependencies are left zero. Options supply what the tags need, such as a custom Rule.
func Args[T any](tb testing.TB, arguments string, opts ...tooltag.Option) T {
	tb.Helper()
	var bound T
	var declared any = tooltag.Func("args", "", func(_ context.Context, in T) (bool, error) {
		bound = in
		return true, nil
	})
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	decision := tooltag.Approved
	if tags, _ := service.Tag(t); tags != nil && reflect.New(t).MethodByName("Execute").IsValid() {
		// Its arguments are taken where approval is decided, so that Execute never runs.
		declared, decision = reflect.New(t).Interface(), tooltag.Undecided
		opts = append(opts, tooltag.NeedsApproval(func(_ context.Context, in T) bool {
			bound = in
			return true
		}))
	}
	registry := tooltag.NewRegistry()
	if err := registry.Register(declared, opts...); err != nil {
		tb.Fatalf("%s is not a valid argument type:\n%v", t, err)
		return bound
	}
	res := registry.Dispatch(context.Background(), tooltag.Call{Name: registry.Tools()[0].Name(), Arguments: []byte(arguments), Decision: decision})
	if !res.Success && res.Pending == nil {
		tb.Fatalf("the arguments were refused: %v", res.Error)
	}
	return bound
}

// Call invokes a tool, which must succeed, and returns its result as a T.
func Call[T any](tb testing.TB, registry *tooltag.Registry, name string, args any) T {
	tb.Helper()
	res := registry.Invoke(tb.Context(), name, args)
	value, err := tooltag.As[T](res)
	if res.Error != nil && res.Error.Cause != nil {
		tb.Fatalf("%s failed: %v\ncause: %v", name, err, res.Error.Cause)
	} else if err != nil {
		tb.Fatalf("%s failed: %v", name, err)
	}
	return value
}

// Fail invokes a tool, which must fail with code, and returns its error.
func Fail(tb testing.TB, registry *tooltag.Registry, name string, args any, code tooltag.Code) *tooltag.ToolError {
	tb.Helper()
	res := registry.Invoke(tb.Context(), name, args)
	if res.Error == nil || res.Error.Code != code {
		tb.Fatalf("%s should fail with %s, but gave %s", name, code, res.Text())
	}
	return res.Error
}
