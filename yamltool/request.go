package yamltool

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const defaultMaxReply = 10 << 20

var (
	headerToken = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	dollarName  = regexp.MustCompile(`\$([A-Z_][A-Z0-9_]+)$`)
)

// httpTool is a "type: http" tool.
type httpTool struct {
	opts   *Options
	inputs inputs

	encodings []encoding
	method    string
	address   address
	headers   []pair // not escaped
	body      *body
	auth      *auth

	repeatable bool
	retryOn    []int // statuses, if the file lists them
	maxReply   int
}

func (r *reader) httpTool(root, execution *yamldoc.Node, hints *tooltag.Hints) *httpTool {
	r.checkKeys(execution, "execution", httpSection)
	h := &httpTool{opts: r.opts}
	h.method = r.choice(r.need(execution, "method", "GET"), "method",
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead)
	isGet := h.method == http.MethodGet || h.method == http.MethodHead
	hints.ReadOnly = hints.ReadOnly || isGet && !hints.Destructive
	hints.Idempotent = hints.Idempotent || h.method == http.MethodPut || h.method == http.MethodDelete
	hints.Destructive = hints.Destructive || h.method == http.MethodDelete && !hints.ReadOnly
	h.repeatable = isRepeatable(*hints)

	authBlock := r.authBlock(root, execution)
	r.claimCredentials(execution, authBlock)
	h.encodings = r.encodings(execution.Get("parameter_encoding"))
	h.address = r.address(execution, isGet)
	var contentType string
	h.headers, contentType = r.headers(execution.Get("headers"))
	h.body = r.body(execution.Get("body"), contentType)
	if isGet && h.body != nil {
		r.warn(execution.Get("body").Line, "most servers ignore the body of a %s; use query_params, or method: POST", h.method)
	}
	if h.auth = r.auth(authBlock); h.auth != nil && h.auth.location == "body" {
		if h.body == nil {
			h.body = r.body(&yamldoc.Node{Kind: yamldoc.Map}, contentType)
		} else if h.body.mediaType != formType && (h.body.json == nil || h.body.json.isList()) {
			r.fail(authBlock.Line, "location: body needs a JSON object or a form; write the body as keys, or use location: header")
		}
	}

	for _, n := range oneOrMore(r.either(root.Get("error_handling"), "retryable_status_codes", "retry_on_status")) {
		h.retryOn = append(h.retryOn, r.count(n, "a status"))
	}
	h.maxReply = cmp.Or(r.count(root.Get("output_schema").Get("max_response_size"), "max_response_size"), defaultMaxReply)
	h.inputs = r.inputs
	return h
}

func (r *reader) headers(n *yamldoc.Node) (headers []pair, contentType string) {
	if !r.isMap(n, "headers") {
		return nil, ""
	}
	seen := make(map[string]bool)
	for _, e := range n.Entries {
		name := r.headerName(e.Key, e.Line)
		if seen[name] {
			r.fail(e.Line, "the header %s is set twice; remove one", name)
		}
		if seen[name] = true; e.Value.Kind == yamldoc.Null {
			continue
		}
		text := strings.TrimSpace(r.text(e.Value, e.Key))
		r.checkVisible(text, e.Line)
		value := r.parseTemplate(text, e.Line, false)
		switch m := dollarName.FindStringSubmatch(text); {
		case strings.ContainsFunc(text, isControl):
			r.fail(e.Line, "a header is one line; remove the line break")
		case m != nil:
			r.fail(e.Line, "%s would be sent as it stands; write {%s} to read the environment variable", m[0], m[1])
		case (name == "Host" || name == "Content-Type") && value.free() != nil:
			r.fail(e.Line, "an argument may not choose the %s; give %s an enum, or write a fixed value", name, value.free().name)
		case name == "Content-Type":
			contentType = text
		case name == "Accept-Encoding":
			continue // net/http unpacks a reply only if it did the asking
		}
		headers = append(headers, pair{name, value})
	}
	return headers, contentType
}

func (r *reader) headerName(name string, line int) string {
	if !headerToken.MatchString(name) {
		r.fail(line, "%q is not a header name; use letters, digits and -", name)
	}
	return http.CanonicalHeaderKey(name)
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

func escapeHeader(in *input, text string) (string, error) {
	if strings.ContainsFunc(text, isControl) {
		return "", in.refuse("goes in a header, so it must be one line")
	}
	return text, nil
}

func escapeCookie(in *input, text string) (string, error) {
	if in.isFree() && strings.Contains(text, ";") {
		return "", in.refuse(`goes in a cookie, so it cannot hold ";"`)
	}
	return escapeHeader(in, text)
}

// request is what one call sends.
type request struct {
	url, body string
	header    http.Header
}

func (h *httpTool) run(ctx context.Context, call tooltag.Call) (any, error) {
	v, err := h.inputs.bind(call, h.opts)
	if err != nil {
		return nil, err
	}
	req, err := h.render(v)
	if err != nil {
		return nil, err
	}
	if !v.dryRun {
		return h.send(ctx, req, &v.secrets)
	}
	plan := Plan{Method: h.method, URL: req.url, Headers: make(map[string]string), Body: req.body, Unset: v.unset}
	for name := range req.header {
		plan.Headers[name] = req.header.Get(name)
	}
	return plan, nil
}

func (h *httpTool) render(v *values) (req request, err error) {
	for _, e := range h.encodings {
		if err := e.apply(v); err != nil {
			return req, err
		}
	}
	if req.url, err = h.address.render(v); err != nil {
		return req, err
	}
	if req.header, err = h.renderHeaders(v); err != nil {
		return req, err
	}
	credential, err := h.auth.credential(v, h.opts)
	if err != nil {
		return req, err
	}
	var bodyField *jsontree.Member
	switch {
	case credential == nil:
	case h.auth.location == "header":
		req.header.Set(credential.Key, credential.Value.Text)
	case h.auth.location == "query":
		base, query, _ := strings.Cut(req.url, "?")
		req.url = base + "?" + withField(query, credential)
	default:
		bodyField = credential
	}
	if h.body != nil {
		if req.header.Get("Content-Type") == "" {
			req.header.Set("Content-Type", h.body.mediaType)
		}
		req.body, err = h.body.render(v, bodyField)
	}
	return req, err
}

func (h *httpTool) renderHeaders(v *values) (http.Header, error) {
	header := make(http.Header, len(h.headers)+2)
	for _, p := range h.headers {
		if p.value.isMissing(v) {
			continue
		}
		escape := escapeHeader
		if p.key == "Cookie" {
			escape = escapeCookie
		}
		text, err := p.value.render(v, escape)
		if err != nil {
			return nil, err
		}
		// A credential typed into the file is a secret as well.
		if isCredentialHeader(p.key) && !slices.ContainsFunc(p.value, func(p part) bool { return p.in != nil }) {
			text = v.hide(text)
		}
		header[p.key] = []string{text}
	}
	return header, nil
}
