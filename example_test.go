package tooltag_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/tooltag/tooltag"
)

type Weather struct{}

type ForecastArgs struct {
	_    struct{} `tool:"Gives the forecast for a city" hints:"readonly"`
	City string   `json:"city" param:"string: The city's name"`
	Days int      `json:"days" default:"1" validate:"min=1,max=7"`
}

func (Weather) Forecast(in ForecastArgs) string {
	return fmt.Sprintf("%s: %d days of rain", in.City, in.Days)
}

func Example() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(Weather{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.Invoke(context.Background(), "forecast", `{"city":"Bergen","days":"3"}`).Text())
	fmt.Println(registry.Invoke(context.Background(), "forecast", `{"cty":"Bergen","days":30}`).Error.Issues)
	// Output:
	// Bergen: 3 days of rain
	// [{/cty unknown key; did you mean "city"?} {/days must be at most 7, got 30} {/city is required: expected a string}]
}

func ExampleFunc() {
	type Pair struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	registry := tooltag.NewRegistry()
	add := tooltag.Func("add", "Adds two integers", func(_ context.Context, in Pair) (int, error) { return in.A + in.B, nil })
	if err := registry.Register(add); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tooltag.As[int](registry.Invoke(context.Background(), "add", Pair{2, 3})))
	// Output: 5 <nil>
}

func ExampleRaw() {
	definition := tooltag.Definition{
		Name: "search", Description: "Searches the catalogue",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"q":{"type":"string"},"page":{"type":"integer","default":1}}}`),
	}
	registry := tooltag.NewRegistry()
	err := registry.Register(tooltag.Raw(definition, func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil }))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.Invoke(context.Background(), "search", `{'q': 'lamp',}`).Text())
	// Output: {"q":"lamp","page":1}
}

func ExampleNeedsApproval() {
	registry := tooltag.NewRegistry()
	err := registry.Register(Weather{}, tooltag.NeedsApproval(func(_ context.Context, in ForecastArgs) bool { return in.Days > 3 }))
	if err != nil {
		log.Fatal(err)
	}
	res := registry.Invoke(context.Background(), "forecast", `{"city":"Bergen","days":7}`)
	fmt.Println(res.Error.Code)

	call := *res.Pending
	call.Decision = tooltag.Approved
	fmt.Println(registry.Dispatch(context.Background(), call).Text())
	// Output:
	// APPROVAL_REQUIRED
	// Bergen: 7 days of rain
}
