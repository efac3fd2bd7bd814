package natstool

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/tooltag/tooltag"
)

var (
	errClosed       = errors.New("the connection to the service is closed")
	errDisconnected = errors.New("the NATS broker cannot be reached")
)

// lostError is a failure after a worker may have received the whole request.
type lostError struct{ cause error }

func (e lostError) Error() string { return e.cause.Error() }
func (e lostError) Unwrap() error { return e.cause }

// client sends requests to a service's workers. Unlike nats.Conn.Request, it takes many frames in answer to one.
type client struct {
	conn  *nats.Conn
	names subjects
	inbox string // each exchange adds a number to this prefix
	sub   *nats.Subscription

	mu        sync.Mutex
	exchanges map[string]*exchange // by inbox
	count     uint64
	closed    bool
	idle      chan struct{} // closed with the client, once its last exchange has ended
}

// exchange is one request that awaits its reply.
type exchange struct {
	link
	subject string
	before  error // the connection's last error when the request was sent
}

func newClient(conn *nats.Conn, names subjects) (*client, error) {
	c := &client{conn: conn, names: names, inbox: conn.NewInbox() + ".", exchanges: map[string]*exchange{}, idle: make(chan struct{})}
	var err error
	if c.sub, err = conn.Subscribe(c.inbox+"*", c.onFrame); err != nil {
		return nil, fmt.Errorf("natstool: %w", err)
	}
	go everyBeat(c.idle, c.tick)
	return c, nil
}

// close refuses new requests. Those in flight go on to their end.
func (c *client) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.releaseIfIdle()
}

func (c *client) releaseIfIdle() {
	if c.closed && len(c.exchanges) == 0 {
		close(c.idle)
		_ = c.sub.Unsubscribe() // it fails only on a closed connection
	}
}

func (c *client) onFrame(m *nats.Msg) {
	c.mu.Lock()
	e := c.exchanges[m.Subject]
	c.mu.Unlock()
	if e != nil {
		e.deliver(m)
	} else if f, _ := parseFrame(m.Data, m.Reply); f.kind == kindAlive || f.rest > 0 {
		c.cancel(m.Subject) // the worker has missed that nobody waits
	}
}

// cancel goes to every worker, since only the broker knows which one it gave the call to.
func (c *client) cancel(inbox string) {
	_ = c.conn.Publish(c.names.cancel(), []byte(inbox)) // if it is lost, the worker's next beat brings another
}

func (c *client) tick() {
	closed := c.conn.IsClosed()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.exchanges {
		// After two beats, a worker that had the request would have said so.
		if silent, heard := e.tick(); closed {
			e.fail(nats.ErrConnectionClosed)
		} else if silent > 2 && !heard {
			if err := denial(c.conn, e.before, strconv.Quote(e.subject)); err != nil {
				e.fail(err)
			}
		}
	}
}

// request sends a message once and returns the reply, reporting progress to ctx on the way. Unless the error is a
// lostError, no worker has acted on the message or ever will.
func (c *client) request(ctx context.Context, subject string, body []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	e, err := c.begin(subject)
	if err != nil {
		return nil, err
	}
	defer c.end(e)
	whole, err := e.send(ctx, kindRequest, body)
	if err == nil {
		if body, err = e.await(ctx); err == nil {
			return body, nil
		}
	}
	switch {
	case errors.Is(err, errNoWorker), errors.Is(err, errBusy), errors.Is(err, errTooLarge), errors.Is(err, nats.ErrPermissionViolation):
		return nil, err
	case !whole:
		c.cancel(e.self)
		return nil, err
	case !errors.Is(err, context.DeadlineExceeded): // the worker has the deadline, and its handler should see that
		c.cancel(e.self)
	}
	return nil, lostError{err}
}

func (c *client) begin(subject string) (*exchange, error) {
	// nats.go would hold the request until it reconnects, perhaps long after its sender has given up.
	switch c.conn.Status() {
	case nats.CONNECTED:
	case nats.CLOSED, nats.DRAINING_SUBS, nats.DRAINING_PUBS:
		return nil, errClosed
	default:
		return nil, errDisconnected
	}
	e := &exchange{subject: subject, before: c.conn.LastError()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	c.count++
	e.link = newLink(c.conn, c.inbox+strconv.FormatUint(c.count, 36), subject, callerPatience)
	c.exchanges[e.self] = e
	return e, nil
}

func (c *client) end(e *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.exchanges, e.self)
	c.releaseIfIdle()
}

func (e *exchange) await(ctx context.Context) ([]byte, error) {
	for {
		f, err := e.next(ctx)
		if err != nil {
			return nil, err
		}
		body, err := e.assemble(ctx, f)
		if err != nil || f.kind == kindReply {
			return body, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err // reports can come faster than they are read
		}
		if f.kind == kindProgress {
			tooltag.ReportProgress(ctx, decodeProgress(body))
		}
	}
}
