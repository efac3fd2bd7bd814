package mcptool_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

const (
	newest  = "2026-07-28"
	older   = "2025-11-25"
	roleVar = "MCPTOOL_TEST_ROLE"
	// patience is only ever waited out by a test that fails.
	patience = time.Minute
)

// TestMain lets the test binary stand in for the programs that the tests start.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVar) {
	case "":
		goleak.VerifyTestMain(m)
	case "server":
		if err := mcptool.ServeStdio(context.Background(), processTools(), &mcptool.ServerOptions{MaxMessageBytes: 1 << 20}); err != nil {
			log.Fatal(err)
		}
	case "client": // prints its server's process ID in mid-call
		ctx, r := context.Background(), tooltag.NewRegistry()
		if _, err := mcptool.Connect(ctx, r, self("server")); err != nil {
			log.Fatal(err)
		}
		pid := r.Invoke(ctx, "pid", nil).Text()
		r.Invoke(tooltag.WithProgress(ctx, func(tooltag.Progress) { fmt.Println(pid) }), "wait", nil)
	case "broken":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 10_000)+"DATABASE_URL is not set")
		os.Exit(3)
	case "mute", "sleeper":
		time.Sleep(time.Hour)
	case "ancient":
		ancientServer()
	}
}

func self(role string) mcptool.Stdio {
	return mcptool.Stdio{Command: os.Args[0], Env: map[string]string{roleVar: role, "GORACE": "atexit_sleep_ms=0"}}
}

func selfCommand(role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVar+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

type none struct{}

type textArgs struct {
	Text string `json:"text"`
}

type pair struct {
	A int64 `json:"a" param:"The first"`
	B int64 `json:"b" param:"The second" default:"1"`
}

type total struct {
	Sum int64 `json:"sum"`
}

type node struct {
	Name     string  `json:"name"`
	Children []*node `json:"children"`
}

func returning[Out any](name string, out Out, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Returns a fixed value", func(context.Context, none) (Out, error) { return out, nil }, opts...)
}

func addTool() *tooltag.Tool {
	return tooltag.Func("add", "Adds two numbers", func(_ context.Context, in pair) (total, error) {
		return total{in.A + in.B}, nil
	}, tooltag.WithHints(tooltag.Hints{ReadOnly: true}))
}

// waitTool reports progress once, and then waits to be canceled.
func waitTool(canceled chan<- none) *tooltag.Tool {
	return tooltag.Func("wait", "Waits", func(ctx context.Context, _ none) (string, error) {
		tooltag.ReportProgress(ctx, tooltag.Progress{Done: 1})
		<-ctx.Done()
		canceled <- none{}
		return "", ctx.Err()
	})
}

// processTools are those of the child server.
func processTools() *tooltag.Registry {
	r := tooltag.NewRegistry()
	held := log.New(os.Stdout, "", 0)
	err := r.Register([]*tooltag.Tool{
		addTool(), waitTool(make(chan none, 100)),
		returning("pid", os.Getpid()),
		returning("environ", os.Environ()),
		returning("erase", "erased", tooltag.WithHints(tooltag.Hints{Approval: true})),
		tooltag.Func("print", "Prints", func(context.Context, none) (string, error) {
			fmt.Print("from fmt {")
			held.Print("from a logger")
			return "printed", nil
		}),
		tooltag.Func("spawn", "Starts a grandchild", func(context.Context, none) (int, error) {
			cmd := selfCommand("sleeper")
			if err := cmd.Start(); err != nil {
				return 0, err
			}
			return cmd.Process.Pid, nil
		}),
		tooltag.Func("crash", "Notes the call in a file and exits", func(_ context.Context, in textArgs) (string, error) {
			f, _ := os.OpenFile(in.Text, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			fmt.Fprint(f, "ran;")
			fmt.Fprintln(os.Stderr, "password=hunter2")
			os.Exit(7)
			return "", nil
		}),
		tooltag.Func("grow", "Adds a tool", func(context.Context, none) (string, error) {
			return "grown", r.Register(returning("sprout", "green"))
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	return r
}

// ancientServer prints a banner, and exits unless its first request is the handshake.
func ancientServer() {
	fmt.Println("Server starting...")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req rpcRequest
		_ = json.Unmarshal(lines.Bytes(), &req)
		result, ok := map[string]string{
			"initialize": `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}`,
			"tools/list": `{"tools":[{"name":"hello","inputSchema":{"type":"object"}}]}`,
			"tools/call": `{"content":[{"type":"text","text":"hi"}]}`,
		}[req.Method]
		if ok {
			fmt.Printf("{\"log\":true}\r\n{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\r\n", req.ID, result)
		} else if req.ID != nil {
			os.Exit(1)
		}
	}
}

type rpcRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
	}
}

func registryOf(t *testing.T, tools ...*tooltag.Tool) *tooltag.Registry {
	t.Helper()
	r := tooltag.NewRegistry()
	require.NoError(t, r.Register(tools))
	return r
}

func serve(t *testing.T, h http.Handler) *httptest.Server {
	t.Helper()
	srv := httptest.NewServer(h)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		require.NoError(t, srv.Config.Shutdown(ctx))
		srv.Close()
	})
	return srv
}

// dial connects the SDK's client.
func dial(t *testing.T, transport mcp.Transport, revision string, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	return dialWith(t, mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts), transport, revision)
}

func dialWith(t *testing.T, client *mcp.Client, transport mcp.Transport, revision string) *mcp.ClientSession {
	t.Helper()
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	require.Equal(t, revision, session.InitializeResult().ProtocolVersion)
	return session
}

func overHTTP(t *testing.T, r *tooltag.Registry, opts *mcptool.ServerOptions) *mcp.StreamableClientTransport {
	return &mcp.StreamableClientTransport{Endpoint: serve(t, mcptool.Handler(r, opts)).URL}
}

func bothRevisions(t *testing.T, test func(t *testing.T, revision string)) {
	for _, revision := range []string{newest, older} {
		t.Run(revision, func(t *testing.T) { test(t, revision) })
	}
}

func call(t *testing.T, s *mcp.ClientSession, name, args string) *mcp.CallToolResult {
	t.Helper()
	res, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	require.NoError(t, err)
	return res
}

func text(res *mcp.CallToolResult) string { return res.Content[0].(*mcp.TextContent).Text }

func list(t *testing.T, s *mcp.ClientSession) (names []string, tools map[string]*mcp.Tool) {
	t.Helper()
	tools = map[string]*mcp.Tool{}
	for tool, err := range s.Tools(t.Context(), nil) {
		require.NoError(t, err)
		names, tools[tool.Name] = append(names, tool.Name), tool
	}
	return names, tools
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return string(data)
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		require.FailNow(t, "nothing arrived")
		panic("unreachable")
	}
}

// connect imports a server into a new registry.
func connect(t *testing.T, server mcptool.Server, opts ...tooltag.Option) (*tooltag.Registry, io.Closer) {
	t.Helper()
	r := tooltag.NewRegistry()
	closer, err := mcptool.Connect(t.Context(), r, server, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, closer.Close()) })
	return r, closer
}

func namesIn(r *tooltag.Registry) (names []string) {
	for _, tool := range r.Tools() {
		names = append(names, tool.Name())
	}
	return names
}

func awaitTool(t *testing.T, r *tooltag.Registry, name string) {
	t.Helper()
	for {
		changed := r.Changed()
		if _, ok := r.Lookup(name); ok {
			return
		}
		receive(t, changed)
	}
}

func invoke[T any](t *testing.T, r *tooltag.Registry, name string, args any) T {
	t.Helper()
	res := r.Invoke(t.Context(), name, args)
	require.NoError(t, res.Err())
	v, err := tooltag.As[T](res)
	require.NoError(t, err)
	return v
}

func failure(t *testing.T, res tooltag.ToolResult) *tooltag.ToolError {
	t.Helper()
	require.NotNil(t, res.Error, res.Text())
	return res.Error
}

// startWait calls the wait tool, and returns once it is running on the server.
func startWait(t *testing.T, ctx context.Context, r *tooltag.Registry) <-chan tooltag.ToolResult {
	t.Helper()
	running, result := make(chan none, 1), make(chan tooltag.ToolResult, 1)
	go func() {
		result <- r.Invoke(tooltag.WithProgress(ctx, func(tooltag.Progress) { running <- none{} }), "wait", nil)
	}()
	receive(t, running)
	return result
}

type syncBuffer struct {
	mu sync.Mutex
	b  strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

func (b *syncBuffer) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func withToken(transport *mcp.StreamableClientTransport, token string) *mcp.StreamableClientTransport {
	return &mcp.StreamableClientTransport{Endpoint: transport.Endpoint, HTTPClient: &http.Client{
		Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+token)
			return http.DefaultTransport.RoundTrip(r)
		}),
	}}
}

var errBoom = errors.New("the disk is full")
