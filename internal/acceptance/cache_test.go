package acceptance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func cached() tooltag.Option { return tooltag.Cache(time.Hour, nil) }

func TestCacheIsKeyedOnBoundArguments(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(t.tool("read", nil), t.tool("other", nil)), readOnly(), cached())
		first := registry.Invoke(t.Context(), "read", `{"key":"a","n":1}`)
		assert.False(t, first.Metadata.Cached)
		for i, same := range []string{`{ "n": 1, "key": "a" }`, `{"key":"a"}`, `{"key":"\u0061"}`, `{"KEY":"a","n":"1"}`} {
			id := fmt.Sprint("call", i)
			res := registry.Dispatch(t.Context(), tooltag.Call{ID: id, Name: "read", Arguments: []byte(same)})
			assert.True(t, res.Metadata.Cached, same)
			assert.Equal(t, first.Text(), res.Text())
			assert.Equal(t, id, res.Metadata.CallID)
			got, err := tooltag.As[policyArgs](res)
			require.NoError(t, err)
			assert.Equal(t, policyArgs{"a", 1}, got)
		}
		for _, different := range []string{`{"key":"A"}`, `{"key":"a","n":0}`, `{"n":9007199254740992}`, `{"n":9007199254740993}`} {
			assert.False(t, registry.Invoke(t.Context(), "read", different).Metadata.Cached, different)
		}
		assert.False(t, registry.Invoke(t.Context(), "other", `{"key":"a"}`).Metadata.Cached)
		assert.Equal(t, 5, t.runs("read"))
	})
}

func TestCacheTellsApartWhatAHandlerCan(t *testing.T) {
	type args struct {
		Owner tooltag.Nullable[string] `json:"owner"`
		Limit *int                     `json:"limit,omitempty"`
		Tags  []string                 `json:"tags,omitempty"`
		Free  map[string]any           `json:"free,omitempty"`
	}
	for kind, tool := range echoes[args]("t", readOnly(), cached()) {
		registry := register(t, tool)
		for _, arguments := range []string{
			`{}`, `{"owner":null}`, `{"owner":""}`, `{"limit":0}`, `{"tags":[]}`, `{"tags":["a","b"]}`, `{"tags":["b","a"]}`, `{"tags":["ab"]}`,
			`{"free":{"a":1,"b":2}}`, `{"free":{"a":"1","b":2}}`,
		} {
			assert.False(t, registry.Invoke(t.Context(), "t", arguments).Metadata.Cached, "%s %s", kind, arguments)
		}
		assert.True(t, registry.Invoke(t.Context(), "t", `{"free":{"b":2,"a":1}}`).Metadata.Cached, kind)
	}
}

func TestCacheExpires(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", nil, readOnly(), cached()))
		t.call(registry, "read")
		time.Sleep(59 * time.Minute)
		assert.True(t, t.call(registry, "read").Metadata.Cached)
		time.Sleep(2 * time.Minute)
		assert.False(t, t.call(registry, "read").Metadata.Cached)
	})
}

func TestCacheKeepsScopesApart(t *testing.T) {
	eachKind(t, func(t *rig) {
		whoAmI := func(ctx context.Context, _ policyArgs) (any, error) { return tenant(ctx), nil }
		registry := register(t, list(t.tool("scoped", whoAmI, tooltag.Cache(time.Hour, tenant)), t.tool("shared", whoAmI, cached())), readOnly())
		for _, name := range []string{"ada", "grace", "ada"} {
			assert.Equal(t, name, registry.Invoke(asTenant(t.Context(), name), "scoped", nil).Text())
			assert.Equal(t, "ada", registry.Invoke(asTenant(t.Context(), name), "shared", nil).Text())
		}
		assert.Equal(t, 2, t.runs("scoped"))
	})
}

func TestOnlySuccessesOfReadOnlyToolsAreCached(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(t.tool("write", nil, idempotent()), t.tool("broken", fails(errors.New("no")), readOnly())), cached())
		for _, name := range []string{"write", "broken"} {
			t.call(registry, name)
			t.call(registry, name)
			assert.Equal(t, 2, t.runs(name))
		}
		assert.Error(t, registry.Register(t.tool("misfit", nil, cached())))
	})
}

func TestEditingAResultChangesNoOther(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", func(context.Context, policyArgs) (any, error) { return []string{"a"}, nil }, readOnly(), cached()))
		for range 3 {
			res := t.call(registry, "read")
			assert.Equal(t, `["a"]`, res.Text())
			got, err := tooltag.As[[]string](res)
			require.NoError(t, err)
			require.Equal(t, []string{"a"}, got)
			got[0], res.Output[0].Text = "edited", "edited"
			if raw, isJSON := res.Data.(json.RawMessage); isJSON {
				clear(raw)
			}
		}
	})
}

func TestIdenticalConcurrentCallsRunOnce(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", takes(time.Second), readOnly(), cached()))
		var results []func() tooltag.ToolResult
		for range 20 {
			results = append(results, begin(t.Context(), registry, "read"))
		}
		for _, result := range results {
			assert.Equal(t, "done", result().Text())
		}
		assert.Equal(t, 1, t.runs("read"))
	})
}

func TestOneCallersCancellationIsNotAnothers(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", takes(time.Second), readOnly(), cached()))
		firstCtx, cancelFirst := context.WithCancel(t.Context())
		secondCtx, cancelSecond := context.WithCancel(t.Context())
		first, second, third := begin(firstCtx, registry, "read"), begin(secondCtx, registry, "read"), begin(t.Context(), registry, "read")
		cancelSecond()
		failed(t, second(), tooltag.CodeCanceled)
		cancelFirst()
		failed(t, first(), tooltag.CodeCanceled)
		assert.Zero(t, t.now())
		assert.Equal(t, "done", third().Text())
	})
}

func TestAWriteDropsItsRegistrationsEntries(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, list(
			t.tool("read", nil, readOnly(), tooltag.Cache(time.Hour, tenant)), t.tool("write", nil), t.tool("halfWrite", fails(errors.New("no"))),
		))
		require.NoError(t, registry.Register(t.tool("elsewhere", nil)))
		t.call(registry, "read")
		t.call(registry, "elsewhere")
		assert.True(t, t.call(registry, "read").Metadata.Cached)
		for _, write := range []string{"write", "halfWrite"} {
			registry.Invoke(asTenant(t.Context(), "another"), write, nil)
			assert.False(t, t.call(registry, "read").Metadata.Cached, write)
		}
	})
}

func TestAReadThatOverlapsAWriteLeavesNothingStale(t *testing.T) {
	// The read looks at once and answers after 10 s. The write changes the value as it ends.
	for name, c := range map[string]struct {
		readAt, writeAt, writeTakes, timeout time.Duration
	}{
		"write inside read":          {0, time.Second, time.Second, time.Hour},
		"read inside write":          {time.Second, 0, 20 * time.Second, time.Hour},
		"write outlives its timeout": {2 * time.Second, 0, 20 * time.Second, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *rig) {
				var value atomic.Int64
				registry := register(t, list(
					t.tool("read", func(context.Context, policyArgs) (any, error) {
						defer time.Sleep(10 * time.Second)
						return value.Load(), nil
					}, readOnly(), cached()),
					t.tool("write", func(context.Context, policyArgs) (any, error) {
						time.Sleep(c.writeTakes)
						return value.Add(1), nil
					}, tooltag.Timeout(c.timeout)),
				))
				time.AfterFunc(c.readAt, func() { t.call(registry, "read") })
				time.AfterFunc(c.writeAt, func() { t.call(registry, "write") })
				time.Sleep(c.writeAt + c.writeTakes + time.Second)
				assert.Equal(t, "1", t.call(registry, "read").Text(), "just after the write")
				time.Sleep(time.Minute)
				assert.Equal(t, "1", t.call(registry, "read").Text())
			})
		})
	}
}

func TestACacheHitSpendsNoBudget(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := register(t, t.tool("read", nil, readOnly(), cached(), neverWaits(tooltag.Limit{PerMinute: 1})))
		for range 3 {
			succeeded(t, t.call(registry, "read"))
		}
	})
}

func TestAReplacedToolDoesNotServeOldEntries(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := tooltag.NewRegistry(readOnly(), cached())
		require.NoError(t, registry.Register(t.tool("read", returns("old"))))
		t.call(registry, "read")
		require.NoError(t, registry.Replace([]string{"read"}, t.tool("read", returns("new"))))
		assert.Equal(t, "new", t.call(registry, "read").Text())
	})
}

func TestACacheNeverShowsWhatModelOutputHides(t *testing.T) {
	eachKind(t, func(t *rig) {
		shows := func(text string) tooltag.Option { return tooltag.ModelOutput(func(any) any { return text }) }
		store := tooltag.WithStore(tooltag.NewMemoryStore(100_000))
		whole := register(t, t.tool("read", returns("secret"), readOnly()), cached(), store)
		assert.Equal(t, "secret", t.call(whole, "read").Text())
		for want, registry := range map[string]*tooltag.Registry{
			"for staff":       register(t, whole.Tools(), shows("for staff")),
			"for guests":      register(t, whole.Tools(), shows("for guests")),
			"another process": register(t, t.tool("read", returns("secret"), readOnly()), cached(), store, shows("another process")),
		} {
			assert.Equal(t, want, t.call(registry, "read").Text())
			again := t.call(registry, "read")
			assert.Equal(t, want, again.Text())
			assert.True(t, again.Metadata.Cached)
		}
		assert.Equal(t, "secret", t.call(whole, "read").Text())
	})
}

// panickyStore panics in every method.
type panickyStore struct{ tooltag.Store }

type brokenStore struct{}

func (brokenStore) Get(context.Context, string, string) ([]byte, uint64, error) {
	return nil, 0, errors.New("down")
}

func (brokenStore) Set(context.Context, string, string, uint64, []byte, time.Duration) error {
	return errors.New("down")
}

func (brokenStore) Invalidate(context.Context, string) error { return errors.New("down") }

func TestWithStore(t *testing.T) {
	eachKind(t, func(t *rig) {
		newProcess := func(store tooltag.Store) *tooltag.Registry {
			return register(t, list(t.tool("read", nil, readOnly()), t.tool("write", nil)), cached(), tooltag.WithStore(store))
		}
		shared := tooltag.NewMemoryStore(100_000)
		one, other := newProcess(shared), newProcess(shared)
		t.call(one, "read")
		assert.True(t, t.call(other, "read").Metadata.Cached, "keys are the same in every process")
		t.call(other, "write")
		assert.False(t, t.call(one, "read").Metadata.Cached)

		kilobyte := func(i int) policyArgs { return policyArgs{strings.Repeat("x", 1000), i} }
		for i := range 200 {
			one.Invoke(t.Context(), "read", kilobyte(i))
		}
		assert.True(t, one.Invoke(t.Context(), "read", kilobyte(199)).Metadata.Cached)
		assert.False(t, one.Invoke(t.Context(), "read", kilobyte(0)).Metadata.Cached, "the store is bounded")

		for _, store := range []tooltag.Store{brokenStore{}, panickyStore{}} {
			broken := newProcess(store)
			succeeded(t, t.call(broken, "read"))
			succeeded(t, t.call(broken, "write"))
		}
	})
}

func TestANestedCallDoesNotWaitForItsOwnCaller(t *testing.T) {
	eachKind(t, func(t *rig) {
		registry := tooltag.NewRegistry(readOnly(), cached())
		calls := func(name string) handler {
			return func(ctx context.Context, _ policyArgs) (any, error) {
				if t.runs("outer") > 1 {
					return "done", nil
				}
				return tooltag.As[string](registry.Invoke(ctx, name, nil))
			}
		}
		require.NoError(t, registry.Register(list(t.tool("outer", calls("inner")), t.tool("inner", calls("outer")))))
		assert.Equal(t, "done", succeeded(t, t.call(registry, "outer")))
	})
}
