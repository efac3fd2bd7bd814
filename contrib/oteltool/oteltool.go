// Package oteltool reports tool calls to OpenTelemetry, following its conventions for generative AI:
// an execute_tool span for each call, and the gen_ai.execute_tool.duration histogram.
//
// Arguments, results and error messages may hold secrets, so they are recorded only on request.
package oteltool

import (
	"cmp"
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"

	"github.com/tooltag/tooltag"
)

const (
	scope     = "github.com/tooltag/tooltag/contrib/oteltool"
	operation = "execute_tool"
	other     = "_OTHER" // the conventions' word for a value outside the known set

	maxLabel   = 256      // bytes kept of a name or ID that a model wrote
	maxContent = 64 << 10 // bytes kept of arguments or a result, which collectors refuse in bulk
)

// The conventions are still in development, and the semconv packages do not carry them.
const (
	keyOperation    attribute.Key = "gen_ai.operation.name"
	keyTool         attribute.Key = "gen_ai.tool.name"
	keyToolType     attribute.Key = "gen_ai.tool.type"
	keyDescription  attribute.Key = "gen_ai.tool.description"
	keyCallID       attribute.Key = "gen_ai.tool.call.id"
	keyArguments    attribute.Key = "gen_ai.tool.call.arguments"
	keyResult       attribute.Key = "gen_ai.tool.call.result"
	keyAgent        attribute.Key = "gen_ai.agent.name"
	keyConversation attribute.Key = "gen_ai.conversation.id"
	keyError        attribute.Key = "error.type"
)

// Options configure the instrumentation. Nil, like the zero value, uses the global providers and records no content.
type Options struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider

	// RecordArguments puts each call's arguments on its span, as the model sent them.
	RecordArguments bool
	// RecordResults puts what the model reads on the span: a success's text, or a failure's message as the status.
	RecordResults bool

	// AgentName names the agent that makes a call, or returns "". It labels the metric too, so it must have few values.
	AgentName func(context.Context) string
	// ConversationID identifies the conversation that a call belongs to, or returns "".
	ConversationID func(context.Context) string
}

// Instrument is an option that reports the calls of a registry, a service or one tool.
func Instrument(opts *Options) tooltag.Option { return tooltag.Use(Middleware(opts)) }

// Middleware is what [Instrument] passes to [tooltag.Use]. The span covers all that comes after it: binding,
// approval, waits for a rate limit and every attempt. The handler's context carries the span.
func Middleware(opts *Options) func(next tooltag.Handler) tooltag.Handler {
	r := &reporter{Options: *cmp.Or(opts, &Options{})}
	r.tracer = cmp.Or(r.TracerProvider, otel.GetTracerProvider()).Tracer(scope)
	duration, err := cmp.Or(r.MeterProvider, otel.GetMeterProvider()).Meter(scope).Float64Histogram(
		"gen_ai.execute_tool.duration",
		metric.WithUnit("s"),
		metric.WithDescription("How long a tool call took."),
		metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92),
	)
	if err != nil {
		otel.Handle(err)
	}
	r.duration = cmp.Or[metric.Float64Histogram](duration, noop.Float64Histogram{})
	return func(next tooltag.Handler) tooltag.Handler {
		return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult { return r.report(ctx, call, next) }
	}
}

type reporter struct {
	Options
	tracer   trace.Tracer
	duration metric.Float64Histogram
}

func (r *reporter) report(ctx context.Context, call tooltag.Call, next tooltag.Handler) (result tooltag.ToolResult) {
	_, tool, _ := tooltag.FromContext(ctx)
	// A model can invent any number of names, which must not each become a span name and a time series.
	name, label := operation, other
	if tool != nil {
		name, label = operation+" "+call.Name, call.Name
	}
	shared := appendFrom(ctx, []attribute.KeyValue{keyToolType.String("function")}, keyAgent, r.AgentName)
	start := time.Now()
	ctx, span := r.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(start),
		trace.WithAttributes(keyOperation.String(operation), keyTool.String(clip(call.Name, maxLabel))),
		trace.WithAttributes(shared...))

	// This stays the result if a later middleware panics, as the registry will then report.
	result.Error = &tooltag.ToolError{Code: tooltag.CodeInternalError}
	defer func() {
		end := time.Now()
		labels := append(shared, keyTool.String(label))
		if !result.Success {
			labels = append(labels, r.recordFailure(span, result.Error))
		} else if r.RecordResults && span.IsRecording() {
			span.SetAttributes(keyResult.String(clip(result.Text(), maxContent)))
		}
		span.End(trace.WithTimestamp(end))
		r.duration.Record(ctx, end.Sub(start).Seconds(), metric.WithAttributes(labels...))
	}()

	if span.IsRecording() {
		span.SetAttributes(r.describe(ctx, call, tool)...)
	}
	return next(ctx, call)
}

// describe returns the attributes that only a recorded span needs.
func (r *reporter) describe(ctx context.Context, call tooltag.Call, tool *tooltag.Tool) []attribute.KeyValue {
	attributes := appendFrom(ctx, nil, keyConversation, r.ConversationID)
	if call.ID != "" {
		attributes = append(attributes, keyCallID.String(clip(call.ID, maxLabel)))
	}
	if tool != nil {
		if description := tool.Definition().Description; description != "" {
			attributes = append(attributes, keyDescription.String(description))
		}
	}
	if r.RecordArguments {
		attributes = append(attributes, keyArguments.String(clip(call.Arguments, maxContent)))
	}
	return attributes
}

// recordFailure marks the span as failed, and returns the kind of failure.
func (r *reporter) recordFailure(span trace.Span, err *tooltag.ToolError) attribute.KeyValue {
	err = cmp.Or(err, &tooltag.ToolError{})
	kind := keyError.String(cmp.Or(clip(err.Code, maxLabel), other))
	status := kind.Value.AsString()
	if r.RecordResults && err.Message != "" { // a message may quote the arguments
		status = clip(err.Message, maxContent)
	}
	span.SetAttributes(kind)
	span.SetStatus(codes.Error, status)
	return kind
}

func appendFrom(ctx context.Context, list []attribute.KeyValue, key attribute.Key, read func(context.Context) string) []attribute.KeyValue {
	if read == nil {
		return list
	}
	if value := read(ctx); value != "" {
		return append(list, key.String(value))
	}
	return list
}

// clip bounds text and makes it valid UTF-8, without which OTLP drops the whole batch.
func clip[T ~string | ~[]byte](text T, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(string(text[:limit]), "") + "…"
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
