package tooltag

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// Cache keeps the successes of read-only tools for ttl, and runs identical concurrent calls once. Callers for whom
// scope gives different strings share nothing; a nil scope is one for all. A call to any other tool of the same
// registration drops the entries. On a hit, Data is JSON: read it with As.
// Over a service or a registry, it skips the tools that are not read-only.
func Cache(ttl time.Duration, scope func(context.Context) string) Option {
	return cacheOptions{ttl, scope}.apply
}

type cacheOptions struct {
	ttl   time.Duration
	scope func(context.Context) string
}

func (c cacheOptions) apply(s *scope) {
	s.require(c.ttl > 0, "Cache takes a positive duration, not %s", c.ttl)
	s.cache = &c
}

// Store keeps the entries behind Cache, in groups. Its keys are the same in every process. When it fails, the tool
// just runs.
type Store interface {
	// Get returns a value that the caller may keep, or nil on a miss, and the group's current generation.
	Get(ctx context.Context, group, key string) (value []byte, generation uint64, err error)
	// Set stores a value, unless the group has been invalidated since Get gave that generation.
	Set(ctx context.Context, group, key string, generation uint64, value []byte, ttl time.Duration) error
	// Invalidate drops the group's entries, and starts a new generation.
	Invalidate(ctx context.Context, group string) error
}

// WithStore keeps cached results in store, and not in the registry's own memory.
func WithStore(store Store) Option {
	return func(s *scope) {
		s.require(store != nil, "WithStore has no store")
		s.store = store
	}
}

// cacheGroup is the entries of one registration in one store.
type cacheGroup struct {
	id    string
	store Store
	// The writes so far, and how many of them an invalidation that the store confirmed has covered.
	writes, covered atomic.Int64
}

func (reg *registration) cacheGroup(scopes []*scope) *cacheGroup {
	var giver *scope
	store := reg.home.store
	if s := narrowest(scopes, func(s *scope) bool { return s.store != nil }); s.store != nil {
		giver, store = s, s.store
	}
	if reg.groups[giver] == nil {
		reg.groups[giver] = &cacheGroup{id: reg.scope.id, store: store}
	}
	return reg.groups[giver]
}

// linkWrites makes each tool that may write drop what the others of the registration have cached.
func (reg *registration) linkWrites(tools []*Tool) {
	for _, t := range tools {
		for _, group := range reg.groups {
			if !t.def.Hints.ReadOnly {
				t.invalidates = append(t.invalidates, group)
			}
		}
	}
}

// dropCached follows every attempt at a write, since even one that failed may have changed something.
func (t *Tool) dropCached(ctx context.Context) {
	for _, group := range t.invalidates {
		group.invalidate(ctx)
	}
}

func (g *cacheGroup) invalidate(ctx context.Context) {
	g.writes.Add(1)
	if _, local := g.store.(*memoryStore); !local { // a timer would cost more than the rest of a write's call
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
	}
	g.flush(ctx)
}

// flush reports whether the store now holds nothing that a write has outdated.
func (g *cacheGroup) flush(ctx context.Context) bool {
	writes := g.writes.Load()
	if g.covered.Load() >= writes {
		return true
	}
	if guard(func() error { return g.store.Invalidate(ctx, g.id) }) != nil {
		return false
	}
	g.covered.Store(writes) // if that undoes a later count, the cost is one more invalidation
	return true
}

// get returns an entry, or nil, and whether the store works.
func (g *cacheGroup) get(ctx context.Context, key string) (entry []byte, generation uint64, ok bool) {
	err := guard(func() (err error) {
		entry, generation, err = g.store.Get(ctx, g.id, key)
		return err
	})
	return entry, generation, err == nil
}

// toolCache is one tool's use of a group.
type toolCache struct {
	*cacheOptions
	group    *cacheGroup
	identity [8]byte // another version of the tool, or another ModelOutput, has other entries

	mu      sync.Mutex
	flights map[flightKey]*flight
}

// A call that starts after a write does not join one that started before it.
type flightKey struct {
	key        string
	generation uint64
}

type flight struct {
	leader *frame
	done   chan struct{}
	entry  []byte
	err    *ToolError
}

func newToolCache(t *Tool, options *cacheOptions, group *cacheGroup) *toolCache {
	text := slices.Concat([]byte(t.def.Name+" "+t.def.Version), t.def.InputSchema, t.def.OutputSchema)
	for _, view := range t.view.functions() {
		text = append(text, view.name...)
	}
	sum := sha256.Sum256(text)
	return &toolCache{cacheOptions: options, group: group, identity: [8]byte(sum[:8]), flights: map[flightKey]*flight{}}
}

// apart returns a cache that the same writes invalidate, and that shares no entry with any other.
func (c *toolCache) apart() *toolCache {
	other := &toolCache{cacheOptions: c.cacheOptions, group: c.group, flights: map[flightKey]*flight{}}
	binary.BigEndian.PutUint64(other.identity[:], rand.Uint64())
	return other
}

// key is a hash, so that a store sees neither arguments nor scopes.
func (c *toolCache) key(f *frame) string {
	var scope string
	if c.scope != nil {
		scope = c.scope(f)
	}
	arena := jsontree.NewArena()
	defer arena.Release()
	tree, _, _ := arena.Parse(string(f.call.Arguments))
	if f.incomplete {
		f.tool.input.doc().Complete(tree, true)
	}
	var small [256]byte
	text := append(slices.Grow(small[:0], len(f.call.Arguments)*9/8+len(scope)+32), c.identity[:]...)
	text = binary.AppendUvarint(text, uint64(len(scope)))
	sum := sha256.Sum256(tree.AppendCanonical(append(text, scope...)))
	return string(hex.AppendEncode(small[:0], sum[:16]))
}

// answer fills res from the store or from an identical call in flight, and otherwise by calling run.
func (c *toolCache) answer(f *frame, res *ToolResult, run func()) {
	key := c.key(f)
	for f.Err() == nil && c.group.flush(f) {
		entry, generation, works := c.group.get(f, key)
		if !works {
			break
		}
		if entry != nil && res.restore(entry, f.tool.view) {
			return
		}
		own := c.join(flightKey{key, generation}, f)
		if own.leader == f {
			c.lead(f, flightKey{key, generation}, own, res, run)
			return
		}
		if f.nestedIn(own.leader) { // each would wait for the other
			break
		}
		select {
		case <-own.done:
		case <-f.Done():
			continue
		}
		if own.err != nil {
			res.fail(own.err.clone())
			return
		}
		if own.entry != nil && res.restore(slices.Clone(own.entry), f.tool.view) {
			return
		}
	}
	run()
}

// join returns the flight for key, which f leads if there was none.
func (c *toolCache) join(key flightKey, f *frame) *flight {
	c.mu.Lock()
	defer c.mu.Unlock()
	own := c.flights[key]
	if own == nil {
		own = &flight{leader: f, done: make(chan struct{})}
		c.flights[key] = own
	}
	return own
}

func (c *toolCache) lead(f *frame, key flightKey, own *flight, res *ToolResult, run func()) {
	defer func() {
		c.mu.Lock()
		delete(c.flights, key)
		c.mu.Unlock()
		close(own.done)
	}()
	// An identical call may have landed between the miss and joining.
	if entry, _, works := c.group.get(f, key.key); works && entry != nil && res.restore(entry, f.tool.view) {
		own.entry = slices.Clone(entry)
		return
	}
	run()
	if res.Success {
		if own.entry = res.entry(); own.entry != nil {
			// If this fails, the next call will run.
			_ = guard(func() error { return c.group.store.Set(f, c.group.id, key.key, key.generation, own.entry, c.ttl) })
		}
	} else if f.Err() == nil && res.Metadata.Attempts > 0 && res.Error.Code != CodeRateLimitExceeded {
		own.err = res.Error.clone() // the others get what the tool said, but not this caller's own troubles
	}
}

func (e ToolError) clone() *ToolError {
	e.Issues, e.Details = slices.Clone(e.Issues), maps.Clone(e.Details)
	return &e
}
