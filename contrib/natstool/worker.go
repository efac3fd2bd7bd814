package natstool

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/tooltag/tooltag"
)

// maxBacklogBytes bounds the memory of waiting calls. Only the first part of a long one is held while it waits.
const maxBacklogBytes = 64 << 20

// worker queues, runs and answers the requests of one call to Serve.
type worker struct {
	registry *tooltag.Registry
	conn     *nats.Conn
	names    subjects
	options  Options
	id       string
	self     string // the subject for the later parts of long messages

	ctx      context.Context // the parent of every call's context
	abort    context.CancelFunc
	stopped  chan struct{}
	subs     []*nats.Subscription
	inFlight sync.WaitGroup

	mu           sync.Mutex
	jobs         map[string]*job // by the caller's inbox
	calls        int             // running or waiting
	runners      int             // goroutines that run calls
	idle         []chan *job     // of the runners that have none
	backlog      []*job
	backlogBytes int
	closed       bool
	// canceled holds, for this beat and the last, the cancellations that matched no job. They have a subscription of
	// their own, and so can overtake their calls.
	canceled [2]map[string]bool
}

// job is one request in a worker's hands.
type job struct {
	link
	inbox   string
	ctx     context.Context
	cancel  context.CancelFunc
	first   frame
	arrived time.Time

	tool     *tooltag.Definition // nil in a request for the catalog
	decision tooltag.Decision

	sending  sync.Mutex // a handler may report progress from any goroutine, even after it returns
	answered bool
}

func startWorker(ctx context.Context, registry *tooltag.Registry, conn *nats.Conn, names subjects, options Options) (*worker, error) {
	w := &worker{
		registry: registry, conn: conn, names: names, options: options, id: rand.Text(),
		stopped:  make(chan struct{}),
		jobs:     map[string]*job{},
		canceled: [2]map[string]bool{{}, {}},
	}
	w.self = names.worker(w.id)
	w.ctx, w.abort = context.WithCancel(ctx)
	for subject, handler := range map[string]nats.MsgHandler{w.self: w.onPart, names.cancel(): w.onCancel} {
		sub, err := conn.Subscribe(subject, handler)
		if err != nil {
			w.stop()
			return nil, fmt.Errorf("natstool: %w", err)
		}
		w.subs = append(w.subs, sub)
	}
	go everyBeat(w.stopped, w.tick)
	return w, nil
}

// finish refuses new requests and waits for the others. Once ctx ends it cancels them, and waits one more beat.
func (w *worker) finish(ctx context.Context) error {
	w.close()
	done := make(chan struct{})
	go func() {
		w.inFlight.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
	}
	w.mu.Lock()
	left := w.calls
	w.mu.Unlock()
	w.abort()
	select {
	case <-done:
	case <-time.After(beat):
	}
	if left == 0 {
		return nil
	}
	return fmt.Errorf("natstool: canceled the calls still in flight (%d) after the DrainTimeout of %v", left, w.options.DrainTimeout)
}

func (w *worker) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, next := range w.idle {
		close(next)
	}
	w.closed, w.idle = true, nil
}

func (w *worker) stop() {
	w.close()
	w.abort()
	close(w.stopped)
	for _, sub := range w.subs {
		_ = sub.Unsubscribe() // it fails only on a closed connection
	}
}

// tick tells callers that their calls are alive, except where it is the worker that waits for the caller: there a
// lost frame would otherwise leave each side waiting on the other.
func (w *worker) tick() {
	var alive []string
	w.mu.Lock()
	w.canceled = [2]map[string]bool{{}, w.canceled[0]}
	for inbox, j := range w.jobs {
		if silent, _ := j.tick(); silent == 0 && j.ctx.Err() == nil {
			alive = append(alive, inbox)
		}
	}
	w.mu.Unlock()
	for _, inbox := range alive {
		w.tell(inbox, kindAlive)
	}
}

// tell sends a signal. If it is lost, the caller finds out by the silence.
func (w *worker) tell(inbox string, k kind) { _ = w.conn.Publish(inbox, signal(k)) }

func (w *worker) onPart(m *nats.Msg) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.jobs[m.Reply]; j != nil {
		j.deliver(m)
	}
}

func (w *worker) onCancel(m *nats.Msg) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.jobs[string(m.Data)]; j != nil {
		j.cancel()
	} else {
		w.canceled[0][string(m.Data)] = true
	}
}

func (w *worker) callHandler(def tooltag.Definition) micro.HandlerFunc {
	return func(req micro.Request) {
		switch w.names.verb(req.Subject()) {
		case verbCall:
			w.accept(req, &job{tool: &def})
		case verbApproved:
			w.accept(req, &job{tool: &def, decision: tooltag.Approved})
		default:
			_ = req.Error("404", "not a tooltag subject", nil)
		}
	}
}

// catalogHandler answers outside the queue, so that a busy worker can still be discovered.
func (w *worker) catalogHandler(body []byte) micro.HandlerFunc {
	return func(req micro.Request) {
		if j := new(job); w.accept(req, j) {
			go func() {
				defer w.release(j)
				j.reply(j.ctx, kindReply, body)
			}()
		}
	}
}

// accept takes on a request, or tells its sender why not.
func (w *worker) accept(req micro.Request, j *job) bool {
	first, ok := parseFrame(req.Data(), "")
	if !ok || first.kind != kindRequest || req.Reply() == "" {
		_ = req.Error("400", "not a request from natstool.Connect", nil)
		return false
	}
	j.link = newLink(w.conn, w.self, req.Reply(), workerPatience)
	j.inbox, j.first, j.arrived = req.Reply(), first, time.Now()
	refusal, ok := w.admit(j)
	if !ok {
		w.tell(j.inbox, refusal)
	}
	return ok
}

func (w *worker) admit(j *job) (refusal kind, ok bool) {
	size, most := len(j.first.data), uint64(w.options.MaxCallBytes)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.jobs[j.inbox] != nil:
		return kindAlive, false // a copy of a request that is in hand
	case w.closed || w.canceled[0][j.inbox] || w.canceled[1][j.inbox]:
		return kindGone, false
	case j.first.rest > most || j.first.rest+uint64(size) > most:
		return kindTooLarge, false
	case j.tool != nil && (w.calls-w.options.Concurrency >= w.options.Backlog || w.backlogBytes+size > maxBacklogBytes):
		return kindBusy, false
	}
	j.ctx, j.cancel = context.WithCancel(w.ctx)
	w.jobs[j.inbox] = j
	w.inFlight.Add(1)
	if j.tool != nil {
		w.calls++
		w.schedule(j)
	}
	return 0, true
}

// schedule prefers the runner that finished last, whose stack is already grown and still in the processor's cache.
func (w *worker) schedule(j *job) {
	switch last := len(w.idle) - 1; {
	case last >= 0:
		w.idle[last] <- j
		w.idle = w.idle[:last]
	case w.runners < w.options.Concurrency:
		w.runners++
		next := make(chan *job, 1)
		next <- j
		go w.runAll(next)
	default:
		w.backlog = append(w.backlog, j)
		w.backlogBytes += len(j.first.data)
	}
}

// runAll is one runner. It ends with the worker.
func (w *worker) runAll(next chan *job) {
	var running *job
	defer func() {
		if running != nil { // runtime.Goexit, which would otherwise cost the worker a slot for good
			running.reply(running.ctx, kindReply, encodeFailure(tooltag.CodeInternalError, "The tool failed unexpectedly. The call may have run."))
			w.release(running)
			w.refill(next)
			go w.runAll(next)
		}
	}()
	for running = range next {
		w.run(running)
		w.release(running)
		running = nil
		w.refill(next)
	}
}

// refill gives a runner the oldest waiting call, or lets it rest.
func (w *worker) refill(next chan *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case len(w.backlog) > 0:
		j := w.backlog[0]
		w.backlog[0], w.backlog = nil, w.backlog[1:]
		w.backlogBytes -= len(j.first.data)
		next <- j
	case w.closed:
		close(next)
	default:
		w.idle = append(w.idle, next)
	}
}

func (w *worker) release(j *job) {
	j.cancel()
	w.mu.Lock()
	delete(w.jobs, j.inbox)
	if j.tool != nil {
		w.calls--
	}
	w.mu.Unlock()
	w.inFlight.Done()
}

// run takes a call from its first part to its reply.
func (w *worker) run(j *job) {
	body, err := j.assemble(j.ctx, j.first)
	req, ok := decodeRequest(body)
	ctx := req.traced(j.ctx)
	if req.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, j.arrived.Add(req.timeout))
		defer cancel()
	}
	if err != nil || !ok || ctx.Err() != nil || !w.offers(j.tool) {
		w.tell(j.inbox, kindGone)
		return
	}
	listening := tooltag.WithCallProgress(ctx, func(_ tooltag.Call, p tooltag.Progress) { j.reply(ctx, kindProgress, encodeProgress(p)) })
	res := w.registry.Dispatch(listening, tooltag.Call{ID: req.id, Name: j.tool.Name, Arguments: req.arguments, Decision: j.decision})
	j.reply(ctx, kindReply, encodeResult(res))
}

// offers reports whether the registry still has the tool, with the hints that the caller relies on. A call to what
// was read-only must not reach a write that has since taken its name.
func (w *worker) offers(def *tooltag.Definition) bool {
	tool, ok := w.registry.Lookup(def.Name)
	return ok && tool.Name() == def.Name && tool.Hints() == def.Hints
}

// reply sends a message to the caller; ctx bounds only the later parts of a long one. If that fails, the caller finds
// out by the silence.
func (j *job) reply(ctx context.Context, k kind, body []byte) {
	j.sending.Lock()
	defer j.sending.Unlock()
	if !j.answered {
		j.answered = k == kindReply
		_, _ = j.send(ctx, k, body)
	}
}
