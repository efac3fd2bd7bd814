// Workers runs tools in other processes, through NATS. It starts a broker and two workers, calls their tools, stops
// one worker in the middle of some calls, and then shows what a caller hears when no worker is left.
//
//	go run ./examples/workers        # with an embedded broker
//	go run ./examples/workers URL    # with the broker at URL
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

const service = "warehouse"

func main() {
	log.SetFlags(0)
	flag.Usage = func() { log.Print("usage: workers [URL of a NATS broker]") }
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var err error
	if name := os.Getenv(nameVariable); name != "" {
		err = work(ctx, name, os.Getenv(urlVariable))
	} else {
		err = run(ctx, flag.Arg(0))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	if url == "" {
		broker, err := startBroker()
		if err != nil {
			return err
		}
		defer broker.Shutdown()
		url = broker.ClientURL()
	}
	conn, err := nats.Connect(url)
	if err != nil {
		return fmt.Errorf("connecting to the broker: %w", err)
	}
	defer conn.Close()

	var stops []func() error
	for _, name := range []string{"north", "south"} {
		stop, err := startWorker(name, url)
		if err != nil {
			return err
		}
		defer stop() //nolint:errcheck // for early returns; the usual path checks it below
		stops = append(stops, stop)
	}

	registry := tooltag.NewRegistry()
	tools, err := natstool.Connect(ctx, registry, conn, service)
	if err != nil {
		return err
	}
	defer tools.Close()
	if err := awaitTool(ctx, registry, "checkStock"); err != nil {
		return err
	}

	fmt.Println("Two workers share 40 calls:")
	if err := checkMany(ctx, registry); err != nil {
		return err
	}

	fmt.Println("A write waits for the host's approval:")
	res := registry.Invoke(ctx, "writeOff", `{"sku":"A-1"}`)
	if res.Pending == nil {
		return fmt.Errorf("expected a pending call, got %s", res.Text())
	}
	fmt.Println(" ", res.Error.Code)
	res.Pending.Decision = tooltag.Approved
	fmt.Println(" ", registry.Dispatch(ctx, *res.Pending).Text())

	fmt.Println("North stops during 40 more, and none is lost:")
	checked := make(chan error)
	go func() { checked <- checkMany(ctx, registry) }()
	if err := errors.Join(stops[0](), <-checked); err != nil {
		return err
	}

	fmt.Println("With no worker left, the error is retryable:")
	if err := stops[1](); err != nil {
		return err
	}
	fmt.Println(" ", registry.Invoke(ctx, "checkStock", `{"sku":"A-1"}`).Text())
	return nil
}

func startBroker() (*server.Server, error) {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	if err != nil {
		return nil, err
	}
	broker.Start()
	if !broker.ReadyForConnections(30 * time.Second) {
		return nil, errors.New("the embedded broker did not start")
	}
	return broker, nil
}

// awaitTool waits for a tool to appear, since a caller may connect before any worker does.
func awaitTool(ctx context.Context, registry *tooltag.Registry, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for {
		changed := registry.Changed()
		if _, ok := registry.Lookup(name); ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for a worker: %w", ctx.Err())
		}
	}
}

// checkMany makes 40 calls and prints how many each worker answered.
func checkMany(ctx context.Context, registry *tooltag.Registry) error {
	calls := make([]tooltag.Call, 40)
	for i := range calls {
		calls[i] = tooltag.Call{Name: "checkStock", Arguments: fmt.Appendf(nil, `{"sku":"A-%d"}`, i)}
	}
	answered := map[string]int{}
	for _, res := range registry.DispatchAll(ctx, calls) {
		stock, err := tooltag.As[Stock](res)
		if err != nil {
			return err
		}
		answered[stock.Worker]++
	}
	fmt.Printf("  north answered %d, south %d\n", answered["north"], answered["south"])
	return nil
}
