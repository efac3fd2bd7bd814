package tooltest

import (
	"bytes"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tooltag/tooltag"
)

// CheckLimiter tests the contract of [tooltag.Limiter]. It calls newLimiter once for each subtest, for a limiter that
// shares no buckets with the others. It runs on the real clock, so that the limiter can be a remote one, and takes a
// fraction of a second.
func CheckLimiter(t *testing.T, newLimiter func(*testing.T) tooltag.Limiter) {
	t.Helper()
	check := func(name string, test func(limiterCheck)) {
		t.Run(name, func(t *testing.T) { test(limiterCheck{t, newLimiter(t)}) })
	}
	// An hourly bucket gains nothing while a test runs, however slow the machine.
	hourly := func(key string, burst int) tooltag.Bucket {
		return tooltag.Bucket{Key: key, PerSecond: 1.0 / 3600, Burst: burst}
	}

	check("no buckets admit every call", func(c limiterCheck) { c.admits(3) })
	check("a new bucket holds its burst", func(c limiterCheck) {
		c.admits(3, hourly("a", 3))
		c.refuses(time.Hour, hourly("a", 3))
	})
	check("keys are separate", func(c limiterCheck) {
		for _, key := range []string{"a", "A", "a ", "", "{a}", "a\x00b", "\xff"} {
			c.admits(1, hourly(key, 1))
			c.refuses(time.Hour, hourly(key, 1))
		}
	})
	check("a call takes from every bucket", func(c limiterCheck) {
		c.admits(1, hourly("a", 1), hourly("b", 1))
		c.refuses(time.Hour, hourly("a", 1))
		c.refuses(time.Hour, hourly("b", 1))
	})
	check("a refused call takes from none", func(c limiterCheck) {
		c.admits(1, hourly("empty", 1))
		for range 3 {
			c.refuses(time.Hour, hourly("before", 2), hourly("empty", 1), hourly("after", 2))
		}
		c.admits(2, hourly("before", 2), hourly("after", 2))
	})
	check("the wait is that of the slowest bucket", func(c limiterCheck) {
		daily := tooltag.Bucket{Key: "daily", PerSecond: 1.0 / 86400, Burst: 1}
		c.admits(1, hourly("a", 1), daily, hourly("b", 1))
		c.refuses(24*time.Hour, hourly("a", 1), daily, hourly("b", 1))
	})
	check("a token is there after the wait", func(c limiterCheck) {
		bucket := tooltag.Bucket{Key: "a", PerSecond: 50, Burst: 1}
		for range 4 {
			if wait := c.take(bucket); wait > 0 {
				time.Sleep(wait + time.Millisecond)
				c.admits(1, bucket)
			}
		}
	})
	check("an idle bucket fills to its burst and no further", func(c limiterCheck) {
		bucket := tooltag.Bucket{Key: "a", PerSecond: 100, Burst: 2}
		c.admits(2, bucket)
		time.Sleep(100 * time.Millisecond)
		start, admitted := time.Now(), 2
		c.admits(admitted, bucket)
		for range 8 {
			if c.take(bucket) == 0 {
				admitted++
			}
		}
		if most := 2 + 100*time.Since(start).Seconds(); float64(admitted) > most {
			c.Errorf("admitted %d calls, want at most %.1f", admitted, most)
		}
	})
	check("concurrent calls share the burst exactly", func(c limiterCheck) {
		var admitted atomic.Int64
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				for range 25 {
					if c.take(hourly(strconv.Itoa(i), 25), hourly("shared", 60)) == 0 {
						admitted.Add(1)
					}
				}
			})
		}
		wg.Wait()
		if admitted.Load() != 60 {
			c.Errorf("admitted %d calls, want 60", admitted.Load())
		}
	})
}

type limiterCheck struct {
	*testing.T
	limiter tooltag.Limiter
}

func (c limiterCheck) take(buckets ...tooltag.Bucket) time.Duration {
	c.Helper()
	wait, err := c.limiter.Take(c.Context(), buckets)
	if err != nil {
		c.Errorf("Take(%v): %v", buckets, err)
	}
	return wait
}

func (c limiterCheck) admits(calls int, buckets ...tooltag.Bucket) {
	c.Helper()
	for i := range calls {
		if wait := c.take(buckets...); wait != 0 {
			c.Fatalf("Take(%v) number %d: wait %v, want none", buckets, i+1, wait)
		}
	}
}

// refuses expects the given wait, less the time that the test has taken.
func (c limiterCheck) refuses(want time.Duration, buckets ...tooltag.Bucket) {
	c.Helper()
	if wait := c.take(buckets...); wait < want-5*time.Minute || wait > want+time.Second {
		c.Fatalf("Take(%v): wait %v, want about %v", buckets, wait, want)
	}
}

// CheckStore tests the contract of [tooltag.Store]. It calls newStore once for each subtest, for a store that shares no
// entries with the others and has room for a megabyte. It runs on the real clock, so that the store can be a remote
// one, and takes a fraction of a second.
func CheckStore(t *testing.T, newStore func(*testing.T) tooltag.Store) {
	t.Helper()
	check := func(name string, test func(storeCheck)) {
		t.Run(name, func(t *testing.T) { test(storeCheck{t, newStore(t)}) })
	}
	one, two := []byte("one"), []byte("two")

	check("a miss is nil", func(c storeCheck) { c.holds("g", "k", nil) })
	check("the last value comes back byte for byte", func(c storeCheck) {
		for _, value := range [][]byte{one, {0, 0xff, '\r', '\n'}, bytes.Repeat(two, 10_000)} {
			c.put("g", "k", value, time.Hour)
			c.holds("g", "k", value)
		}
	})
	check("groups and keys are separate", func(c storeCheck) {
		places := [][2]string{{"a", "b"}, {"a", "c"}, {"c", "b"}, {"ab", ""}, {"", "ab"}, {"a:b", "c"}, {"a", "b:c"}, {"{a}", "\xff"}}
		for i, p := range places {
			c.put(p[0], p[1], []byte{byte(i)}, time.Hour)
		}
		for i, p := range places {
			c.holds(p[0], p[1], []byte{byte(i)})
		}
	})
	check("an entry expires alone", func(c storeCheck) {
		c.put("g", "long", one, time.Hour)
		c.put("g", "short", two, 20*time.Millisecond)
		time.Sleep(50 * time.Millisecond)
		c.holds("g", "short", nil)
		c.holds("g", "long", one)
	})
	check("invalidation drops one whole group", func(c storeCheck) {
		c.put("g", "a", one, time.Hour)
		c.put("g", "b", one, time.Hour)
		c.put("other", "a", two, time.Hour)
		c.invalidate("g")
		c.holds("g", "a", nil)
		c.put("g", "a", two, time.Hour)
		c.holds("g", "a", two)
		c.holds("g", "b", nil)
		c.holds("other", "a", two)
	})
	check("a read that overlaps a write leaves nothing", func(c storeCheck) {
		for range 3 { // the first time, the group is new
			_, before := c.get("g", "k")
			c.invalidate("g")
			c.set("g", "k", before, one, time.Hour)
			c.holds("g", "k", nil)
		}
	})
	check("a stale read does not replace a fresh one", func(c storeCheck) {
		_, before := c.get("g", "k")
		c.invalidate("g")
		c.put("g", "k", two, time.Hour)
		c.set("g", "k", before, one, time.Hour)
		c.holds("g", "k", two)
	})
	check("concurrent readers never see a value older than the last write", func(c storeCheck) {
		var written, invalidated atomic.Int64
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 100 {
					oldest := invalidated.Load()
					value, generation := c.get("g", "k")
					if value == nil {
						c.set("g", "k", generation, strconv.AppendInt(nil, written.Load(), 10), time.Hour)
					} else if got, _ := strconv.ParseInt(string(value), 10, 64); got < oldest {
						c.Errorf("read version %d after version %d was written", got, oldest)
					}
				}
			})
		}
		for range 100 {
			version := written.Add(1)
			c.invalidate("g")
			invalidated.Store(version)
		}
		wg.Wait()
	})
}

type storeCheck struct {
	*testing.T
	store tooltag.Store
}

func (c storeCheck) get(group, key string) ([]byte, uint64) {
	c.Helper()
	value, generation, err := c.store.Get(c.Context(), group, key)
	if err != nil {
		c.Errorf("Get(%q, %q): %v", group, key, err)
	}
	return value, generation
}

func (c storeCheck) set(group, key string, generation uint64, value []byte, ttl time.Duration) {
	c.Helper()
	if err := c.store.Set(c.Context(), group, key, generation, value, ttl); err != nil {
		c.Errorf("Set(%q, %q): %v", group, key, err)
	}
}

func (c storeCheck) invalidate(group string) {
	c.Helper()
	if err := c.store.Invalidate(c.Context(), group); err != nil {
		c.Errorf("Invalidate(%q): %v", group, err)
	}
}

// put stores a value under the group's current generation.
func (c storeCheck) put(group, key string, value []byte, ttl time.Duration) {
	c.Helper()
	_, generation := c.get(group, key)
	c.set(group, key, generation, value, ttl)
}

func (c storeCheck) holds(group, key string, want []byte) {
	c.Helper()
	if got, _ := c.get(group, key); !bytes.Equal(got, want) || (got == nil) != (want == nil) {
		c.Fatalf("Get(%q, %q) = %.40q, want %.40q", group, key, got, want)
	}
}
