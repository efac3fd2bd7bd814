package redistool_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/redistool"
)

const (
	callerVariable = "REDISTOOL_TEST_CALLER"
	perSecond      = 100
)

func TestMain(m *testing.M) {
	if addr := os.Getenv(callerVariable); addr == "" {
		m.Run()
	} else if err := callerMain(addr); err != nil {
		fmt.Fprintln(os.Stderr, "caller:", err)
		os.Exit(1)
	}
}

// callerMain offers far more calls than the limit allows, and prints the times between which each success was admitted.
func callerMain(addr string) error {
	client := redis.NewClient(&redis.Options{Addr: addr})
	defer client.Close()
	registry := tooltag.NewRegistry(tooltag.WithLimiter(redistool.NewLimiter(client, "app")))
	if err := registry.Register(new(counter), tooltag.RateLimit(tooltag.Limit{PerSecond: perSecond, MaxWait: -1})); err != nil {
		return err
	}
	length := 3 * time.Second
	if os.Getenv("TOOLTAG_LONG") != "" {
		length = 20 * time.Second
	}
	for start := time.Now(); time.Since(start) < length; time.Sleep(2 * time.Millisecond) {
		before := time.Now()
		if res := registry.Invoke(context.Background(), "add", nil); res.Success {
			fmt.Println(before.UnixMicro(), time.Now().UnixMicro())
		} else if !res.Error.Retryable {
			return res.Err()
		}
	}
	return nil
}

func TestFourProcessesStayWithinOneLimit(t *testing.T) {
	t.Parallel()
	s := startRedis(t)
	self, err := os.Executable()
	require.NoError(t, err)
	var callers [4]*exec.Cmd
	var outputs [4]bytes.Buffer
	for i := range callers {
		callers[i] = exec.CommandContext(t.Context(), self)
		callers[i].Env = append(os.Environ(), callerVariable+"="+s.addr, "GORACE=atexit_sleep_ms=0")
		callers[i].Stdout, callers[i].Stderr = &outputs[i], os.Stderr
		require.NoError(t, callers[i].Start())
	}
	type admission struct{ from, to int64 }
	var all []admission
	for i, caller := range callers {
		require.NoError(t, caller.Wait())
		assert.NotZero(t, outputs[i].Len(), "process %d got no call through", i)
		for outputs[i].Len() > 0 {
			var a admission
			_, err := fmt.Fscanln(&outputs[i], &a.from, &a.to)
			require.NoError(t, err)
			all = append(all, a)
		}
	}

	// No span of time, short or long, holds more than the burst plus the rate.
	slices.SortFunc(all, func(a, b admission) int { return int(a.to - b.to) })
	allowed := func(from, to int64) float64 { return perSecond + perSecond*float64(to-from)/1e6 }
	start, end := all[0].from, all[len(all)-1].to
	for _, first := range all {
		start = min(start, first.from)
		count := 0.0
		for _, last := range all {
			if last.from < first.from {
				continue
			}
			if count++; count > allowed(first.from, last.to) {
				require.Failf(t, "over the limit", "%v calls in %d µs", count, last.to-first.from)
			}
		}
	}
	assert.Greater(t, len(all), perSecond, "the bucket never refilled")
	seconds := float64(end-start) / 1e6
	t.Logf("%d calls in %.2f s, of %.1f allowed: %.2f a second after the burst", len(all), seconds, allowed(start, end), float64(len(all)-perSecond)/seconds)
}
