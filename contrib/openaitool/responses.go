package openaitool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/param"
	"github.com/openai/openai-go/v4/responses"
	"github.com/tidwall/gjson"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// minOutputTokens is the lowest max_output_tokens that the Responses API takes.
const minOutputTokens = 16

// Responses returns a model that uses the Responses API. Each request carries
// the whole conversation, reasoning items included, so a saved run does not
// depend on a previous response's ID.
func Responses(client openai.Client, model string, opts *Options) agent.Model {
	m := &responsesAPI{service: client.Responses, name: model, opts: orDefaults(opts)}
	return &generator[responses.ResponseNewParams]{params: m.params, settings: responsesSettings, send: m.send, stream: m.stream}
}

type responsesAPI struct {
	service responses.ResponseService
	name    string
	opts    Options
}

func responsesSettings(req agent.Request, params *responses.ResponseNewParams) map[string]setting {
	return map[string]setting{
		"temperature": {req.Temperature, &params.Temperature},
		"top_p":       {req.TopP, &params.TopP},
	}
}

func (m *responsesAPI) params(req agent.Request) (responses.ResponseNewParams, error) {
	p := m.opts.ResponsesParams
	p.Model, p.Background = m.name, param.Opt[bool]{}
	p.PreviousResponseID, p.Conversation = param.Opt[string]{}, responses.ResponseNewParamsConversationUnion{}
	if req.System != "" {
		p.Instructions = openai.String(req.System)
	}
	if req.MaxTokens > 0 {
		p.MaxOutputTokens = openai.Int(int64(max(req.MaxTokens, minOutputTokens)))
	}

	tools, err := translate.Tools(req, dialect.OpenAIResponses)
	if err != nil {
		return p, err
	}
	p.Tools = appendRaw(p.Tools, tools, param.Override[responses.ToolUnionParam])
	if req.ToolChoice == agent.ToolsNone && len(p.Tools) > 0 {
		p.ToolChoice = responses.ResponseNewParamsToolChoiceUnion{OfToolChoiceMode: param.NewOpt(responses.ToolChoiceOptionsNone)}
	}

	items, err := translate.Messages(req.Messages, dialect.OpenAIResponses)
	p.Input = responses.ResponseNewParamsInputUnion{
		OfInputItemList: appendRaw(nil, items, param.Override[responses.ResponseInputItemUnionParam]),
	}
	return p, err
}

func (m *responsesAPI) send(ctx context.Context, params responses.ResponseNewParams) (agent.Response, error) {
	var head *http.Response
	reply, err := m.service.New(ctx, params, append(slices.Clip(m.opts.RequestOptions), option.WithResponseInto(&head))...)
	if err != nil {
		return agent.Response{}, requestError(ctx, err, head)
	}
	if reply == nil {
		return agent.Response{}, errors.New("the reply is empty")
	}
	return readResponse(reply, gjson.Get(reply.RawJSON(), "output").Raw)
}

func (m *responsesAPI) stream(ctx context.Context, params responses.ResponseNewParams, emit func(agent.Delta)) (agent.Response, error) {
	stream := m.service.NewStreaming(ctx, params, m.opts.RequestOptions...)
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return agent.Response{}, requestError(ctx, err, nil)
	}

	names, done := map[int64]string{}, map[int64]string{} // by output index
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			emit(agent.Delta{Text: event.Delta})
		case "response.output_item.added":
			names[event.OutputIndex] = event.Item.Name
		case "response.function_call_arguments.delta":
			emit(agent.Delta{Tool: names[event.OutputIndex], Arguments: event.Delta})
		case "response.output_item.done":
			i := event.OutputIndex
			if !event.JSON.OutputIndex.Valid() { // or each item would replace the one before
				i = int64(len(done))
			}
			done[i] = event.Item.RawJSON()
		case "response.completed", "response.incomplete", "response.failed":
			// The status is an optional field, and a cut-off reply must not pass for a whole one.
			event.Response.Status = cmp.Or(event.Response.Status, responses.ResponseStatus(strings.TrimPrefix(event.Type, "response.")))
			return readResponse(&event.Response, streamedOutput(done, event.Response.Output))
		case "error":
			return agent.Response{}, failure(gjson.Parse(event.RawJSON()))
		}
	}
	return agent.Response{}, streamError(ctx, stream.Err())
}

// streamedOutput returns the output array. An item's own done event is the
// one that is sure to hold its encrypted reasoning; an item that was cut off
// may appear only in the last event.
func streamedOutput(done map[int64]string, last []responses.ResponseOutputItemUnion) string {
	for i, item := range last {
		if done[int64(i)] == "" {
			done[int64(i)] = item.RawJSON()
		}
	}
	var items []string
	for _, i := range slices.Sorted(maps.Keys(done)) {
		items = append(items, done[i])
	}
	return "[" + strings.Join(items, ",") + "]"
}

func readResponse(reply *responses.Response, output string) (agent.Response, error) {
	usage := agent.Usage{
		InputTokens:       int(reply.Usage.InputTokens),
		OutputTokens:      int(reply.Usage.OutputTokens),
		CachedInputTokens: int(reply.Usage.InputTokensDetails.CachedTokens),
		ReasoningTokens:   int(reply.Usage.OutputTokensDetails.ReasoningTokens),
	}
	if report := gjson.Get(reply.RawJSON(), "error"); report.IsObject() {
		return agent.Response{Usage: usage}, failure(report)
	}
	incomplete := reply.Status == responses.ResponseStatusIncomplete || reply.IncompleteDetails.Reason != ""
	if reply.Status != "" && reply.Status != responses.ResponseStatusCompleted && !incomplete {
		return agent.Response{Usage: usage}, fmt.Errorf("the reply has the status %q", reply.Status)
	}

	res, err := translate.Reply([]byte(output), dialect.OpenAIResponses)
	res.Usage, res.Model = usage, reply.Model
	refusal := gjson.Get(output, `#.content|@flatten|#(type=="refusal")`)
	if refusal.Exists() || reply.IncompleteDetails.Reason == "content_filter" {
		res.Finish = agent.FinishRefused
	} else if incomplete {
		res.Finish = agent.FinishMaxTokens
	}
	return res, err
}
