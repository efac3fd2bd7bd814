package modeltest

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// An Object is a JSON object that a Protocol is writing.
type Object = map[string]any

// JSON returns v as JSON text.
func JSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// SameJSON reports whether two texts hold the same value, numbers exactly.
func SameJSON(a, b string) bool {
	decode := func(text string) (v any) {
		dec := json.NewDecoder(strings.NewReader(text))
		dec.UseNumber()
		if dec.Decode(&v) != nil {
			return text
		}
		return v
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

// Event returns a server-sent event that holds data, named by its "type".
func Event(data Object) string {
	event := "data: " + JSON(data) + "\n\n"
	if name, ok := data["type"].(string); ok {
		return "event: " + name + "\n" + event
	}
	return event
}

// Pieces cuts text into the small pieces in which a stream would carry it.
func Pieces(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 7) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}
