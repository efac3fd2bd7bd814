// Package openaitool runs agents on OpenAI's models, through the official SDK.
//
// [Responses] speaks the Responses API. [Chat] speaks Chat Completions, and so
// also serves Ollama, vLLM, llama.cpp and other servers that the client's base
// URL names. Keys, timeouts and the retry of a refused request are the client's.
package openaitool

import (
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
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

// appendRaw returns a copy of list with items added as they are. The SDK's
// typed parameters would sort a schema's keys and drop unknown fields.
func appendRaw[T any](list []T, items []json.RawMessage, wrap func(any) T) []T {
	list = slices.Grow(slices.Clip(list), len(items))
	for _, item := range items {
		list = append(list, wrap(item))
	}
	return list
}
