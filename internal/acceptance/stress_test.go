package acceptance_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tooltag/tooltag"
)

const stressRate, stressBurst = 500, 20

type stressArgs struct {
	Serial int    `json:"serial"`
	Fault  string `json:"fault" enum:"none,panic,hang,late,busy"`
}

// A stress is a registry with every policy, and the record of what its handlers did.
type stress struct {
	registry        *tooltag.Registry
	writes, results []atomic.Int32 // by serial
	unapproved      atomic.Int64
	limited         atomic.Int64
}

func misbehave(ctx context.Context, in stressArgs) (int, error) {
	switch in.Fault {
	case "panic":
		panic("stress")
	case "hang":
		<-ctx.Done()
		return 0, ctx.Err()
	case "late":
		<-ctx.Done()
		runtime.Gosched()
	case "busy":
		return 0, busy()
	}
	return in.Serial, nil
}

func approves(serial int) bool { return serial%3 == 0 }

func newStress(t *testing.T, calls int) *stress {
	s := &stress{writes: make([]atomic.Int32, calls), results: make([]atomic.Int32, calls)}
	write := func(ctx context.Context, in stressArgs) (int, error) {
		s.writes[in.Serial].Add(1)
		return misbehave(ctx, in)
	}
	guarded := func(ctx context.Context, in stressArgs) (int, error) {
		if !approves(in.Serial) {
			s.unapproved.Add(1)
		}
		return write(ctx, in)
	}
	limited := func(ctx context.Context, in stressArgs) (int, error) {
		s.limited.Add(1)
		return misbehave(ctx, in)
	}
	s.registry = tooltag.NewRegistry(
		tooltag.Logger(slog.New(slog.DiscardHandler)),
		tooltag.Timeout(5*time.Millisecond),
		tooltag.Retry(tooltag.RetryPolicy{Attempts: 2, Initial: time.Microsecond, Max: time.Millisecond}),
		tooltag.WithStore(tooltag.NewMemoryStore(64<<10)),
		around(func(ctx context.Context, call tooltag.Call, next tooltag.Handler) tooltag.ToolResult {
			serial, _ := strconv.Atoi(call.ID)
			defer s.results[serial].Add(1)
			return next(ctx, call)
		}),
	)
	require.NoError(t, s.registry.Register(list(
		tooltag.Func("read", "Reads", misbehave, readOnly(), cached()),
		tooltag.Func("write", "Writes", write),
		tooltag.Func("guarded", "Writes once approved", guarded, needsDecision()),
		tooltag.Func("limited", "Reads slowly", limited, readOnly(),
			tooltag.RateLimit(tooltag.Limit{PerSecond: stressRate, Burst: stressBurst, MaxWait: 3 * time.Millisecond})),
		// A new key for every call: the heap grows unless idle keys are forgotten.
		tooltag.Func("keyed", "Reads for a tenant", misbehave, readOnly(), neverWaits(tooltag.Limit{PerSecond: 1000, Key: tenant})),
	)))
	return s
}

// call makes one random call and checks its result.
func (s *stress) call(t *testing.T, random *rand.Rand, serial int) tooltag.Code {
	name := []string{"read", "write", "guarded", "limited", "keyed"}[random.IntN(5)]
	in := stressArgs{serial, "none"}
	if n := random.IntN(40); n < 4 {
		in.Fault = []string{"panic", "hang", "late", "busy"}[n]
	}
	if name == "read" {
		in.Serial %= 16
	}
	format := `{"serial":%d,"fault":%q}`
	if random.IntN(10) == 0 {
		format = `{Serial:"%d","fault":%q,}`
	}
	call := tooltag.Call{ID: strconv.Itoa(serial), Name: name, Arguments: fmt.Appendf(nil, format, in.Serial, in.Fault)}
	if name == "guarded" {
		call.Decision = []tooltag.Decision{tooltag.Approved, tooltag.Denied, tooltag.Undecided}[serial%3]
	}
	ctx, cancel := context.WithCancel(asTenant(context.Background(), call.ID))
	defer cancel()
	if random.IntN(20) == 0 {
		defer time.AfterFunc(time.Duration(random.IntN(200))*time.Microsecond, cancel).Stop()
	}

	res := s.registry.Dispatch(ctx, call)
	if res.Metadata.CallID != call.ID || res.Success == (res.Error != nil) || res.Success && res.Text() != strconv.Itoa(in.Serial) {
		t.Errorf("%s %s got %+v", name, call.Arguments, res)
	}
	if res.Success && (name == "write" || name == "guarded") && s.writes[serial].Load() != 1 {
		t.Errorf("write %d succeeded without running", serial)
	}
	if codeOf(res) == tooltag.CodeInternalError && in.Fault != "panic" {
		t.Errorf("%s %s: %v", name, call.Arguments, res.Error.Cause)
	}
	return codeOf(res)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties sync.Pool's victim caches
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestStress(t *testing.T) {
	const goroutines = 256
	calls := 20_000
	if long() {
		calls = 1_000_000
	}
	start := time.Now()
	s := newStress(t, calls)
	running, goroutinesBefore, heapBefore := goleak.IgnoreCurrent(), runtime.NumGoroutine(), liveHeap()

	var (
		wg    sync.WaitGroup
		mu    sync.Mutex
		codes = map[tooltag.Code]int{}
	)
	for g := range goroutines {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(g)))
			for serial := g; serial < calls; serial += goroutines {
				code := s.call(t, random, serial)
				mu.Lock()
				codes[code]++
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	goleak.VerifyNone(t, running)
	elapsed, growth := time.Since(start), liveHeap()-heapBefore

	for serial := range calls {
		if writes, results := s.writes[serial].Load(), s.results[serial].Load(); writes > 1 || results != 1 {
			t.Fatalf("call %d wrote %d times and had %d results", serial, writes, results)
		}
	}
	allowed := stressBurst + int64(stressRate*elapsed.Seconds())
	assert.Zero(t, s.unapproved.Load())
	assert.LessOrEqual(t, s.limited.Load(), allowed)
	// What stays is the bounded cache, the keys last in use, and the runtime's spare goroutines.
	assert.Less(t, growth, int64(4<<20))
	for _, code := range []tooltag.Code{
		ok, tooltag.CodeInternalError, tooltag.CodeTimeout, tooltag.CodeCanceled, tooltag.CodeApprovalRequired, tooltag.CodeApprovalDenied,
	} {
		assert.Positive(t, codes[code], code)
	}
	t.Logf("%d calls in %v: %v; the limit admitted %d of at most %d; heap %+d KB; goroutines %d, then %d",
		calls, elapsed.Round(time.Millisecond), codes, s.limited.Load(), allowed, growth>>10, goroutinesBefore, runtime.NumGoroutine())
	runtime.KeepAlive(s)
}
