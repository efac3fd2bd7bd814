package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

// tokenVariable holds the token, which as a flag would show in the list of processes.
const tokenVariable = "TOOLTAG_TOKEN"

func (a *app) serveCommand() *cobra.Command {
	var address string
	var hosts []string
	cmd := &cobra.Command{
		Use:   "serve SOURCE",
		Short: "Serve the tools over MCP",
		Long: `Serve the tools over MCP, on standard input and output or over HTTP.

If ` + tokenVariable + ` is set, HTTP clients must send it as a bearer token. Any address but loopback needs one.`,
		Example: `  tooltag serve ./tools
  tooltag serve ./tools --http 8080`,
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := onlySource(cmd, args)
			if err != nil {
				return err
			}
			opts := &mcptool.ServerOptions{Name: "tooltag", Version: version(), Logger: a.logger(), AllowedHosts: hosts}
			token := strings.TrimSpace(os.Getenv(tokenVariable))
			if token != "" {
				opts.VerifyToken = mcptool.StaticToken(token)
			}
			overHTTP := cmd.Flags().Changed("http")
			if overHTTP {
				if address, err = listenAddress(address, token != ""); err != nil {
					return err
				}
			} else if hosts != nil {
				return errors.New("--allow-host needs --http")
			}
			calls := newShift()
			src.serving, src.options = true, []tooltag.Option{tooltag.Use(calls.track)}
			box, err := a.open(cmd.Context(), src)
			if err != nil {
				return err
			}
			defer box.close()
			defer calls.end()
			// A client seldom shows a server's messages, so a broken file would go unseen if the rest were served.
			if err := a.reportSkipped(box); err != nil {
				return err
			}
			if overHTTP {
				return failed(a.serveHTTP(cmd.Context(), address, box.Registry, opts))
			}
			if isTerminal(a.stdin) {
				a.say("Serving %s on standard input and output. An MCP client starts this command itself; for a URL, add --http 8080.",
					count(len(box.Tools()), "tool"))
			}
			return failed(mcptool.ServeStdio(cmd.Context(), box.Registry, opts))
		},
	}
	cmd.Flags().StringVar(&address, "http", "", "serve HTTP on this `address`; a port alone is on loopback")
	cmd.Flags().StringArrayVar(&hosts, "allow-host", nil, "accept this Host `name` too, as behind a proxy")
	return cmd
}

// listenAddress completes an address, and refuses one that other machines could reach with no token.
func listenAddress(address string, hasToken bool) (string, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "localhost:" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", errors.New("--http takes a port or host:port, as in 8080 or 127.0.0.1:8080")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !hasToken && !net.ParseIP(host).IsLoopback() {
		return "", fmt.Errorf("other machines can reach %s; set %s to a secret that clients must send, or use --http %s for loopback", address, tokenVariable, port)
	}
	return net.JoinHostPort(host, port), nil
}

func (a *app) serveHTTP(ctx context.Context, address string, r *tooltag.Registry, opts *mcptool.ServerOptions) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           mcptool.Handler(r, opts),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
	}
	a.say("Serving %s at http://%s/mcp", count(len(r.Tools()), "tool"), listener.Addr())
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// shift ends a server's calls before the program exits, which would otherwise leave their commands running.
type shift struct {
	over    context.Context
	cancel  context.CancelFunc
	running sync.RWMutex
}

func newShift() *shift {
	s := new(shift)
	s.over, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *shift) track(next tooltag.Handler) tooltag.Handler {
	return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
		if !s.running.TryRLock() {
			return (&tooltag.ToolError{Code: tooltag.CodeCanceled, Message: "the server is shutting down"}).Result()
		}
		defer s.running.RUnlock()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.over, cancel)()
		return next(ctx, call)
	}
}

// end cancels the calls, waits for them, and admits no more.
func (s *shift) end() {
	s.cancel()
	s.running.Lock()
}
