package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tooltag/tooltag"
)

const (
	connectTimeout = time.Minute
	minRetryDelay  = 100 * time.Millisecond
	maxRetryDelay  = 30 * time.Second
)

var errClosed = errors.New("the connection was closed")

// Connect imports a server's tools into the registry, with the given options, and keeps them current. The context
// bounds only the connecting.
//
// A server that dies is reconnected, and a call that may have reached it is never sent again unless its tool has a
// Retry policy. Close removes the tools and ends the connection, with a [Stdio] server and all that it started.
//
// A result's Data is the server's structured content as a json.RawMessage, or else its text as a string, or else a
// []tooltag.Content.
func Connect(ctx context.Context, r *tooltag.Registry, server Server, opts ...tooltag.Option) (io.Closer, error) {
	if server == nil {
		return nil, errors.New("mcptool: the server is nil")
	}
	settings, err := server.settings()
	if err != nil {
		return nil, fmt.Errorf("mcptool: %w", err)
	}
	c := &client{server: server, settings: settings, source: r.NewSource(settings.id, opts...)}
	c.log = cmp.Or(c.source.Logger(), slog.New(slog.DiscardHandler)).With("server", c.label)
	c.names = newNames(len(c.source.Prefix()))
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	if err := c.connect(ctx); err != nil {
		c.stop()
		return nil, fmt.Errorf("mcptool: connecting to %s: %w", c.label, err)
	}
	return c, nil
}

// client keeps one server's tools in a registry, over as many sessions as it takes.
type client struct {
	settings
	server Server
	source *tooltag.Source
	log    *slog.Logger

	ctx        context.Context
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
	dialing    singleflight.Group

	mu      sync.Mutex
	current *session
	delay   time.Duration // before the next attempt in the background

	importMu sync.Mutex // orders the changes to the source, and guards the rest
	names    *names
	imported map[string]importedTool
}

// Close removes the server's tools and ends the connection. Calls in progress fail.
func (c *client) Close() error {
	c.stop()
	c.importMu.Lock()
	defer c.importMu.Unlock()
	return c.source.Set(nil)
}

func (c *client) stop() {
	c.mu.Lock()
	c.cancel(errClosed)
	c.mu.Unlock()
	c.background.Wait()
}

// connect opens a session, imports its tools and makes it the current one.
func (c *client) connect(ctx context.Context) error {
	timeout := positiveOr(c.timeout, connectTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
	defer cancel()

	s, err := c.open(ctx, !c.sessions)
	if s != nil && err != nil && c.child && ctx.Err() == nil {
		// Some older programs exit on any first request but their handshake.
		s, err = c.open(ctx, false)
	}
	if err != nil {
		return err
	}
	tools, err := s.listTools(ctx)
	if err != nil {
		return s.fail(fmt.Errorf("listing tools: %w", err))
	}

	c.importMu.Lock()
	defer c.importMu.Unlock()
	if err := c.importTools(tools); err != nil {
		s.end(err)
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.current; old != nil {
		c.background.Go(old.retire)
	}
	c.current = s
	c.background.Go(func() { c.watch(s) })
	return nil
}

// replace connects again, unless stale has been replaced already. Callers share one attempt, which outlives ctx.
func (c *client) replace(ctx context.Context, stale *session) error {
	attempt := c.dialing.DoChan(fmt.Sprintf("%p", stale), func() (any, error) {
		c.mu.Lock()
		err, wanted := context.Cause(c.ctx), c.current == stale
		if err != nil || !wanted {
			c.mu.Unlock()
			return nil, err
		}
		c.background.Add(1)
		c.mu.Unlock()
		defer c.background.Done()

		if err := c.connect(c.ctx); err != nil {
			c.log.Warn("mcp: cannot reconnect", "error", err)
			return nil, err
		}
		c.log.Info("mcp: reconnected")
		return nil, nil
	})
	select {
	case res := <-attempt:
		return res.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// acquire returns the current session, which is not retired until its calls.Done is called.
func (c *client) acquire() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.calls.Add(1)
	return c.current
}

func (c *client) isCurrent(s *session) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current == s && c.ctx.Err() == nil
}

// watch follows the changes in a session's list for as long as it can hear of them. Then it connects again, so as
// not to miss any. A child is only restarted by the next call, as its list cannot change while it is dead.
func (c *client) watch(s *session) {
	c.follow(s)
	if c.child {
		if <-s.released; c.isCurrent(s) {
			c.log.Warn("mcp: the server ended", "error", s.explain(context.Cause(s.ctx)))
		}
		return
	}
	steady := time.Since(s.opened) > maxRetryDelay
	for c.isCurrent(s) {
		select {
		case <-time.After(c.nextDelay(steady)):
			_ = c.replace(c.ctx, s) // logged there
		case <-c.ctx.Done():
		}
		steady = false
	}
}

func (c *client) nextDelay(reset bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reset {
		c.delay = 0
	}
	c.delay = min(max(2*c.delay, minRetryDelay), maxRetryDelay)
	return c.delay/2 + rand.N(c.delay/2)
}

func (c *client) follow(s *session) {
	var retry <-chan time.Time
	for delay := minRetryDelay; ; {
		select {
		case <-s.changed:
		case <-retry:
		case <-s.deaf:
			return
		case <-s.ctx.Done():
			return
		}
		if err := c.refresh(s); err != nil && s.ctx.Err() == nil {
			c.log.Warn("mcp: cannot list the changed tools", "error", s.explain(err))
			retry, delay = time.After(delay), min(2*delay, maxRetryDelay)
		} else {
			retry, delay = nil, minRetryDelay
		}
	}
}

func (c *client) refresh(s *session) error {
	ctx, cancel := context.WithTimeout(c.ctx, positiveOr(c.timeout, connectTimeout))
	defer cancel()
	tools, err := s.listTools(ctx)
	if err != nil {
		return err
	}
	c.importMu.Lock()
	defer c.importMu.Unlock()
	if !c.isCurrent(s) {
		return nil
	}
	return c.importTools(tools)
}

// timeoutError is the cause of a context that ran out of a server's Timeout.
type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer within " + time.Duration(e).String() }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }
