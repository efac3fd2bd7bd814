package dialect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

type Weather struct{}

type ForecastArgs struct {
	_    struct{} `tool:"Gets a forecast" hints:"readonly,strict"`
	City string   `json:"city"`
	Days int      `json:"days" default:"1"`
}

func (Weather) Forecast(in ForecastArgs) string {
	return fmt.Sprintf("%d dry day in %s", in.Days, in.City)
}

func ExampleExport() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(Weather{}); err != nil {
		log.Fatal(err)
	}
	tools, warnings, err := dialect.Export(registry, dialect.OpenAIResponses)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(tools))
	fmt.Println(len(warnings), "warnings")
	// Output:
	// [{"type":"function","name":"forecast","description":"Gets a forecast","parameters":{"type":"object","properties":{"city":{"type":"string"},"days":{"type":["integer","null"],"description":"(default: 1)"}},"required":["city","days"],"additionalProperties":false},"strict":true}]
	// 0 warnings
}

func ExampleReadTurn() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(Weather{}); err != nil {
		log.Fatal(err)
	}
	body := `{"stop_reason":"tool_use","content":[{"type":"tool_use","id":"toolu_1","name":"forecast","input":{"city":"Oslo"}}]}`

	turn, err := dialect.ReadTurn(dialect.Anthropic, []byte(body))
	if err != nil {
		log.Fatal(err)
	}
	results := registry.DispatchAll(context.Background(), turn.Calls)
	answers, err := dialect.ResultMessages(dialect.Anthropic, turn.Calls, results)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(answers[0]))
	// Output:
	// {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":[{"type":"text","text":"1 dry day in Oslo"}]}]}
}
