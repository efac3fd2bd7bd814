package natstool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/tooltag/tooltag"
)

const (
	surveyInterval = 2 * time.Second
	// gather is how long the other workers get to answer a survey once one has. It also spaces the extra surveys
	// that calls ask for when they find no worker.
	gather = 50 * time.Millisecond
	// firstWorkerWait is how long Connect waits for a service that has no worker yet.
	firstWorkerWait = 2 * time.Second
)

// Connect adds the tools of a service's workers to the registry, with the given options, and keeps them current as
// workers come, change and go. ctx bounds only the first discovery. If no worker answers within two seconds, Connect
// succeeds, and the tools appear when one does. While a service has no worker at all, its last tools stay registered
// and calls to them fail as retryable.
//
// A service with no worker, as when its name is mistyped, and tools that cannot be added later bring a warning. It
// goes to the [tooltag.Logger] of the options or the registry, or else to slog's default.
//
// Close removes the tools. It lets the calls in flight finish, without waiting for them, and leaves conn open.
func Connect(ctx context.Context, registry *tooltag.Registry, conn *nats.Conn, service string, opts ...tooltag.Option) (io.Closer, error) {
	if registry == nil || conn == nil {
		return nil, errors.New("natstool: Connect needs a registry and a connection")
	}
	names, err := subjectsOf(service)
	if err != nil {
		return nil, err
	}
	before := conn.LastError()
	c, err := newClient(conn, names)
	if err != nil {
		return nil, err
	}
	f := &follower{
		remote:   &remote{client: c, resurvey: make(chan struct{}, 1)},
		source:   registry.NewSource("nats:"+service, opts...),
		fleet:    fleet{members: map[string]*member{}, catalogs: map[string][]listing{}},
		fetching: map[string]bool{},
		answers:  make(chan presence),
		fetched:  make(chan fetch),
		status:   conn.StatusChanged(nats.CONNECTED),
		surveys:  time.NewTicker(surveyInterval),
		inbox:    conn.NewInbox(),
	}
	f.log = cmp.Or(f.source.Logger(), slog.Default()).With("service", service) // a warning is the only sign of missing tools
	f.ctx, f.stop = context.WithCancel(context.Background())
	if err := f.discover(ctx, before); err != nil {
		f.release()
		return nil, fmt.Errorf("natstool: connecting to %s: %w", service, err)
	}
	f.running.Go(func() {
		for f.step(f.ctx, nil) == nil {
			if err := f.register(); err != nil {
				f.log.Warn("natstool: cannot update the tools", "error", err)
			}
		}
	})
	return f, nil
}

// follower keeps a registry in step with a service's workers. One goroutine at a time runs its steps.
type follower struct {
	*remote
	source *tooltag.Source
	log    *slog.Logger
	fleet  fleet

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closing sync.Once

	inbox      string
	subs       []*nats.Subscription
	answers    chan presence
	fetched    chan fetch
	status     chan nats.Status
	surveys    *time.Ticker
	lastSurvey time.Time

	fetching   map[string]bool // by digest
	wanted     []listing       // the tools to show
	stale      bool            // the registry has yet to get them
	fetchError error           // of the latest fetch
}

// fetch is the outcome of asking for a catalog.
type fetch struct {
	digest   string
	listings []listing
	err      error
}

// Close implements io.Closer.
func (f *follower) Close() (err error) {
	f.closing.Do(func() {
		f.release()
		err = f.source.Set(nil)
	})
	return err
}

func (f *follower) release() {
	f.stop()
	f.running.Wait()
	f.surveys.Stop()
	f.conn.RemoveStatusListener(f.status)
	for _, sub := range f.subs {
		_ = sub.Unsubscribe() // it fails only on a closed connection
	}
	f.close()
}

// discover finds the workers that are there now, and registers their tools.
func (f *follower) discover(ctx context.Context, before error) error {
	for _, subject := range []string{f.inbox, f.names.changed()} {
		sub, err := f.conn.Subscribe(subject, f.onPresence)
		if err != nil {
			return err
		}
		f.subs = append(f.subs, sub)
	}
	f.survey()
	// In a cluster, a worker that starts along with the caller can miss its first survey, and it the announcement.
	ticker := time.NewTicker(gather)
	defer ticker.Stop()
	start := time.Now()
	var found time.Time
	for {
		if err := f.step(ctx, ticker.C); err != nil {
			return err
		}
		if err := denial(f.conn, before, f.inbox, f.client.inbox, f.names.changed(), f.names.tools(""), f.names.ping()+`"`); err != nil {
			return err
		}
		if found.IsZero() && len(f.fleet.catalogs) > 0 {
			found = time.Now()
		}
		if len(f.fetching) > 0 {
			continue
		}
		if found.IsZero() && time.Since(start) >= firstWorkerWait {
			if f.fetchError != nil {
				return fmt.Errorf("fetching its tools: %w", f.fetchError)
			}
			f.log.Warn("natstool: no worker answered; check the service's name, or its tools will appear when one starts",
				"connected", f.conn.IsConnected())
			break
		}
		if !found.IsZero() && time.Since(found) >= gather {
			break
		}
	}
	return f.register()
}

// step waits for one event and acts on it. Each tick of again brings an extra survey.
func (f *follower) step(ctx context.Context, again <-chan time.Time) error {
	news := false
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-again:
		f.survey()
	case <-f.status:
		f.survey()
	case <-f.resurvey:
		if time.Since(f.lastSurvey) >= gather {
			f.survey()
		}
	case <-f.surveys.C:
		if f.conn.IsClosed() {
			return nats.ErrConnectionClosed
		}
		news = f.survey() && f.fleet.age()
	case p := <-f.answers:
		news = f.fleet.observe(p)
		f.fetchIfNew(f.fleet.members[p.worker].catalog)
	case got := <-f.fetched:
		delete(f.fetching, got.digest)
		f.fetchError = got.err
		if news = got.err == nil; news {
			f.fleet.catalogs[got.digest] = got.listings
		} else if f.ctx.Err() == nil && !errors.Is(got.err, errNoWorker) { // a worker may change or go at any time
			f.log.Warn("natstool: cannot fetch a worker's tools", "error", got.err)
		}
	}
	if news {
		f.reroute()
	}
	return nil
}

// survey asks every worker to answer, and reports whether it could.
func (f *follower) survey() bool {
	f.lastSurvey = time.Now()
	return f.conn.IsConnected() && f.conn.PublishRequest(f.names.ping(), f.inbox, nil) == nil
}

// onPresence takes answers to surveys and announcements alike.
func (f *follower) onPresence(m *nats.Msg) {
	var identity micro.ServiceIdentity
	if json.Unmarshal(m.Data, &identity) != nil {
		return
	}
	if p, ok := parsePresence(identity.Metadata); ok {
		select {
		case f.answers <- p:
		case <-f.ctx.Done():
		}
	}
}

func (f *follower) fetchIfNew(digest string) {
	if _, have := f.fleet.catalogs[digest]; have || digest == "" || f.fetching[digest] {
		return
	}
	f.fetching[digest] = true
	f.running.Go(func() {
		body, err := untilTaken(f.ctx, func() ([]byte, error) { return f.request(f.ctx, f.names.tools(digest), nil) })
		got := fetch{digest: digest, err: err}
		if err == nil {
			got.listings, got.err = parseListings(body)
		}
		select {
		case f.fetched <- got:
		case <-f.ctx.Done():
		}
	})
}

// reroute works out, from the fleet, where calls go and which tools to show.
func (f *follower) reroute() {
	tools, serving := f.fleet.offers()
	f.setRoutes(tools)
	if !serving {
		return // a model should hear "try again", not "no such tool"
	}
	wanted := make([]listing, len(tools))
	for i, revisions := range tools {
		wanted[i] = revisions[0].listing
	}
	if !slices.EqualFunc(wanted, f.wanted, func(a, b listing) bool { return a.Revision == b.Revision }) {
		f.wanted, f.stale = wanted, true
	}
}

func (f *follower) register() error {
	if !f.stale {
		return nil
	}
	f.stale = false
	tools := make([]*tooltag.Tool, len(f.wanted))
	for i, l := range f.wanted {
		tools[i] = f.tool(l)
	}
	return f.source.Set(tools)
}
