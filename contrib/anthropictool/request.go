package anthropictool

import (
	"encoding/json"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/anthropics/anthropic-sdk-go/v2/shared/constant"
	"github.com/tidwall/gjson"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// defaultMaxTokens leaves room for thinking, yet fits a plain request.
const defaultMaxTokens = 16384

// params builds the request. Tools and messages go in as raw JSON, because the
// SDK's types would reorder a schema and drop the fields that they do not know.
func (m *messagesModel) params(req agent.Request) (anthropic.MessageNewParams, error) {
	p := m.opts.Params
	p.Model, p.MaxTokens, p.Messages = m.name, m.maxTokens(req), nil
	if req.System != "" {
		p.System = append(slices.Clip(p.System), anthropic.TextBlockParam{Text: req.System})
	}

	tools, err := translate.Tools(req, dialect.Anthropic)
	if err != nil {
		return p, err
	}
	p.Tools = slices.Clip(p.Tools)
	for _, tool := range tools {
		p.Tools = append(p.Tools, param.Override[anthropic.ToolUnionParam](tool))
	}
	if len(p.Tools) == 0 {
		p.ToolChoice = anthropic.ToolChoiceUnionParam{}
	} else if req.ToolChoice == agent.ToolsNone {
		p.ToolChoice = anthropic.ToolChoiceUnionParam{OfNone: &anthropic.ToolChoiceNoneParam{}}
	}

	messages, err := history(req)
	for _, message := range messages {
		p.Messages = append(p.Messages, param.Override[anthropic.MessageParam](message))
	}
	return p, err
}

func (m *messagesModel) maxTokens(req agent.Request) int64 {
	limit := m.opts.Params.MaxTokens
	if req.MaxTokens > 0 {
		limit = int64(req.MaxTokens)
	}
	var budget int64
	if thinking := m.opts.Params.Thinking.OfEnabled; thinking != nil {
		budget = thinking.BudgetTokens
	}
	if limit > budget {
		return limit
	}
	if limit == 0 {
		limit = defaultMaxTokens
		if most, ok := constant.ModelNonStreamingTokens[m.name]; ok {
			limit = min(limit, int64(most))
		}
	}
	return budget + limit // the API refuses a limit that thinking could use up
}

// history returns the conversation. A thinking block is bound to the system
// prompt and tools that it was made under, so stale ones are left out.
func history(req agent.Request) ([]json.RawMessage, error) {
	all, err := translate.Messages(req.Messages, dialect.Anthropic)
	if err != nil || req.Stale == 0 {
		return all, err
	}
	stale, err := translate.Messages(req.Messages[:min(req.Stale, len(req.Messages))], dialect.Anthropic)
	if err != nil {
		return nil, err
	}
	for i, message := range stale {
		if all[i], err = withoutThinking(message); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(all, func(message json.RawMessage) bool { return message == nil }), nil
}

// withoutThinking returns nil for a message that held nothing else.
func withoutThinking(message json.RawMessage) (json.RawMessage, error) {
	blocks := gjson.GetBytes(message, "content").Array()
	var kept []json.RawMessage
	for _, block := range blocks {
		if kind := block.Get("type").Str; kind != "thinking" && kind != "redacted_thinking" {
			kept = append(kept, json.RawMessage(block.Raw))
		}
	}
	switch len(kept) {
	case len(blocks):
		return message, nil
	case 0:
		return nil, nil
	}
	return json.Marshal(map[string]any{"role": "assistant", "content": kept})
}
