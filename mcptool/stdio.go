package mcptool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/tooltag/tooltag"
)

const (
	// answerGrace lets requests that were piped in be answered, although the input has already ended.
	answerGrace = 500 * time.Millisecond
	// handlerGrace is how long canceled handlers are waited for.
	handlerGrace = time.Second
)

// ServeStdio serves the registry on standard input and output. When the client closes the input or ctx ends, it
// cancels the calls in progress and returns nil.
//
// While it runs, whatever the program writes to standard output goes to standard error.
func ServeStdio(ctx context.Context, r *tooltag.Registry, opts *ServerOptions) error {
	out, restore, err := takeStdout()
	if err != nil {
		return fmt.Errorf("mcptool: taking over standard output: %w", err)
	}
	defer restore()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	s := newServer(r, opts, nil)
	go s.watch(ctx)
	conn := &stdioConn{lineConn: newLineConn(out), open: map[jsonrpc.ID]*batch{}, answered: make(chan struct{}, 1)}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	session, err := s.sdk.Connect(ctx, connected{conn}, nil)
	if err != nil {
		return fmt.Errorf("mcptool: %w", err)
	}
	go conn.read(os.Stdin, s.opts.MaxMessageBytes)

	<-conn.closed
	ended := make(chan struct{})
	go func() {
		_ = session.Wait() // conn.cause says why
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(handlerGrace):
	}
	if !errors.Is(conn.cause, io.EOF) {
		return fmt.Errorf("mcptool: reading standard input: %w", conn.cause)
	}
	return nil
}

// stdioConn is the server's end of a stdio connection.
type stdioConn struct {
	*lineConn

	mu       sync.Mutex
	open     map[jsonrpc.ID]*batch // the requests that await an answer, each with its batch or nil
	sending  int                   // answers that have left open and are being written
	answered chan struct{}
}

// A batch gathers the answers that must be sent as one array.
type batch struct {
	size    int
	answers [][]byte
}

func (c *stdioConn) read(in io.Reader, limit int) {
	err := c.readLines(in, limit, func(line []byte, whole bool) {
		if !whole {
			c.reject(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the request is larger than %d bytes", limit))
			return
		}
		msgs, isBatch, err := decodeLine(line)
		switch {
		case err == nil:
			c.expect(msgs, isBatch)
			for _, msg := range msgs {
				c.deliver(msg)
			}
		case json.Valid(line):
			c.reject(line, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC message")
		default:
			c.reject(line, jsonrpc.CodeParseError, "the line is not JSON")
		}
	})

	grace := time.AfterFunc(answerGrace, func() { c.closeWith(err) })
	defer grace.Stop()
	for c.unanswered() {
		select {
		case <-c.answered:
		case <-c.closed:
			return
		}
	}
	c.closeWith(err)
}

// edgeID finds a request's ID in the places where clients write it: first or last.
var edgeID = func() *regexp.Regexp {
	const id, version = `"id"\s*:\s*(-?[1-9]\d*|0|"[\w.:-]*")\s*`, `\s*"jsonrpc"\s*:\s*"2\.0"\s*`
	return regexp.MustCompile(`^\{(?:` + version + `,)?\s*` + id + `,|,\s*` + id + `(?:,` + version + `)?\}$`)
}()

// reject answers a line that cannot be read, by its ID if possible, so that the client does not wait.
func (c *stdioConn) reject(line []byte, code int, why string) {
	id := []byte("null")
	if m := edgeID.FindSubmatch(line); m != nil {
		id = slices.Concat(m[1], m[2])
	}
	c.send(context.Background(), fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, why))
}

func (c *stdioConn) expect(msgs []jsonrpc.Message, isBatch bool) {
	var b *batch
	if isBatch {
		b = &batch{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, msg := range msgs {
		req, ok := msg.(*jsonrpc.Request)
		if !ok || !req.IsCall() || req.Method == methodListen {
			continue
		}
		if _, repeated := c.open[req.ID]; repeated {
			continue
		}
		if c.open[req.ID] = b; isBatch {
			b.size++
		}
	}
}

func (c *stdioConn) unanswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open)+c.sending > 0
}

func (c *stdioConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	if res, ok := msg.(*jsonrpc.Response); ok {
		defer c.sent()
		if line = c.settle(res.ID, line); line == nil {
			return nil
		}
	}
	c.send(ctx, line)
	return ctx.Err()
}

// settle records an answer. It returns the line to send, or nil if the rest of a batch is still to come.
func (c *stdioConn) settle(id jsonrpc.ID, answer []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.open[id]
	delete(c.open, id)
	c.sending++
	if b == nil {
		return answer
	}
	if b.answers = append(b.answers, answer); len(b.answers) < b.size {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.answers, []byte(",")), []byte("]"))
}

func (c *stdioConn) sent() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sending--
	raise(c.answered)
}

// send ends the connection if the client no longer reads.
func (c *stdioConn) send(ctx context.Context, line []byte) {
	if _, err := c.writeLine(ctx, line); err != nil && ctx.Err() == nil {
		c.Close()
	}
}
