package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tooltag": confinedMain, "goserver": goServer})
}

// confinedMain is main with a client that reaches only the servers that the script has started.
func confinedMain() {
	transport := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != os.Getenv("API") && address != os.Getenv("MCP") && address != os.Getenv("SSE") {
			return nil, fmt.Errorf("%s is not a server of this test", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, client: &http.Client{Transport: transport}}
	os.Exit(a.run(os.Args[1:]))
}

// goServer stands for a user's own MCP server.
func goServer() {
	type countArgs struct {
		To int `json:"to" param:"Where to stop" validate:"min=1"`
	}
	r := tooltag.NewRegistry()
	err := r.Register([]*tooltag.Tool{
		tooltag.Func("count", "Counts \x1b[2Jslowly", func(ctx context.Context, in countArgs) (string, error) {
			tooltag.ReportProgress(ctx, tooltag.Progress{Done: 1, Total: 2, Message: "halfway"})
			// The client shows progress only while the call runs, so wait for a script that wants to see it.
			for name := os.Getenv("SEEN"); name != "" && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				if data, _ := os.ReadFile(name); len(data) > 0 {
					break
				}
			}
			return fmt.Sprint(os.Getenv("GREETING"), in.To), nil
		}, tooltag.WithHints(tooltag.Hints{ReadOnly: true})),
		tooltag.Func("reset", "Starts again", func(context.Context, struct{}) (string, error) {
			return "done", os.WriteFile("was-reset", nil, 0o600)
		}, tooltag.WithHints(tooltag.Hints{Approval: true})),
	})
	if err == nil {
		err = mcptool.ServeStdio(context.Background(), r, nil)
	}
	if err != nil {
		panic(err)
	}
}

// api says what it received.
func api(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/tickets/locked":
		w.Header().Set("Retry-After", "7")
		http.Error(w, "slow down", http.StatusTooManyRequests)
	case "/tickets/stuck":
		<-r.Context().Done()
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "got %s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Authorization"), body)
	}
}

// sseServer speaks only the older transport, and wants a key.
func sseServer(t *testing.T) *httptest.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "legacy"}, nil)
	s.AddTool(&mcp.Tool{Name: "ping", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil
	})
	handler := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "k" {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts use Unix commands")
	}
	if _, err := os.Stat("../../examples/yaml"); err != nil {
		t.Skip("the samples are not in a downloaded module")
	}
	server := httptest.NewServer(http.HandlerFunc(api))
	t.Cleanup(server.Close)
	legacy := sseServer(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("API", server.Listener.Addr().String())
			env.Setenv("SSE", legacy.Listener.Addr().String())
			env.Setenv("TICKETS_URL", server.URL)
			env.Setenv("TICKETS_TOKEN", "very-secret-token")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			if err := copyQuickStart(env.WorkDir); err != nil {
				return err
			}
			return os.CopyFS(filepath.Join(env.WorkDir, "samples"), os.DirFS("../../examples/yaml"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "serving": serving, "asks-as": asksAs},
	})
}

// copyQuickStart saves the first YAML block of the manual, so that a script can follow it.
func copyQuickStart(dir string) error {
	page, err := os.ReadFile("../../docs/command.md")
	if err != nil {
		return err
	}
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	return os.WriteFile(filepath.Join(dir, "hello.yaml"), []byte(text), 0o600)
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// serving FILE waits for a server to write its address there, and sets $MCP to it.
func serving(ts *testscript.TestScript, _ bool, args []string) {
	address := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/mcp\n`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		text, _ := os.ReadFile(ts.MkAbs(args[0]))
		if m := address.FindSubmatch(text); m != nil {
			ts.Setenv("MCP", string(m[1]))
			return
		}
	}
	ts.Fatalf("no server started: %s", ts.ReadFile(args[0]))
}

// asks-as HOST STATUS pings $MCP under that Host header, as a proxy would, and expects the status.
func asksAs(ts *testscript.TestScript, _ bool, args []string) {
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPost, "http://"+ts.Getenv("MCP")+"/mcp",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	ts.Check(err)
	req.Host, req.Header = args[0], http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(req)
	ts.Check(err)
	defer resp.Body.Close()
	if fmt.Sprint(resp.StatusCode) != args[1] {
		ts.Fatalf("got %s, want %s", resp.Status, args[1])
	}
}

func TestListenAddress(t *testing.T) {
	for address, want := range map[string]string{"8080": "127.0.0.1:8080", "localhost:1": "127.0.0.1:1", "[::1]:1": "[::1]:1"} {
		got, err := listenAddress(address, false)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, address := range []string{":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "localhost.test:1"} {
		_, err := listenAddress(address, false)
		require.ErrorContains(t, err, tokenVariable)
		got, err := listenAddress(address, true)
		require.NoError(t, err)
		require.Equal(t, address, got)
	}
}

// BenchmarkStartUp times whole runs of the built command.
func BenchmarkStartUp(b *testing.B) {
	program := filepath.Join(b.TempDir(), "tooltag.exe")
	out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(b, err, "%s", out)
	const samples = "../../examples/yaml"
	for _, args := range [][]string{
		{"--version"},
		{"list", samples},
		{"call", samples, "get-weather", "latitude=1", "longitude=2", "--dry-run"},
		{"schema", "--", program, "serve", samples},
	} {
		b.Run(strings.NewReplacer("--", "", "schema", "serve-and-connect").Replace(args[0]), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, exec.Command(program, args...).Run())
			}
		})
	}
}
