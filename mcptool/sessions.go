package mcptool

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxSessions = 10_000
	// maxHandshakeBytes bounds what a session keeps. A client that says more is served with no session.
	maxHandshakeBytes = 128 << 10
	idleTimeout       = time.Hour
	// deadTimeout is for a client that lost a call and its stream together. One that lives reopens the stream sooner.
	deadTimeout = 3 * time.Second
)

// sessions ends the sessions of older clients that went away without saying so. The SDK's own timeout would also end
// a session whose client is quiet but still listening.
type sessions struct {
	sdk  *mcp.Server
	next http.Handler

	mu   sync.Mutex
	byID map[string]*httpSession
}

type httpSession struct {
	id                   string
	shutdown             context.Context
	stopShutdown         func() bool
	timer                *time.Timer
	requests             int // that are open
	idleSince            time.Time
	lostCall, lostStream bool
}

// open serves the handshake. The session ends when shutdown does, if not before.
func (h *sessions) open(shutdown context.Context, w http.ResponseWriter, r *http.Request) {
	if !h.makeRoom() {
		http.Error(w, "too many sessions", http.StatusServiceUnavailable)
		return
	}
	// The answer is held back until the session is recorded, as the client's next request follows it at once.
	h.next.ServeHTTP(unflushed{w}, r)
	s := &httpSession{id: w.Header().Get(headerSession), shutdown: shutdown, idleSince: time.Now()}
	if s.id == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byID[s.id] = s
	s.timer = time.AfterFunc(idleTimeout, func() { h.endIfIdle(s) })
	s.stopShutdown = context.AfterFunc(shutdown, func() { h.endIfIdle(s) })
}

// unflushed hides a writer's Flush method.
type unflushed struct{ http.ResponseWriter }

// makeRoom ends the longest idle session if there are too many. It fails if all are busy.
func (h *sessions) makeRoom() bool {
	h.mu.Lock()
	full := len(h.byID) >= maxSessions
	var oldest *httpSession
	if full {
		for _, s := range h.byID {
			if s.requests == 0 && (oldest == nil || s.idleSince.Before(oldest.idleSince)) {
				oldest = s
			}
		}
	}
	h.mu.Unlock()
	if oldest != nil {
		h.endIfIdle(oldest)
	}
	return !full || oldest != nil
}

func (h *sessions) serve(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	s := h.byID[r.Header.Get(headerSession)]
	if s != nil {
		s.requests++
		s.lostCall, s.lostStream = false, false
		defer h.leave(s, r)
	}
	h.mu.Unlock()
	h.next.ServeHTTP(w, r)
}

func (h *sessions) leave(s *httpSession, r *http.Request) {
	deleted := r.Method == http.MethodDelete && h.find(s.id) == nil
	h.mu.Lock()
	defer h.mu.Unlock()
	s.requests--
	if r.Context().Err() != nil {
		s.lostCall = s.lostCall || r.Method == http.MethodPost
		s.lostStream = s.lostStream || r.Method == http.MethodGet
	}
	s.idleSince = time.Now()
	switch {
	case deleted:
		h.forget(s)
	case s.requests > 0 || h.byID[s.id] == nil:
	case s.shutdown.Err() != nil:
		s.timer.Reset(0)
	case s.lostCall && s.lostStream:
		s.timer.Reset(deadTimeout)
	default:
		s.timer.Reset(idleTimeout)
	}
}

func (h *sessions) endIfIdle(s *httpSession) {
	h.mu.Lock()
	idle := s.requests == 0
	if idle {
		h.forget(s)
	}
	h.mu.Unlock()
	if session := h.find(s.id); idle && session != nil {
		go session.Close() // it waits for handlers
	}
}

func (h *sessions) forget(s *httpSession) {
	delete(h.byID, s.id)
	s.timer.Stop()
	s.stopShutdown()
}

func (h *sessions) find(id string) *mcp.ServerSession {
	for session := range h.sdk.Sessions() {
		if session.ID() == id {
			return session
		}
	}
	return nil
}
