package natstool_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// trial is three worker processes on a three-node cluster, and two callers that retry whatever the library lets them.
type trial struct {
	*testing.T
	nodes   []*broker
	workers [3]process
	callers [2]*tooltag.Registry
	ledgers string
	started int
}

func newTrial(t *testing.T) *trial {
	tr := &trial{T: t, nodes: startCluster(t), ledgers: t.TempDir()}
	for i := range tr.workers {
		tr.startWorker(i)
	}
	for i := range tr.callers {
		tr.callers[i] = tr.nodes[i].connect(t, tooltag.Retry(tooltag.RetryPolicy{Attempts: 8, Initial: 50 * time.Millisecond}))
		awaitTools(t, tr.callers[i], "read", "write")
	}
	return tr
}

func (tr *trial) startWorker(i int) {
	tr.started++
	tr.workers[i] = startProcess(tr, workerConfig{URL: tr.nodes[i].ClientURL(), Ledger: filepath.Join(tr.ledgers, strconv.Itoa(tr.started))})
}

func isRead(n int) bool { return n%5 == 0 }

// run makes the calls, four in five of them writes, with the events spread evenly among them. Calls go on during an
// event, but do not get ahead of the next one.
func (tr *trial) run(calls int, events ...func()) []tooltag.ToolResult {
	results := make([]tooltag.ToolResult, calls)
	stride := calls / (len(events) + 1)
	due := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(due)
		slots := make(chan struct{}, 128)
		for n := range calls {
			if n > 0 && n%stride == 0 && n/stride <= len(events) {
				select {
				case due <- struct{}{}:
				case <-tr.Context().Done():
					return
				}
			}
			slots <- struct{}{}
			wg.Go(func() {
				// A call that waits out a lost reply gives up its slot, or the load would stop with the first fault.
				free := sync.OnceFunc(func() { <-slots })
				defer free()
				defer time.AfterFunc(500*time.Millisecond, free).Stop()
				name := "write"
				if isRead(n) {
					name = "read"
				}
				// No deadline: the library itself must end every call.
				results[n] = tr.callers[n%2].Invoke(context.Background(), name, entry{n})
			})
		}
	})
	for _, event := range events {
		<-due
		event()
	}
	finished := make(chan struct{})
	go func() { wg.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(3 * time.Minute):
		require.FailNow(tr, "a call got no result")
	}
	return results
}

// tally counts the outcomes of a trial.
type tally struct{ succeeded, readsRetried, refused, lostAndRan, lostAndDidNotRun int }

// audit stops the workers and checks each result against their ledgers.
func (tr *trial) audit(results []tooltag.ToolResult) tally {
	for _, w := range tr.workers {
		require.NoError(tr, w.stop())
	}
	runs := make([]int, len(results))
	for i := range tr.started {
		ledger, err := os.ReadFile(filepath.Join(tr.ledgers, strconv.Itoa(i+1)))
		require.NoError(tr, err)
		for line := range strings.FieldsSeq(string(ledger)) {
			n, err := strconv.Atoi(line)
			require.NoError(tr, err)
			runs[n]++
		}
	}
	var count tally
	for n, res := range results {
		require.LessOrEqual(tr, runs[n], 1, "write %d ran twice", n)
		require.NotEqual(tr, res.Success, res.Error != nil, "call %d has no result", n)
		switch {
		case res.Success || isRead(n):
			got, err := tooltag.As[entry](res)
			require.NoError(tr, err)
			require.Equal(tr, n, got.N, "a call got another's result")
			require.True(tr, isRead(n) || runs[n] == 1, "write %d succeeded and did not run", n)
			count.succeeded++
			if res.Metadata.Attempts > 1 {
				count.readsRetried++
			}
		case res.Error.Retryable:
			require.Zero(tr, runs[n], "write %d ran, and its error is retryable", n)
			count.refused++
		default:
			requireError(tr, res, tooltag.CodeNetworkError, false, "may have run")
			count.lostAndRan += runs[n]
			count.lostAndDidNotRun += 1 - runs[n]
		}
	}
	tr.Logf("%d calls: %+v", len(results), count)
	return count
}

func TestFaultsNeverRepeatAWrite(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	kill := func(i int) func() {
		return func() {
			tr.workers[i].kill()
			tr.startWorker(i)
		}
	}
	restart := func() {
		tr.nodes[1].stop()
		tr.nodes[1].start(t)
		awaitMesh(t, tr.nodes)
	}
	count := tr.audit(tr.run(10_000, kill(0), kill(1), restart, kill(2), kill(1), kill(0)))
	assert.Greater(t, count.succeeded, 5000)
	assert.Positive(t, count.lostAndRan+count.lostAndDidNotRun, "the faults missed every call")
}

func TestAGracefulStopLosesNoCall(t *testing.T) {
	t.Parallel()
	calls := 2000
	if os.Getenv("TOOLTAG_LONG") != "" {
		calls = 10_000
	}
	tr := newTrial(t)
	replace := func(i int) func() {
		return func() {
			require.NoError(t, tr.workers[i].stop())
			tr.startWorker(i)
		}
	}
	assert.Equal(t, tally{succeeded: calls}, tr.audit(tr.run(calls, replace(0), replace(1), replace(2))))
}
