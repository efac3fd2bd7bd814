package natstool

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
)

// kind is the first byte of a frame.
type kind byte

const (
	kindRequest  kind = 'q' // a call, or a request for definitions
	kindProgress kind = 'p'
	kindReply    kind = 'r' // a result, or definitions; ends the conversation
	kindMore     kind = 'm' // send the next part
	kindAlive    kind = 'a' // the worker still has the call

	// A worker's refusals. After one, the call has not run and never will.
	kindGone     kind = 'g' // the worker is stopping, or no longer has the tool
	kindBusy     kind = 'b'
	kindTooLarge kind = 'l'
)

var (
	errNoWorker = errors.New("no worker took the call")
	errBusy     = errors.New("the worker's backlog is full")
	errTooLarge = errors.New("the call is over the worker's MaxCallBytes")
	errSilent   = errors.New("the other side went silent")
	errGarbled  = errors.New("a part of the message is missing")
)

const (
	frameOverhead = 1 + binary.MaxVarintLen64
	// maxPart keeps many long messages at once well below the broker's limit on what it buffers for one client.
	maxPart = 256 << 10
	// maxUnread bounds the frames that wait for a slow reader. Past it, progress reports are dropped.
	maxUnread = 16384
)

// frame is one NATS message: its kind, the count of bytes that later parts will bring, and data.
type frame struct {
	kind kind
	rest uint64
	data []byte
	from string // where to answer, if the sender said
}

func parseFrame(data []byte, from string) (frame, bool) {
	if len(data) == 0 {
		return frame{}, false
	}
	in := reader{rest: data[1:]}
	rest := in.number()
	return frame{kind: kind(data[0]), rest: rest, data: in.rest, from: from}, !in.failed
}

// signal returns a frame with no data.
func signal(k kind) []byte { return []byte{byte(k), 0} }

// link is one end of the conversation about one call. It carries messages of any size as parts that fit the broker's
// payload limit. Each part after the first is sent when the other end asks for it, so a long message never floods the
// broker, and a lost part shows as silence rather than as a gap.
type link struct {
	conn     *nats.Conn
	self     string // where the other end's frames arrive
	peer     string // where ours go; on the caller, the tool's subject until a worker gives its own
	patience int
	wake     chan struct{}

	mu      sync.Mutex
	unread  []frame
	err     error
	heard   bool // a frame has come
	waiting bool // in next
	silent  int  // beats spent in this wait
}

func newLink(conn *nats.Conn, self, peer string, patience int) link {
	return link{conn: conn, self: self, peer: peer, patience: patience, wake: make(chan struct{}, 1)}
}

// deliver hands the link a message from the other end. It never blocks.
func (l *link) deliver(m *nats.Msg) {
	f, ok := parseFrame(m.Data, m.Reply)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !ok && m.Header.Get("Status") == "503" && !l.heard: // the broker's "no responders"
		l.failLocked(errNoWorker)
	case !ok:
		return
	case f.kind == kindGone:
		l.failLocked(errNoWorker)
	case f.kind == kindBusy:
		l.failLocked(errBusy)
	case f.kind == kindTooLarge:
		l.failLocked(errTooLarge)
	case f.kind == kindAlive:
	case f.kind == kindProgress && f.from == "" && len(l.unread) >= maxUnread:
	default:
		l.unread = append(l.unread, f)
		l.rouse()
	}
	l.heard, l.silent = true, 0
}

// fail ends the conversation, once the frames that have come are read.
func (l *link) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failLocked(err)
}

func (l *link) failLocked(err error) {
	if l.err == nil {
		l.err = err
	}
	l.rouse()
}

func (l *link) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// tick counts one beat. It returns the beats for which the link has waited in silence: zero if it is not waiting.
func (l *link) tick() (silent int, heard bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.waiting {
		return 0, l.heard
	}
	if l.silent++; l.silent > l.patience {
		l.failLocked(errSilent)
	}
	return l.silent, l.heard
}

// next waits for a frame.
func (l *link) next(ctx context.Context) (frame, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent = 0
	for len(l.unread) == 0 {
		if l.err != nil {
			return frame{}, l.err
		}
		if err := ctx.Err(); err != nil {
			return frame{}, err
		}
		l.waiting = true
		l.mu.Unlock()
		select {
		case <-l.wake:
		case <-ctx.Done():
		}
		l.mu.Lock()
		l.waiting = false
	}
	f := l.unread[0]
	l.unread[0] = frame{}
	l.unread = l.unread[1:]
	if f.from != "" {
		l.peer = f.from
	}
	return f, nil
}

// send sends a message. Whatever the error, the other end cannot have it whole unless whole is true.
func (l *link) send(ctx context.Context, k kind, body []byte) (whole bool, err error) {
	size := max(min(int(l.conn.MaxPayload())-frameOverhead, maxPart), 1)
	buffer := slices.Grow(make([]byte, 0, 256), frameOverhead+min(size, len(body))) // a short frame stays on the stack
	for first := true; ; first = false {
		part := body[:min(size, len(body))]
		body = body[len(part):]
		data := append(binary.AppendUvarint(append(buffer, byte(k)), uint64(len(body))), part...)
		if first && len(body) == 0 && k != kindRequest {
			return true, l.conn.Publish(l.peer, data) // nothing will be asked about it
		}
		if err := l.conn.PublishRequest(l.peer, l.self, data); err != nil || len(body) == 0 {
			return len(body) == 0, err
		}
		f, err := l.next(ctx)
		if err != nil {
			return false, err
		}
		if f.kind != kindMore {
			return false, errGarbled
		}
	}
}

// assemble returns the whole message that a frame begins.
func (l *link) assemble(ctx context.Context, f frame) ([]byte, error) {
	body := f.data
	for f.rest > 0 {
		if err := l.conn.PublishRequest(l.peer, l.self, signal(kindMore)); err != nil {
			return nil, err
		}
		part, err := l.next(ctx)
		if err != nil {
			return nil, err
		}
		if part.kind != f.kind || part.rest >= f.rest || f.rest-part.rest != uint64(len(part.data)) {
			return nil, errGarbled
		}
		body, f = append(body, part.data...), part
	}
	return body, nil
}
