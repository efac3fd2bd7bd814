package openaitool_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/openaitool"
)

func ExampleResponses() {
	server := standIn(`{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Lisbon."}]}]}`)
	defer server.Close()

	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("key"), option.WithUnsafeAllowHTTP())
	a, err := agent.New(agent.Config{Role: "geographer", Model: openaitool.Responses(client, "gpt-5.5", nil)})
	if err != nil {
		log.Fatal(err)
	}
	res, err := a.Run(context.Background(), "What is the capital of Portugal?")
	fmt.Println(res.Text, err)
	// Output: Lisbon. <nil>
}

func ExampleChat() {
	server := standIn(`{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"Lisbon."}}]}`)
	defer server.Close()

	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithHeaderDel("Authorization"))
	a, err := agent.New(agent.Config{Role: "geographer", Model: openaitool.Chat(client, "qwen3", &openaitool.Options{Ollama: true})})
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
