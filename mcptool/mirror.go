package mcptool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// mirrorKeyword marks a parameter whose value the newest revision repeats in an HTTP header.
const mirrorKeyword = "x-mcp-header"

type mirroredKey struct{}

// withMirrored gives a call's context the headers that repeat its arguments. The SDK makes them from its copy of the
// list, but has none while the list is read again, and the server would then refuse the call.
func withMirrored(ctx context.Context, schema *jsontree.Value, arguments json.RawMessage) context.Context {
	headers := http.Header{}
	if args, err := jsontree.Parse(arguments); err == nil {
		mirror(headers, schema, args)
	}
	return context.WithValue(ctx, mirroredKey{}, headers)
}

func mirror(headers http.Header, schema, args *jsontree.Value) {
	for _, p := range schema.Get("properties").Fields() {
		switch name, arg := p.Value.Get(mirrorKeyword).Str(), args.Get(p.Key); {
		case arg.Is(jsontree.Object):
			mirror(headers, p.Value, arg)
		case name != "" && arg.Is(jsontree.String|jsontree.Number|jsontree.Bool):
			headers.Set("Mcp-Param-"+name, headerValue(arg.Text))
		}
	}
}

// headerValue encodes text that a header cannot carry as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) ||
		strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}

// addMirrored gives a request of the newest revision those of its call's headers that the SDK has left out.
func addMirrored(req *http.Request) {
	headers, _ := req.Context().Value(mirroredKey{}).(http.Header)
	for name, values := range headers {
		if req.Header.Get(headerMethod) == methodCall && req.Header[name] == nil {
			req.Header[name] = values
		}
	}
}
