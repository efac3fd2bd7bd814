package natstool_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

type Greeter struct{}

type GreetArgs struct {
	_    struct{} `tool:"Greets a person" hints:"readonly"`
	Name string   `json:"name" param:"Who to greet"`
}

func (Greeter) Greet(in GreetArgs) string { return "Hello, " + in.Name }

func Example() {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	if err != nil {
		log.Fatal(err)
	}
	broker.Start()
	defer broker.Shutdown()
	broker.ReadyForConnections(time.Minute)
	conn, err := nats.Connect(broker.ClientURL())
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	// The worker, usually a program of its own.
	worker := tooltag.NewRegistry()
	if err := worker.Register(Greeter{}); err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	drained := make(chan error)
	go func() { drained <- natstool.Serve(ctx, worker, conn, "greeter", nil) }()

	// The caller.
	registry := tooltag.NewRegistry()
	tools, err := natstool.Connect(ctx, registry, conn, "greeter")
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()
	fmt.Println(registry.Invoke(ctx, "greet", `{"name":"Ada"}`).Text())

	stop()
	fmt.Println(<-drained)
	// Output:
	// Hello, Ada
	// <nil>
}
