package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// farewellTimeout bounds what is still done for a request or session that is over.
const farewellTimeout = 2 * time.Second

func (c HTTP) settings() (settings, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return settings{}, errors.New("the server's URL must be valid, and begin with http:// or https://")
	}
	timeout := c.Timeout
	if c.Client != nil {
		timeout = cmp.Or(timeout, c.Client.Timeout)
	}
	label := u.Scheme + "://" + u.Host
	return settings{
		label: label, id: sourceID(label, c.URL, c.Headers),
		timeout: timeout, trusted: c.Trusted, confirm: c.Confirm, redact: redactor(u, c.Headers),
	}, nil
}

func (c SSE) settings() (settings, error) {
	s, err := HTTP(c).settings()
	s.sessions = true
	return s, err
}

func (c HTTP) dial(s *session) (mcp.Connection, func(), error) {
	client, release := c.client(s)
	conn, err := (&mcp.StreamableClientTransport{Endpoint: c.URL, HTTPClient: client, MaxEventSize: maxAnswerBytes}).Connect(s.ctx)
	return conn, release, err
}

func (c SSE) dial(s *session) (mcp.Connection, func(), error) {
	client, release := HTTP(c).client(s)
	conn, err := (&mcp.SSEClientTransport{Endpoint: c.URL, HTTPClient: client, MaxEventSize: maxAnswerBytes}).Connect(s.ctx)
	return conn, release, err
}

func (c HTTP) client(s *session) (_ *http.Client, release func()) {
	var client http.Client
	if c.Client != nil {
		client = *c.Client
	}
	release = func() {}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok && client.Transport == nil {
		own := standard.Clone()
		own.MaxIdleConnsPerHost = 32
		client.Transport, release = own, own.CloseIdleConnections
	}
	home, _ := url.Parse(c.URL) // settings has checked it
	client.Timeout = 0
	client.Transport = &roundTripper{
		next: cmp.Or(client.Transport, http.DefaultTransport), session: s, origin: origin(home), headers: c.Headers,
	}
	return &client, release
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// roundTripper puts a session's tap, headers and lifetime on the SDK's HTTP requests. Wrapping the SDK's connection
// instead would hide the unexported method through which it learns the revision.
type roundTripper struct {
	next    http.RoundTripper
	session *session
	origin  string
	headers map[string]string
	streams atomic.Int64 // how many have been opened with GET
}

func (t *roundTripper) RoundTrip(sdkReq *http.Request) (*http.Response, error) {
	s := t.session
	ex, err := t.admit(sdkReq)
	if err != nil {
		if sdkReq.Body != nil {
			sdkReq.Body.Close()
		}
		return nil, err
	}
	ctx, done := t.lifetime(sdkReq, ex)
	if sdkReq.Header.Get(headerMethod) == methodListen { // the SDK takes no notice when this request fails or ends
		release := done
		done = func() { release(); raise(s.deaf) }
	}
	req := sdkReq.Clone(ctx)
	addMirrored(req)
	for name, value := range t.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if req.Header["Idempotency-Key"] != nil || req.Header["X-Idempotency-Key"] != nil {
		req.GetBody = nil // net/http would take the header as leave to send the request twice
	}

	res, err := t.next.RoundTrip(req)
	if err != nil {
		done()
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			s.unsent(ex)
			if req.Method == http.MethodGet { // the SDK would keep calls waiting while it tried to resume their streams
				s.end(err)
			}
		}
		return nil, err
	}
	if res.StatusCode >= http.StatusBadRequest && req.Method == http.MethodPost {
		// As a response, most of these would make the SDK drop the connection with every other call on it.
		defer done()
		refusal := newStatusError(req, res)
		if refusal.notRun() {
			s.unsent(ex)
		}
		return nil, refusal
	}

	if res.StatusCode == http.StatusTemporaryRedirect || res.StatusCode == http.StatusPermanentRedirect {
		s.unsent(ex) // it is counted again at its new address
	}

	events := strings.HasPrefix(strings.ToLower(res.Header.Get("Content-Type")), "text/event-stream")
	if req.Method == http.MethodGet && events && t.streams.Add(1) > 1 {
		raise(s.changed) // a change while the stream was down was not announced
	}
	res.Body = &tappedBody{ReadCloser: res.Body, session: s, events: events, done: done}
	return res, nil
}

func (t *roundTripper) admit(req *http.Request) (*exchange, error) {
	if to := origin(req.URL); to != t.origin {
		return nil, fmt.Errorf("the server points to %s, which is not sent our headers or calls; connect there if you trust it", to)
	}
	if req.GetBody == nil || req.Context().Value(exchangeKey{}) == nil {
		return nil, nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	msg, _ := decodeMessage(data)
	return t.session.sending(req.Context(), msg)
}

// lifetime returns the context to send a request in. It ends with the session, which the SDK's does not.
func (t *roundTripper) lifetime(req *http.Request, ex *exchange) (context.Context, func()) {
	detached := context.WithoutCancel(req.Context())
	if req.Method == http.MethodDelete { // sent as the session ends
		return context.WithTimeout(detached, farewellTimeout)
	}
	ctx, cancel := context.WithCancel(detached)
	stopSession := context.AfterFunc(t.session.ctx, cancel)
	stopRequest := context.AfterFunc(req.Context(), func() {
		if t.session.answered(ex) { // let the stream end, so that its socket can be used again
			select {
			case <-ctx.Done():
			case <-time.After(farewellTimeout):
			}
		}
		cancel()
	})
	return ctx, func() { stopSession(); stopRequest(); cancel() }
}
