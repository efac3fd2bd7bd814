package tooltag

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tooltag/tooltag/internal/issue"
)

// Registry holds tools and answers calls to them. It is safe for concurrent use, Register included.
type Registry struct {
	*state
	keep  func(*Tool) bool // set on a view
	memos sync.Map
}

// state is what a registry shares with its views.
type state struct {
	scope    *scope
	compiler *compiler
	limiter  Limiter
	store    Store
	epoch    time.Time // time.Since reads one clock, where time.Now reads two
	unknown  Handler   // the middleware round the answer for an unknown tool

	mu      sync.Mutex
	tools   catalog
	skipped map[*Source][]Warning
	changed chan struct{}
	// Calls read a copy of tools without a lock. The first one after a change makes it, so that a run of
	// registrations costs no more than their number.
	published atomic.Pointer[catalog]
}

type catalog struct {
	list   []*Tool
	byName map[string]*Tool
}

// NewRegistry returns an empty registry, whose options apply to all its tools. Register reports any fault in them.
func NewRegistry(opts ...Option) *Registry {
	s := &state{
		scope: newScope(opts), compiler: newCompiler(), limiter: NewMemoryLimiter(), store: NewMemoryStore(defaultStoreBytes),
		epoch: time.Now(), tools: catalog{byName: map[string]*Tool{}}, skipped: map[*Source][]Warning{}, changed: make(chan struct{}),
	}
	s.scope.id, s.scope.home = "registry", s
	var err error
	s.unknown, err = chain([]*scope{s.scope}, func(ctx context.Context, call Call) ToolResult {
		view, _ := ctx.Value(viewKey{}).(*Registry)
		return view.notFound(call.Name)
	})
	s.scope.require(err == nil, "%w", err)
	return &Registry{state: s}
}

// Register adds the tools of a service, a struct tool, a *Tool or a []*Tool. It adds all of them or, if anything is
// wrong, none, and then its error lists every fault.
func (r *Registry) Register(v any, opts ...Option) error {
	if v == nil {
		return errors.New("the value is nil; pass a service, a struct tool or a *Tool")
	}
	return r.Replace(nil, v, opts...)
}

// Replace removes the named tools and registers add, which may be nil, in one step. Calls in flight finish on the
// tools that they started with. An unknown name is a fault.
func (r *Registry) Replace(remove []string, add any, opts ...Option) error {
	var tools []*Tool
	var faults []error
	if add != nil {
		reg := newRegistration(r.state, opts)
		tools, faults = reg.declared(add)
		tools = slices.Clone(tools)
		for i, t := range tools {
			var own []error
			tools[i], own = t.resolve(reg)
			faults = append(faults, own...)
		}
		faults = append(faults, reg.optionFaults(tools)...)
		reg.linkWrites(tools)
	}
	return r.change(func(current *catalog) (gone, added []*Tool, err error) {
		for _, name := range remove {
			if t := current.byName[name]; t != nil {
				gone = append(gone, t)
			} else {
				faults = append(faults, fmt.Errorf("no tool is named %q, so it cannot be removed%s", name, suggest(name, current.list)))
			}
		}
		added, clashes := current.admit(gone, tools)
		for _, t := range clashes {
			faults = append(faults, t.clash())
		}
		return gone, added, joinFaults(faults)
	})
}

// admit splits tools into those whose names are free once gone has gone, and the others.
func (c *catalog) admit(gone, tools []*Tool) (free, clashes []*Tool) {
	taken := make(map[string]bool, len(gone)+len(tools))
	for _, t := range gone {
		taken[t.def.Name] = false
	}
	for _, t := range tools {
		if isTaken, known := taken[t.def.Name]; isTaken || !known && c.byName[t.def.Name] != nil {
			clashes = append(clashes, t)
		} else {
			free, taken[t.def.Name] = append(free, t), true
		}
	}
	return free, clashes
}

func (t *Tool) clash() error {
	return faultf(t.where, "duplicate name: another tool is named %q; rename one, or add a Prefix", t.def.Name)
}

// change applies an edit that is decided under the lock.
func (r *Registry) change(edit func(*catalog) (gone, added []*Tool, err error)) error {
	if r.keep != nil {
		return errors.New("a filtered view is read-only; register on the registry that it comes from")
	}
	r.mu.Lock()
	gone, added, err := edit(&r.tools)
	if err != nil || len(gone)+len(added) == 0 {
		r.mu.Unlock()
		return err
	}
	stale := map[*cacheGroup]bool{}
	for _, t := range gone {
		if delete(r.tools.byName, t.def.Name); t.cache != nil {
			stale[t.cache.group] = true
		}
	}
	if len(gone) > 0 {
		r.tools.list = slices.DeleteFunc(slices.Clone(r.tools.list), func(t *Tool) bool { return r.tools.byName[t.def.Name] == nil })
	}
	for _, t := range added {
		if r.tools.list, r.tools.byName[t.def.Name] = append(r.tools.list, t), t; t.cache != nil && len(stale) > 0 {
			t.cache.group.writes.Add(1) // it may share its entries with a tool that has gone
		}
	}
	r.published.Store(nil)
	close(r.changed)
	r.changed = make(chan struct{})
	r.mu.Unlock()
	for group := range stale {
		group.invalidate(context.Background())
	}
	return nil
}

func (s *state) current() *catalog {
	if c := s.published.Load(); c != nil {
		return c
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.published.Load() == nil {
		s.published.Store(&catalog{slices.Clip(s.tools.list), maps.Clone(s.tools.byName)})
	}
	return s.published.Load()
}

// Changed returns a channel that is closed at the next change to the tools.
func (r *Registry) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

// Lookup returns the tool of exactly that name.
func (r *Registry) Lookup(name string) (*Tool, bool) {
	t := r.current().byName[name]
	if t == nil || r.keep != nil && !r.keep(t) {
		return nil, false
	}
	return t, true
}

// Tools returns the tools in the order of their registration.
func (r *Registry) Tools() []*Tool { return slices.Clone(r.visible()) }

// visible is Tools, in a slice that must not be changed.
func (r *Registry) visible() []*Tool {
	if r.keep == nil {
		return r.current().list
	}
	return slices.DeleteFunc(slices.Clone(r.current().list), func(t *Tool) bool { return !r.keep(t) })
}

// Filter returns a live, read-only view of the tools that keep accepts. The others can be neither called nor
// suggested through it.
func (r *Registry) Filter(keep func(*Tool) bool) *Registry {
	return &Registry{state: r.state, keep: func(t *Tool) bool { return (r.keep == nil || r.keep(t)) && keep(t) }}
}

// Memo returns what build made of the registry's tools, and builds it again only when they have changed.
// The key, like a context's, should be of a type of the caller's own.
func Memo[T any](r *Registry, key any, build func([]*Tool) T) T {
	type memo struct {
		tools []*Tool
		value T
	}
	tools := r.visible()
	stored, _ := r.memos.Load(key)
	if m, ok := stored.(*memo); ok && len(m.tools) == len(tools) && (len(tools) == 0 || &m.tools[0] == &tools[0] || slices.Equal(m.tools, tools)) {
		return m.value
	}
	value := build(slices.Clone(tools))
	r.memos.Store(key, &memo{tools, value})
	return value
}

// meant returns the one tool whose name differs from name only in case or by a "functions." prefix, or nil.
func (r *Registry) meant(name string) *Tool {
	name = strings.TrimPrefix(name, "functions.")
	meant, exact := r.Lookup(name)
	for _, t := range r.visible() {
		if !exact && strings.EqualFold(t.def.Name, name) {
			if meant != nil {
				return nil
			}
			meant = t
		}
	}
	if meant == nil || meant.repair.Exact {
		return nil
	}
	return meant
}

// viewKey carries through middleware the view whose tools may be suggested.
type viewKey struct{}

func (r *Registry) notFound(name string) ToolResult {
	var tools []*Tool
	if r != nil {
		tools = r.visible()
	}
	return failure(CodeToolNotFound, "no tool is named %q%s", issue.Clip(name, 100), suggest(name, tools)).Result()
}

func suggest(wrong string, tools []*Tool) string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.def.Name
	}
	return issue.Suggest(wrong, names)
}
