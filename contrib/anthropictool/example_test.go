package anthropictool_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/anthropictool"
)

func ExampleMessages() {
	server := standIn(`{"role":"assistant","stop_reason":"end_turn","content":[{"type":"text","text":"Lisbon."}]}`)
	defer server.Close()

	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(server.URL), option.WithAPIKey("key"))
	a, err := agent.New(agent.Config{Role: "geographer", Model: anthropictool.Messages(client, anthropic.ModelClaudeSonnet5_5, nil)})
	if err != nil {
		log.Fatal(err)
	}
	res, err := a.Run(context.Background(), "What is the capital of Portugal?")
	fmt.Println(res.Text, err)
	// Output: Lisbon. <nil>
}

// standIn starts a server that takes the provider's place.
func standIn(reply string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply)
	}))
}
