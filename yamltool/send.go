package yamltool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/redact"
)

const (
	maxRedirects = 10
	mayHaveRun   = "; the server may have carried it out"
)

func (h *httpTool) send(ctx context.Context, out request, secrets *redact.Secrets) (any, error) {
	req, err := http.NewRequestWithContext(ctx, h.method, out.url, strings.NewReader(out.body))
	if err != nil || req.URL.Host == "" {
		return nil, &tooltag.ToolError{Code: tooltag.CodeExecutionFailed,
			Message: "the tool's URL is not valid; the environment variable in it must hold an address such as https://example.com"}
	}
	req.Header = out.header
	if host := out.header.Get("Host"); host != "" {
		req.Host = host
	}
	guard := redirectGuard{secrets: secrets, body: out.body, next: h.opts.Client.CheckRedirect}
	client := *h.opts.Client
	client.CheckRedirect = guard.check

	resp, err := client.Do(req)
	if err != nil {
		dial, ok := errors.AsType[*net.OpError](err)
		return nil, h.networkError(ctx, err, ok && dial.Op == "dial" && !guard.followed, secrets)
	}
	defer resp.Body.Close()
	if resp.StatusCode < 200 || resp.StatusCode > 299 {
		return nil, h.statusError(resp, secrets)
	}
	var body []byte
	tooLarge := resp.ContentLength > int64(h.maxReply) && h.method != http.MethodHead
	if !tooLarge {
		body, err = io.ReadAll(io.LimitReader(resp.Body, int64(h.maxReply)+1))
	}
	switch {
	case tooLarge || len(body) > h.maxReply:
		return nil, &tooltag.ToolError{Code: tooltag.CodeExecutionFailed,
			Message: fmt.Sprintf("the request succeeded, but its reply is over the limit of %d bytes", h.maxReply)}
	case err != nil:
		return nil, h.networkError(ctx, err, false, secrets)
	}
	return readReply(resp, body, secrets), nil
}

// networkError is for a request that got no whole reply. unsent says that no connection was made.
func (h *httpTool) networkError(ctx context.Context, err error, unsent bool, secrets *redact.Secrets) error {
	if refused, ok := errors.AsType[*tooltag.ToolError](err); ok {
		return refused
	}
	var aftermath string
	if !h.repeatable && !unsent {
		aftermath = mayHaveRun
	}
	if ctx.Err() != nil {
		return interrupted(ctx, "the request", aftermath, aftermath == "")
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	failure := &tooltag.ToolError{Code: tooltag.CodeNetworkError, Message: secrets.Text(err.Error()) + aftermath, Retryable: aftermath == ""}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		failure.Code = tooltag.CodeTimeout
	}
	if !secrets.In(err.Error()) {
		failure.Cause = err
	}
	return failure
}

// redirectGuard keeps secrets with the host that the file names. net/http drops only the headers that it knows, lets
// subdomains and other ports have even those, and puts the old query in Referer.
type redirectGuard struct {
	secrets        *redact.Secrets
	body           string
	next           func(*http.Request, []*http.Request) error
	followed, left bool
}

func (g *redirectGuard) check(req *http.Request, via []*http.Request) error {
	refuse := func(why string) error {
		return &tooltag.ToolError{Code: tooltag.CodeExecutionFailed,
			Message: g.secrets.Text("the server redirects to " + req.URL.Scheme + "://" + req.URL.Host + ", which was not followed: " + why)}
	}
	first, status := via[0], req.Response.StatusCode
	g.followed, g.left = true, g.left || !sameOrigin(first.URL, req.URL)
	switch {
	case len(via) >= maxRedirects:
		return refuse("too many redirects")
	case req.Method != via[len(via)-1].Method && status != http.StatusSeeOther && (status != http.StatusFound || first.Method != http.MethodPost):
		// The GET would succeed, and pass for a write that never happened.
		return refuse("the " + first.Method + " would become a GET, so the tool's url needs updating")
	case g.left && (g.secrets.In(req.URL.String()) || req.Body != nil && g.secrets.In(g.body)):
		return refuse("it would carry a secret to another host")
	}
	if g.left {
		maps.DeleteFunc(req.Header, func(name string, values []string) bool {
			return name != "Accept" && name != "Content-Type" && name != "User-Agent" && name != "Range" || g.secrets.In(values[0])
		})
	}
	if g.next != nil {
		return g.next(req, via)
	}
	return nil
}

// sameOrigin allows the step up from http to https on the standard ports.
func sameOrigin(from, to *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return host(from) == host(to) && (from.Scheme == to.Scheme || to.Scheme == "https")
}
