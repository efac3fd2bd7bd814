package mcptool

import (
	"bytes"
	"errors"
	"io"
)

// tappedBody shows a session's tap the messages in an HTTP response, as the SDK reads them.
type tappedBody struct {
	io.ReadCloser
	session *session
	events  bool // the body is a stream of server-sent events, and not one message
	done    func()

	line, data []byte // so far
}

func (b *tappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.events {
		b.scan(p[:n])
	} else {
		b.data = append(b.data, p[:n]...)
	}
	if len(b.line)+len(b.data) > maxAnswerBytes {
		b.session.end(errAnswerTooLarge)
		return 0, errAnswerTooLarge
	}
	if errors.Is(err, io.EOF) {
		b.scan([]byte("\n\n"))
	}
	return n, err
}

func (b *tappedBody) scan(chunk []byte) {
	for part := range bytes.Lines(chunk) {
		if b.line = append(b.line, part...); part[len(part)-1] != '\n' {
			return
		}
		if value, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
			b.data = append(b.data, value...)
		} else if len(bytes.TrimRight(b.line, "\r\n")) == 0 && len(b.data) > 0 {
			if msg, err := decodeMessage(b.data); err == nil {
				b.session.received(msg)
			}
			b.data = nil
		}
		b.line = b.line[:0]
	}
}

func (b *tappedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
