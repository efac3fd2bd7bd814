// Package dialect speaks each model provider's wire format, without its SDK.
//
// [Export] writes a registry's tools as the provider accepts them. For those who keep their own loop, [ReadTurn]
// finds the calls in a model's reply and [ResultMessages] writes the answers:
//
//	turn, err := dialect.ReadTurn(dialect.Anthropic, body)
//	results := registry.DispatchAll(ctx, turn.Calls)
//	answers, err := dialect.ResultMessages(dialect.Anthropic, turn.Calls, results)
//	history = slices.Concat(history, turn.Messages, answers)
//
// Whatever a provider is told, the registry checks every call against the tool's whole schema.
package dialect

import (
	"encoding/json"
	"fmt"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// A Dialect is one provider's wire format. The values are stable, so they may be stored.
type Dialect string

// The dialects.
const (
	// OpenAIChat is Chat Completions, which vLLM, llama.cpp and many other servers speak too.
	OpenAIChat Dialect = "openai-chat"
	// OpenAIResponses is OpenAI's Responses API.
	OpenAIResponses Dialect = "openai-responses"
	// Anthropic is the Messages API.
	Anthropic Dialect = "anthropic"
	// Gemini is generateContent, with schemas in parametersJsonSchema.
	Gemini Dialect = "gemini"
	// Bedrock is Amazon Bedrock's Converse API.
	Bedrock Dialect = "bedrock"
	// Ollama's tool list suits both of Ollama's endpoints, and its messages are those of /api/chat.
	// On /v1, export with Ollama and use OpenAIChat for the rest.
	Ollama Dialect = "ollama"
)

// A provider is everything that differs between dialects.
type provider interface {
	toolRules() toolRules
	// declare writes one entry of the tool list.
	declare(declaration) json.RawMessage

	// read fills the turn from a reply, and reports whether the reply is of this dialect.
	read(t *turnReader, reply json.RawMessage) bool
	// takes reports whether media may go in a tool's result or, failing inResult, in a user's message.
	takes(m media, inResult bool) bool
	// callID returns id in a form that the provider accepts, or "" if none is to be sent.
	callID(id string) string

	userMessage([]part) json.RawMessage
	assistantMessages(text string, calls []tooltag.Call) []json.RawMessage
	resultMessages([]answer) []json.RawMessage
}

// toolRules is what a provider asks of a tool list.
type toolRules struct {
	schema       func([]byte) rewrite.Result
	strictSchema func([]byte) (rewrite.Result, error) // nil where tools have no strict flag
	budget       *budget                              // for the strict tools of one request, if there is one
	maxTools     int                                  // 0 if unlimited
	examples     bool                                 // a declaration has a field for examples
	list         string                               // a jsonf template to put round the declarations, if any
}

func (d Dialect) provider() (provider, error) {
	switch d {
	case OpenAIChat:
		return chat{}, nil
	case OpenAIResponses:
		return responses{}, nil
	case Anthropic:
		return anthropic{}, nil
	case Gemini:
		return gemini{}, nil
	case Bedrock:
		return bedrock{}, nil
	case Ollama:
		return ollama{}, nil
	}
	return nil, fmt.Errorf("dialect: unknown dialect %q", string(d))
}
