package dialect

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// jsonf writes JSON from a template, putting the next argument, as JSON, in the place of each %.
func jsonf(template string, args ...any) json.RawMessage {
	var out []byte
	for _, arg := range args {
		var head string
		head, template, _ = strings.Cut(template, "%")
		out = append(out, head...)
		switch arg := arg.(type) {
		case string:
			out = jsontree.AppendString(out, arg)
		case bool:
			out = strconv.AppendBool(out, arg)
		case []byte:
			out = append(base64.StdEncoding.AppendEncode(append(out, '"'), arg), '"')
		case json.RawMessage:
			out = append(out, arg...)
		case []json.RawMessage:
			out = appendArray(out, arg)
		case object:
			out = arg.append(out)
		default:
			panic("dialect: jsonf was given a type that it does not write")
		}
	}
	return append(out, template...)
}

func appendArray(out []byte, items []json.RawMessage) []byte {
	size := 16
	for _, item := range items {
		size += len(item) + 1
	}
	out = append(slices.Grow(out, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

func quote(s string) json.RawMessage { return jsontree.AppendString(nil, s) }

// lenient lets through what a model may put in its arguments, so that the registry is the one to judge them.
func lenient() jsontext.Options {
	return jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func compact(value json.RawMessage) json.RawMessage {
	out, err := jsontext.AppendFormat(nil, value, lenient(), jsontext.PreserveRawStrings(true))
	if err != nil {
		return value
	}
	return out
}

// unquote returns the content of a JSON string, and "" for any other value.
func unquote(value json.RawMessage) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // in valid JSON, the only error reports a U+FFFD
	return string(text)
}

// split returns the items of an array, or the keys and values of an object in turn, as slices of it.
// The value must be valid JSON or empty. One of another kind gives nil.
func split(value json.RawMessage, want jsontext.Kind) []json.RawMessage {
	if value.Kind() != want {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), lenient())
	_, err := dec.ReadToken()
	var parts []json.RawMessage
	for err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var next jsontext.Value
		if next, err = dec.ReadValue(); err == nil {
			end := int(dec.InputOffset())
			parts = append(parts, value[end-len(next):end:end])
		}
	}
	return parts
}

func elements(value json.RawMessage) []json.RawMessage { return split(value, '[') }

// An object is a JSON object whose values are left as they were written, so that it can be sent back unchanged.
type object []field

type field struct {
	key   string
	value json.RawMessage
}

func parseObject(value json.RawMessage) object {
	var o object
	for pair := range slices.Chunk(split(value, '{'), 2) {
		o = append(o, field{unquote(pair[0]), pair[1]})
	}
	return o
}

// get returns a key's value, or nil.
func (o object) get(key string) json.RawMessage {
	for _, f := range o {
		if f.key == key {
			return f.value
		}
	}
	return nil
}

func (o object) has(key string) bool {
	value := o.get(key)
	return value != nil && value.Kind() != 'n'
}

func (o object) text(key string) string   { return unquote(o.get(key)) }
func (o object) object(key string) object { return parseObject(o.get(key)) }

// first returns the first object of the list under a key.
func (o object) first(key string) object {
	if items := elements(o.get(key)); len(items) > 0 {
		return parseObject(items[0])
	}
	return nil
}

func (o *object) set(key string, value json.RawMessage) {
	if i := slices.IndexFunc(*o, func(f field) bool { return f.key == key }); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, field{key, value})
	}
}

func (o *object) delete(key string) {
	*o = slices.DeleteFunc(*o, func(f field) bool { return f.key == key })
}

func (o object) json() json.RawMessage { return o.append(nil) }

func (o object) append(out []byte) []byte {
	out = append(out, '{')
	for i, f := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(jsontree.AppendString(out, f.key), ':'), f.value...)
	}
	return append(out, '}')
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
