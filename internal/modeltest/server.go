// Package modeltest holds the conversations that each provider's agent.Model
// must get through. A provider's tests supply a [Protocol] that refuses what
// the real service refuses. Only tests import this package.
package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A Protocol is the server's side of one provider's API, for one conversation.
// It is written from the provider's rules, and shares no code with the product.
type Protocol interface {
	// Read refuses what the provider would, and otherwise says what was asked.
	Read(r *http.Request, body string) (Request, error)
	// Write returns a reply as one body and as a stream's events. Each reply
	// carries reasoning, which Read then wants back, and reports [Usage].
	Write(reply Reply) (body string, events []string)
	// Error returns the body that goes with an error status.
	Error(status int, message string) string
}

// A Request is what a server was asked.
type Request struct {
	HTTP *http.Request
	Body string

	Stream    bool
	System    string
	Tools     []string // their names
	NoCalls   bool     // the tool choice is "none"
	MaxTokens int
	Arguments []string // of each call in the history
	Results   []string // of each call in the history
	Images    []string // in base64
	Reasoned  int      // turns that came back with their reasoning
}

// A Reply is one step of a server's script.
type Reply struct {
	Text            string
	Calls           []Call
	CutOff, Refused bool

	// Body or Events, if set, are sent in place of what the Protocol writes.
	Body   string
	Events []string

	Status int   // if set, the reply is an error, with Text as its message
	Break  Break // how the reply fails to arrive
}

// A Call is a model's call of a tool.
type Call struct{ Name, Arguments string }

// A Break is a way for a reply to end just short of its stop reason.
type Break int

// The ways to break off.
const (
	Reset Break = iota + 1 // the connection is cut
	Close                  // the response ends in good order
	Hang                   // nothing more comes until the client gives up
)

// A Server plays a script. The test fails if the Protocol refuses a request,
// or if the script is not played exactly.
type Server struct {
	URL     string
	Hanging chan struct{} // closed when a reply hangs

	t        *testing.T
	mu       sync.Mutex
	protocol Protocol
	script   []Reply
	requests []Request
}

// Serve starts a Server that lasts as long as the test.
func Serve(t *testing.T, protocol Protocol, script ...Reply) *Server {
	s := &Server{t: t, protocol: protocol, script: script, Hanging: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.handle))
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, s.script, "replies that were never asked for")
	})
	s.URL = server.URL
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the server has had no request")
	}
	return requests[len(requests)-1]
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	reply, stream := s.next(r)
	text := reply.Body
	w.Header().Set("Content-Type", "application/json")
	switch {
	case reply.Status != 0:
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(reply.Status)
	case stream:
		w.Header().Set("Content-Type", "text/event-stream")
		events := reply.Events
		if reply.Break != 0 {
			events = events[:len(events)-1]
		}
		text = strings.Join(events, "")
	case reply.Break != 0:
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		text = text[:len(text)-1]
	}
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
	switch reply.Break {
	case Reset:
		panic(http.ErrAbortHandler)
	case Hang:
		close(s.Hanging)
		<-r.Context().Done()
	}
}

// next checks r and returns its reply, written out.
func (s *Server) next(r *http.Request) (reply Reply, stream bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	var req Request
	if err == nil {
		req, err = s.protocol.Read(r, string(body))
	}
	if err == nil && len(s.script) == 0 {
		err = fmt.Errorf("the script ended after %d replies", len(s.requests))
	}
	if !assert.NoError(s.t, err, "the server refused %s", body) {
		return Reply{Status: http.StatusBadRequest, Body: s.protocol.Error(http.StatusBadRequest, err.Error())}, false
	}
	req.HTTP, req.Body = r, string(body)
	s.requests = append(s.requests, req)

	reply, s.script = s.script[0], s.script[1:]
	switch {
	case reply.Body != "" || reply.Events != nil:
	case reply.Status != 0:
		reply.Body = s.protocol.Error(reply.Status, reply.Text)
	default:
		reply.Body, reply.Events = s.protocol.Write(reply)
	}
	return reply, req.Stream
}
