// Users shows tools declared on the service, and result types that describe themselves.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tooltag/tooltag"
)

func newRegistry() (*tooltag.Registry, error) {
	users := &Users{}
	users.Add(User{ID: "u1", Name: "Ada", Joined: time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC), Teams: []string{"engines"}})
	users.Add(User{ID: "u2", Name: "Grace", Joined: time.Date(2026, 11, 20, 15, 30, 0, 0, time.UTC), KeyHash: []byte{1, 2}})
	registry := tooltag.NewRegistry()
	return registry, registry.Register(users)
}

func main() {
	registry, err := newRegistry()
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fmt.Println(registry.Invoke(ctx, "getUserByID", `{"id":"u2"}`).Text())

	// The host gets the handler's own value, with its type.
	users, err := tooltag.As[[]User](registry.Invoke(ctx, "listUsers", nil))
	if err != nil {
		log.Fatal(err)
	}
	for _, user := range users {
		fmt.Println(user.Name, "joined in", user.Joined.Month())
	}
}
