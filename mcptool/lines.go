package mcptool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// lineConn is what both ends of a stdio connection share. It stands in for the SDK's, which ends the connection at
// the first line that is not a message.
type lineConn struct {
	out      io.Writer
	writing  chan struct{} // held during a write
	incoming chan jsonrpc.Message

	closeOnce sync.Once
	closed    chan struct{}
	cause     error
}

func newLineConn(out io.Writer) *lineConn {
	return &lineConn{
		out:      out,
		writing:  make(chan struct{}, 1),
		incoming: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
	}
}

func (*lineConn) SessionID() string { return "" }

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.incoming:
		return msg, nil
	case <-c.closed:
		return nil, c.cause
	}
}

func (c *lineConn) Close() error {
	c.closeWith(io.EOF)
	return nil
}

func (c *lineConn) closeWith(cause error) {
	c.closeOnce.Do(func() {
		c.cause = cause
		close(c.closed)
	})
}

func (c *lineConn) deliver(msg jsonrpc.Message) {
	select {
	case c.incoming <- msg:
	case <-c.closed:
	}
}

// writeLine returns the number of bytes written, which tells whether the peer may have seen any.
func (c *lineConn) writeLine(ctx context.Context, line []byte) (int, error) {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
	case <-c.closed:
		return 0, io.ErrClosedPipe
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return c.out.Write(append(line, '\n'))
}

// edgeBytes is how much of each end of an overlong line is kept.
const edgeBytes = 256

// readLines calls each for the lines of in that are not blank, until in or the connection ends. A line over the limit
// is not whole: it has lost its middle.
func (c *lineConn) readLines(in io.Reader, limit int, each func(line []byte, whole bool)) error {
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		var line []byte
		whole, err := true, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = reader.ReadSlice('\n')
			line = append(line, part...)
			if whole = whole && len(line) <= limit; !whole && len(line) > 2*edgeBytes {
				line = append(line[:edgeBytes], line[len(line)-edgeBytes:]...)
			}
		}
		select {
		case <-c.closed:
			return io.EOF
		default:
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			each(line, whole)
		}
		if err != nil {
			return err
		}
	}
}

// decodeLine reads one message, or a batch of them as revision 2025-03-26 allows.
func decodeLine(line []byte) (msgs []jsonrpc.Message, batch bool, err error) {
	parts := []json.RawMessage{line}
	if batch = bytes.HasPrefix(line, []byte("[")); batch {
		parts = nil
		if err := decode(line, &parts); err != nil {
			return nil, true, err
		}
	}
	for _, part := range parts {
		msg, err := decodeMessage(part)
		if err != nil {
			return nil, batch, err
		}
		msgs = append(msgs, msg)
	}
	return msgs, batch, nil
}
