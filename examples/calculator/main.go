// Calculator shows tools declared on their arguments, a tool made from a function, and the repair of sloppy calls.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/tooltag/tooltag"
)

type roundArgs struct {
	Value     float64 `json:"value" param:"number: The number to round"`
	Direction string  `json:"direction" param:"string: Which way to round" enum:"nearest,up,down" default:"nearest"`
}

func round(_ context.Context, in roundArgs) (Answer, error) {
	switch in.Direction {
	case "up":
		return answer(math.Ceil(in.Value))
	case "down":
		return answer(math.Floor(in.Value))
	}
	return answer(math.Round(in.Value))
}

func newRegistry() (*tooltag.Registry, error) {
	registry := tooltag.NewRegistry()
	return registry, errors.Join(
		registry.Register(Calculator{}),
		registry.Register(tooltag.Func("round", "Rounds to a whole number", round, tooltag.WithHints(tooltag.Hints{ReadOnly: true}))),
	)
}

func main() {
	registry, err := newRegistry()
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range []struct{ tool, arguments string }{
		{"add", `{"terms":[2,3,4.5]}`},
		{"power", `{"base":12}`},
		{"round", `{'value': '2.1', 'direction': 'UP'}`}, // sloppy, but with only one reading
	} {
		res := registry.Invoke(context.Background(), call.tool, call.arguments)
		fmt.Println(call.tool, res.Text(), "repaired:", len(res.Metadata.Repairs) > 0)
	}
}
