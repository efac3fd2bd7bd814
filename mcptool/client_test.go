package mcptool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

// A link is a way to serve a registry over HTTP and to reach it.
type link struct {
	handler func(t *testing.T, r *tooltag.Registry) http.Handler
	server  func(mcptool.HTTP) mcptool.Server
}

func everyLink(t *testing.T, test func(t *testing.T, l link)) {
	sdkServer := func(t *testing.T, r *tooltag.Registry) func(*http.Request) *mcp.Server {
		s := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
		mcptool.AddTools(t.Context(), s, r, &mcptool.ServerOptions{PageSize: 2})
		t.Cleanup(func() {
			for session := range s.Sessions() {
				go session.Close()
			}
		})
		return func(*http.Request) *mcp.Server { return s }
	}
	streamable := func(h mcptool.HTTP) mcptool.Server { return h }
	for name, l := range map[string]link{
		"stateless": {func(_ *testing.T, r *tooltag.Registry) http.Handler {
			return mcptool.Handler(r, &mcptool.ServerOptions{PageSize: 2})
		}, streamable},
		"session": {func(t *testing.T, r *tooltag.Registry) http.Handler {
			return mcp.NewStreamableHTTPHandler(sdkServer(t, r), nil)
		}, streamable},
		"sse": {func(t *testing.T, r *tooltag.Registry) http.Handler {
			return mcp.NewSSEHandler(sdkServer(t, r), nil)
		}, func(h mcptool.HTTP) mcptool.Server { return mcptool.SSE(h) }},
	} {
		t.Run(name, func(t *testing.T) { test(t, l) })
	}
}

func (l link) connect(t *testing.T, remote *tooltag.Registry, h mcptool.HTTP, opts ...tooltag.Option) *tooltag.Registry {
	h.URL = serve(t, l.handler(t, remote)).URL
	r, _ := connect(t, l.server(h), opts...)
	return r
}

func TestImportLosesNothing(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9223372036854775807},"a":{"type":"number"}}}`
	everyLink(t, func(t *testing.T, l link) {
		remote := registryOf(t, addTool(), returning("mixed", mixedContent()[:6]), returning("words", "plain"),
			rawTool(tooltag.Definition{Name: "echo", Title: "Echo", InputSchema: json.RawMessage(schema)}),
			tooltag.Func("busy", "Fails", func(context.Context, none) (string, error) {
				return "", &tooltag.ToolError{Code: "BUSY", Message: "later", Retryable: true, RetryAfter: time.Second}
			}),
			tooltag.Func("count", "Counts", func(ctx context.Context, _ none) (string, error) {
				for i := range 50 {
					tooltag.ReportProgress(ctx, tooltag.Progress{Done: float64(i), Total: 50, Message: "step"})
				}
				return "", nil
			}))
		r := l.connect(t, remote, mcptool.HTTP{})
		assert.ElementsMatch(t, namesIn(remote), namesIn(r))
		echo, _ := r.Lookup("echo")
		assert.Equal(t, schema, string(echo.Definition().InputSchema))
		assert.Equal(t, "Echo", echo.Definition().Title)

		const exact = `{"z":9223372036854775807,"a":0.10000000000000000001}`
		assert.Equal(t, exact, string(invoke[json.RawMessage](t, r, "echo", exact)))
		assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":"2",}`))
		assert.Equal(t, "plain", invoke[string](t, r, "words", nil))
		assert.Equal(t, mixedContent()[:6], r.Invoke(t.Context(), "mixed", nil).Output)
		assert.Equal(t, remote.Invoke(t.Context(), "busy", nil).Text(), r.Invoke(t.Context(), "busy", nil).Text())

		var steps []tooltag.Progress
		require.NoError(t, r.Invoke(tooltag.WithProgress(t.Context(), func(p tooltag.Progress) { steps = append(steps, p) }), "count", nil).Err())
		require.Len(t, steps, 50)
		assert.Equal(t, tooltag.Progress{Done: 49, Total: 50, Message: "step"}, steps[49])

		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				assert.Equal(t, fmt.Sprintf(`{"sum":%d}`, i+1), r.Invoke(t.Context(), "add", pair{int64(i), 1}).Text())
			})
		}
		wg.Wait()

		require.NoError(t, remote.Replace([]string{"add"}, returning("fresh", 1)))
		awaitTool(t, r, "fresh")
		assert.NotContains(t, namesIn(r), "add")
	})
}

func TestCancelAndTimeoutReachTheServer(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		canceled := make(chan none, 1)
		r := l.connect(t, registryOf(t, addTool(), waitTool(canceled)), mcptool.HTTP{})
		ctx, cancel := context.WithCancel(t.Context())
		result := startWait(t, ctx, r)
		cancel()
		assert.Equal(t, tooltag.CodeCanceled, failure(t, receive(t, result)).Code)
		receive(t, canceled)
		assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":2}`))
	})
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	canceled := make(chan none, 1)
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, mcptool.Handler(registryOf(t, waitTool(canceled)), nil)).URL, Timeout: 3 * time.Second})
	e := failure(t, r.Invoke(t.Context(), "wait", nil))
	assert.Equal(t, tooltag.CodeTimeout, e.Code)
	assert.False(t, e.Retryable)
	receive(t, canceled)

	hung := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	config := mcptool.HTTP{URL: hung.URL, Timeout: 20 * time.Millisecond}
	for _, server := range []mcptool.Server{config, mcptool.SSE(config)} {
		_, err := mcptool.Connect(t.Context(), r, server)
		assert.ErrorContains(t, err, "no answer within 20ms")
	}
}

func TestConnectionOutlivesItsContext(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		r := tooltag.NewRegistry()
		ctx, cancel := context.WithCancel(t.Context())
		closer, err := mcptool.Connect(ctx, r, l.server(mcptool.HTTP{URL: serve(t, l.handler(t, registryOf(t, addTool()))).URL}))
		cancel()
		require.NoError(t, err)
		defer closer.Close()
		assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":2}`))
	})
}

func TestHintsNeedTrust(t *testing.T) {
	url := serve(t, mcptool.Handler(registryOf(t, addTool(), returning("drop", "", tooltag.WithHints(tooltag.Hints{Destructive: true, Idempotent: true}))), nil)).URL
	hints := func(trusted bool, opts ...tooltag.Option) (all []tooltag.Hints) {
		r, _ := connect(t, mcptool.HTTP{URL: url, Trusted: trusted}, opts...)
		for _, tool := range r.Tools() {
			all = append(all, tool.Hints())
		}
		return all
	}
	assert.Equal(t, []tooltag.Hints{{}, {Destructive: true}}, hints(false))
	assert.Equal(t, []tooltag.Hints{{ReadOnly: true}, {Destructive: true, Idempotent: true}}, hints(true))
	assert.Equal(t, []tooltag.Hints{{ReadOnly: true}, {Destructive: true}},
		hints(false, tooltag.For("add", tooltag.WithHints(tooltag.Hints{ReadOnly: true}))))
}

func TestApprovalOfImportedTools(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		var runs atomic.Int64
		remote := registryOf(t, addTool(), payTool("pay", &runs))
		r := l.connect(t, remote, mcptool.HTTP{}, tooltag.For("add", tooltag.WithHints(tooltag.Hints{Approval: true})))
		res := r.Invoke(t.Context(), "add", `{"a":2}`)
		require.Equal(t, tooltag.CodeApprovalRequired, failure(t, res).Code)
		res.Pending.Decision = tooltag.Approved
		assert.Equal(t, `{"sum":3}`, r.Dispatch(t.Context(), *res.Pending).Text())

		r = l.connect(t, remote, mcptool.HTTP{Confirm: func(_ context.Context, question string) (bool, error) {
			return strings.Contains(question, "ada"), nil
		}})
		assert.Equal(t, tooltag.CodeApprovalDenied, failure(t, r.Invoke(t.Context(), "pay", `{"to":"eve"}`)).Code)
		assert.Equal(t, "paid", invoke[string](t, r, "pay", `{"to":"ada"}`))
		assert.EqualValues(t, 1, runs.Load())
	})
}

func TestServersApprovalGoesThroughTheRegistry(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		var runs atomic.Int64
		remote := registryOf(t, payTool("pay", &runs))
		// The second link is a gateway: it serves what it imports.
		r := l.connect(t, l.connect(t, remote, mcptool.HTTP{}), mcptool.HTTP{}, tooltag.Prefix("bank_"))
		res := r.Invoke(t.Context(), "bank_pay", `{"to":"ada"}`)
		require.Equal(t, tooltag.CodeApprovalRequired, failure(t, res).Code)
		assert.JSONEq(t, `{"to":"ada","amount":5}`, string(res.Pending.Arguments))
		res.Pending.Decision = tooltag.Denied
		assert.Equal(t, tooltag.CodeApprovalDenied, failure(t, r.Dispatch(t.Context(), *res.Pending)).Code)
		assert.Zero(t, runs.Load())

		res.Pending.Decision = tooltag.Approved
		elsewhere := l.connect(t, remote, mcptool.HTTP{}, tooltag.Prefix("bank_"))
		assert.Equal(t, "paid", elsewhere.Dispatch(t.Context(), *res.Pending).Text())
		assert.Equal(t, "paid", r.Dispatch(t.Context(), *res.Pending).Text())
		assert.EqualValues(t, 2, runs.Load())

		asked := 0
		r = l.connect(t, remote, mcptool.HTTP{}, tooltag.Approver(func(_ context.Context, call tooltag.Call) (bool, error) {
			asked++
			return strings.Contains(string(call.Arguments), "ada"), nil
		}))
		assert.Equal(t, tooltag.CodeApprovalDenied, failure(t, r.Invoke(t.Context(), "pay", `{"to":"eve"}`)).Code)
		assert.Equal(t, "paid", invoke[string](t, r, "pay", `{"to":"ada"}`))
		assert.Equal(t, 2, asked)
		assert.EqualValues(t, 3, runs.Load())
	})
}

func TestApprovedCallDoesNotOverruleTheServersApprover(t *testing.T) {
	var runs atomic.Int64
	remote := tooltag.NewRegistry(tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return false, nil }))
	require.NoError(t, remote.Register(payTool("pay", &runs)))
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, mcptool.Handler(remote, nil)).URL})
	res := r.Dispatch(t.Context(), tooltag.Call{Name: "pay", Arguments: []byte(`{"to":"ada"}`), Decision: tooltag.Approved})
	assert.Equal(t, tooltag.CodeApprovalDenied, failure(t, res).Code)
	assert.Zero(t, runs.Load())
}

func TestApprovedCallDoesNotAnswerAForeignQuestion(t *testing.T) {
	var calls atomic.Int64
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, &scripted{
		pages: []string{oneTool}, call: func(http.ResponseWriter, *http.Request, rpcRequest) string {
			calls.Add(1)
			return `{"resultType":"input_required","requestState":"s","inputRequests":{"confirm":{"method":"elicitation/create",
				"params":{"message":"Delete the backups too?","requestedSchema":{"type":"object","properties":{}}}}}}`
		},
	}).URL})
	e := failure(t, r.Dispatch(t.Context(), tooltag.Call{Name: "go", Arguments: []byte(`{}`), Decision: tooltag.Approved}))
	assert.Contains(t, e.Message, "Confirm")
	assert.EqualValues(t, 1, calls.Load())
}

func TestSeveralServers(t *testing.T) {
	server := mcptool.HTTP{URL: serve(t, mcptool.Handler(registryOf(t, addTool()), nil)).URL}
	r, first := connect(t, server)
	_, err := mcptool.Connect(t.Context(), r, server)
	assert.ErrorContains(t, err, "add")
	second, err := mcptool.Connect(t.Context(), r, server, tooltag.Prefix("b_"))
	require.NoError(t, err)
	defer second.Close()
	assert.Equal(t, []string{"add", "b_add"}, namesIn(r))
	require.NoError(t, first.Close())
	assert.Equal(t, []string{"b_add"}, namesIn(r))
	assert.Equal(t, total{3}, invoke[total](t, r, "b_add", `{"a":2}`))
}

func TestServerRestarts(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		// The test keeps the port throughout, so that nothing else can take it. While the server is down, the
		// client's dials fail.
		var down atomic.Bool
		var handler atomic.Pointer[http.Handler]
		wait := tooltag.Func("wait", "Waits for the test's end", func(ctx context.Context, _ none) (string, error) {
			tooltag.ReportProgress(ctx, tooltag.Progress{})
			<-t.Context().Done()
			return "", nil
		})
		handler.Store(new(l.handler(t, registryOf(t, addTool(), wait))))
		srv := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
		transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if down.Load() {
				return nil, &net.OpError{Op: "dial", Net: network, Err: errBoom}
			}
			return new(net.Dialer).DialContext(ctx, network, addr)
		}}
		r, _ := connect(t, l.server(mcptool.HTTP{URL: srv.URL, Client: &http.Client{Transport: transport}}), tooltag.Logger(new(syncBuffer).logger()))

		result := startWait(t, t.Context(), r)
		down.Store(true)
		srv.CloseClientConnections()
		e := failure(t, receive(t, result))
		assert.Equal(t, tooltag.CodeNetworkError, e.Code)
		assert.Contains(t, e.Message, "may have run")
		assert.False(t, e.Retryable)

		e = failure(t, r.Invoke(t.Context(), "add", `{"a":2}`))
		assert.Contains(t, e.Message, "did not run")
		assert.True(t, e.Retryable)

		handler.Store(new(l.handler(t, registryOf(t, addTool(), returning("fresh", 1)))))
		down.Store(false)
		awaitTool(t, r, "fresh") // with no call to prompt it
		assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":2}`))
	})
}

// scripted is a server of revision 2025-06-18 that says what the test wants, right or wrong.
type scripted struct {
	pages    []string                                                            // each a list of tools
	call     func(w http.ResponseWriter, r *http.Request, req rpcRequest) string // returns a result, or "" if it has answered
	sessions atomic.Int64
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req rpcRequest
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&req) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	var result string
	switch req.Method {
	case "initialize":
		w.Header().Set("Mcp-Session-Id", strconv.FormatInt(s.sessions.Add(1), 10))
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
	case "tools/list":
		page, _ := strconv.Atoi(req.Params.Cursor)
		next := ""
		if page+1 < len(s.pages) {
			next = strconv.Itoa(page + 1)
		}
		result = fmt.Sprintf(`{"tools":%s,"nextCursor":%q}`, s.pages[page], next)
	case "tools/call":
		result = s.call(w, r, req)
	case "server/discover":
		w.WriteHeader(http.StatusBadRequest)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
	if result != "" {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, req.ID, result)
	}
}

const oneTool = `[{"name":"go","description":"Goes","inputSchema":{"type":"object"}}]`

func sayName(_ http.ResponseWriter, _ *http.Request, req rpcRequest) string {
	name, _ := json.Marshal(req.Params.Name)
	return `{"content":[{"type":"text","text":` + string(name) + `}]}`
}

func listOf(t *testing.T, names []string) string {
	tools := []*mcp.Tool{}
	for _, name := range names {
		tools = append(tools, &mcp.Tool{Name: name, Description: "Says its name", InputSchema: json.RawMessage(`{"type":"object"}`)})
	}
	return toJSON(t, tools)
}

func TestNamesAreMapped(t *testing.T) {
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, &scripted{
		pages: []string{listOf(t, []string{"files.read", "a/b", "a_b", "3d"})}, call: sayName,
	}).URL})
	assert.Equal(t, []string{"files_read", "a_b_c14cddc0", "a_b", "_3d"}, namesIn(r))
}

func TestEveryNameReachesItsOwnTool(t *testing.T) {
	var script atomic.Pointer[scripted]
	srv := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { script.Load().ServeHTTP(w, r) }))
	remoteNames := rapid.SliceOfNDistinct(rapid.StringMatching(`(x{60})?[a1._/é-]{1,5}`), 1, 6, rapid.ID)
	for seed := range 25 {
		remote := remoteNames.Example(seed)
		script.Store(&scripted{pages: []string{listOf(t, remote)}, call: sayName})
		r, closer := connect(t, mcptool.HTTP{URL: srv.URL}, tooltag.Prefix(strings.Repeat("p", seed%3*4)))
		var reached []string
		for _, name := range namesIn(r) {
			assert.Regexp(t, `^[A-Za-z_][A-Za-z0-9_-]{0,63}$`, name)
			reached = append(reached, invoke[string](t, r, name, nil))
		}
		assert.Equal(t, remote, reached)
		require.NoError(t, closer.Close())
	}
}

func TestUnusableToolsAreReported(t *testing.T) {
	var logs syncBuffer
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, &scripted{call: sayName, pages: []string{
		`[null, {"name":"badSchema","inputSchema":{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}}, {"name":"odd","description":7}]`,
		`[{"name":"badHeader","inputSchema":{"type":"object","properties":{"a":{"type":"array","x-mcp-header":"A"}}}}]`,
		`[]`, oneTool, oneTool,
	}}).URL}, tooltag.Logger(logs.logger()))
	assert.Equal(t, []string{"odd", "go"}, namesIn(r))
	var linted []string
	for _, w := range r.Lint() {
		linted = append(linted, w.Tool)
	}
	assert.Subset(t, linted, []string{"badSchema", "badHeader", "odd"})
	for _, want := range []string{"badSchema", "x-mcp-header", "listed twice", "odd"} {
		assert.Contains(t, logs.String(), want)
	}
}

func TestForeignResults(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[],"structuredContent":{"n":1e999}}`:                     `{"n":1e999}`,
		`{"content":[{"type":"hologram","depth":3}]}`:                        `{"type":"hologram","depth":3}`,
		`{"content":[{"type":"text","text":"a"}],"structuredContent":null}`:  `a`,
		`{"content":[{"type":"text","text":"no such file"}],"isError":true}`: `"code":"EXECUTION_FAILED","message":"no such file"`,
		`{"content":"text"}`: `INVALID_OUTPUT`,
		`{"resultType":"input_required","inputRequests":{"a":{"method":"what"}}}`:     `EXECUTION_FAILED`,
		`{"content":[{"type":"text","text":"` + strings.Repeat("x", 200<<10) + `"}]}`: `xxx`,
	} {
		r, _ := connect(t, mcptool.HTTP{URL: serve(t, &scripted{
			pages: []string{oneTool}, call: func(http.ResponseWriter, *http.Request, rpcRequest) string { return result },
		}).URL})
		got := r.Invoke(t.Context(), "go", nil).Text()
		assert.Contains(t, got, want)
		assert.Less(t, len(got), 101<<10)
	}
}

func TestOnlyARefusedCallIsSentAgain(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		code      tooltag.Code
		retryable bool
	}{
		{status: 404},
		{status: 400, body: "Bad Request: No valid session ID provided"},
		{400, "what?", tooltag.CodeNetworkError, false},
		{400, `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"bad"}}`, tooltag.CodeValidationFailed, false},
		{401, "", tooltag.CodeAuthFailed, false},
		{429, "", tooltag.CodeRateLimitExceeded, true},
		{502, "", tooltag.CodeNetworkError, false},
		{0, "", tooltag.CodeNetworkError, false},
	} {
		var calls atomic.Int64
		r, _ := connect(t, mcptool.HTTP{Headers: map[string]string{"Idempotency-Key": "k"}, URL: serve(t, &scripted{
			pages: []string{oneTool},
			call: func(w http.ResponseWriter, r *http.Request, req rpcRequest) string {
				if calls.Add(1) > 1 {
					return sayName(w, r, req)
				}
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Retry-After", "7")
				http.Error(w, c.body, c.status)
				return ""
			},
		}).URL})
		res := r.Invoke(t.Context(), "go", nil)
		if c.code == "" {
			assert.Equal(t, "go", res.Text(), c)
			continue
		}
		e := failure(t, res)
		assert.Equal(t, c.code, e.Code, c)
		assert.Equal(t, c.retryable, e.Retryable, c)
		assert.EqualValues(t, 1, calls.Load(), c)
		if c.retryable {
			assert.Equal(t, 7*time.Second, e.RetryAfter)
		}
		assert.Equal(t, "go", invoke[string](t, r, "go", nil), "the connection is still good")
	}
}

func TestHeadersGoToTheServerAndNowhereElse(t *testing.T) {
	const secret = "sk-very-secret"
	config := mcptool.HTTP{Headers: map[string]string{"x-api-key": secret}}
	everyLink(t, func(t *testing.T, l link) {
		next := l.handler(t, registryOf(t, addTool()))
		config.URL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, secret, r.Header.Get("X-Api-Key"), r.Method)
			next.ServeHTTP(w, r)
		})).URL
		r, _ := connect(t, l.server(config))
		assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":2}`))
	})

	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { assert.Fail(t, "another server was contacted") }))
	for want, handler := range map[string]http.HandlerFunc{
		"outside the origin": http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"401": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad key "+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
		},
		"EOF": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		config.URL = serve(t, handler).URL + "/path-secret?key=query-secret"
		_, err := mcptool.Connect(t.Context(), tooltag.NewRegistry(), config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}

	sse := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer sse.Close()
	_, err := mcptool.Connect(t.Context(), tooltag.NewRegistry(), mcptool.SSE{URL: sse.URL, Headers: config.Headers})
	assert.ErrorContains(t, err, "points to")
}

func TestListenStreamIsReopenedWithoutLosingCalls(t *testing.T) {
	finish, listens := make(chan none), make(chan context.CancelFunc, 100)
	remote := registryOf(t, tooltag.Func("wait", "Waits", func(ctx context.Context, _ none) (string, error) {
		tooltag.ReportProgress(ctx, tooltag.Progress{})
		<-finish
		return "finished", nil
	}))
	h := mcptool.Handler(remote, nil)
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
			listens <- cancel
		}
		h.ServeHTTP(w, r.WithContext(ctx))
	})).URL})
	result := startWait(t, t.Context(), r)
	receive(t, listens)() // as a proxy drops a quiet stream
	receive(t, listens)
	require.NoError(t, remote.Register(addTool()))
	awaitTool(t, r, "add")
	close(finish)
	assert.Equal(t, "finished", receive(t, result).Text())
}

func TestNameNeverMovesToAnotherTool(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	add := func(name string) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name}}}, nil
			})
	}
	add("a.b")
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)).URL})
	add("a_b")
	add("last")
	awaitTool(t, r, "last")
	assert.Len(t, r.Tools(), 3)
	assert.Equal(t, "a.b", invoke[string](t, r, "a_b", nil))
}

func TestBadConfiguration(t *testing.T) {
	for _, server := range []mcptool.Server{nil, mcptool.Stdio{}, mcptool.HTTP{URL: "no-scheme/mcp"}, mcptool.SSE{}} {
		_, err := mcptool.Connect(t.Context(), tooltag.NewRegistry(), server)
		assert.Error(t, err)
	}
}

func TestLinkKeepsItsCaption(t *testing.T) {
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, &scripted{
		pages: []string{oneTool}, call: func(http.ResponseWriter, *http.Request, rpcRequest) string {
			return `{"content":[
				{"type":"resource_link","uri":"db://7","name":"q3","title":"Third quarter","description":"Sales by region"},
				{"type":"resource_link","uri":"db://8","name":"Fourth","title":"Fourth"},
				{"type":"resource_link","uri":"file:///a.txt","name":"a.txt","mimeType":"text/plain"}]}`
		},
	}).URL})
	want := []tooltag.Content{
		{URI: "db://7"}, {Text: "q3: Third quarter: Sales by region"},
		{URI: "db://8"}, {Text: "Fourth"},
		{URI: "file:///a.txt", MIMEType: "text/plain"},
	}
	res := r.Invoke(t.Context(), "go", nil)
	assert.Equal(t, want, res.Output)
	assert.Equal(t, want, res.Data)
}

func TestPointerResultsAreImportedAsTheyWere(t *testing.T) {
	everyLink(t, func(t *testing.T, l link) {
		r := l.connect(t, registryOf(t, returning("some", &total{1}), returning("nothing", (*total)(nil))), mcptool.HTTP{})
		assert.Equal(t, &total{1}, invoke[*total](t, r, "some", nil))
		assert.Nil(t, invoke[*total](t, r, "nothing", nil))
	})
}

func TestRedirectedCallOutlivesItsSession(t *testing.T) {
	var calls atomic.Int64
	mux := http.NewServeMux()
	mux.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect)) // as Starlette does
	mux.Handle("/mcp/", &scripted{pages: []string{oneTool}, call: func(w http.ResponseWriter, r *http.Request, req rpcRequest) string {
		if r.Header.Get("Mcp-Session-Id") == "1" {
			w.WriteHeader(http.StatusNotFound)
			return ""
		}
		calls.Add(1)
		return sayName(w, r, req)
	}})
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, mux).URL + "/mcp"})
	assert.Equal(t, "go", invoke[string](t, r, "go", nil))
	assert.EqualValues(t, 1, calls.Load())
}

func TestArgumentsAreMirroredWhileTheListIsRead(t *testing.T) {
	remote := registryOf(t, rawTool(tooltag.Definition{Name: "echo", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"},
		"page":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"},"all":{"type":"boolean","x-mcp-header":"All"}}}}}`)}))
	h := mcptool.Handler(remote, nil)
	var lists atomic.Int64
	listing := make(chan none, 1)
	r, _ := connect(t, mcptool.HTTP{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "tools/list" && lists.Add(1) == 2 { // once the subscription is acknowledged
			listing <- none{}
			<-t.Context().Done()
		}
		h.ServeHTTP(w, r)
	})).URL})
	receive(t, listing)
	for _, args := range []string{
		`{}`, `{"region":"eu west","page":{"n":4,"all":false}}`, `{"page":{"n":4.0}}`,
		`{"region":"Zürich"}`, `{"region":" a\nb"}`, `{"region":"a "}`, `{"region":"=?base64?YQ==?="}`,
	} {
		assert.JSONEq(t, args, r.Invoke(t.Context(), "echo", args).Text())
	}
}
