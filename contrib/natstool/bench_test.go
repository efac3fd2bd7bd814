package natstool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

type searchArgs struct {
	Email string `json:"email" validate:"min=2"`
	Limit int    `json:"limit" validate:"min=1,max=100"`
}

type contact struct {
	ID    int64  `json:"id"`
	Email string `json:"email"`
}

func search(_ context.Context, in searchArgs) (contact, error) { return contact{42, in.Email}, nil }

// BenchmarkOverhead compares one call at a time, over loopback, with a bare NATS request whose responder only echoes,
// and with one whose responder decodes the arguments and encodes the result. The three take turns, so that a change in
// the machine's speed falls on all alike, and each reports its median turn.
func BenchmarkOverhead(b *testing.B) {
	broker := startBroker(b, server.Options{})
	worker := broker.serve(b, tooltag.Func("search", "Finds a contact", search)).conn
	for subject, handler := range map[string]nats.MsgHandler{
		"echo": func(m *nats.Msg) { _ = m.Respond(m.Data) },
		"json": func(m *nats.Msg) {
			var in searchArgs
			_ = json.Unmarshal(m.Data, &in)
			out, _ := search(context.Background(), in)
			body, _ := json.Marshal(out)
			_ = m.Respond(body)
		},
	} {
		_, err := worker.QueueSubscribe(subject, "q", handler)
		require.NoError(b, err)
	}
	require.NoError(b, worker.Flush())
	conn := broker.dial(b)
	remote := connectOn(b, conn)

	ctx, args := b.Context(), []byte(`{"email":"ada@example.com","limit":10}`)
	ways := []struct {
		unit  string
		call  func() error
		turns []time.Duration
	}{
		{unit: "echo-ns/call", call: func() error { _, err := conn.RequestWithContext(ctx, "echo", args); return err }},
		{unit: "json-ns/call", call: func() error { _, err := conn.RequestWithContext(ctx, "json", args); return err }},
		{unit: "tooltag-ns/call", call: func() error { return remote.Invoke(ctx, "search", args).Err() }},
	}
	const turn = 50
	for b.Loop() {
		for i := range ways {
			start := time.Now()
			for range turn {
				if err := ways[i].call(); err != nil {
					b.Fatal(err)
				}
			}
			ways[i].turns = append(ways[i].turns, time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	perCall := make([]float64, len(ways))
	for i, way := range ways {
		slices.Sort(way.turns)
		perCall[i] = float64(way.turns[len(way.turns)/2]) / turn
		b.ReportMetric(perCall[i], way.unit)
	}
	b.ReportMetric(100*(perCall[2]/perCall[0]-1), "%-over-echo")
	b.ReportMetric(100*(perCall[2]/perCall[1]-1), "%-over-json")
}

// BenchmarkScaling keeps worker processes, each running four calls at a time, busy with a tool that waits 10 ms.
func BenchmarkScaling(b *testing.B) {
	const concurrency, callersPerWorker = 4, 64
	for _, workers := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprintf("workers=%d", workers), func(b *testing.B) {
			broker := startBroker(b, server.Options{})
			for range workers {
				startProcess(b, workerConfig{URL: broker.ClientURL(), Ledger: filepath.Join(b.TempDir(), "ledger"), Concurrency: concurrency})
			}
			remote := broker.connect(b)

			// The load outlasts the timed calls, so that the figure is not that of queues running dry.
			done := make(chan error, callersPerWorker*workers)
			var stopped atomic.Bool
			var wg sync.WaitGroup
			for range cap(done) {
				wg.Go(func() {
					for !stopped.Load() {
						done <- remote.Invoke(context.Background(), "read", `{"n":1}`).Err()
					}
				})
			}
			defer func() {
				stopped.Store(true)
				go func() { wg.Wait(); close(done) }()
				for range done {
				}
			}()
			for range cap(done) {
				require.NoError(b, <-done)
			}
			for b.Loop() {
				require.NoError(b, <-done)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
