package natstool

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"reflect"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"

	"github.com/tooltag/tooltag"
)

// request is a call on the wire. The tool and the approval are in the subject, and the arguments come last, byte for
// byte, so nothing in them can be read as anything else.
type request struct {
	timeout   time.Duration // what was left of the deadline, so that clocks need not agree; zero for none
	id        string
	trace     propagation.MapCarrier
	arguments json.RawMessage
}

func newRequest(ctx context.Context, arguments json.RawMessage) request {
	call, _, _ := tooltag.FromContext(ctx) // has an ID, the same on each attempt, even if the host gave none
	r := request{id: call.ID, arguments: arguments, trace: propagation.MapCarrier{}}
	if deadline, ok := ctx.Deadline(); ok {
		r.timeout = max(time.Until(deadline), 1)
	}
	// The global propagator does nothing until a program sets one, and a span should cross even then.
	propagation.TraceContext{}.Inject(ctx, r.trace)
	otel.GetTextMapPropagator().Inject(ctx, r.trace)
	return r
}

// traced returns ctx with the caller's trace context.
func (r request) traced(ctx context.Context) context.Context {
	if len(r.trace) == 0 {
		return ctx
	}
	return otel.GetTextMapPropagator().Extract(propagation.TraceContext{}.Extract(ctx, r.trace), r.trace)
}

func (r request) encode() []byte {
	b := make([]byte, 0, 16+len(r.id)+len(r.arguments))
	b = binary.AppendUvarint(b, uint64(r.timeout))
	b = appendText(b, r.id)
	b = binary.AppendUvarint(b, uint64(len(r.trace)))
	for key, value := range r.trace {
		b = appendText(appendText(b, key), value)
	}
	return append(b, r.arguments...)
}

func decodeRequest(body []byte) (request, bool) {
	in := reader{rest: body}
	r := request{timeout: time.Duration(in.number()), id: in.text()}
	if fields := in.number(); fields > 0 {
		r.trace = propagation.MapCarrier{}
		for ; fields > 0 && !in.failed; fields-- {
			key := in.text()
			r.trace[key] = in.text()
		}
	}
	r.arguments = in.rest
	return r, !in.failed
}

func encodeProgress(p tooltag.Progress) []byte {
	b := binary.AppendUvarint(nil, math.Float64bits(p.Done))
	return append(binary.AppendUvarint(b, math.Float64bits(p.Total)), p.Message...)
}

func decodeProgress(body []byte) tooltag.Progress {
	in := reader{rest: body}
	done, total := math.Float64frombits(in.number()), math.Float64frombits(in.number())
	return tooltag.Progress{Done: done, Total: total, Message: string(in.rest)}
}

// plainResult opens a success that is nothing but JSON which is both its Data and its Output. Most results are, and
// sent this way they cross once rather than twice, and need no decoding. Any other result is its own JSON.
const plainResult = '='

func plainData(res tooltag.ToolResult) (json.RawMessage, bool) {
	if _, isText := res.Data.(string); isText || res.Data == nil || !res.Success || len(res.Output) != 1 {
		return nil, false
	}
	// Clear what the short form carries and what the caller's registry fills in. Anything left, a field that the core
	// has gained included, needs the long form.
	rest, part := res, res.Output[0]
	rest.Success, rest.Data, rest.Output, part.Text = false, nil, nil, ""
	rest.Metadata.Tool, rest.Metadata.CallID, rest.Metadata.ExecutionTime, rest.Metadata.Attempts = "", "", 0, 0
	if !isZero(&rest) || !isZero(&part) {
		return nil, false
	}
	data, err := tooltag.As[json.RawMessage](res)
	return data, err == nil && string(data) == res.Output[0].Text
}

func isZero[T any](v *T) bool { return reflect.ValueOf(v).Elem().IsZero() }

func decodeResult(body []byte) (res tooltag.ToolResult, err error) {
	if len(body) > 1 && body[0] == plainResult {
		data := json.RawMessage(body[1:])
		return tooltag.ToolResult{Success: true, Data: data, Output: []tooltag.Content{{Text: string(data)}}}, nil
	}
	err = res.UnmarshalJSON(body)
	return res, err
}

// encodeResult cannot rely on the registry's checks, which cover only what the model reads.
func encodeResult(res tooltag.ToolResult) (body []byte) {
	const unencodable = "The tool may have run, but its result could not be encoded"
	defer func() {
		if recover() != nil {
			body = encodeFailure(tooltag.CodeInvalidOutput, unencodable+".")
		}
	}()
	if data, ok := plainData(res); ok {
		return append(append(make([]byte, 0, 1+len(data)), plainResult), data...)
	}
	body, err := res.MarshalJSON()
	if err != nil {
		return encodeFailure(tooltag.CodeInvalidOutput, unencodable+": "+err.Error())
	}
	return body
}

func encodeFailure(code tooltag.Code, message string) []byte {
	body, _ := (&tooltag.ToolError{Code: code, Message: message}).Result().MarshalJSON() // text always encodes
	return body
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// reader takes fields from the front of a message. Once it has failed, every field is zero.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		*r = reader{failed: true}
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) text() string {
	n := r.number()
	if n > uint64(len(r.rest)) {
		*r = reader{failed: true}
		return ""
	}
	text := string(r.rest[:n])
	r.rest = r.rest[n:]
	return text
}
