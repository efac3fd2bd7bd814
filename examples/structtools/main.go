// Structtools shows structs that are themselves tools: each has parameters as fields, and an Execute method.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"sync/atomic"

	"github.com/tooltag/tooltag"
)

func newRegistry(logger *slog.Logger) (*tooltag.Registry, error) {
	registry := tooltag.NewRegistry()
	return registry, errors.Join(
		registry.Register(GreetTool{}),
		registry.Register(CreateUserTool{Log: logger, LastID: new(atomic.Int64)}),
		registry.Register(DivideTool{}),
	)
}

func main() {
	registry, err := newRegistry(slog.Default())
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fmt.Println(registry.Invoke(ctx, "greet", map[string]any{"name": "Ada"}).Text())
	fmt.Println(registry.Invoke(ctx, "create-user", `{"login":"ada","email":"ada@example.com"}`).Text())
	fmt.Println(registry.Invoke(ctx, "divide", `{"dividend":7,"divisor":2}`).Text())
	fmt.Println(registry.Invoke(ctx, "divide", `{"dividend":7,"divisor":0}`).Error.Message)
}
