package oteltool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/oteltool"
)

type input struct {
	Text string `json:"text"`
}

// A rig is an instrumented registry with the SDK's in-memory exporters.
type rig struct {
	*tooltag.Registry
	exporter *tracetest.InMemoryExporter
	reader   *sdkmetric.ManualReader
	tracer   trace.Tracer
}

func newRig(t testing.TB, opts oteltool.Options, handler func(context.Context, input) (string, error), more ...tooltag.Option) *rig {
	r := &rig{exporter: tracetest.NewInMemoryExporter(), reader: sdkmetric.NewManualReader()}
	opts.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.exporter))
	opts.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader))
	r.tracer = opts.TracerProvider.Tracer("test")
	r.Registry = tooltag.NewRegistry(oteltool.Instrument(&opts))
	require.NoError(t, r.Register(tooltag.Func("echo", "Repeats text", handler), more...))
	return r
}

func echo(_ context.Context, in input) (string, error) { return in.Text, nil }

func (r *rig) span(t *testing.T) tracetest.SpanStub {
	t.Helper()
	spans := r.exporter.GetSpans()
	require.Len(t, spans, 1)
	return spans[0]
}

func (r *rig) metric(t *testing.T) (metricdata.Metrics, []metricdata.HistogramDataPoint[float64]) {
	t.Helper()
	var data metricdata.ResourceMetrics
	require.NoError(t, r.reader.Collect(t.Context(), &data))
	require.Len(t, data.ScopeMetrics, 1)
	require.Len(t, data.ScopeMetrics[0].Metrics, 1)
	m := data.ScopeMetrics[0].Metrics[0]
	return m, m.Data.(metricdata.Histogram[float64]).DataPoints
}

func asMap(attributes []attribute.KeyValue) map[string]string {
	m := map[string]string{}
	for _, a := range attributes {
		m[string(a.Key)] = a.Value.AsString()
	}
	return m
}

func TestSuccessFollowsTheConventions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, oteltool.Options{
			AgentName:      func(context.Context) string { return "helper" },
			ConversationID: func(context.Context) string { return "thread-7" },
		}, func(ctx context.Context, in input) (string, error) {
			time.Sleep(50 * time.Millisecond)
			return echo(ctx, in)
		})
		result := r.Dispatch(t.Context(), tooltag.Call{ID: "call_1", Name: "functions.Echo", Arguments: json.RawMessage(`{"text":"hi"}`)})
		require.Equal(t, "hi", result.Text())

		span := r.span(t)
		assert.Equal(t, "execute_tool echo", span.Name)
		assert.Equal(t, trace.SpanKindInternal, span.SpanKind)
		assert.Equal(t, codes.Unset, span.Status.Code)
		assert.Equal(t, 50*time.Millisecond, span.EndTime.Sub(span.StartTime))
		assert.Equal(t, map[string]string{
			"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "echo", "gen_ai.tool.type": "function",
			"gen_ai.tool.description": "Repeats text", "gen_ai.tool.call.id": "call_1",
			"gen_ai.agent.name": "helper", "gen_ai.conversation.id": "thread-7",
		}, asMap(span.Attributes))

		m, points := r.metric(t)
		assert.Equal(t, "gen_ai.execute_tool.duration", m.Name)
		assert.Equal(t, "s", m.Unit)
		require.Len(t, points, 1)
		assert.InDelta(t, 0.05, points[0].Sum, 1e-9)
		assert.Equal(t, map[string]string{"gen_ai.tool.name": "echo", "gen_ai.tool.type": "function", "gen_ai.agent.name": "helper"},
			asMap(points[0].Attributes.ToSlice()))
		require.Len(t, points[0].Bounds, 14)
		for i, bound := range points[0].Bounds {
			assert.InDelta(t, 0.01*float64(int(1)<<i), bound, 1e-9)
		}
	})
}

func TestNothingIsInvented(t *testing.T) {
	r := newRig(t, oteltool.Options{AgentName: func(context.Context) string { return "" }}, echo)
	r.Invoke(t.Context(), "echo", `{"text":"hi"}`)
	for _, key := range []string{"gen_ai.tool.call.id", "gen_ai.agent.name", "gen_ai.conversation.id", "error.type"} {
		assert.NotContains(t, asMap(r.span(t).Attributes), key)
	}
}

func TestFailuresAreTypedAndLeakNothing(t *testing.T) {
	const valid = `{"text":"s3cret"}`
	fail := func(err error) func(context.Context, input) (string, error) {
		return func(context.Context, input) (string, error) { return "", err }
	}
	for name, c := range map[string]struct {
		handler    func(context.Context, input) (string, error)
		args, want string
		opts       []tooltag.Option
	}{
		"error":    {fail(errors.New("no s3cret")), valid, "EXECUTION_FAILED", nil},
		"own code": {fail(&tooltag.ToolError{Code: "QUOTA", Message: "s3cret"}), valid, "QUOTA", nil},
		"refused":  {echo, `{"s3cret":1}`, "VALIDATION_FAILED", nil},
		"panic":    {func(context.Context, input) (string, error) { panic("s3cret") }, valid, "INTERNAL_ERROR", nil},
		"approval": {echo, valid, "APPROVAL_REQUIRED", []tooltag.Option{tooltag.WithHints(tooltag.Hints{Approval: true})}},
		"middleware panic": {echo, valid, "INTERNAL_ERROR", []tooltag.Option{tooltag.Use(func(tooltag.Handler) tooltag.Handler {
			return func(context.Context, tooltag.Call) tooltag.ToolResult { panic("s3cret") }
		})}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, oteltool.Options{}, c.handler, c.opts...)
			require.Equal(t, tooltag.Code(c.want), r.Invoke(t.Context(), "echo", c.args).Error.Code)
			span := r.span(t)
			assert.Equal(t, sdktrace.Status{Code: codes.Error, Description: c.want}, span.Status)
			assert.Equal(t, c.want, asMap(span.Attributes)["error.type"])
			assert.NotContains(t, fmt.Sprint(span.Attributes, span.Events), "s3cret")
			_, points := r.metric(t)
			assert.Equal(t, c.want, asMap(points[0].Attributes.ToSlice())["error.type"])
		})
	}
}

func TestContentIsRecordedOnRequest(t *testing.T) {
	const arguments, result = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
	for _, opts := range []oteltool.Options{{}, {RecordArguments: true}, {RecordResults: true}} {
		r := newRig(t, opts, echo)
		r.Invoke(t.Context(), "echo", `{"text":"hi"}`)
		got := asMap(r.span(t).Attributes)
		assert.Equal(t, opts.RecordArguments, got[arguments] == `{"text":"hi"}`)
		assert.Equal(t, opts.RecordResults, got[result] == "hi")
	}

	r := newRig(t, oteltool.Options{RecordResults: true}, func(context.Context, input) (string, error) { return "", errors.New("disk full") })
	r.Invoke(t.Context(), "echo", `{"text":"hi"}`)
	assert.NotContains(t, asMap(r.span(t).Attributes), result)
	assert.Contains(t, r.span(t).Status.Description, "disk full")
}

func TestRecordedTextIsBoundedAndValid(t *testing.T) {
	r := newRig(t, oteltool.Options{RecordArguments: true, RecordResults: true}, echo)
	r.Dispatch(t.Context(), tooltag.Call{ID: "a\xff", Name: "echo", Arguments: json.RawMessage(`{"text":"` + strings.Repeat("é", 100_000) + `"}`)})
	for key, value := range asMap(r.span(t).Attributes) {
		assert.True(t, utf8.ValidString(value), key)
		assert.Less(t, len(value), 65<<10, key)
	}
}

func TestInventedNamesMakeOneSeries(t *testing.T) {
	r := newRig(t, oteltool.Options{}, echo)
	for i := range 20 {
		r.Invoke(t.Context(), fmt.Sprint("madeUp", i), nil)
	}
	span := r.exporter.GetSpans()[3]
	assert.Equal(t, "execute_tool", span.Name)
	assert.Equal(t, "madeUp3", asMap(span.Attributes)["gen_ai.tool.name"])
	_, points := r.metric(t)
	require.Len(t, points, 1)
	assert.EqualValues(t, 20, points[0].Count)
	assert.Equal(t, map[string]string{"gen_ai.tool.name": "_OTHER", "gen_ai.tool.type": "function", "error.type": "TOOL_NOT_FOUND"},
		asMap(points[0].Attributes.ToSlice()))
}

func TestSpansNest(t *testing.T) {
	var r *rig
	r = newRig(t, oteltool.Options{}, func(ctx context.Context, _ input) (string, error) {
		return r.Invoke(ctx, "missing", nil).Text(), nil
	}, tooltag.Timeout(time.Minute))
	ctx, request := r.tracer.Start(t.Context(), "request")
	r.Invoke(ctx, "echo", `{"text":"hi"}`)

	spans := r.exporter.GetSpans()
	require.Len(t, spans, 2)
	assert.Equal(t, "execute_tool", spans[0].Name, "the inner call must not be taken for the outer tool")
	assert.Equal(t, spans[1].SpanContext, spans[0].Parent)
	assert.Equal(t, request.SpanContext(), spans[1].Parent)
}

func TestRetriesShareOneSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		r := newRig(t, oteltool.Options{}, func(context.Context, input) (string, error) {
			if attempts++; attempts < 3 {
				return "", &tooltag.ToolError{Code: tooltag.CodeNetworkError, Retryable: true}
			}
			return "done", nil
		}, tooltag.WithHints(tooltag.Hints{ReadOnly: true}), tooltag.Retry(tooltag.RetryPolicy{Attempts: 3}))
		require.Equal(t, 3, r.Invoke(t.Context(), "echo", `{"text":"hi"}`).Metadata.Attempts)
		assert.Equal(t, codes.Unset, r.span(t).Status.Code)
	})
}

func TestConcurrentCallsAreAllCounted(t *testing.T) {
	r := newRig(t, oteltool.Options{}, echo, tooltag.WithHints(tooltag.Hints{ReadOnly: true}))
	calls := make([]tooltag.Call, 100)
	for i := range calls {
		calls[i] = tooltag.Call{Name: "echo", Arguments: json.RawMessage(`{"text":"hi"}`)}
	}
	r.DispatchAll(t.Context(), calls)
	assert.Len(t, r.exporter.GetSpans(), 100)
	_, points := r.metric(t)
	assert.EqualValues(t, 100, points[0].Count)
}

// decidingSampler keeps the attributes that a sampler is shown.
type decidingSampler struct {
	sdktrace.Sampler
	seen []attribute.KeyValue
}

func (s *decidingSampler) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	s.seen = p.Attributes
	return s.Sampler.ShouldSample(p)
}

func TestSamplersSeeTheToolAndAgent(t *testing.T) {
	sampler := &decidingSampler{Sampler: sdktrace.NeverSample()}
	registry := tooltag.NewRegistry(oteltool.Instrument(&oteltool.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler)),
		AgentName:      func(context.Context) string { return "helper" },
	}))
	require.NoError(t, registry.Register(tooltag.Func("echo", "Repeats text", echo)))
	require.True(t, registry.Invoke(t.Context(), "echo", `{"text":"hi"}`).Success)
	assert.Equal(t, map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "echo", "gen_ai.tool.type": "function", "gen_ai.agent.name": "helper",
	}, asMap(sampler.seen))
}

func BenchmarkInstrument(b *testing.B) {
	sdk := oteltool.Instrument(&oteltool.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(tracetest.NewNoopExporter())),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader())),
	})
	for _, c := range []struct {
		name string
		opts []tooltag.Option
	}{{"off", nil}, {"no-sdk", []tooltag.Option{oteltool.Instrument(nil)}}, {"sdk", []tooltag.Option{sdk}}} {
		b.Run(c.name, func(b *testing.B) {
			registry := tooltag.NewRegistry(c.opts...)
			require.NoError(b, registry.Register(tooltag.Func("echo", "Repeats text", echo)))
			b.ReportAllocs()
			for b.Loop() {
				if !registry.Invoke(b.Context(), "echo", `{"text":"hi"}`).Success {
					b.Fatal("the call failed")
				}
			}
		})
	}
}
