package interop_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	mcpgoserver "github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

type searchArgs struct {
	Query string   `json:"query"`
	Limit int      `json:"limit"`
	Tags  []string `json:"tags"`
}

type contact struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

type searchResult struct {
	Contacts []contact `json:"contacts"`
}

func search(_ context.Context, in searchArgs) (searchResult, error) {
	out := searchResult{make([]contact, in.Limit)}
	for i := range out.Contacts {
		out.Contacts[i] = contact{i, in.Query, "ada@example.com"}
	}
	return out, nil
}

var benchServers = []string{"tooltag", "go-sdk", "mcp-go"}

// benchServer makes the same tool in each library's usual typed way, with its checks of the arguments on.
func benchServer(name, revision string) (stdio func() error, handler http.Handler) {
	const description = "Finds contacts"
	switch name {
	case "go-sdk":
		s := mcp.NewServer(&mcp.Implementation{Name: name}, nil)
		mcp.AddTool(s, &mcp.Tool{Name: "search", Description: description},
			func(ctx context.Context, _ *mcp.CallToolRequest, in searchArgs) (*mcp.CallToolResult, searchResult, error) {
				out, err := search(ctx, in)
				return nil, out, err
			})
		return func() error { return s.Run(context.Background(), &mcp.StdioTransport{}) },
			mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s },
				&mcp.StreamableHTTPOptions{Stateless: revision == revisions[0]})
	case "mcp-go":
		s := mcpgoserver.NewMCPServer(name, "1", mcpgoserver.WithInputSchemaValidation())
		s.AddTool(mcpgo.NewTool("search", mcpgo.WithDescription(description), mcpgo.WithInputSchema[searchArgs](), mcpgo.WithOutputSchema[searchResult]()),
			mcpgo.NewStructuredToolHandler(func(ctx context.Context, _ mcpgo.CallToolRequest, in searchArgs) (searchResult, error) {
				return search(ctx, in)
			}))
		return func() error { return mcpgoserver.ServeStdio(s) }, mcpgoserver.NewStreamableHTTPServer(s)
	}
	r := mustRegister(tooltag.NewRegistry(), tooltag.Func("search", description, search))
	return func() error { return mcptool.ServeStdio(context.Background(), r, nil) }, mcptool.Handler(r, nil)
}

// serveBenchmark is the main function of a server process. It serves until its input ends.
func serveBenchmark(name, link string) error {
	if path := os.Getenv("TOOLTAG_SERVER_PROFILE"); path != "" {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	over, revision, _ := strings.Cut(link, "/")
	stdio, handler := benchServer(name, revision)
	if over == "stdio" {
		return stdio()
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	go func() { _ = http.Serve(listener, handler) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A sender sends one message, and returns the answer if it has an ID above zero.
type sender func(id int64, method string, message []byte) ([]byte, error)

// A loadClient writes prepared bytes and barely reads the answers, so that the server is what is measured.
type loadClient struct {
	send sender
	meta string
	ids  atomic.Int64
}

func startServer(tb testing.TB, name, over, revision string) *loadClient {
	cmd := exec.Command(os.Args[0], "bench", name, over+"/"+revision)
	stdin, err := cmd.StdinPipe()
	require.NoError(tb, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(tb, err)
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
	})

	c := &loadClient{}
	if lines := bufio.NewScanner(stdout); over == "stdio" {
		c.send = stdioSender(stdin, lines)
	} else {
		require.True(tb, lines.Scan())
		c.send = httpSender(tb, "http://"+lines.Text()+"/mcp", revision)
	}
	const info = `{"name":"load","version":"1"}`
	if revision == revisions[0] {
		c.meta = fmt.Sprintf(`,"_meta":{%q:%q,%q:%s,%q:{}}`,
			mcp.MetaKeyProtocolVersion, revision, mcp.MetaKeyClientInfo, info, mcp.MetaKeyClientCapabilities)
		return c
	}
	_, err = c.request("initialize", `{"protocolVersion":"`+revision+`","capabilities":{},"clientInfo":`+info+`}`)
	require.NoError(tb, err)
	_, err = c.send(0, "", []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	require.NoError(tb, err)
	return c
}

func (c *loadClient) request(method, params string) ([]byte, error) {
	id := c.ids.Add(1)
	return c.send(id, method, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params))
}

func (c *loadClient) search(limit string) ([]byte, error) {
	return c.request("tools/call", `{"name":"search","arguments":{"query":"Ada Lovelace","limit":`+limit+`,"tags":["lead","uk"]}`+c.meta+`}`)
}

func stdioSender(stdin io.Writer, lines *bufio.Scanner) sender {
	var waiting sync.Map
	ended := make(chan none)
	go func() {
		defer close(ended)
		for lines.Scan() {
			var answer struct{ ID int64 }
			_ = json.Unmarshal(lines.Bytes(), &answer)
			if c, ok := waiting.LoadAndDelete(answer.ID); ok {
				c.(chan []byte) <- bytes.Clone(lines.Bytes())
			}
		}
	}()
	return func(id int64, _ string, message []byte) ([]byte, error) {
		answer := make(chan []byte, 1)
		waiting.Store(id, answer)
		if _, err := stdin.Write(append(message, '\n')); err != nil || id == 0 {
			return nil, err
		}
		select {
		case line := <-answer:
			return line, nil
		case <-ended:
			return nil, io.ErrUnexpectedEOF
		}
	}
}

func httpSender(tb testing.TB, url, revision string) sender {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	tb.Cleanup(transport.CloseIdleConnections)
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {revision},
	}
	if revision == revisions[0] {
		header.Set("Mcp-Method", "tools/call")
		header.Set("Mcp-Name", "search")
	}
	return func(_ int64, method string, message []byte) ([]byte, error) {
		req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(message))
		if err != nil {
			return nil, err
		}
		req.Header = header
		res, err := transport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer res.Body.Close()
		if method == "initialize" {
			header = header.Clone()
			header.Set("Mcp-Session-Id", res.Header.Get("Mcp-Session-Id"))
		}
		return io.ReadAll(res.Body)
	}
}

const wantInAnswer = `"id":4,"name":"Ada Lovelace"` // of the structured content: the text has its quotes escaped

// The comparison is fair only if every server checks its arguments and gives the same result.
func TestBenchmarkServersAgree(t *testing.T) {
	for _, name := range benchServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startServer(t, name, "http", revisions[0])
			answer, err := c.search("5")
			require.NoError(t, err)
			require.Contains(t, string(answer), wantInAnswer)
			answer, err = c.request("tools/call", `{"name":"search","arguments":{"query":"Ada"}`+c.meta+`}`)
			require.NoError(t, err)
			require.Contains(t, string(answer), `"isError":true`)
		})
	}
}

// BenchmarkServer calls a server in another process. Set TOOLTAG_SERVER_PROFILE to a path for its CPU profile.
func BenchmarkServer(b *testing.B) {
	for _, over := range []string{"stdio", "http"} {
		for _, revision := range revisions {
			for _, callers := range []int{1, 8} {
				for _, name := range benchServers {
					b.Run(fmt.Sprintf("over=%s/rev=%s/callers=%d/server=%s", over, revision, callers, name), func(b *testing.B) {
						c := startServer(b, name, over, revision)
						measure(b, callers, func() error {
							answer, err := c.search("5")
							if err == nil && !bytes.Contains(answer, []byte(wantInAnswer)) {
								err = fmt.Errorf("wrong answer: %s", answer)
							}
							return err
						})
					})
				}
			}
		}
	}
}

// BenchmarkClient sets an imported tool, with its checks, beside the SDK's bare client. The server is the same.
func BenchmarkClient(b *testing.B) {
	args, command := json.RawMessage(`{"query":"Ada Lovelace","limit":5,"tags":["lead","uk"]}`), []string{"bench", "tooltag", "stdio"}
	b.Run("client=tooltag", func(b *testing.B) {
		r := tooltag.NewRegistry()
		conn, err := mcptool.Connect(b.Context(), r, mcptool.Stdio{Command: os.Args[0], Args: command})
		require.NoError(b, err)
		defer conn.Close()
		measure(b, 1, func() error { return r.Invoke(b.Context(), "search", args).Err() })
	})
	b.Run("client=go-sdk", func(b *testing.B) {
		s, err := mcp.NewClient(&mcp.Implementation{Name: "load"}, nil).
			Connect(b.Context(), &mcp.CommandTransport{Command: exec.Command(os.Args[0], command...)}, nil)
		require.NoError(b, err)
		defer s.Close()
		measure(b, 1, func() error {
			_, err := s.CallTool(b.Context(), &mcp.CallToolParams{Name: "search", Arguments: args})
			return err
		})
	})
}

func measure(b *testing.B, callers int, call func() error) {
	for range 100 {
		require.NoError(b, call())
	}
	latencies := make([]time.Duration, b.N)
	var next atomic.Int64
	var wg sync.WaitGroup
	b.ResetTimer()
	for range callers {
		wg.Go(func() {
			for i := next.Add(1) - 1; i < int64(b.N); i = next.Add(1) - 1 {
				start := time.Now()
				if err := call(); err != nil {
					b.Error(err)
					return
				}
				latencies[i] = time.Since(start)
			}
		})
	}
	wg.Wait()
	b.StopTimer()
	slices.Sort(latencies)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(float64(latencies[b.N*99/100].Microseconds()), "p99-µs")
}
