package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxAnswerBytes bounds one message from a server, and its whole list of tools.
	maxAnswerBytes = 64 << 20
	// probeTimeout is for older programs that ignore the request with which the newest revision begins.
	probeTimeout = 5 * time.Second
)

var (
	errLost           = errors.New("the connection was lost")
	errAnswerTooLarge = fmt.Errorf("the server sent more than %d MiB at once", maxAnswerBytes>>20)
)

// A session is one connection to a server.
type session struct {
	tap
	sdk    *mcp.ClientSession
	log    *slog.Logger
	redact func(string) string
	opened time.Time

	ctx      context.Context
	end      context.CancelCauseFunc
	released chan struct{}  // closed once it has ended and holds no process or socket
	calls    sync.WaitGroup // in progress
	changed  chan struct{}  // a signal: the list may have changed
	deaf     chan struct{}  // a signal: changes are no longer announced

	// postscript, if set, says what became of a child. It may be called once released is closed.
	postscript func() (exit, stderr string)
}

// open connects and shakes hands, in the newest revision that the server has if probe is set. On failure it still
// returns the session if the server was reached.
func (c *client) open(ctx context.Context, probe bool) (*session, error) {
	s := &session{
		log: c.log, redact: c.redact, opened: time.Now(),
		released: make(chan struct{}), changed: make(chan struct{}, 1), deaf: make(chan struct{}, 1),
	}
	s.ctx, s.end = context.WithCancelCause(c.ctx)
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()

	conn, release, err := c.server.dial(s)
	if err != nil {
		release()
		close(s.released)
		return nil, s.fail(err)
	}
	c.background.Go(func() {
		<-s.ctx.Done()
		conn.Close()
		release()
		close(s.released)
	})

	var opts mcp.ClientSessionOptions
	if !probe {
		opts.ProtocolVersion = string(lastWithSession)
	}
	if s.sdk, err = c.sdkClient(s).Connect(s.ctx, connected{conn}, &opts); err != nil {
		return s, s.fail(err)
	}
	c.background.Go(func() {
		s.end(cmp.Or(s.sdk.Wait(), errLost))
		s.sdk.Close()
	})
	return s, nil
}

func (c *client) sdkClient(s *session) *mcp.Client {
	opts := &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{}, // the default offers roots
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { raise(s.changed) },
	}
	if c.confirm != nil {
		opts.ElicitationHandler = c.elicit
	}
	sdk := mcp.NewClient(&mcp.Implementation{Name: programName(), Version: "1.0.0"}, opts)
	sdk.AddReceivingMiddleware(containPanics(c.log), func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if _, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok {
				raise(s.changed) // a change before this moment was not announced
			}
			return next(ctx, method, req)
		}
	})
	sdk.AddSendingMiddleware(containPanics(c.log), func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == methodDiscover && c.child {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, min(probeTimeout, positiveOr(c.timeout, connectTimeout)/2))
				defer cancel()
			}
			res, err := next(ctx, method, req)
			if list, ok := res.(*mcp.ListToolsResult); ok && list != nil {
				list.TTLMs = 0 // a list from the SDK's cache would not pass the tap
			}
			return res, err
		}
	})
	return sdk
}

// elicit puts a server's yes-or-no question to the user. It declines a form, or a visit to a URL.
func (c *client) elicit(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	schema, _ := req.Params.RequestedSchema.(map[string]any)
	if fields, _ := schema["properties"].(map[string]any); len(fields) > 0 || req.Params.URL != "" {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	answer := make(chan string, 1)
	go func() { // a prompt at a terminal cannot be interrupted, and must not hold up Close
		action := "cancel"
		defer func() {
			if v := recover(); v != nil {
				c.log.Error("mcp: panic in Confirm", "value", v)
			}
			answer <- action
		}()
		switch yes, err := c.confirm(ctx, req.Params.Message); {
		case err != nil:
			c.log.Warn("mcp: Confirm failed", "error", err)
		case yes:
			action = actionAccept
		default:
			action = "decline"
		}
	}()
	select {
	case action := <-answer:
		return &mcp.ElicitResult{Action: action}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// retire ends the session once its calls have ended.
func (s *session) retire() {
	s.calls.Wait()
	s.end(errClosed)
}

// fail ends the session, and returns the first cause of that with all that is known of it.
func (s *session) fail(err error) error {
	s.end(err)
	<-s.released
	return s.explain(context.Cause(s.ctx))
}

// explain takes the secrets out of an error, and adds what became of a child that has ended.
func (s *session) explain(err error) *sessionError {
	e := &sessionError{text: err.Error(), cause: err}
	if refusal, ok := errors.AsType[*statusError](err); ok {
		e.text = refusal.Error()
	}
	if s.redact != nil {
		e.text = s.redact(e.text)
	}
	select {
	case <-s.released:
		if s.postscript != nil {
			var exit string
			if exit, e.stderr = s.postscript(); exit != "" {
				e.text += " (" + exit + ")"
			}
		}
	default:
	}
	return e
}

// A sessionError keeps a child's standard error apart from the text that a model may be shown.
type sessionError struct {
	text, stderr string
	cause        error
}

func (e *sessionError) Unwrap() error { return e.cause }

func (e *sessionError) Error() string {
	if e.stderr == "" {
		return e.text
	}
	return e.text + "; its standard error ends:\n" + e.stderr
}
