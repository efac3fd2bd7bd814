package geminitool_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/geminitool"
)

func ExampleGenerate() {
	server := standIn(`{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[{"text":"Lisbon."}]}}]}`)
	defer server.Close()

	client, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		APIKey: "key", HTTPOptions: genai.HTTPOptions{BaseURL: server.URL},
	})
	if err != nil {
		log.Fatal(err)
	}
	a, err := agent.New(agent.Config{Role: "geographer", Model: geminitool.Generate(client, "gemini-flash-latest", nil)})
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
