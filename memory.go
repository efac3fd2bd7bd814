package tooltag

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// NewMemoryLimiter returns the kind of Limiter that a registry has by default. Give one to several registries to
// make them share their budgets.
func NewMemoryLimiter() Limiter { return &memoryLimiter{} }

type memoryLimiter struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	// A full bucket is the same as none, so those are swept out when the map has doubled, and from time to time.
	sweepSize int
	sweepTime time.Time
}

func (m *memoryLimiter) Take(_ context.Context, buckets []Bucket) (time.Duration, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if len(m.buckets) >= m.sweepSize || now.After(m.sweepTime) {
		m.sweep(now)
	}
	var wait float64
	limiters := make([]*rate.Limiter, 0, 4)
	for _, b := range buckets {
		limiter := m.buckets[b.Key]
		if limiter == nil {
			limiter = rate.NewLimiter(rate.Limit(b.PerSecond), b.Burst)
			m.buckets[b.Key] = limiter
		} else if limiter.Limit() != rate.Limit(b.PerSecond) || limiter.Burst() != b.Burst {
			limiter.SetLimitAt(now, rate.Limit(b.PerSecond))
			limiter.SetBurstAt(now, b.Burst)
		}
		limiters, wait = append(limiters, limiter), max(wait, (1-limiter.TokensAt(now))/b.PerSecond*float64(time.Second))
	}
	if wait >= 1 { // less than a nanosecond is rounding
		return time.Duration(math.Round(min(wait, 1<<62))), nil
	}
	for _, limiter := range limiters {
		limiter.ReserveN(now, 1)
	}
	return 0, nil
}

func (m *memoryLimiter) sweep(now time.Time) {
	maps.DeleteFunc(m.buckets, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	m.buckets = maps.Collect(maps.All(m.buckets)) // a map never gives back its room
	m.sweepSize, m.sweepTime = 2*len(m.buckets)+1024, now.Add(time.Second+time.Duration(len(m.buckets))*20*time.Microsecond)
}

const defaultStoreBytes = 32 << 20

// NewMemoryStore returns the kind of Store that a registry has by default, there with 32 MiB. It drops the least
// recently used entries to stay within maxBytes.
func NewMemoryStore(maxBytes int) Store {
	m := &memoryStore{room: maxBytes, maxBytes: maxBytes, generations: map[string]uint64{}}
	m.entries, _ = simplelru.NewLRU(math.MaxInt, func(key storeKey, e storeEntry) { m.room += key.cost(e.value) })
	return m
}

type memoryStore struct {
	mu             sync.Mutex
	entries        *simplelru.LRU[storeKey, storeEntry]
	generations    map[string]uint64
	room, maxBytes int
}

type storeKey struct{ group, key string }

type storeEntry struct {
	value      []byte
	generation uint64
	expires    time.Time
}

func (k storeKey) cost(value []byte) int {
	const bookkeeping = 200
	return len(k.key) + len(value) + bookkeeping
}

func (m *memoryStore) Get(_ context.Context, group, key string) ([]byte, uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	generation := m.generations[group]
	e, ok := m.entries.Get(storeKey{group, key})
	if ok && (e.generation != generation || time.Until(e.expires) <= 0) {
		m.entries.Remove(storeKey{group, key})
		return nil, generation, nil
	}
	return slices.Clone(e.value), generation, nil
}

func (m *memoryStore) Set(_ context.Context, group, key string, generation uint64, value []byte, ttl time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	k := storeKey{group, key}
	if generation != m.generations[group] || k.cost(value) > m.maxBytes {
		return nil
	}
	m.entries.Remove(k)
	m.entries.Add(k, storeEntry{append([]byte{}, value...), generation, time.Now().Add(ttl)})
	for m.room -= k.cost(value); m.room < 0; {
		m.entries.RemoveOldest()
	}
	return nil
}

func (m *memoryStore) Invalidate(_ context.Context, group string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.generations[group]++
	return nil
}
