package child

import (
	"strings"
	"sync"
)

const tailBytes = 4 << 10

// Tail is a writer that keeps the last 4 KiB. The zero value is ready, and it is safe for concurrent use.
type Tail struct {
	mu      sync.Mutex
	kept    []byte
	dropped bool
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropped = t.dropped || len(t.kept)+len(p) > tailBytes
	t.kept = append(t.kept, p[max(0, len(p)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(p), nil
}

// String returns the last lines as valid UTF-8. It opens with "..." if earlier text was dropped.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "\uFFFD"))
	if !t.dropped {
		return text
	}
	if cut := strings.IndexByte(text, '\n'); cut >= 0 { // the first line is only part of one
		text = text[cut:]
	}
	return "..." + text
}
