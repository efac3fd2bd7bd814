package mcptool

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
)

// ServerOptions configures a server. Nil means the defaults.
type ServerOptions struct {
	// Name and Version are shown to clients. They default to the program's name and 1.0.0.
	Name, Version string
	// Instructions tell a client's model how to use the server.
	Instructions string
	// Logger is told of tools that cannot be served, and of panics outside handlers. The default is slog's.
	Logger *slog.Logger
	// PageSize is the most tools in one page of the list. The default is 1000.
	PageSize int
	// Visible chooses the tools that a caller sees. To that caller the others do not exist. See [Caller] and [Token].
	Visible func(ctx context.Context, t *tooltag.Tool) bool
	// ApprovalTimeout is how long a person has to approve a call. The default is five minutes.
	ApprovalTimeout time.Duration
	// MaxMessageBytes bounds one request. The default of 9 MiB leaves room for a registry's 8 MiB of arguments.
	MaxMessageBytes int

	// The rest is for Handler only.

	// VerifyToken, if set, requires a bearer token on every request. See [StaticToken].
	VerifyToken auth.TokenVerifier
	// TokenOptions holds the scopes that every token needs, and the like.
	TokenOptions auth.RequireBearerTokenOptions
	// AllowedHosts lists the host names to accept besides loopback ones, such as that of a reverse proxy. If it is
	// empty, a request that arrives on a loopback address must name a loopback host, and others may name any.
	AllowedHosts []string
	// AllowedOrigins lists the web pages that may call the server, in the form "https://app.example.com".
	AllowedOrigins []string
}

// server answers the tool methods of an SDK server from a registry.
type server struct {
	registry  *tooltag.Registry
	opts      ServerOptions
	sdk       *mcp.Server
	shared    bool // the SDK server is the user's, and may have other tools
	approvals *approvals
	requests  httpRequests

	mu      sync.RWMutex
	changed <-chan struct{} // closed when catalog is out of date
	catalog map[string]*listing
}

// AddTools adds the registry's tools to an SDK server of your own, beside its resources, prompts and other tools. One
// of those that has the name of a registry's tool is replaced. Clients are told of changes until ctx ends.
//
// Of the options, Logger, PageSize, Visible and ApprovalTimeout apply. The transport and its safety are yours.
func AddTools(ctx context.Context, s *mcp.Server, r *tooltag.Registry, opts *ServerOptions) {
	go newServer(r, opts, s).watch(ctx)
}

// newServer serves r through sdk, or through an SDK server of its own if that is nil.
func newServer(r *tooltag.Registry, opts *ServerOptions, sdk *mcp.Server) *server {
	s := &server{registry: r, sdk: sdk, shared: sdk != nil}
	if opts != nil {
		s.opts = *opts
	}
	s.opts.Logger = cmp.Or(s.opts.Logger, slog.Default())
	s.opts.ApprovalTimeout = positiveOr(s.opts.ApprovalTimeout, 5*time.Minute)
	s.opts.MaxMessageBytes = positiveOr(s.opts.MaxMessageBytes, 9<<20)
	s.approvals = newApprovals(s.opts.ApprovalTimeout)

	if s.shared {
		s.sdk.AddReceivingMiddleware(s.intercept)
	} else {
		s.sdk = mcp.NewServer(
			&mcp.Implementation{Name: cmp.Or(s.opts.Name, programName()), Version: cmp.Or(s.opts.Version, "1.0.0")},
			&mcp.ServerOptions{
				Instructions: s.opts.Instructions,
				PageSize:     math.MaxInt32, // list makes the pages
				Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
			})
		s.sdk.AddReceivingMiddleware(containPanics(s.opts.Logger), s.intercept)
	}
	s.refresh()
	return s
}

func positiveOr[T int | time.Duration](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}

func (s *server) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ServerRequest[*mcp.InitializeParams]:
			// The handshake settles on lastWithSession at most, but the SDK goes on by what the client asked for.
			req.Params.ProtocolVersion = min(req.Params.ProtocolVersion, string(lastWithSession))
		case *mcp.ListToolsRequest:
			return s.list(ctx, req, func(page *mcp.ListToolsRequest) (mcp.Result, error) { return next(ctx, method, page) })
		case *mcp.CallToolRequest:
			s.refresh()
			// The SDK would turn away the misspelt names that the registry repairs or corrects. On a shared server it
			// has to route, as the user's middleware and tools come after this.
			if !s.shared {
				return s.call(ctx, req)
			}
		}
		return next(ctx, method, req)
	}
}

// view returns the tools that the caller may use.
func (s *server) view(ctx context.Context) *tooltag.Registry {
	if s.opts.Visible == nil {
		return s.registry
	}
	return s.registry.Filter(func(t *tooltag.Tool) bool { return s.opts.Visible(ctx, t) })
}
