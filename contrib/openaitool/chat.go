package openaitool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/param"
	"github.com/tidwall/gjson"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// Chat returns a model that uses the Chat Completions API. Fields that a
// compatible server adds to a reply, such as reasoning_content, are sent back.
func Chat(client openai.Client, model string, opts *Options) agent.Model {
	m := &chatAPI{service: client.Chat.Completions, name: model, opts: orDefaults(opts)}
	return &generator[openai.ChatCompletionNewParams]{params: m.params, settings: chatSettings, send: m.send, stream: m.stream}
}

type chatAPI struct {
	service openai.ChatCompletionService
	name    string
	opts    Options
}

func chatSettings(req agent.Request, params *openai.ChatCompletionNewParams) map[string]setting {
	return map[string]setting{
		"temperature":       {req.Temperature, &params.Temperature},
		"top_p":             {req.TopP, &params.TopP},
		"presence_penalty":  {req.PresencePenalty, &params.PresencePenalty},
		"frequency_penalty": {req.FrequencyPenalty, &params.FrequencyPenalty},
	}
}

func (m *chatAPI) params(req agent.Request) (openai.ChatCompletionNewParams, error) {
	p := m.opts.ChatParams
	p.Model, p.Messages, p.N = m.name, nil, param.Opt[int64]{}

	toolDialect, maxTokens := dialect.OpenAIChat, &p.MaxCompletionTokens
	if m.opts.Ollama {
		toolDialect, maxTokens = dialect.Ollama, &p.MaxTokens
	}
	if req.MaxTokens > 0 {
		*maxTokens = openai.Int(int64(req.MaxTokens))
	}

	tools, err := translate.Tools(req, toolDialect)
	if err != nil {
		return p, err
	}
	p.Tools = appendRaw(p.Tools, tools, param.Override[openai.ChatCompletionToolUnionParam])
	if req.ToolChoice == agent.ToolsNone && len(p.Tools) > 0 {
		if m.opts.Ollama {
			p.Tools = nil
		} else {
			p.ToolChoice = openai.ChatCompletionToolChoiceOptionUnionParam{OfAuto: openai.String("none")}
		}
	}
	if len(p.Tools) == 0 { // these are refused without tools
		p.Tools, p.ToolChoice, p.ParallelToolCalls = nil, openai.ChatCompletionToolChoiceOptionUnionParam{}, param.Opt[bool]{}
	}

	if req.System != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(req.System))
	}
	messages, err := translate.Messages(req.Messages, dialect.OpenAIChat)
	p.Messages = appendRaw(p.Messages, messages, param.Override[openai.ChatCompletionMessageParamUnion])
	return p, err
}

func (m *chatAPI) send(ctx context.Context, params openai.ChatCompletionNewParams) (agent.Response, error) {
	var head *http.Response
	completion, err := m.service.New(ctx, params, append(slices.Clip(m.opts.RequestOptions), option.WithResponseInto(&head))...)
	if err != nil {
		return agent.Response{}, requestError(ctx, err, head)
	}
	if completion == nil || len(completion.Choices) == 0 {
		if completion != nil && gjson.Get(completion.RawJSON(), "error").IsObject() {
			return agent.Response{}, failure(gjson.Get(completion.RawJSON(), "error"))
		}
		return agent.Response{}, errors.New("the reply has no choices")
	}
	choice := completion.Choices[0]
	return chatReply{
		message: []byte(choice.Message.RawJSON()),
		finish:  choice.FinishReason,
		usage:   completion.Usage,
		model:   completion.Model,
	}.response()
}

// A chatReply is a whole reply, streamed or not.
type chatReply struct {
	message       []byte
	finish, model string
	usage         openai.CompletionUsage
}

func (r chatReply) response() (agent.Response, error) {
	res, err := translate.Reply(r.message, dialect.OpenAIChat)
	res.Model = r.model
	res.Usage = agent.Usage{
		InputTokens:       int(r.usage.PromptTokens),
		OutputTokens:      int(r.usage.CompletionTokens),
		CachedInputTokens: int(r.usage.PromptTokensDetails.CachedTokens),
		ReasoningTokens:   int(r.usage.CompletionTokensDetails.ReasoningTokens),
	}
	switch {
	case r.finish == "content_filter", gjson.GetBytes(r.message, "refusal").Str != "":
		res.Finish = agent.FinishRefused
	case r.finish == "length", r.finish == "model_length":
		res.Finish = agent.FinishMaxTokens
	case r.finish == "error", r.finish == "abort": // how compatible servers end a reply that they gave up on
		err = &agent.TransientError{Err: fmt.Errorf("the reply ended with finish_reason %q", r.finish)}
	}
	return res, err
}
