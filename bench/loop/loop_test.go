package loop

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	system    = "You add numbers."
	prompt    = "Add these up."
	arguments = `{"a":19,"b":23}`
	answer    = "All added."
)

type addArgs struct {
	A int `json:"a"`
	B int `json:"b"`
}

// A script is the model and the tool that all the loops share.
type script struct {
	ids         []string // of the calls, one for each step but the last
	step, total int
}

func newScript(steps int) *script {
	s := &script{}
	for i := range steps - 1 {
		s.ids = append(s.ids, "call_"+strconv.Itoa(i))
	}
	return s
}

// next returns the ID of the next call, or false when it is time to answer.
func (s *script) next() (id string, call bool) {
	if s.step == len(s.ids) {
		return "", false
	}
	s.step++
	return s.ids[s.step-1], true
}

func (s *script) add(in addArgs) string {
	s.total += in.A + in.B
	return strconv.Itoa(in.A + in.B)
}

// A runFunc runs an agent once and returns its answer.
type runFunc func(context.Context) (string, error)

// A setupFunc builds an agent that plays s.
type setupFunc func(tb testing.TB, s *script) runFunc

var loops = []struct {
	name  string
	setup setupFunc
}{{"tooltag", tooltagLoop}, {"eino", einoLoop}, {"fantasy", fantasyLoop}}

// play runs the script from its start, and fails unless every call ran.
func play(tb testing.TB, s *script, run runFunc) {
	s.step, s.total = 0, 0
	text, err := run(context.Background())
	if err != nil || text != answer || s.total != 42*len(s.ids) {
		tb.Fatalf("answer %q, total %d, error %v", text, s.total, err)
	}
}

// allocated returns the bytes and the objects that fn allocates.
func allocated(fn func()) (bytes, objects float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc), float64(after.Mallocs - before.Mallocs)
}

// BenchmarkStep divides a run by its steps. Each step adds two messages, so a cost that grows with the history
// shows as a figure that grows with the steps.
func BenchmarkStep(b *testing.B) {
	for _, steps := range []int{10, 100, 1000, 5000} {
		for _, loop := range loops {
			b.Run(fmt.Sprintf("steps=%d/loop=%s", steps, loop.name), func(b *testing.B) {
				s := newScript(steps)
				run := loop.setup(b, s)
				play(b, s, run)
				bytes, objects := allocated(func() {
					for b.Loop() {
						play(b, s, run)
					}
				})
				n := float64(b.N * steps)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/n, "ns/step")
				b.ReportMetric(bytes/n, "B/step")
				b.ReportMetric(objects/n, "allocs/step")
			})
		}
	}
}

func TestEveryLoopPlaysTheScript(t *testing.T) {
	for _, loop := range loops {
		s := newScript(5)
		text, err := loop.setup(t, s)(t.Context())
		require.NoError(t, err, loop.name)
		assert.Equal(t, answer, text, loop.name)
		assert.Equal(t, 4*42, s.total, loop.name)
	}
}
