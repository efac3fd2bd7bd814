package natstool_test

import (
	"context"
	"encoding/json"
	"log"
	"log/slog"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

func TestBadSetupIsRefused(t *testing.T) {
	b := startBroker(t, server.Options{})
	conn, registry := b.dial(t), registryOf(t, echo())
	for _, name := range []string{"", "a.b", "*", ">", "a b", "a\r\n"} {
		assert.ErrorContains(t, natstool.Serve(t.Context(), registry, conn, name, nil), "service name")
		_, err := natstool.Connect(t.Context(), registry, conn, name)
		assert.ErrorContains(t, err, "service name")
	}
	assert.ErrorContains(t, natstool.Serve(t.Context(), registry, nil, service, nil), "connection")
	assert.ErrorContains(t, natstool.Serve(t.Context(), registry, conn, service, &natstool.Options{Concurrency: -1}), "negative")

	b.serve(t, echo())
	_, err := natstool.Connect(t.Context(), registry, conn, service)
	assert.ErrorContains(t, err, "echo", "the name is taken")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = natstool.Connect(ctx, tooltag.NewRegistry(), conn, service)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, conn.NumSubscriptions())

	conn.Close()
	assert.ErrorIs(t, natstool.Serve(t.Context(), registry, conn, service, nil), nats.ErrConnectionClosed)
	_, err = natstool.Connect(t.Context(), registry, conn, service)
	assert.ErrorIs(t, err, nats.ErrConnectionClosed)
}

// logLines is a log that a test can wait on.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) { l <- string(line); return len(line), nil }

func TestMissingToolsBringAWarning(t *testing.T) {
	fallback, chosen := make(logLines, 100), make(logLines, 100)
	defer log.SetOutput(log.Writer())
	log.SetOutput(fallback) // where slog's default logger writes

	b := startBroker(t, server.Options{})
	conn := b.dial(t)
	var wg sync.WaitGroup
	for name, registry := range map[string]*tooltag.Registry{
		service:  registryOf(t, echo()),
		"logged": tooltag.NewRegistry(tooltag.Logger(slog.New(slog.NewTextHandler(chosen, nil)))),
		"quiet":  tooltag.NewRegistry(tooltag.Logger(slog.New(slog.DiscardHandler))),
	} {
		wg.Go(func() {
			if closer, err := natstool.Connect(t.Context(), registry, conn, name); assert.NoError(t, err) {
				t.Cleanup(func() { _ = closer.Close() })
			}
		})
	}
	wg.Wait()
	assert.Regexp(t, "WARN.*no worker.*service=logged", receive(t, chosen))
	assert.Regexp(t, "WARN.*no worker.*service=shop", receive(t, fallback))
	assert.Empty(t, fallback)

	b.serve(t, echo()) // too late for Connect to say that the name is taken
	assert.Regexp(t, "WARN.*cannot update.*service=shop.*echo", receive(t, fallback))
}

func TestAWorkerIsAnOrdinaryNATSService(t *testing.T) {
	b := startBroker(t, server.Options{})
	conn := b.serve(t, echo()).conn
	reply, err := conn.Request("$SRV.INFO."+service, nil, eventually)
	require.NoError(t, err)
	var info micro.Info
	require.NoError(t, json.Unmarshal(reply.Data, &info))
	endpoint := info.Endpoints[0]
	assert.Equal(t, "echo", endpoint.Name)
	assert.Equal(t, micro.DefaultQueueGroup, endpoint.QueueGroup)
	require.Regexp(t, `^tooltag\.shop\.\*\.echo\.[0-9a-f]{16}$`, endpoint.Subject)

	// Someone trying the subject by hand gets an error, and the worker goes on.
	for _, body := range []string{"", `{"text":"hi"}`} {
		reply, err = conn.Request("tooltag.shop.call"+endpoint.Subject[len("tooltag.shop.*"):], []byte(body), eventually)
		require.NoError(t, err)
		assert.Equal(t, "400", reply.Header.Get(micro.ErrorCodeHeader))
	}
	require.NoError(t, b.connect(t).Invoke(t.Context(), "echo", text{"hi"}).Err())
}

func TestToolsFollowTheWorkers(t *testing.T) {
	t.Parallel()
	b := startBroker(t, server.Options{})
	remote := b.connect(t)
	assert.Empty(t, remote.Tools())

	registry := registryOf(t, constant("a", "a"))
	first := serveOn(t, b.dial(t), registry, nil)
	awaitTools(t, remote, "a")
	require.NoError(t, registry.Replace([]string{"a"}, constant("b", "b")))
	awaitTools(t, remote, "b")

	second := b.serve(t, constant("c", "c"))
	awaitTools(t, remote, "b", "c")
	for range 10 { // each call goes to a worker that has the tool
		requireText(t, "b", remote.Invoke(t.Context(), "b", nil))
		requireText(t, "c", remote.Invoke(t.Context(), "c", nil))
	}
	require.NoError(t, second.stop())
	awaitTools(t, remote, "b")

	require.NoError(t, first.stop())
	requireError(t, remote.Invoke(t.Context(), "b", nil), tooltag.CodeNetworkError, true, "did not run")
	b.serve(t, constant("b", "back"))
	until(t, func() bool { return remote.Invoke(t.Context(), "b", nil).Text() == "back" })
}

// keepCalling calls a tool from several goroutines, and fails the test if any call fails. The function that it returns
// waits for some more calls.
func keepCalling(t *testing.T, remote *tooltag.Registry, name string) (more func(), stop func()) {
	var calls atomic.Int64
	var stopped atomic.Bool
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for !stopped.Load() && calls.Add(1) < 1_000_000 && assert.NoError(t, remote.Invoke(context.Background(), name, nil).Err()) {
				time.Sleep(time.Millisecond)
			}
		})
	}
	stop = func() { stopped.Store(true); wg.Wait() }
	t.Cleanup(stop)
	return func() {
		target := calls.Load() + 50
		until(t, func() bool { return calls.Load() >= target })
	}, stop
}

func TestAChangeToTheRegistryLosesNoCall(t *testing.T) {
	b := startBroker(t, server.Options{})
	registry := registryOf(t, constant("steady", "yes"))
	serveOn(t, b.dial(t), registry, nil)
	remote := b.connect(t)
	more, _ := keepCalling(t, remote, "steady")
	for range 5 {
		require.NoError(t, registry.Register(echo()))
		more()
		require.NoError(t, registry.Replace([]string{"echo"}, nil))
		more()
	}
	awaitTools(t, remote, "steady")
}

func versioned(version, schema string, hints tooltag.Hints) *tooltag.Tool {
	def := tooltag.Definition{Name: "quote", Description: "Quotes", Version: version, InputSchema: json.RawMessage(schema), Hints: hints}
	return tooltag.Raw(def, func(context.Context, tooltag.Call) (any, error) { return version, nil })
}

const (
	oldSchema = `{"type":"object","properties":{}}`
	newSchema = `{"type":"object","properties":{"currency":{"type":"string"}}}`
)

func awaitVersion(t *testing.T, remote *tooltag.Registry, want string) {
	t.Helper()
	until(t, func() bool {
		tool, ok := remote.Lookup("quote")
		return ok && tool.Definition().Version == want
	})
}

func TestRollingDeployOnACluster(t *testing.T) {
	nodes := startCluster(t)
	v1, v2 := versioned("1.9.0", oldSchema, tooltag.Hints{}), versioned("1.10.0", newSchema, tooltag.Hints{})
	old := []served{nodes[0].serve(t, v1), nodes[1].serve(t, v1)}
	remote := nodes[2].connect(t)
	snapshot := registryOf(t, remote.Tools())
	more, stop := keepCalling(t, remote, "quote")

	nodes[0].serve(t, v2)
	more()
	require.NoError(t, old[0].stop())
	awaitVersion(t, remote, "1.10.0")
	until(t, func() bool { return snapshot.Invoke(t.Context(), "quote", nil).Text() == "1.9.0" }) // news of old[1] may lag
	for range 20 {                                                                                // both versions are up, and each gets the calls made for it
		requireText(t, "1.10.0", remote.Invoke(t.Context(), "quote", `{"currency":"EUR"}`))
		requireText(t, "1.9.0", snapshot.Invoke(t.Context(), "quote", nil))
	}
	moreOld, stopOld := keepCalling(t, snapshot, "quote")
	nodes[1].serve(t, v2)
	require.NoError(t, old[1].stop())
	more()
	moreOld()
	stop()
	stopOld()
	requireText(t, "1.10.0", snapshot.Invoke(t.Context(), "quote", nil))
}

func TestTheVersionOfMostWorkersIsShown(t *testing.T) {
	b := startBroker(t, server.Options{})
	v1, v2 := versioned("1.0.0", oldSchema, tooltag.Hints{}), versioned("2.0.0", newSchema, tooltag.Hints{})
	canary := b.serve(t, v2)
	b.serve(t, v1)
	remote := b.connect(t)
	awaitVersion(t, remote, "2.0.0")
	extra := b.serve(t, v1)
	awaitVersion(t, remote, "1.0.0")
	require.NoError(t, extra.stop())
	awaitVersion(t, remote, "2.0.0")
	require.NoError(t, canary.stop())
	awaitVersion(t, remote, "1.0.0")
}

func TestACallToAReadNeverReachesAWrite(t *testing.T) {
	b := startBroker(t, server.Options{})
	old := b.serve(t, versioned("1.0.0", oldSchema, tooltag.Hints{ReadOnly: true}))
	remote := b.connect(t)
	snapshot := registryOf(t, remote.Tools())
	b.serve(t, versioned("2.0.0", oldSchema, tooltag.Hints{Destructive: true}))
	require.NoError(t, old.stop())
	awaitVersion(t, remote, "2.0.0")
	requireError(t, snapshot.Invoke(t.Context(), "quote", nil), tooltag.CodeNetworkError, true, "did not run")
}

func TestShutdownDrains(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	w := serveOn(t, b.dial(t), registryOf(t, g.tool("wait"), echo()), &natstool.Options{Concurrency: 1, DrainTimeout: math.MaxInt64})
	remote := b.connect(t)
	watcher, sent := b.dial(t), make(chan *nats.Msg, 2)
	_, err := watcher.ChanSubscribe("tooltag.shop.call.wait.*", sent)
	require.NoError(t, err)
	require.NoError(t, watcher.Flush())
	running, waiting := invokeAsync(t.Context(), remote, "wait"), invokeAsync(t.Context(), remote, "wait")
	handler := receive(t, g.entered)
	receive(t, sent)
	receive(t, sent)

	stopped := make(chan error, 1)
	go func() {
		err := w.stop()
		w.conn.Close()
		stopped <- err
	}()
	until(t, func() bool { return w.conn.NumSubscriptions() <= 2 })
	requireError(t, remote.Invoke(t.Context(), "echo", text{}), tooltag.CodeNetworkError, true, "did not run")
	require.NoError(t, handler.Err())
	require.Empty(t, stopped)

	close(g.open)
	requireText(t, "through", receive(t, running))
	requireText(t, "through", receive(t, waiting))
	require.NoError(t, receive(t, stopped))
}

func TestTheLastWorkerOfAClusterLeavesNoCallInDoubt(t *testing.T) {
	var ran, succeeded atomic.Int64
	nodes := startCluster(t)
	w := nodes[0].serve(t, tooltag.Func("write", "Writes", func(context.Context, none) (int64, error) { return ran.Add(1), nil }))
	remote := nodes[1].connect(t)
	awaitTools(t, remote, "write")
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			for range 100_000 {
				if res := remote.Invoke(t.Context(), "write", nil); !res.Success {
					assert.Contains(t, res.Text(), "did not run")
					return
				}
				succeeded.Add(1)
			}
		})
	}
	until(t, func() bool { return ran.Load() > 200 })
	require.NoError(t, w.stop())
	wg.Wait()
	assert.Equal(t, ran.Load(), succeeded.Load())
}

func TestDrainTimeoutCancelsWhatIsLeft(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	w := serveOn(t, b.dial(t), registryOf(t, g.tool("wait")), &natstool.Options{DrainTimeout: time.Millisecond})
	result := invokeAsync(t.Context(), b.connect(t), "wait")
	receive(t, g.entered)
	assert.ErrorContains(t, w.stop(), "DrainTimeout")
	requireError(t, receive(t, result), tooltag.CodeCanceled, false, "")
}

func TestCloseRemovesToolsAndLetsCallsFinish(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	b.serve(t, g.tool("wait"))
	conn, remote := b.dial(t), registryOf(t, echo())
	closer, err := natstool.Connect(t.Context(), remote, conn, service)
	require.NoError(t, err)
	snapshot := registryOf(t, remote.Tools())
	result := invokeAsync(t.Context(), remote, "wait")
	receive(t, g.entered)

	require.NoError(t, closer.Close())
	require.NoError(t, closer.Close())
	awaitTools(t, remote, "echo")
	requireError(t, snapshot.Invoke(t.Context(), "wait", nil), tooltag.CodeNetworkError, false, "closed")
	close(g.open)
	requireText(t, "through", receive(t, result))
	assert.Zero(t, conn.NumSubscriptions())
}

func TestServeEndsWithItsConnection(t *testing.T) {
	b := startBroker(t, server.Options{})
	conn, done := b.dial(t), make(chan error)
	go func() { done <- natstool.Serve(t.Context(), registryOf(t, echo()), conn, service, nil) }()
	awaitTools(t, b.connect(t), "echo")
	conn.Close()
	assert.ErrorIs(t, receive(t, done), nats.ErrConnectionClosed)
}

func TestBothSidesSurviveABrokerRestart(t *testing.T) {
	g := newGate()
	b := startBroker(t, server.Options{})
	registry := registryOf(t, g.tool("wait"), echo())
	w := serveOn(t, b.dial(t), registry, nil)
	conn := b.dial(t)
	remote := connectOn(t, conn)
	result := invokeAsync(t.Context(), remote, "wait")
	receive(t, g.entered)

	b.stop()
	until(t, func() bool { return conn.IsReconnecting() && w.conn.IsReconnecting() })
	requireError(t, remote.Invoke(t.Context(), "wait", nil), tooltag.CodeNetworkError, true, "did not run")
	require.NoError(t, registry.Register(constant("new", "new")))
	b.start(t)

	awaitTools(t, remote, "wait", "echo", "new")
	requireText(t, "new", remote.Invoke(t.Context(), "new", nil))
	close(g.open)
	requireText(t, "through", receive(t, result))
	assert.Empty(t, g.entered, "the refused call was sent after all")
}

// The cases share one test because each must sit through several seconds of silence.
func TestSilence(t *testing.T) {
	t.Parallel()
	b := startBroker(t, server.Options{})
	doomed, healthy := newGate(), newGate()
	idempotent := tooltag.WithHints(tooltag.Hints{Idempotent: true})
	w := serveOn(t, b.dial(t), registryOf(t, doomed.tool("write"), doomed.tool("read", readOnly()), doomed.tool("put", idempotent), echo()),
		&natstool.Options{Concurrency: 4})
	b.serve(t, healthy.tool("slow"))
	plain, retrying := b.connect(t), b.connect(t, tooltag.Retry(tooltag.RetryPolicy{Attempts: 3}))
	awaitTools(t, plain, "write", "read", "put", "echo", "slow")
	awaitTools(t, retrying, "write", "read", "put", "echo", "slow")

	slow := invokeAsync(t.Context(), plain, "slow")
	receive(t, healthy.entered)
	read := invokeAsync(t.Context(), plain, "read")
	retried := map[string]<-chan tooltag.ToolResult{}
	for _, name := range []string{"write", "read", "put"} {
		retried[name] = invokeAsync(t.Context(), retrying, name)
	}
	for range 4 {
		receive(t, doomed.entered)
	}
	halfSent := make(chan tooltag.ToolResult, 1) // the worker is full, so it takes only the first part
	go func() { halfSent <- plain.Invoke(t.Context(), "echo", text{strings.Repeat("a", 300_000)}) }()
	until(t, func() bool { return w.conn.Stats().InBytes > 200_000 })
	clients := b.NumClients()
	w.conn.Close()
	close(doomed.open)
	until(t, func() bool { return b.NumClients() < clients })
	requireError(t, plain.Invoke(t.Context(), "echo", text{}), tooltag.CodeNetworkError, true, "did not run")
	again := newGate()
	close(again.open)
	b.serve(t, again.tool("write"), again.tool("read", readOnly()), again.tool("put", idempotent))

	write := receive(t, retried["write"])
	requireError(t, write, tooltag.CodeNetworkError, false, "may have run")
	assert.Equal(t, map[string]any{"mayHaveRun": true}, write.Error.Details)
	requireError(t, receive(t, halfSent), tooltag.CodeNetworkError, true, "did not run")
	requireError(t, receive(t, read), tooltag.CodeNetworkError, true, "may have run")
	requireText(t, "through", receive(t, retried["read"]))
	requireText(t, "through", receive(t, retried["put"]))
	assert.Len(t, again.entered, 2)

	awaitTools(t, plain, "write", "read", "put", "slow")
	close(healthy.open)
	requireText(t, "through", receive(t, slow))
}

// The permissions are those of docs/workers.md.
func TestCredentialsDecideWhoMayCallAndApprove(t *testing.T) {
	t.Parallel()
	user := func(name string, publish, subscribe []string) *server.User {
		return &server.User{Username: name, Password: "test", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: subscribe},
		}}
	}
	caller := func(name string, calls ...string) *server.User {
		return user(name, append(calls, "$SRV.PING.shop", "tooltag.shop.tools.*", "tooltag.shop.worker.*", "tooltag.shop.cancel"),
			[]string{"_INBOX." + name + ".>", "tooltag.shop.changed"})
	}
	b := startBroker(t, server.Options{MaxPayload: 512, Users: []*server.User{
		user("worker", []string{"_INBOX.>", "tooltag.shop.changed"}, []string{"tooltag.shop.>", "$SRV.>"}),
		caller("admin", "tooltag.shop.call.>", "tooltag.shop.approved.>"),
		caller("reader", "tooltag.shop.call.echo.*", "tooltag.shop.call.remove.*"),
		user("stranger", []string{"other"}, []string{"other"}),
	}})
	as := func(name string) *nats.Conn {
		return b.dial(t, nats.UserInfo(name, "test"), nats.CustomInboxPrefix("_INBOX."+name))
	}
	g := newGate()
	close(g.open)
	registry := registryOf(t, echo(), g.tool("write"), g.tool("remove", tooltag.WithHints(tooltag.Hints{Approval: true})))
	serveOn(t, as("worker"), registry, nil)

	approved := tooltag.Call{Name: "remove", Decision: tooltag.Approved}
	reader := connectOn(t, as("reader"))
	require.NoError(t, reader.Invoke(t.Context(), "echo", text{string(make([]byte, 1000))}).Err())
	write := invokeAsync(t.Context(), connectOn(t, as("reader")), "write")
	requireError(t, reader.Dispatch(t.Context(), approved), tooltag.CodeAuthFailed, false, "did not run")
	requireError(t, receive(t, write), tooltag.CodeAuthFailed, false, "did not run")
	assert.Empty(t, g.entered)
	requireText(t, "through", connectOn(t, as("admin")).Dispatch(t.Context(), approved))

	_, err := natstool.Connect(t.Context(), tooltag.NewRegistry(), as("stranger"), service)
	assert.ErrorIs(t, err, nats.ErrPermissionViolation)
	assert.ErrorIs(t, natstool.Serve(t.Context(), registry, as("stranger"), service, nil), nats.ErrPermissionViolation)
}
