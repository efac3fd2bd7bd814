// Package queue lines up goroutines that wait for the same thing.
package queue

import (
	"context"
	"sync"
	"time"
)

// Lines holds a line for each key that somebody waits on. The zero value is ready to use.
type Lines struct {
	mu    sync.Mutex
	byKey map[string]*line
}

type line struct {
	front  chan struct{} // holds a value while somebody is first; the runtime wakes senders in order
	length int
}

// Join returns when the caller is first in the key's line, has waited for limit, or ctx has ended.
// The next in line moves up when leave is called.
func (ls *Lines) Join(ctx context.Context, key string, limit time.Duration) (leave func()) {
	l := ls.count(key, 1)
	select {
	case l.front <- struct{}{}:
		return func() {
			<-l.front
			ls.count(key, -1)
		}
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return func() { ls.count(key, -1) }
}

func (ls *Lines) count(key string, change int) *line {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byKey == nil {
		ls.byKey = map[string]*line{}
	}
	l := ls.byKey[key]
	if l == nil {
		l = &line{front: make(chan struct{}, 1)}
		ls.byKey[key] = l
	}
	if l.length += change; l.length == 0 {
		delete(ls.byKey, key)
	}
	return l
}
