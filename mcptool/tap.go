package mcptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/tooltag/tooltag"
)

// A tap reads a server's messages at the transport, before the SDK rounds their numbers and loses their key order.
// It also knows whether a request can have reached the server.
type tap struct {
	mu      sync.Mutex
	serial  int
	byID    map[jsonrpc.ID]*exchange
	byToken map[int]*exchange
}

// An exchange is one use of the SDK's client. It is several requests if the server asks questions in between.
type exchange struct {
	token    int // for progress
	progress chan tooltag.Progress
	over     chan struct{}

	// The tap's lock guards these.
	id       jsonrpc.ID // of the latest request
	requests int        // that may have reached the server
	answer   *jsonrpc.Response
}

type exchangeKey struct{}

var errUnfinished = errors.New("the server gave no result, or asked for more than the yes or no that Confirm gives if it is set")

// An outcome is what came of an exchange.
type outcome struct {
	result  json.RawMessage // as the server wrote it
	err     error           // if there is no result
	reached bool            // the server may have acted on it
}

// do runs send, which must make its request through the SDK with the context and progress token that it is given.
// It passes on progress, and returns when ctx or the session ends even if send is stuck in a write.
func (s *session) do(ctx context.Context, send func(ctx context.Context, token int) error) outcome {
	ex := s.begin()
	sending, cancel := context.WithCancel(context.WithValue(ctx, exchangeKey{}, ex))
	sent := make(chan error, 1)
	go func() { sent <- send(sending, ex.token) }()

	var err error
	for waiting := true; waiting; {
		select {
		case p := <-ex.progress:
			tooltag.ReportProgress(ctx, p)
		case err = <-sent:
			waiting = false
		case <-ctx.Done():
			waiting = false
		case <-s.ctx.Done():
			waiting = false
		}
	}
	for len(ex.progress) > 0 && ctx.Err() == nil {
		tooltag.ReportProgress(ctx, <-ex.progress)
	}

	cancel() // first, since the SDK drops the connection over a refused write whose context is still live
	answer, reached := s.finish(ex)
	out := outcome{reached: reached}
	switch {
	case answer != nil && answer.Error != nil:
		out.err = answer.Error
	case answer != nil && isFinal(answer.Result):
		out.result = answer.Result // even if the SDK could not read it
	case ctx.Err() != nil:
		out.err = context.Cause(ctx)
	case answer != nil && s.ctx.Err() == nil:
		out.err = fmt.Errorf("%w (%w)", errUnfinished, cmp.Or(err, errors.ErrUnsupported))
	case err != nil && !errors.Is(err, context.Canceled):
		out.err = err
	case s.ctx.Err() != nil:
		out.err = context.Cause(s.ctx)
	default:
		out.err = errLost
	}
	return out
}

// isFinal reports whether a result is more than a question back to the client.
func isFinal(result json.RawMessage) bool {
	var r struct {
		Type      string         `json:"resultType"`
		Questions map[string]any `json:"inputRequests"`
	}
	return decode(result, &r) == nil && (r.Type == "" || r.Type == "complete") && len(r.Questions) == 0
}

func (t *tap) begin() *exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID, t.byToken = map[jsonrpc.ID]*exchange{}, map[int]*exchange{}
	}
	t.serial++
	ex := &exchange{token: t.serial, progress: make(chan tooltag.Progress, 16), over: make(chan struct{})}
	t.byToken[ex.token] = ex
	return ex
}

func (t *tap) finish(ex *exchange) (answer *jsonrpc.Response, reached bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(ex.over)
	delete(t.byID, ex.id)
	delete(t.byToken, ex.token)
	return ex.answer, ex.requests > 0
}

// sending must be called before a message is written. It returns the message's exchange, if it is a request of one.
// It refuses a request whose caller has been told that it was not sent.
func (t *tap) sending(ctx context.Context, msg jsonrpc.Message) (*exchange, error) {
	ex, _ := ctx.Value(exchangeKey{}).(*exchange)
	req, _ := msg.(*jsonrpc.Request)
	if ex == nil || req == nil || !req.IsCall() {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byToken[ex.token] != ex {
		return nil, context.Canceled
	}
	delete(t.byID, ex.id)
	ex.id, ex.answer = req.ID, nil
	ex.requests++
	t.byID[req.ID] = ex
	return ex, nil
}

// unsent records that the server certainly did not act on the latest request.
func (t *tap) unsent(ex *exchange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ex != nil {
		ex.requests--
	}
}

func (t *tap) answered(ex *exchange) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return ex != nil && ex.answer != nil
}

// received must be called before the SDK is given a message.
func (t *tap) received(msg jsonrpc.Message) {
	switch msg := msg.(type) {
	case *jsonrpc.Response:
		t.mu.Lock()
		defer t.mu.Unlock()
		if ex := t.byID[msg.ID]; ex != nil {
			ex.answer = msg
		}
	case *jsonrpc.Request:
		// The SDK would deliver progress too, but perhaps after the result.
		var p struct {
			Token    int     `json:"progressToken"`
			Progress float64 `json:"progress"`
			Total    float64 `json:"total"`
			Message  string  `json:"message"`
		}
		if msg.Method != methodProgress || decode(msg.Params, &p) != nil {
			return
		}
		t.mu.Lock()
		ex := t.byToken[p.Token]
		t.mu.Unlock()
		if ex != nil {
			select {
			case ex.progress <- tooltag.Progress{Done: p.Progress, Total: p.Total, Message: p.Message}:
			case <-ex.over:
			}
		}
	}
}
