package yamltool_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

const secret = "s3cr3t/v+lue=&x"

// received is a request as the server saw it.
type received struct {
	*http.Request
	body string
}

// server answers for every host: its client reaches nothing else, whatever a URL names.
type server struct {
	client *http.Client
	env    map[string]string

	mu       sync.Mutex
	requests []received
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newServer(tb testing.TB, handler http.HandlerFunc) *server {
	s := &server{env: map[string]string{"API_TOKEN": secret}}
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, received{r, string(body)})
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	tb.Cleanup(local.Close)
	s.client = clientOf(local)
	return s
}

func clientOf(local *httptest.Server) *http.Client {
	return &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		aimed := r.Clone(r.Context())
		aimed.Host, aimed.URL.Scheme, aimed.URL.Host = r.URL.Host, "http", local.Listener.Addr().String()
		return local.Client().Transport.RoundTrip(aimed)
	})}
}

func (s *server) options() *yamltool.Options {
	return &yamltool.Options{Client: s.client, Getenv: func(name string) string { return s.env[name] }}
}

// take returns the requests since it was last called.
func (s *server) take() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// sent calls the tool t, which must succeed with one request.
func (s *server) sent(t require.TestingT, r *tooltag.Registry, args any) received {
	require.NoError(t, invoke(r, args).Err())
	requests := s.take()
	require.Len(t, requests, 1)
	return requests[0]
}

// refuses calls the tool t, which must refuse its arguments and send nothing.
func (s *server) refuses(t require.TestingT, r *tooltag.Registry, args any) {
	require.Equal(t, tooltag.CodeValidationFailed, failure(t, invoke(r, args)).Code, "%v", args)
	require.Empty(t, s.take())
}

func invoke(r *tooltag.Registry, args any) tooltag.ToolResult {
	return r.Invoke(context.Background(), "t", args)
}

func failure(t require.TestingT, result tooltag.ToolResult) *tooltag.ToolError {
	require.NotNil(t, result.Error, "succeeded with %s", result.Text())
	return result.Error
}

func files(text string) fstest.MapFS { return fstest.MapFS{"t.yaml": {Data: []byte(text)}} }

const head = "name: t\ndescription: A tool\n"

// load registers a tool named t, from its keys other than name and description.
func load(tb testing.TB, opts *yamltool.Options, text string) *tooltag.Registry {
	tb.Helper()
	tools, err := yamltool.Load(files(head+text), opts)
	require.NoError(tb, err)
	r := tooltag.NewRegistry()
	require.NoError(tb, r.Register(tools))
	return r
}

// httpTool loads a tool with the optional parameters v, w, n, list and obj, and with these keys under execution.
func (s *server) httpTool(tb testing.TB, execution string, more ...string) *tooltag.Registry {
	tb.Helper()
	return load(tb, s.options(), parameters+"execution: {type: http, "+execution+"}\n"+strings.Join(more, "\n"))
}

const parameters = "parameters: {v: {type: string}, w: {type: string}, n: {type: integer}, list: {type: array}, obj: {type: object}}\n"

type args = map[string]any
