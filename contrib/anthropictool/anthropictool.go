// Package anthropictool runs agents on Claude, through Anthropic's official SDK.
//
// Keys, timeouts and the retry of a refused request are the client's.
package anthropictool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// Options configures a model. Nil means the defaults.
type Options struct {
	// Params is the start of each request, for what agent.Settings lacks, such
	// as thinking, effort and prompt caching. The agent's system prompt and
	// tools follow any given here. Model and Messages are ignored.
	//
	// The agent's MaxTokens wins over the one here. With neither, a reply may
	// take 16,384 tokens, plus any thinking budget.
	Params anthropic.MessageNewParams

	// RequestOptions apply to each request, for beta headers and for fields
	// that the SDK does not know.
	RequestOptions []option.RequestOption
}

// Messages returns a model that uses the Messages API. Thinking blocks are
// sent back unchanged. An agent's sampling settings are left out, because the
// API refuses them.
func Messages(client anthropic.Client, model string, opts *Options) agent.Model {
	m := &messagesModel{service: client.Messages, name: model}
	if opts != nil {
		m.opts = *opts
	}
	return m
}

type messagesModel struct {
	service anthropic.MessageService
	name    string
	opts    Options
}

func (m *messagesModel) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	res, err := m.generate(ctx, req)
	if err != nil {
		return res, fmt.Errorf("anthropictool: %w", err)
	}
	return res, nil
}

func (m *messagesModel) generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	params, err := m.params(req)
	if err != nil {
		return agent.Response{}, err
	}
	if req.Stream != nil {
		return m.stream(ctx, params, req.Stream)
	}
	// The SDK refuses a plain request whose reply could outlast its timeout.
	opts := slices.Concat(m.service.Options, m.opts.RequestOptions)
	if _, err := anthropic.CalculateNonStreamingTimeout(int(params.MaxTokens), m.name, opts); err != nil {
		return m.stream(ctx, params, func(agent.Delta) {})
	}

	var head *http.Response
	message, err := m.service.New(ctx, params, append(slices.Clip(m.opts.RequestOptions), option.WithResponseInto(&head))...)
	switch {
	case err != nil && head != nil && head.StatusCode == http.StatusOK:
		return agent.Response{}, translate.Dropped(ctx, err)
	case err != nil:
		return agent.Response{}, err
	case message == nil:
		return agent.Response{}, errors.New("the reply is empty")
	}
	return readMessage(message)
}

func readMessage(message *anthropic.Message) (agent.Response, error) {
	res, err := translate.Reply([]byte(message.RawJSON()), dialect.Anthropic)
	res.Usage, res.Model = usage(message.Usage), message.Model
	switch message.StopReason {
	case "", anthropic.StopReasonEndTurn, anthropic.StopReasonToolUse, anthropic.StopReasonStopSequence:
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		res.Finish = agent.FinishMaxTokens
	case anthropic.StopReasonRefusal:
		res.Finish = agent.FinishRefused
	case anthropic.StopReasonPauseTurn:
		res.Finish = agent.FinishPaused
	case anthropic.StopReasonSchemaEnforcementFailed:
		res.Finish = agent.FinishMalformed
	default: // a new reason may also mean that the calls must not run
		res.Finish = agent.Finish(message.StopReason)
	}
	return res, err
}

func usage(u anthropic.Usage) agent.Usage {
	return agent.Usage{
		InputTokens:       int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens),
		OutputTokens:      int(u.OutputTokens),
		CachedInputTokens: int(u.CacheReadInputTokens),
		ReasoningTokens:   int(u.OutputTokensDetails.ThinkingTokens),
	}
}
