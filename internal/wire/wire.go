// Package wire turns Go values into the JSON that their schemas describe, and back.
package wire

import (
	"bytes"
	"encoding/json"
	stdtext "encoding/json/jsontext"
	"errors"
	"runtime"
	"time"

	gojson "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	jsonv2 "github.com/goccy/go-json/v2"
)

// MarshalerTo is a type that writes itself to the standard jsontext, which the encoder here does not know.
type MarshalerTo interface {
	MarshalJSONTo(*stdtext.Encoder) error
}

// UnmarshalerFrom is a type that reads itself from the standard jsontext.
type UnmarshalerFrom interface {
	UnmarshalJSONFrom(*stdtext.Decoder) error
}

// plainOptions read tags as encoding/json does, and differ from it where a schema or a model is better served.
var plainOptions = jsonv2.JoinOptions(
	gojson.DefaultOptionsV1(),
	gojson.CallMethodsWithLegacySemantics(false), // a type has one form, wherever it stands
	jsonv2.FormatNilSliceAsNull(false),
	jsonv2.FormatNilMapAsNull(false),
	jsontext.EscapeForHTML(false),
	jsontext.EscapeForJS(false),
	jsontext.PreserveRawStrings(false),
)

var options = jsonv2.JoinOptions(
	plainOptions,
	jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
		jsonv2.MarshalToFunc(func(enc *jsontext.Encoder, d time.Duration) error {
			return enc.WriteToken(jsontext.String(d.String()))
		}),
		jsonv2.MarshalToFunc(func(enc *jsontext.Encoder, v MarshalerTo) error {
			if _, ok := v.(*json.Number); ok {
				return errors.ErrUnsupported // left to the encoder, which knows where a number is quoted
			}
			var buf bytes.Buffer
			switch err := v.MarshalJSONTo(stdtext.NewEncoder(&buf, stdtext.AllowInvalidUTF8(true))); {
			case errors.Is(err, errors.ErrUnsupported):
				return errors.New(err.Error()) // or the encoder would write fields that registration has not checked
			case err != nil:
				return err
			}
			return enc.WriteValue(buf.Bytes())
		}),
	)),
)

// Marshal returns v as JSON.
func Marshal(v any) ([]byte, error) {
	reserveStack(false)
	return jsonv2.Marshal(v, options)
}

// Write adds v, as JSON, to a string, without the second copy that Marshal would need.
func Write(to *string, v any) error { return write(to, v, options) }

// WritePlain is Write for a value known to hold no duration, no interface and no MarshalerTo. It spares the encoder
// a look-up.
func WritePlain(to *string, v any) error { return write(to, v, plainOptions) }

func write(to *string, v any, opts jsonv2.Options) error {
	reserveStack(false)
	return jsonv2.MarshalWrite((*sink)(to), v, opts)
}

// reserveStack grows a new goroutine's stack before the encoder needs it. Moving a stack means searching the tables of
// each function on it, which takes over 10 µs once the encoder's very large loop is among them.
//
//go:noinline
func reserveStack(touch bool) {
	if touch { // never, but the compiler must keep the room
		var room [8 << 10]byte
		runtime.KeepAlive(&room)
	}
}

// sink suits an encoder that writes its whole output at once.
type sink string

func (s *sink) Write(p []byte) (int, error) {
	if *s == "" {
		*s = sink(p)
	} else {
		*s += sink(p)
	}
	return len(p), nil
}

// Unmarshal reads what Marshal wrote. Numbers inside an any stay exact, as json.Number.
func Unmarshal(data []byte, into any) error { return jsonv2.Unmarshal(data, into, readOptions) }

// UnmarshalUnambiguous is Unmarshal, but refuses two spellings of one field, which another reader might resolve
// the other way.
func UnmarshalUnambiguous(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, readOptions, jsontext.AllowDuplicateNames(false))
}

var readOptions = jsonv2.JoinOptions(
	gojson.DefaultOptionsV1(),
	jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
		jsonv2.UnmarshalFunc(func(data []byte, d *time.Duration) error {
			var text string
			if json.Unmarshal(data, &text) != nil || text == "" {
				return json.Unmarshal(data, d)
			}
			parsed, err := time.ParseDuration(text)
			*d = parsed
			return err
		}),
		jsonv2.UnmarshalFunc(func(data []byte, n *json.Number) error { return json.Unmarshal(data, n) }),
		jsonv2.UnmarshalFunc(func(data []byte, v *any) error {
			dec := json.NewDecoder(bytes.NewReader(data))
			dec.UseNumber()
			return dec.Decode(v)
		}),
		jsonv2.UnmarshalFunc(func(data []byte, v UnmarshalerFrom) error {
			return v.UnmarshalJSONFrom(stdtext.NewDecoder(bytes.NewReader(data)))
		}),
	)),
)
