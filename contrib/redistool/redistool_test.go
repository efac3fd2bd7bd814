package redistool_test

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/redistool"
	"github.com/tooltag/tooltag/tooltest"
)

func TestContracts(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) redis.UniversalClient{
		"server":  func(t *testing.T) redis.UniversalClient { return startRedis(t).client(t) },
		"cluster": func(t *testing.T) redis.UniversalClient { return startCluster(t) },
	} {
		t.Run(name, func(t *testing.T) {
			client := start(t)
			tooltest.CheckLimiter(t, func(t *testing.T) tooltag.Limiter { return redistool.NewLimiter(client, t.Name()) })
			tooltest.CheckStore(t, func(t *testing.T) tooltag.Store { return redistool.NewStore(client, t.Name()) })
		})
	}
}

func TestTheLimiterAgreesWithTheOneInMemory(t *testing.T) {
	client := startRedis(t).client(t)
	var buckets []tooltag.Bucket
	for i, key := range []string{"a", "b", "c", "d"} {
		buckets = append(buckets, tooltag.Bucket{Key: key, PerSecond: float64(i+1) / 86400, Burst: 1 + 2*i})
	}
	calls := rapid.SliceOfN(rapid.SliceOfDistinct(rapid.SampledFrom(buckets), rapid.ID), 1, 20)
	rapid.Check(t, func(rt *rapid.T) {
		require.NoError(rt, client.FlushAll(t.Context()).Err())
		memory, shared := tooltag.NewMemoryLimiter(), redistool.NewLimiter(client, "app")
		for _, call := range calls.Draw(rt, "calls") {
			want, err := memory.Take(t.Context(), call)
			require.NoError(rt, err)
			got, err := shared.Take(t.Context(), call)
			require.NoError(rt, err)
			require.InDelta(rt, want, got, float64(time.Minute))
		}
	})
}

func TestExtremeRates(t *testing.T) {
	limiter := redistool.NewLimiter(startRedis(t).client(t), "app")
	take := func(b tooltag.Bucket) time.Duration {
		wait, err := limiter.Take(t.Context(), []tooltag.Bucket{b})
		require.NoError(t, err)
		return wait
	}
	slow, fast := tooltag.Bucket{Key: "slow", PerSecond: 1e-300, Burst: 1}, tooltag.Bucket{Key: "fast", PerSecond: math.Inf(1), Burst: math.MaxInt}
	assert.Zero(t, take(slow))
	assert.Greater(t, take(slow), 50*365*24*time.Hour)
	assert.Zero(t, take(fast))
	assert.Zero(t, take(fast))
	for _, b := range []tooltag.Bucket{{Burst: 1}, {PerSecond: 1}, {PerSecond: math.NaN(), Burst: 1}} {
		_, err := limiter.Take(t.Context(), []tooltag.Bucket{b})
		assert.ErrorContains(t, err, "above zero")
	}
}

// counter is a service whose state, like a database, is shared by every process that registers it.
type counter struct {
	_ struct{} `tool:"Reads the count" method:"Read" hints:"readonly"`
	_ struct{} `tool:"Adds one" method:"Add"`

	count, reads atomic.Int64
}

func (c *counter) Read() int64 { c.reads.Add(1); return c.count.Load() }
func (c *counter) Add()        { c.count.Add(1) }

func register(t testing.TB, c *counter, opts ...tooltag.Option) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(c, opts...))
	return registry
}

func cached(t testing.TB, c *counter, client redis.UniversalClient) *tooltag.Registry {
	return register(t, c, tooltag.Cache(time.Hour, nil), tooltag.WithStore(redistool.NewStore(client, "app")))
}

func limited(t testing.TB, c *counter, client redis.UniversalClient, limit tooltag.Limit) *tooltag.Registry {
	return register(t, c, tooltag.RateLimit(limit), tooltag.WithLimiter(redistool.NewLimiter(client, "app")))
}

func read(t testing.TB, registry *tooltag.Registry) (count string, fromCache bool) {
	t.Helper()
	res := registry.Invoke(context.Background(), "read", nil)
	assert.NoError(t, res.Err())
	return res.Text(), res.Metadata.Cached
}

func TestRegistriesShareACacheAndItsInvalidation(t *testing.T) {
	s, c := startRedis(t), new(counter)
	one, two := cached(t, c, s.client(t)), cached(t, c, s.client(t))
	read(t, one)
	count, fromCache := read(t, two)
	assert.Equal(t, "0", count)
	assert.True(t, fromCache)

	require.NoError(t, two.Invoke(t.Context(), "add", nil).Err())
	count, _ = read(t, one)
	assert.Equal(t, "1", count)
	assert.EqualValues(t, 2, c.reads.Load())
}

func TestEveryKeyHasThePrefixAndExpires(t *testing.T) {
	client, c := startRedis(t).client(t), new(counter)
	read(t, cached(t, c, client))
	read(t, limited(t, c, client, tooltag.Limit{PerMinute: 1}))
	keys := client.Keys(t.Context(), "*").Val()
	require.Len(t, keys, 3)
	for _, key := range keys {
		assert.True(t, strings.HasPrefix(key, "app:"), key)
		assert.Positive(t, client.PTTL(t.Context(), key).Val(), key)
	}
}

func TestEvictionNeverRevivesAnEntry(t *testing.T) {
	client, ctx := startRedis(t).client(t), t.Context()
	store := redistool.NewStore(client, "app")
	_, generation, err := store.Get(ctx, "g", "k")
	require.NoError(t, err)
	groupKeys := client.Keys(ctx, "*").Val()
	require.NoError(t, store.Set(ctx, "g", "k", generation, []byte("stale"), time.Hour))
	require.NoError(t, store.Invalidate(ctx, "g"))
	for range 3 {
		require.NoError(t, client.Del(ctx, groupKeys...).Err())
		require.NoError(t, store.Set(ctx, "g", "k", generation, []byte("stale"), time.Hour))
		value, _, err := store.Get(ctx, "g", "k")
		require.NoError(t, err)
		assert.Nil(t, value)
	}
}

func TestACanceledWriteStillInvalidates(t *testing.T) {
	store := redistool.NewStore(startRedis(t).client(t), "app")
	_, before, err := store.Get(t.Context(), "g", "k")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_ = store.Invalidate(ctx, "g")
	var after uint64
	until(t, func() bool { _, after, err = store.Get(t.Context(), "g", "k"); return err == nil })
	assert.NotEqual(t, before, after)
}

func requireRefusedAndUncached(t *testing.T, c *counter, limiting, caching *tooltag.Registry) {
	t.Helper()
	before := c.reads.Load()
	res := limiting.Invoke(context.Background(), "read", nil)
	require.NotNil(t, res.Error)
	require.True(t, res.Error.Retryable)
	require.Equal(t, before, c.reads.Load())
	_, fromCache := read(t, caching)
	require.False(t, fromCache)
	require.Equal(t, before+1, c.reads.Load())
}

func TestRedisGoesSilent(t *testing.T) {
	t.Parallel()
	s, c := startRedis(t), new(counter)
	client := redis.NewClient(&redis.Options{Addr: s.addr, ReadTimeout: -1}) // alone, it would wait for ever
	defer client.Close()
	limiting, caching := limited(t, c, client, tooltag.Limit{PerSecond: 1000}), cached(t, c, client)
	read(t, limiting)
	read(t, caching)
	require.NoError(t, s.client(t).ClientPause(t.Context(), time.Hour).Err())
	requireRefusedAndUncached(t, c, limiting, caching)
}

func TestAnOutageLeavesACachedToolTimeToRun(t *testing.T) {
	t.Parallel()
	s, c := startRedis(t), new(counter)
	registry := cached(t, c, s.client(t))
	require.NoError(t, s.client(t).ClientPause(t.Context(), time.Hour).Err())
	for _, name := range []string{"read", "add", "read"} { // the second read first repeats the write's invalidation
		ctx, cancel := context.WithTimeout(t.Context(), 950*time.Millisecond)
		assert.NoError(t, registry.Invoke(ctx, name, nil).Err(), name)
		cancel()
	}
}

func TestRedisGoesDownAndComesBack(t *testing.T) {
	t.Parallel()
	s, c := startRedis(t), new(counter)
	limiting := limited(t, c, s.client(t), tooltag.Limit{PerSecond: 1000})
	writer, other := cached(t, c, s.client(t)), cached(t, c, s.client(t))
	read(t, writer)
	require.NoError(t, s.client(t).Save(t.Context()).Err()) // the entry outlives the outage

	s.kill()
	requireRefusedAndUncached(t, c, limiting, writer)
	require.NoError(t, writer.Invoke(t.Context(), "add", nil).Err())

	s.start(t)
	count, _ := read(t, writer)
	assert.Equal(t, "1", count, "the writer must never see the old entry")
	for _, registry := range []*tooltag.Registry{other, writer} {
		until(t, func() bool { count, fromCache := read(t, registry); return count == "1" && fromCache })
	}
	until(t, func() bool { return limiting.Invoke(context.Background(), "read", nil).Success })
}

func BenchmarkLimitedCall(b *testing.B) {
	registry := limited(b, new(counter), startRedis(b).client(b), tooltag.Limit{PerSecond: 1e9})
	for b.Loop() {
		require.True(b, registry.Invoke(b.Context(), "read", nil).Success)
	}
}

func BenchmarkCacheHit(b *testing.B) {
	registry := cached(b, new(counter), startRedis(b).client(b))
	read(b, registry)
	for b.Loop() {
		require.True(b, registry.Invoke(b.Context(), "read", nil).Metadata.Cached)
	}
}
