package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// maxStdin is past the core's limit on arguments, so that the core gives the refusal.
const maxStdin = 16 << 20

// arguments reads a call's arguments: one JSON object, key=value pairs, or standard input.
func (a *app) arguments(ctx context.Context, words []string, schema *jsontree.Value) ([]byte, error) {
	switch {
	case len(words) == 1 && words[0] == "-",
		len(words) == 0 && !isTerminal(a.stdin) && len(schema.Get("properties").Fields()) > 0:
		data, err := await(ctx, func() ([]byte, error) {
			return io.ReadAll(transform.NewReader(io.LimitReader(a.stdin, maxStdin), unicode.BOMOverride(transform.Nop)))
		})
		if len(words) == 0 && strings.TrimSpace(string(data)) == "" {
			data = []byte("{}")
		}
		return data, failed(err)
	case len(words) == 1 && strings.HasPrefix(strings.TrimSpace(words[0]), "{"):
		return []byte(words[0]), nil
	}
	args := jsontree.NewObject()
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok || key == "" || strings.HasPrefix(key, "{") {
			return nil, fmt.Errorf("%q is not key=value; give pairs, or one JSON object in quotes, or - for standard input", word)
		}
		property := schema.Get("properties").Get(key)
		value, earlier := typed(text, property), args.Get(key)
		switch {
		case slices.Contains(types(property), "array") && !slices.Contains(types(property), "string") && !strings.HasPrefix(text, "["):
			value = jsontree.NewArray(typed(text, property.Get("items")))
		case earlier != nil && (!earlier.Is(jsontree.Array) || !value.Is(jsontree.Array)):
			return nil, fmt.Errorf("%s is given twice, and is not a list", key)
		}
		value.Items = append(earlier.Elems(), value.Items...)
		args.Set(key, value)
	}
	return args.Append(nil), nil
}

// typed reads text as JSON unless the schema takes a string, so that zip=01234 and title=null stay text.
func typed(text string, schema *jsontree.Value) *jsontree.Value {
	if !slices.Contains(types(schema), "string") {
		if v, err := jsontree.Parse([]byte(text)); err == nil {
			return v
		}
	}
	return jsontree.NewString(text)
}
