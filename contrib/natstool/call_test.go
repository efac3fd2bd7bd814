package natstool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

type orders struct{}

type findArgs struct {
	_     struct{} `tool:"Finds orders with total < limit & more" hints:"readonly" version:"2.1.0" title:"Find" category:"orders"`
	ID    uint64   `json:"id" param:"integer: An ID, <b>exactly</b>"`
	Limit int      `json:"limit" default:"10" validate:"min=1,max=100"`
	From  int      `json:"from,omitempty"`
	To    int      `json:"to,omitempty" validate:"gtefield=From"`
}

type order struct {
	ID    uint64   `json:"id"`
	Limit int      `json:"limit"`
	Least int64    `json:"least"`
	Note  string   `json:"note"`
	Tags  []string `json:"tags"`
}

func (orders) Find(in findArgs) order {
	return order{ID: in.ID, Limit: in.Limit, Least: math.MinInt64, Note: "<a> & é"}
}

func returning(name string, data any, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Answers", func(context.Context, none) (any, error) { return data, nil }, opts...)
}

func TestARemoteToolAnswersAsALocalOne(t *testing.T) {
	tools := []any{
		orders{},
		tooltag.Func("picture", "Draws", func(context.Context, none) ([]tooltag.Content, error) {
			return []tooltag.Content{{Text: "A dot"}, {MIMEType: "image/png", Data: []byte{0, 0xff, '\n'}}, {URI: "file:///dot.png"}}, nil
		}),
		tooltag.Func("refuse", "Fails", func(context.Context, none) (none, error) {
			return none{}, &tooltag.ToolError{
				Code: "OUT_OF_STOCK", Message: "None left", Retryable: true, RetryAfter: 1500 * time.Millisecond,
				Issues:  []tooltag.Issue{{Path: "/sku", Message: "sold out"}},
				Details: map[string]any{"sku": uint64(math.MaxUint64)}, Cause: errors.New("secret"),
			}
		}),
		tooltag.Func("crash", "Panics", func(context.Context, none) (none, error) { panic("secret") }),
		tooltag.Func("brief", "Shows the model less", func(context.Context, none) (order, error) { return order{ID: 7}, nil },
			tooltag.ModelOutput(func(o order) any { return o.ID })),
		constant("empty", ""),
		returning("null", nil),
		returning("bytes", []byte{0, 0xff}),
		returning("broken", map[string]string{"text": "a\xffb"}),
		returning("spaced", json.RawMessage(`{ "a": 1e400, "b": "\u00e9" }`)),
		returning("deep", json.RawMessage(strings.Repeat("[", 200)+strings.Repeat("]", 200))),
		returning("linked", tooltag.ToolResult{Success: true, Data: 1, Output: []tooltag.Content{{Text: "1", URI: "file:///one"}}}),
		tooltag.Func("zero", "Counts", func(context.Context, none) (int, error) { return 0, nil }),
		constant("long", strings.Repeat("long ", 50_000)),
	}
	local, remote := registryOf(t, tools...), remotely(t, tools...)

	require.Len(t, remote.Tools(), len(tools))
	for i, tool := range local.Tools() {
		assert.Equal(t, tool.Definition(), remote.Tools()[i].Definition())
	}
	for _, call := range [][2]string{
		{"find", `{"id":18446744073709551615}`},
		{"find", `{"id":9007199254740993,"limit":"5",}`},
		{"find", `{"id":1,"from":5,"to":2}`}, // only the worker knows this rule
		{"picture", `{}`}, {"refuse", `{}`}, {"crash", `{}`}, {"brief", `{}`}, {"empty", `{}`}, {"zero", `{}`}, {"long", `{}`},
		{"null", `{}`}, {"bytes", `{}`}, {"broken", `{}`}, {"spaced", `{}`}, {"deep", `{}`}, {"linked", `{}`},
	} {
		wire := func(r *tooltag.Registry) string {
			res := r.Dispatch(t.Context(), tooltag.Call{ID: "call\r\n1", Name: call[0], Arguments: json.RawMessage(call[1])})
			res.Metadata.ExecutionTime = 0
			if call[0] == "find" && !res.Success {
				res.Metadata.Attempts = 0 // the caller did try the worker
			}
			body, err := json.Marshal(res)
			require.NoError(t, err)
			return string(body)
		}
		got := wire(remote)
		assert.Equal(t, wire(local), got, call)
		assert.NotContains(t, got, "secret")
	}
	found, err := tooltag.As[order](remote.Invoke(t.Context(), "find", `{"id":18446744073709551615}`))
	require.NoError(t, err)
	assert.Equal(t, order{ID: math.MaxUint64, Limit: 10, Least: math.MinInt64, Note: "<a> & é", Tags: []string{}}, found)
}

// The fields are found by reflection, so that one added to Metadata is tested too.
func TestEachFieldOfMetadataCrosses(t *testing.T) {
	samples := []any{true, 7, "text", time.Second, []string{"one"}, map[string]any{"key": "value"}}
	callersOwn := []string{"Tool", "CallID", "ExecutionTime", "Attempts"}
	var tools []any
	want := map[string]any{}
	for field := range reflect.TypeFor[tooltag.Metadata]().Fields() {
		if !field.IsExported() || slices.Contains(callersOwn, field.Name) {
			continue
		}
		at := slices.IndexFunc(samples, func(v any) bool { return reflect.TypeOf(v) == field.Type })
		require.GreaterOrEqual(t, at, 0, "add a sample of %s", field.Type)
		res := tooltag.ToolResult{Success: true, Data: 1}
		reflect.ValueOf(&res.Metadata).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(samples[at]))
		tools, want[field.Name] = append(tools, returning(field.Name, res)), samples[at]
	}
	remote := remotely(t, tools...)
	for name, value := range want {
		assert.Equal(t, value, reflect.ValueOf(remote.Invoke(t.Context(), name, nil).Metadata).FieldByName(name).Interface(), name)
	}
}

func TestRepairsOfBothSidesAreListed(t *testing.T) {
	worker := tooltag.NewRegistry(tooltag.Use(func(next tooltag.Handler) tooltag.Handler {
		return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
			call.Arguments = json.RawMessage(`{"id":"2"}`)
			return next(ctx, call)
		}
	}))
	require.NoError(t, worker.Register(orders{}))
	b := startBroker(t, server.Options{})
	serveOn(t, b.dial(t), worker, nil)
	res := b.connect(t).Invoke(t.Context(), "find", `{"id":1,}`)
	require.NoError(t, res.Err())
	assert.Len(t, res.Metadata.Repairs, 2)
}

func TestEachAttemptHasTheSameIdempotencyKey(t *testing.T) {
	ids := make(chan string, 2)
	b := startBroker(t, server.Options{})
	b.serve(t, tooltag.Func("flaky", "Fails", func(ctx context.Context, _ none) (none, error) {
		call, _, _ := tooltag.FromContext(ctx)
		ids <- call.ID
		return none{}, &tooltag.ToolError{Code: "BUSY", Message: "Busy", Retryable: true}
	}, readOnly()))
	b.connect(t, tooltag.Retry(tooltag.RetryPolicy{Attempts: 2, Initial: time.Millisecond})).Invoke(t.Context(), "flaky", nil)
	assert.Equal(t, receive(t, ids), receive(t, ids))
}

func TestDeadlineAndCancellationCross(t *testing.T) {
	g := newGate()
	remote := remotely(t, g.tool("wait"))

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	result := invokeAsync(ctx, remote, "wait")
	handler := receive(t, g.entered)
	deadline, _ := handler.Deadline()
	assert.WithinDuration(t, time.Now().Add(time.Hour), deadline, time.Minute)
	cancel()
	requireError(t, receive(t, result), tooltag.CodeCanceled, false, "may have run")
	receive(t, handler.Done())
	assert.ErrorIs(t, handler.Err(), context.Canceled)

	ctx, cancel = context.WithTimeout(t.Context(), 700*time.Millisecond)
	defer cancel()
	requireError(t, remote.Invoke(ctx, "wait", nil), tooltag.CodeTimeout, false, "may")
	handler = receive(t, g.entered)
	receive(t, handler.Done())
}

func TestACancellationThatRacesItsCallStillArrives(t *testing.T) {
	var running atomic.Int64
	b := startBroker(t, server.Options{})
	w := serveOn(t, b.dial(t), registryOf(t, tooltag.Func("wait", "Waits", func(ctx context.Context, _ none) (none, error) {
		running.Add(1)
		defer running.Add(-1)
		<-ctx.Done()
		return none{}, ctx.Err()
	})), nil)
	remote := b.connect(t)
	for i := range 200 {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Duration(i)*time.Microsecond, cancel)
		assert.Equal(t, tooltag.CodeCanceled, remote.Invoke(ctx, "wait", nil).Error.Code)
	}
	require.NoError(t, w.stop(), "a call was still running")
	assert.Zero(t, running.Load())
}

func TestProgressCrossesInOrder(t *testing.T) {
	var want, got []tooltag.Progress
	for i := range 300 {
		want = append(want, tooltag.Progress{Done: float64(i) / 3, Total: 100, Message: strings.Repeat("é", i*5)})
	}
	b := startBroker(t, server.Options{MaxPayload: 1024})
	b.serve(t, tooltag.Func("work", "Works", func(ctx context.Context, _ none) (string, error) {
		for _, p := range want {
			tooltag.ReportProgress(ctx, p)
		}
		return "done", nil
	}))
	ctx := tooltag.WithProgress(t.Context(), func(p tooltag.Progress) { got = append(got, p) })
	requireText(t, "done", b.connect(t).Invoke(ctx, "work", nil))
	assert.Equal(t, want, got)
}

func TestTraceContextCrosses(t *testing.T) {
	g := newGate()
	close(g.open)
	remote := remotely(t, g.tool("wait"))
	state, err := trace.ParseTraceState("vendor=1")
	require.NoError(t, err)
	span := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{1, 2}, SpanID: trace.SpanID{3}, TraceFlags: trace.FlagsSampled, TraceState: state,
	})
	bag, err := baggage.Parse("tenant=ada")
	require.NoError(t, err)
	ctx := baggage.ContextWithBaggage(trace.ContextWithSpanContext(t.Context(), span), bag)

	requireText(t, "through", remote.Invoke(ctx, "wait", nil))
	assert.Equal(t, span.WithRemote(true), trace.SpanContextFromContext(receive(t, g.entered)))

	otel.SetTextMapPropagator(propagation.Baggage{})
	defer otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator())
	requireText(t, "through", remote.Invoke(ctx, "wait", nil))
	assert.Equal(t, "ada", baggage.FromContext(receive(t, g.entered)).Member("tenant").Value())
}

func TestApproval(t *testing.T) {
	var ran atomic.Int64
	remove := func(context.Context, map[string]any) (string, error) { ran.Add(1); return "removed", nil }
	b := startBroker(t, server.Options{})
	b.serve(t,
		tooltag.Func("always", "Removes", remove, tooltag.WithHints(tooltag.Hints{Approval: true})),
		tooltag.Func("sometimes", "Removes", remove, tooltag.NeedsApproval(func(_ context.Context, in map[string]any) bool { return len(in) > 0 })))
	remote := b.connect(t, tooltag.Prefix("shop_"))

	for _, name := range []string{"shop_always", "shop_sometimes"} {
		ran.Store(0)
		call := tooltag.Call{ID: "c1", Name: name, Arguments: json.RawMessage(`{"Decision":1,"approved":true}`)}
		res := remote.Dispatch(t.Context(), call)
		requireError(t, res, tooltag.CodeApprovalRequired, false, "")
		require.Equal(t, &call, res.Pending)

		call.Decision = tooltag.Denied
		requireError(t, remote.Dispatch(t.Context(), call), tooltag.CodeApprovalDenied, false, "")
		require.Zero(t, ran.Load())

		call.Decision = tooltag.Approved
		requireText(t, "removed", b.connect(t, tooltag.Prefix("shop_")).Dispatch(t.Context(), call))
		require.EqualValues(t, 1, ran.Load())
	}
	requireText(t, "removed", remote.Invoke(t.Context(), "shop_sometimes", nil))

	t.Run("the caller's approver is asked", func(t *testing.T) {
		for _, approve := range []bool{true, false} {
			remote := b.connect(t, tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return approve, nil }))
			for _, name := range []string{"always", "sometimes"} {
				res := remote.Invoke(t.Context(), name, `{"all":true}`)
				if approve {
					requireText(t, "removed", res)
				} else {
					requireError(t, res, tooltag.CodeApprovalDenied, false, "")
				}
			}
		}
	})
}

func TestTheWorkersPoliciesHold(t *testing.T) {
	worker := tooltag.NewRegistry(tooltag.MaxArgumentBytes(100))
	require.NoError(t, worker.Register([]*tooltag.Tool{
		echo(), constant("hidden", "no"), constant("limited", "yes", tooltag.RateLimit(tooltag.Limit{PerMinute: 1, MaxWait: -1})),
	}))
	b := startBroker(t, server.Options{})
	serveOn(t, b.dial(t), worker.Filter(func(t *tooltag.Tool) bool { return t.Name() != "hidden" }), &natstool.Options{MaxCallBytes: 1 << 20})
	remote := b.connect(t)

	awaitTools(t, remote, "echo", "limited")
	requireText(t, "yes", remote.Invoke(t.Context(), "limited", nil))
	res := b.connect(t).Invoke(t.Context(), "limited", nil)
	requireError(t, res, tooltag.CodeRateLimitExceeded, true, "")
	assert.Positive(t, res.Error.RetryAfter)
	for _, size := range []int{200, 2 << 20} {
		requireError(t, remote.Invoke(t.Context(), "echo", text{strings.Repeat("a", size)}), tooltag.CodeArgumentsTooLarge, false, "")
	}
}

func TestConcurrencyAndBacklogAreBounded(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	serveOn(t, b.dial(t), registryOf(t, g.tool("wait")), &natstool.Options{Concurrency: 2, Backlog: 3})
	remote := b.connect(t)

	results := make(chan tooltag.ToolResult, 8)
	for range 8 {
		go func() { results <- remote.Invoke(t.Context(), "wait", nil) }()
	}
	for range 3 {
		requireError(t, receive(t, results), tooltag.CodeRateLimitExceeded, true, "did not run")
	}
	until(t, func() bool { return len(g.entered) >= 2 })
	awaitTools(t, b.connect(t), "wait") // a full worker can still be discovered
	assert.Len(t, g.entered, 2)
	close(g.open)
	for range 5 {
		requireText(t, "through", receive(t, results))
	}
	assert.Len(t, g.entered, 5)
}

func TestTheLargestOptionsMeanNoBound(t *testing.T) {
	b := startBroker(t, server.Options{})
	w := serveOn(t, b.dial(t), registryOf(t, constant("a", "ran")),
		&natstool.Options{Concurrency: math.MaxInt, Backlog: math.MaxInt, MaxCallBytes: math.MaxInt, DrainTimeout: math.MaxInt64})
	requireText(t, "ran", b.connect(t).Invoke(t.Context(), "a", nil))
	require.NoError(t, w.stop())
}

func TestACallThatExpiresInTheBacklogNeverRuns(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	w := serveOn(t, b.dial(t), registryOf(t, g.tool("wait")), &natstool.Options{Concurrency: 1})
	remote := b.connect(t)
	first := invokeAsync(t.Context(), remote, "wait")
	receive(t, g.entered)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	assert.Equal(t, tooltag.CodeTimeout, remote.Invoke(ctx, "wait", nil).Error.Code)
	b.connect(t) // takes longer than the deadline, after the worker has the call
	close(g.open)
	requireText(t, "through", receive(t, first))
	require.NoError(t, w.stop())
	assert.Empty(t, g.entered)
}

func TestMessagesLargerThanThePayloadLimit(t *testing.T) {
	t.Run("any size and many at once", func(t *testing.T) {
		tools, names := []any{echo()}, []string{"echo"}
		for i := range 100 {
			names = append(names, fmt.Sprint("tool", i))
			tools = append(tools, constant(names[i+1], "", tooltag.Describe(strings.Repeat("words ", 50))))
		}
		b := startBroker(t, server.Options{MaxPayload: 512})
		b.serve(t, tools...)
		remote := b.connect(t)
		require.Len(t, remote.Tools(), len(names))

		roundTrip := func(t assert.TestingT, in text) {
			out, err := tooltag.As[text](remote.Invoke(context.Background(), "echo", in))
			assert.NoError(t, err)
			assert.Equal(t, in, out)
		}
		var wg sync.WaitGroup
		for size := 470; size < 520; size++ { // around the end of the first part
			wg.Go(func() { roundTrip(t, text{strings.Repeat("a", size)}) })
		}
		wg.Wait()
		rapid.Check(t, func(t *rapid.T) {
			roundTrip(t, text{strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(0, 100).Draw(t, "times"))})
		})
	})
	t.Run("up to the core's limit", func(t *testing.T) {
		in := text{strings.Repeat("a", 8<<20-len(`{"text":""}`))}
		out, err := tooltag.As[text](remotely(t, echo()).Invoke(t.Context(), "echo", in))
		require.NoError(t, err)
		assert.True(t, in == out)
	})
}

type explosive struct{}

func (explosive) MarshalJSON() ([]byte, error) { panic("secret") }

// What the model does not read is first encoded after the registry has returned, outside its guard against panics.
func TestAResultThatCannotBeEncodedIsReported(t *testing.T) {
	remote := remotely(t,
		returning("channel", tooltag.ToolResult{Success: true, Data: 1, Metadata: tooltag.Metadata{Extra: map[string]any{"c": make(chan int)}}}),
		returning("panic", explosive{}, tooltag.ModelOutput(func(any) any { return "fine" })))
	for _, name := range []string{"channel", "panic"} {
		res := remote.Invoke(t.Context(), name, nil)
		requireError(t, res, tooltag.CodeInvalidOutput, false, "may have run")
		assert.NotContains(t, res.Text(), "secret")
	}
}

func TestAHandlerThatEndsItsGoroutineCostsNoSlot(t *testing.T) {
	exit := tooltag.Func("exit", "Exits", func(context.Context, none) (none, error) {
		runtime.Goexit()
		return none{}, nil
	})
	b := startBroker(t, server.Options{})
	serveOn(t, b.dial(t), registryOf(t, exit, constant("next", "ran")), &natstool.Options{Concurrency: 1})
	remote := b.connect(t)
	requireError(t, remote.Invoke(t.Context(), "exit", nil), tooltag.CodeInternalError, false, "may have run")
	requireText(t, "ran", receive(t, invokeAsync(t.Context(), remote, "next")))
}

func TestALongReplyToALostCallerHoldsNoSlotPastTheDeadline(t *testing.T) {
	b := startBroker(t, server.Options{MaxPayload: 512})
	doomed := b.dial(t)
	long := tooltag.Func("long", "Outlives its caller", func(context.Context, none) (string, error) {
		doomed.Close()
		return strings.Repeat("a", 1000), nil
	})
	serveOn(t, b.dial(t), registryOf(t, long, constant("next", "ran")), &natstool.Options{Concurrency: 1})
	connectOn(t, doomed, tooltag.Timeout(time.Second)).Invoke(t.Context(), "long", nil)
	requireText(t, "ran", b.connect(t, tooltag.Timeout(eventually/2)).Invoke(t.Context(), "next", nil))
}
