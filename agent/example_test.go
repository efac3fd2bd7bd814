package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

type Desk struct {
	_ struct{} `tool:"Gets the weather" method:"Weather" arg:"city" param:"string: The city" hints:"readonly"`
	_ struct{} `tool:"Cancels a trip" method:"Cancel" arg:"trip" param:"string: The trip's ID" hints:"approval"`
}

func (Desk) Weather(city string) string { return "Rain in " + city }
func (Desk) Cancel(trip string)         { fmt.Println("canceled", trip) }

func Example() {
	model := scripted.New(scripted.Call("weather", `{"city":"Oslo"}`), scripted.Text("Take an umbrella."))
	a, err := agent.New(agent.Config{Role: "Travel desk", Model: model, Service: Desk{}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := a.Run(context.Background(), "What should I pack for Oslo?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Steps[0].Results[0].Text())
	fmt.Println(res.Text)
	// Output:
	// Rain in Oslo
	// Take an umbrella.
}

func ExampleRunAs() {
	type Rating struct {
		Stars int `json:"stars" param:"How good the trip was" validate:"min=1,max=5"`
	}
	// The first answer breaks a rule, so the model is asked again.
	a, err := agent.New(agent.Config{Model: scripted.New(scripted.Answer(Rating{11}), scripted.Answer(Rating{5}))})
	if err != nil {
		log.Fatal(err)
	}
	rating, res, err := agent.RunAs[Rating](context.Background(), a, "Rate this review: best trip ever!")
	fmt.Println(rating.Stars, len(res.Steps), err)
	// Output: 5 2 <nil>
}

func ExampleResult_Resume() {
	ctx := context.Background()
	a, err := agent.New(agent.Config{Model: scripted.New(scripted.Call("cancel", `{"trip":"T7"}`), scripted.Text("Done.")), Service: Desk{}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := a.Run(ctx, "Cancel trip T7.")
	if !errors.Is(err, agent.ErrApprovalRequired) {
		log.Fatal(err)
	}
	stored, err := json.Marshal(res)
	if err != nil {
		log.Fatal(err)
	}

	// Later, in any process:
	var saved agent.Result
	if err := json.Unmarshal(stored, &saved); err != nil {
		log.Fatal(err)
	}
	pending := saved.Pending[0]
	fmt.Printf("approving %s %s\n", pending.Name, pending.Arguments)
	res, err = a.Run(ctx, saved.Resume(map[string]tooltag.Decision{pending.ID: tooltag.Approved}))
	fmt.Println(res.Text, err)
	// Output:
	// approving cancel {"trip":"T7"}
	// canceled T7
	// Done. <nil>
}
