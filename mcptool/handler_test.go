package mcptool_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

const (
	pingBody       = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	waitBody       = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait"}}`
	initializeBody = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
)

// users takes a token for the user's name, except that those with a digit name nobody.
func users(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	info := &auth.TokenInfo{UserID: token, Scopes: []string{token}, Expiration: time.Now().Add(time.Hour)}
	if strings.ContainsAny(token, "0123456789") {
		info.UserID = ""
	}
	return info, nil
}

// record gives the handler a request with no network in between.
func record(ctx context.Context, h http.Handler, method, body string, header ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(ctx, method, "http://localhost:8080/mcp", io.NopCloser(strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w
}

func TestHostAndOrigin(t *testing.T) {
	open := mcptool.Handler(tooltag.NewRegistry(), nil)
	listed := mcptool.Handler(tooltag.NewRegistry(), &mcptool.ServerOptions{
		AllowedHosts: []string{"Tools.test"}, AllowedOrigins: []string{"https://app.test/"},
	})
	const loopback, lan = "127.0.0.1", "192.0.2.1"
	for _, c := range []struct {
		handler             http.Handler
		local, host, origin string
		allowed             bool
	}{
		{open, loopback, "localhost:8080", "", true},
		{open, loopback, "[::1]:8080", "http://[::1]:8080", true},
		{open, loopback, "evil.test", "", false},
		{open, loopback, "localhost.evil.test", "", false},
		{open, loopback, "localhost:8080", "http://evil.test", false},
		{open, loopback, "localhost:8080", "http://localhost:9999", false},
		{open, loopback, "localhost:8080", "null", false},
		{open, lan, "tools.test", "", true},
		{open, lan, "rebound.test", "http://rebound.test", false},
		{listed, loopback, "tools.test:443", "", true},
		{listed, lan, "tools.test", "https://tools.test", true},
		{listed, lan, "tools.test", "https://app.test", true},
		{listed, lan, "other.test", "", false},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.local)})
		for method, ok := range map[string]int{http.MethodPost: http.StatusOK, http.MethodGet: http.StatusMethodNotAllowed} {
			want := map[bool]int{true: ok, false: http.StatusForbidden}[c.allowed]
			got := record(ctx, c.handler, method, pingBody, "Host", c.host, "Origin", c.origin).Code
			assert.Equal(t, want, got, "%s to %s as %s from %q", method, c.local, c.host, c.origin)
		}
	}
	preflight := record(t.Context(), listed, http.MethodOptions, "", "Origin", "https://app.test")
	assert.Equal(t, "https://app.test", preflight.Header().Get("Access-Control-Allow-Origin"))
}

func TestBodiesAreBounded(t *testing.T) {
	h := mcptool.Handler(registryOf(t, tooltag.Func("size", "Measures", func(_ context.Context, in textArgs) (int, error) {
		return len(in.Text), nil
	})), nil)
	post := func(n int) *httptest.ResponseRecorder {
		return record(t.Context(), h, http.MethodPost,
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"size","arguments":{"text":"`+strings.Repeat("x", n)+`"}}}`)
	}
	assert.Contains(t, post(4_200_000).Body.String(), "4200000", "past the SDK's own bound")
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(10<<20).Code)
}

func TestStaticToken(t *testing.T) {
	for _, c := range []struct {
		token, header string
		want          int
	}{
		{"s3cret\n", "Bearer s3cret", 200}, {"s3cret", "Bearer other", 401}, {"s3cret", "", 401}, {"", "Bearer ", 401},
	} {
		h := mcptool.Handler(tooltag.NewRegistry(), &mcptool.ServerOptions{VerifyToken: mcptool.StaticToken(c.token)})
		assert.Equal(t, c.want, record(t.Context(), h, http.MethodPost, pingBody, "Authorization", c.header).Code, c)
	}
}

func TestCallerIdentity(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		transport := overHTTP(t, registryOf(t,
			tooltag.Func("whoami", "Names the caller", func(ctx context.Context, _ none) (string, error) {
				return mcptool.Caller(ctx), nil
			}, tooltag.WithHints(tooltag.Hints{ReadOnly: true}), tooltag.Cache(time.Hour, mcptool.Caller)),
			returning("limited", "ok", tooltag.RateLimit(tooltag.Limit{PerMinute: 0.001, MaxWait: -1, Key: mcptool.Caller})),
			returning("admin", "ok"),
		), &mcptool.ServerOptions{
			VerifyToken: users, PageSize: 1,
			Visible: func(ctx context.Context, tool *tooltag.Tool) bool {
				return tool.Name() != "admin" || mcptool.Token(ctx).Scopes[0] == "root"
			},
		})
		as := func(token string) *mcp.ClientSession { return dial(t, withToken(transport, token), revision, nil) }
		root, ada := as("root"), as("ada")

		assert.Equal(t, "root", text(call(t, root, "whoami", `{}`)))
		assert.Equal(t, "ada", text(call(t, ada, "whoami", `{}`)))
		first, second := text(call(t, as("anon1"), "whoami", `{}`)), text(call(t, as("anon2"), "whoami", `{}`))
		assert.NotEqual(t, first, second, "tokens with no user are told apart")
		assert.NotContains(t, first, "anon1")

		assert.Equal(t, "ok", text(call(t, ada, "limited", `{}`)))
		assert.Contains(t, text(call(t, ada, "limited", `{}`)), "RATE_LIMIT_EXCEEDED")
		assert.Equal(t, "ok", text(call(t, root, "limited", `{}`)))

		names, _ := list(t, root)
		assert.Equal(t, []string{"admin", "limited", "whoami"}, names)
		page, err := ada.ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, "limited", page.Tools[0].Name)
		assert.Equal(t, "private", page.CacheScope)
		assert.Equal(t, "ok", text(call(t, root, "admin", `{}`)))
		_, err = ada.CallTool(t.Context(), &mcp.CallToolParams{Name: "admin"})
		assert.Error(t, err)
		_, err = ada.CallTool(t.Context(), &mcp.CallToolParams{Name: "admins"})
		assert.NotRegexp(t, `\badmin\b`, err.Error(), "a hidden tool is not suggested")
	})
}

func TestCallsGetTheirOwnRequestsValues(t *testing.T) {
	type key struct{}
	h := mcptool.Handler(registryOf(t, tooltag.Func("wait", "Reads a value", func(ctx context.Context, _ none) (any, error) {
		return ctx.Value(key{}), nil
	})), nil)
	id := record(context.WithValue(t.Context(), key{}, "first"), h, http.MethodPost, initializeBody).Header().Get("Mcp-Session-Id")
	res := record(context.WithValue(t.Context(), key{}, "second"), h, http.MethodPost, waitBody, "Mcp-Session-Id", id)
	assert.Contains(t, res.Body.String(), "second")
	assert.Equal(t, http.StatusNoContent, record(t.Context(), h, http.MethodDelete, "", "Mcp-Session-Id", id).Code)
}

func TestDisconnectCancelsTheCall(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		canceled, running := make(chan none, 1), make(chan none, 1)
		srv := serve(t, mcptool.Handler(registryOf(t, waitTool(canceled)), nil))
		s := dial(t, &mcp.StreamableClientTransport{Endpoint: srv.URL, MaxRetries: -1}, revision, &mcp.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { running <- none{} },
		})
		go func() {
			<-running
			srv.CloseClientConnections()
		}()
		_, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": 1}})
		assert.Error(t, err)
		receive(t, canceled)
	})
}

// The bubble fails the test if any goroutine of an ended session is left.
func TestAbandonedSessionsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := mcptool.Handler(registryOf(t, waitTool(make(chan none, 1))), nil)
		open := func() string {
			return record(t.Context(), h, http.MethodPost, initializeBody).Header().Get("Mcp-Session-Id")
		}
		alive := func(id string) bool {
			return record(t.Context(), h, http.MethodPost, pingBody, "Mcp-Session-Id", id).Code == http.StatusOK
		}
		quiet, listening, killed := open(), open(), open()
		listen, hangUp := context.WithCancel(t.Context())
		go record(listen, h, http.MethodGet, "", "Mcp-Session-Id", listening)
		doomed, kill := context.WithCancel(t.Context())
		go record(doomed, h, http.MethodGet, "", "Mcp-Session-Id", killed)
		go record(doomed, h, http.MethodPost, waitBody, "Mcp-Session-Id", killed)
		synctest.Wait()

		kill()
		time.Sleep(4 * time.Second)
		assert.False(t, alive(killed))
		assert.True(t, alive(quiet))
		time.Sleep(2 * time.Hour)
		assert.False(t, alive(quiet))
		assert.True(t, alive(listening))
		hangUp()
		time.Sleep(2 * time.Hour)
		assert.False(t, alive(listening))
	})
}
