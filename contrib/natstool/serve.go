package natstool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/tooltag/tooltag"
)

// Options tunes a worker. A nil *Options or a zero field means the default.
type Options struct {
	// Concurrency is the most calls that run at once. The default is 64.
	Concurrency int
	// Backlog is the most calls that wait for their turn. Past it, or past 64 MiB of waiting calls, a call is refused
	// as retryable. The default is 16,384.
	Backlog int
	// MaxCallBytes is the largest call that the worker takes in. The registry's own limit on arguments applies after
	// it. The default is 64 MiB.
	MaxCallBytes int
	// DrainTimeout is how long Serve waits for the calls in flight after its context ends, before it cancels them.
	// The default is 30 seconds.
	DrainTimeout time.Duration
}

func (o *Options) withDefaults() (Options, error) {
	given := *cmp.Or(o, &Options{})
	if min(given.Concurrency, given.Backlog, given.MaxCallBytes) < 0 || given.DrainTimeout < 0 {
		return Options{}, fmt.Errorf("natstool: no option may be negative: %+v", given)
	}
	return Options{
		Concurrency:  cmp.Or(given.Concurrency, 64),
		Backlog:      cmp.Or(given.Backlog, 16384),
		MaxCallBytes: cmp.Or(given.MaxCallBytes, 64<<20),
		DrainTimeout: cmp.Or(given.DrainTimeout, 30*time.Second),
	}, nil
}

// notice is how long a worker goes on taking calls after it says that it is leaving. In a cluster, a call that is on
// its way between nodes when the last subscriber goes is dropped with no word to the caller.
const notice = 100 * time.Millisecond

// Serve publishes the registry's tools as a NATS service, follows the registry's changes, and answers calls until ctx
// ends. Then it stops taking calls, finishes those that it has, and returns nil. It leaves conn open.
//
// Every call goes through the registry, so its checks and policies hold whatever the caller did. A handler's context
// has the values of ctx, and the caller's deadline, cancellation, progress callback and trace context.
//
// Serve returns an error if the broker denies its subscriptions, if conn closes, or if calls outlast
// [Options.DrainTimeout].
func Serve(ctx context.Context, registry *tooltag.Registry, conn *nats.Conn, service string, opts *Options) error {
	if registry == nil || conn == nil {
		return errors.New("natstool: Serve needs a registry and a connection")
	}
	names, err := subjectsOf(service)
	if err != nil {
		return err
	}
	options, err := opts.withDefaults()
	if err != nil {
		return err
	}
	before := conn.LastError()
	w, err := startWorker(context.WithoutCancel(ctx), registry, conn, names, options)
	if err != nil {
		return err
	}
	defer w.stop()
	s := &server{worker: w, presence: presence{worker: w.id}}
	err = s.run(ctx, before)
	return errors.Join(err, s.drain())
}

// server keeps a worker's service in step with its registry.
type server struct {
	*worker
	service  micro.Service // nil until the first catalog is published
	presence presence
}

func (s *server) run(ctx context.Context, before error) error {
	status := s.conn.StatusChanged(nats.CONNECTED, nats.CLOSED)
	defer s.conn.RemoveStatusListener(status)
	for ctx.Err() == nil {
		changed := s.registry.Changed()
		if err := s.publish(); err != nil {
			return err
		}
		s.flush()
		if err := denial(s.conn, before, `Subscription to "`+s.names.root(), s.names.ping()+`"`); err != nil {
			return fmt.Errorf("natstool: %w", err)
		}
		s.announce()
		if s.conn.IsClosed() {
			return fmt.Errorf("natstool: %w", nats.ErrConnectionClosed)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-status:
		}
	}
	return nil
}

// publish offers the registry's current tools. The services API cannot remove an endpoint, so a change starts a new
// service, and only then stops the old one: a tool that is in both has no gap.
func (s *server) publish() error {
	tools, err := newCatalog(s.registry.Tools())
	if err != nil || tools.digest == s.presence.catalog {
		return err
	}
	s.become(tools.digest)
	service, err := micro.AddService(s.conn, micro.Config{
		Name:        s.names.service,
		Version:     protocolVersion + ".0.0",
		Description: "Tools served by tooltag",
		Metadata:    s.presence.metadata(),
	})
	if err != nil {
		return fmt.Errorf("natstool: %w", err)
	}
	previous := s.service
	s.service = service
	if previous != nil {
		defer previous.Stop() //nolint:errcheck // it fails only on a closed connection, which run reports
	}
	for _, l := range tools.listings {
		subject := s.names.call("*", l.Definition.Name, l.Revision)
		if err := service.AddEndpoint(l.Definition.Name, s.callHandler(l.Definition), micro.WithEndpointSubject(subject)); err != nil {
			return fmt.Errorf("natstool: %w", err)
		}
	}
	// Last, so that whoever has the definitions can call them.
	subject := s.names.tools(tools.digest)
	if err := service.AddEndpoint("tooltag-definitions", s.catalogHandler(tools.body), micro.WithEndpointSubject(subject)); err != nil {
		return fmt.Errorf("natstool: %w", err)
	}
	return nil
}

func (s *server) become(catalog string) {
	s.presence.catalog = catalog
	s.presence.since = max(s.presence.since+1, time.Now().UnixNano())
}

// announce tells callers what their next survey would, so that they need not wait for it.
func (s *server) announce() {
	body, _ := json.Marshal(micro.ServiceIdentity{Name: s.names.service, Metadata: s.presence.metadata()})
	_ = s.conn.Publish(s.names.changed(), body) // the survey makes up for a lost announcement
}

// flush waits until the broker has everything sent so far, if there is a broker to wait for.
func (s *server) flush() {
	if s.conn.IsConnected() {
		_ = s.conn.FlushTimeout(callerPatience * beat) // a failure is a lost connection, which nats.go mends or closes
	}
}

// drain leaves the queue group and finishes the calls that the worker has been given.
func (s *server) drain() error {
	if s.service == nil {
		return nil
	}
	s.become("")
	s.announce()
	s.flush()
	time.Sleep(notice)
	ctx, cancel := context.WithTimeout(context.Background(), s.options.DrainTimeout)
	defer cancel()
	_ = s.service.Stop() // it fails only on a closed connection
	s.flush()

	// Stop returns before its subscriptions have handed over the messages that they hold.
	handedOver := make(chan struct{})
	if s.conn.Barrier(func() { close(handedOver) }) == nil {
		select {
		case <-handedOver:
		case <-ctx.Done():
		}
	}
	defer s.flush()
	return s.finish(ctx)
}
