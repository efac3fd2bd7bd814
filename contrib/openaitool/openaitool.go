// Package openaitool runs agents on OpenAI's models, through the official SDK.
//
// [Responses] speaks the Responses API. [Chat] speaks Chat Completions, and so
// also serves Ollama, vLLM, llama.cpp and other servers that the client's base
// URL names. Keys, timeouts and the retry of a refused request are the client's.
package openaitool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/responses"

	"github.com/tooltag/tooltag/agent"
)

// Options configures a model. Nil means the defaults.
type Options struct {
	// ChatParams is the start of each request that [Chat] makes, for what
	// agent.Settings lacks, such as the reasoning effort. Settings that are
	// given win. The agent's tools follow any listed here. Model, Messages
	// and N are ignored.
	ChatParams openai.ChatCompletionNewParams

	// ResponsesParams is the same for [Responses]. The whole conversation is
	// sent each time, so Model, Input, PreviousResponseID, Conversation and
	// Background are ignored.
	ResponsesParams responses.ResponseNewParams

	// RequestOptions apply to each request, for headers and for fields that
	// the SDK does not know.
	RequestOptions []option.RequestOption

	// Ollama makes [Chat] allow for what Ollama ignores: references and rules
	// in schemas, max_completion_tokens and tool_choice.
	Ollama bool
}

func orDefaults(opts *Options) Options {
	if opts == nil {
		return Options{}
	}
	return *opts
}

// A generator is the agent.Model for the API whose requests are a P.
type generator[P any] struct {
	params   func(agent.Request) (P, error)
	settings func(agent.Request, *P) map[string]setting
	send     func(context.Context, P) (agent.Response, error)
	stream   func(context.Context, P, func(agent.Delta)) (agent.Response, error)
	sampling sampling
}

func (g *generator[P]) Generate(ctx context.Context, req agent.Request) (res agent.Response, err error) {
	params, err := g.params(req)
	if err == nil {
		res, err = g.sampling.try(req, g.settings(req, &params), func() (agent.Response, error) {
			if req.Stream != nil {
				return g.stream(ctx, params, req.Stream)
			}
			return g.send(ctx, params)
		})
	}
	if err != nil {
		return res, fmt.Errorf("openaitool: %w", err)
	}
	return res, nil
}

// appendRaw returns a copy of list with items added as they are. The SDK's
// typed parameters would sort a schema's keys and drop unknown fields.
func appendRaw[T any](list []T, items []json.RawMessage, wrap func(any) T) []T {
	list = slices.Grow(slices.Clip(list), len(items))
	for _, item := range items {
		list = append(list, wrap(item))
	}
	return list
}
