package natstool_test

import (
	"context"
	"net"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

const (
	service = "shop"
	// eventually bounds waits that take milliseconds on an idle machine.
	eventually = 30 * time.Second
)

// broker is a real NATS server on a loopback port.
type broker struct {
	*server.Server
	options server.Options
}

func startBroker(t testing.TB, options server.Options) *broker {
	t.Helper()
	options.Host, options.Port, options.NoLog, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true, true
	b := &broker{options: options}
	b.start(t)
	t.Cleanup(b.stop)
	return b
}

// start starts the broker, on the ports that it had before if there was a before.
func (b *broker) start(t testing.TB) {
	t.Helper()
	var err error
	b.Server, err = server.NewServer(b.options.Clone())
	require.NoError(t, err)
	b.Start()
	require.True(t, b.ReadyForConnections(eventually))
	b.options.Port = b.Addr().(*net.TCPAddr).Port
	if addr := b.ClusterAddr(); addr != nil {
		b.options.Cluster.Port = addr.Port
	}
}

func (b *broker) stop() {
	b.Shutdown()
	b.WaitForShutdown()
}

func startCluster(t testing.TB) []*broker {
	t.Helper()
	var nodes []*broker
	var routes []*url.URL
	for range 3 {
		node := startBroker(t, server.Options{
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
			Routes:  slices.Clone(routes),
		})
		nodes = append(nodes, node)
		routes = append(routes, &url.URL{Scheme: "nats", Host: node.ClusterAddr().String()})
	}
	awaitMesh(t, nodes)
	return nodes
}

// awaitMesh waits until each node has its pool of routes, and the system account's, to each of the others.
func awaitMesh(t testing.TB, nodes []*broker) {
	t.Helper()
	for _, node := range nodes {
		until(t, func() bool { return node.NumRoutes() == (len(nodes)-1)*(server.DEFAULT_ROUTE_POOL_SIZE+1) })
	}
}

func until(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, eventually, 5*time.Millisecond)
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(eventually):
		require.FailNow(t, "nothing was received")
		panic("unreachable")
	}
}

func dialOptions() []nats.Option {
	return []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
}

func (b *broker) dial(t testing.TB, opts ...nats.Option) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(b.ClientURL(), append(dialOptions(), opts...)...)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// served is a worker in this process.
type served struct {
	conn *nats.Conn
	stop func() error // ends Serve's context, and returns what Serve does
}

// serveUntilReady starts Serve, and returns once the worker has announced itself.
func serveUntilReady(registry *tooltag.Registry, conn *nats.Conn, opts *natstool.Options) (served, error) {
	sub, err := conn.SubscribeSync("tooltag." + service + ".changed")
	if err != nil {
		return served{}, err
	}
	defer func() { _ = sub.Unsubscribe() }()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- natstool.Serve(ctx, registry, conn, service, opts) }()
	_, err = sub.NextMsg(eventually)
	return served{conn, sync.OnceValue(func() error {
		cancel()
		return <-done
	})}, err
}

func serveOn(t testing.TB, conn *nats.Conn, registry *tooltag.Registry, opts *natstool.Options) served {
	t.Helper()
	w, err := serveUntilReady(registry, conn, opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.stop() })
	return w
}

func (b *broker) serve(t testing.TB, tools ...any) served {
	t.Helper()
	return serveOn(t, b.dial(t), registryOf(t, tools...), nil)
}

func connectOn(t testing.TB, conn *nats.Conn, opts ...tooltag.Option) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	closer, err := natstool.Connect(t.Context(), registry, conn, service, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, closer.Close()) })
	return registry
}

func (b *broker) connect(t testing.TB, opts ...tooltag.Option) *tooltag.Registry {
	t.Helper()
	return connectOn(t, b.dial(t), opts...)
}

// remotely returns a registry that reaches the tools through a broker.
func remotely(t testing.TB, tools ...any) *tooltag.Registry {
	t.Helper()
	b := startBroker(t, server.Options{})
	b.serve(t, tools...)
	return b.connect(t)
}

func registryOf(t testing.TB, tools ...any) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	for _, tool := range tools {
		require.NoError(t, registry.Register(tool))
	}
	return registry
}

func awaitTools(t testing.TB, registry *tooltag.Registry, want ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var names []string
		for _, tool := range registry.Tools() {
			names = append(names, tool.Name())
		}
		assert.ElementsMatch(t, want, names)
	}, eventually, 5*time.Millisecond)
}

type none struct{}

type text struct {
	Text string `json:"text"`
}

func readOnly() tooltag.Option { return tooltag.WithHints(tooltag.Hints{ReadOnly: true}) }

func constant(name, answer string, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Answers", func(context.Context, none) (string, error) { return answer, nil }, opts...)
}

func echo() *tooltag.Tool {
	return tooltag.Func("echo", "Echoes", func(_ context.Context, in text) (text, error) { return in, nil })
}

// gate holds the calls to its tools until it is opened or they are canceled.
type gate struct {
	entered chan context.Context
	open    chan struct{}
}

func newGate() gate { return gate{make(chan context.Context, 100), make(chan struct{})} }

func (g gate) tool(name string, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Waits", func(ctx context.Context, _ none) (string, error) {
		g.entered <- ctx
		select {
		case <-g.open:
			return "through", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}, opts...)
}

func invokeAsync(ctx context.Context, registry *tooltag.Registry, name string) <-chan tooltag.ToolResult {
	result := make(chan tooltag.ToolResult, 1)
	go func() { result <- registry.Invoke(ctx, name, nil) }()
	return result
}

func requireText(t testing.TB, want string, res tooltag.ToolResult) {
	t.Helper()
	require.NoError(t, res.Err())
	require.Equal(t, want, res.Text())
}

func requireError(t testing.TB, res tooltag.ToolResult, code tooltag.Code, retryable bool, message string) {
	t.Helper()
	require.NotNil(t, res.Error, res.Text())
	require.Equal(t, code, res.Error.Code, res.Text())
	require.Equal(t, retryable, res.Error.Retryable, res.Text())
	require.Contains(t, res.Error.Message, message)
}
