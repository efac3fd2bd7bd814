package mcptool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server says how to reach an MCP server. It is a [Stdio], an [HTTP] or an [SSE].
type Server interface {
	settings() (settings, error)
	dial(s *session) (conn mcp.Connection, release func(), err error)
}

// Stdio is a server that runs as a child process.
type Stdio struct {
	// Command is the program, which is run with Args and no shell.
	Command string
	Args    []string
	// Env is added to a small safe environment: PATH, HOME, the locale and the like. The child gets nothing else.
	Env map[string]string
	// Dir is the child's working directory. The default is ours.
	Dir string
	// Stderr, if set, gets the child's standard error. The last lines appear in a start-up error in any case.
	Stderr io.Writer

	// Timeout bounds each call, and connecting. If it is zero a call follows its context, and connecting gets a minute.
	Timeout time.Duration
	// Trusted keeps the server's read-only and idempotent hints, which switch on caching, retries and looser repair.
	Trusted bool
	// Confirm answers the server's yes-or-no questions, such as a request for approval. The question is the server's
	// own text. If Confirm is nil, a tooltag server's requests for approval go to the registry's Approver, or come back
	// as Pending, and any other server is told that we cannot be asked.
	Confirm func(ctx context.Context, question string) (bool, error)
}

// HTTP is a server that speaks streamable HTTP.
type HTTP struct {
	URL string
	// Headers are sent with every request. No request goes to another scheme, host or port than that of URL.
	Headers map[string]string
	// Client, if set, makes the requests. Its timeout stands in for a zero Timeout, and does not cut open streams.
	Client *http.Client

	// These are as in [Stdio].
	Timeout time.Duration
	Trusted bool
	Confirm func(ctx context.Context, question string) (bool, error)
}

// SSE is a server that speaks the older HTTP+SSE transport. Its fields are those of [HTTP].
type SSE HTTP

// settings is what the client needs to know of any kind of server.
type settings struct {
	label   string // for messages; it holds no secret
	id      string
	timeout time.Duration
	trusted bool
	confirm func(ctx context.Context, question string) (bool, error)

	child    bool // the server is our own process
	sessions bool // it cannot speak a stateless revision
	redact   func(string) string
}

// sourceID is the same in every process. It differs between credentials, which must not share cached results.
func sourceID(label string, config ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", config))
	return fmt.Sprintf("mcp:%s:%x", label, sum[:8])
}
