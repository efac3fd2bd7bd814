// Command agent greets you with the time and the weather, using whichever model the environment names.
//
//	go run ./examples/agent [-model NAME] [message]
//
// It uses the first of these that is set:
//
//	OPENAI_BASE_URL                                          Chat Completions: Ollama, vLLM, llama.cpp; give -model
//	OPENAI_API_KEY                                           OpenAI Responses
//	ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL                    Anthropic
//	GEMINI_API_KEY, GOOGLE_API_KEY, GOOGLE_GEMINI_BASE_URL   Gemini
//
// With none, it plays a scripted model. The weather is made up.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/examples/internal/provider"
)

const defaultMessage = "Hello, my name is Alice. I am from San Francisco."

// Greeter's tagged methods are the agent's tools.
type Greeter struct {
	_ struct{} `tool:"Gets the current time" method:"GetCurrentTime" hints:"readonly"`
}

// GetCurrentTime is a tool without arguments, so its tag is on the service.
func (Greeter) GetCurrentTime() string { return time.Now().Format(time.RFC1123) }

// WeatherArgs declares the tool getWeatherInfo.
type WeatherArgs struct {
	_        struct{} `tool:"Gets the weather at a place" hints:"readonly"`
	Location string   `json:"location" param:"string: Where the user is" validate:"min=1"`
}

// GetWeatherInfo is where a real agent would ask a weather service.
func (Greeter) GetWeatherInfo(in WeatherArgs) string {
	return "It is rainy today in " + in.Location + "."
}

func main() {
	model := flag.String("model", "", "the model's `name`, if not the provider's usual one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *model, cmp.Or(strings.Join(flag.Args(), " "), defaultMessage))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, modelName, message string) error {
	model, notice, err := provider.FromEnv(ctx, modelName)
	if err != nil {
		return err
	}
	if model == nil {
		model, notice = script(), notice+"\nPlaying a scripted model instead, which always says the same."
	}
	greeter, err := agent.New(agent.Config{
		Name:         "Greeter",
		Instructions: "Greet the user in a way that suits the current time and their weather. Look both up first.",
		Model:        model,
		Service:      Greeter{},
		Timeout:      2 * time.Minute,
	})
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%s\n\n> %s\n", notice, message)
	res, err := greeter.Run(agent.WithEvents(ctx, func(e agent.Event) { show(out, e) }), message)
	fmt.Fprintf(out, "\nsteps: %d, tokens: %d\n", len(res.Steps), res.Usage.Total())
	return err
}

func show(out io.Writer, e agent.Event) {
	switch e.Kind {
	case agent.EventText:
		fmt.Fprint(out, e.Text)
	case agent.EventReply:
		fmt.Fprintln(out)
	case agent.EventRetry:
		fmt.Fprintf(out, "\n(trying again: %v)\n", e.Err)
	case agent.EventResult:
		fmt.Fprintf(out, "  %s %s -> %s\n", e.Call.Name, e.Call.Arguments, e.Result.Text())
	}
}

func script() agent.Model {
	return scripted.New(
		scripted.Calls(
			tooltag.Call{Name: "getCurrentTime", Arguments: []byte(`{}`)},
			tooltag.Call{Name: "getWeatherInfo", Arguments: []byte(`{"location":"San Francisco"}`)},
		),
		scripted.Text("Hello, Alice! It is rainy in San Francisco, so take an umbrella."),
	)
}
