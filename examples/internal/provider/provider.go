// Package provider gives the examples a model from whichever provider the environment names.
package provider

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v4"
	openaioption "github.com/openai/openai-go/v4/option"
	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/anthropictool"
	"github.com/tooltag/tooltag/contrib/geminitool"
	"github.com/tooltag/tooltag/contrib/openaitool"
)

// noKey goes to a server that needs no key, through an SDK that will not start without one.
const noKey = "none"

// FromEnv returns a model of the first provider whose key or base URL is set, and a line that says which it is.
// An empty name means a usual model of that provider. With nothing set, the model is nil and the line says so.
func FromEnv(ctx context.Context, name string) (model agent.Model, notice string, err error) {
	switch {
	case anySet("OPENAI_BASE_URL"):
		name = cmp.Or(name, "qwen3")
		client := openai.NewClient(openaioption.WithUnsafeAllowHTTP()) // which the SDK limits to loopback addresses
		return openaitool.Chat(client, name, nil), "Using " + name + " at OPENAI_BASE_URL.", nil
	case anySet("OPENAI_API_KEY"):
		name = cmp.Or(name, openai.ChatModelGPT6Luna)
		return openaitool.Responses(openai.NewClient(), name, nil), "Using " + name + " on OpenAI.", nil
	case anySet("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
		name = cmp.Or(name, anthropic.ModelClaudeHaiku5_5)
		var opts []option.RequestOption
		if !anySet("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN") {
			opts = append(opts, option.WithAPIKey(noKey))
		}
		return anthropictool.Messages(anthropic.NewClient(opts...), name, nil), "Using " + name + " on Anthropic.", nil
	case anySet("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"):
		name = cmp.Or(name, "gemini-3.8-flash")
		key := cmp.Or(os.Getenv("GOOGLE_API_KEY"), os.Getenv("GEMINI_API_KEY"), noKey)
		client, err := genai.NewClient(ctx, &genai.ClientConfig{APIKey: key, Backend: genai.BackendGeminiAPI})
		if err != nil {
			return nil, "", err
		}
		return geminitool.Generate(client, name, nil), "Using " + name + " on Gemini.", nil
	}
	return nil, "No provider is set: give OPENAI_API_KEY, OPENAI_BASE_URL, ANTHROPIC_API_KEY or GEMINI_API_KEY.", nil
}

func anySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}
