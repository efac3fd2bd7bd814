package mcptool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
)

// Handler serves the registry over streamable HTTP, on any path, to clients of every revision.
//
// It checks the Host and Origin headers and bounds requests. A call's context is that of its HTTP request, so it ends
// when the client disconnects. [http.Server.Shutdown] ends the streams that clients hold open and lets calls finish.
func Handler(r *tooltag.Registry, opts *ServerOptions) http.Handler {
	s := newServer(r, opts, nil)
	sdkHandler := func(stateless, plainJSON bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			JSONResponse:                 plainJSON,
			PropagateRequestCancellation: true,
			DisableLocalhostProtection:   true, // guard does it, and knows the allowed hosts
			MaxRequestBodyBytes:          -1,   // the body has been read by then
		})
	}
	var h http.Handler = &router{
		server:    s,
		sessions:  &sessions{sdk: s.sdk, next: sdkHandler(false, false), byID: map[string]*httpSession{}},
		streaming: sdkHandler(true, false),
		plain:     sdkHandler(true, true),
		shutdowns: map[*http.Server]context.Context{},
	}
	if s.opts.VerifyToken != nil {
		h = auth.RequireBearerToken(s.opts.VerifyToken, &s.opts.TokenOptions)(h)
	}
	return newGuard(s.opts, h)
}

// router puts the SDK's handlers at one URL. The newest revision needs a stateless one, and older revisions need
// sessions for approval, cancellation and list changes.
type router struct {
	*server
	sessions         *sessions
	streaming, plain http.Handler

	shutdownMu sync.Mutex
	shutdowns  map[*http.Server]context.Context
}

func (h *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r, h.opts.MaxMessageBytes)
	if !ok {
		return
	}
	ctx := r.Context()
	if r.Method == http.MethodGet || r.Header.Get(headerMethod) == methodListen {
		// Watching only while a client listens leaves an unused handler with no goroutine.
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(h.shutdown(r), cancel)()
		go h.watch(ctx)
	}
	h.refresh()
	r = r.WithContext(ctx)
	r.Header, r.Body = r.Header.Clone(), io.NopCloser(bytes.NewReader(body))
	defer h.requests.add(r)()

	stateless := revision(r.Header.Get(headerRevision)) >= sinceStateless
	switch {
	case !stateless && r.Header.Get(headerSession) != "":
		h.sessions.serve(w, r)
	case opensSession(body):
		h.sessions.open(h.shutdown(r), w, r)
	case bytes.Contains(body, []byte("progressToken")):
		h.streaming.ServeHTTP(w, r)
	default: // nothing will be sent but the answer, which then takes one write
		h.plain.ServeHTTP(w, r)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, limit int) (body []byte, ok bool) {
	var err error
	tooLarge := r.ContentLength > int64(limit)
	if !tooLarge && r.Body != nil {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
		_, tooLarge = errors.AsType[*http.MaxBytesError](err)
	}
	switch {
	case tooLarge:
		http.Error(w, fmt.Sprintf("the request is larger than %d bytes", limit), http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "the request could not be read", http.StatusBadRequest)
	}
	return body, !tooLarge && err == nil
}

func opensSession(body []byte) bool {
	if len(body) > maxHandshakeBytes || !bytes.Contains(body, []byte(`"`+methodInitialize+`"`)) {
		return false
	}
	msg, _ := decodeMessage(body)
	req, ok := msg.(*jsonrpc.Request)
	return ok && req.Method == methodInitialize && !bytes.Contains(req.Params, []byte(mcp.MetaKeyProtocolVersion))
}

// shutdown returns a context that ends when the HTTP server that took r begins to shut down.
func (h *router) shutdown(r *http.Request) context.Context {
	srv, ok := r.Context().Value(http.ServerContextKey).(*http.Server)
	if !ok {
		return context.Background()
	}
	h.shutdownMu.Lock()
	defer h.shutdownMu.Unlock()
	if h.shutdowns[srv] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		srv.RegisterOnShutdown(cancel)
		h.shutdowns[srv] = ctx
	}
	return h.shutdowns[srv]
}
