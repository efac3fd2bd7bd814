package mcptool_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

type Greeter struct {
	_    struct{} `tool:"Greets a person" name:"greet" hints:"readonly"`
	Name string   `json:"name" param:"string: Who to greet"`
}

func (g Greeter) Execute() string { return "Hello, " + g.Name }

func ExampleServeStdio() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(Greeter{}); err != nil {
		log.Fatal(err)
	}
	if err := mcptool.ServeStdio(context.Background(), registry, nil); err != nil {
		log.Fatal(err)
	}
}

func ExampleConnect() {
	served := tooltag.NewRegistry()
	if err := served.Register(Greeter{}); err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(mcptool.Handler(served, &mcptool.ServerOptions{VerifyToken: mcptool.StaticToken("s3cret")}))
	defer server.Close()

	ctx, registry := context.Background(), tooltag.NewRegistry()
	conn, err := mcptool.Connect(ctx, registry,
		mcptool.HTTP{URL: server.URL, Headers: map[string]string{"Authorization": "Bearer s3cret"}},
		tooltag.Prefix("remote_"))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	fmt.Println(registry.Invoke(ctx, "remote_greet", `{"name":"Ada"}`).Text())
	// Output: Hello, Ada
}
