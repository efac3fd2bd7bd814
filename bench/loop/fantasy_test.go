package loop

import (
	"context"
	"testing"

	"charm.land/fantasy"
)

type fantasyModel struct {
	fantasy.LanguageModel
	*script
}

func (m fantasyModel) Generate(context.Context, fantasy.Call) (*fantasy.Response, error) {
	if id, call := m.next(); call {
		content := fantasy.ToolCallContent{ToolCallID: id, ToolName: "add", Input: arguments}
		return &fantasy.Response{Content: fantasy.ResponseContent{content}, FinishReason: fantasy.FinishReasonToolCalls}, nil
	}
	return &fantasy.Response{Content: fantasy.ResponseContent{fantasy.TextContent{Text: answer}}, FinishReason: fantasy.FinishReasonStop}, nil
}

func fantasyLoop(_ testing.TB, s *script) runFunc {
	add := fantasy.NewAgentTool("add", "Adds", func(_ context.Context, in addArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse(s.add(in)), nil
	})
	a := fantasy.NewAgent(fantasyModel{script: s}, fantasy.WithSystemPrompt(system), fantasy.WithTools(add))
	return func(ctx context.Context) (string, error) {
		res, err := a.Generate(ctx, fantasy.AgentCall{Prompt: prompt})
		if err != nil {
			return "", err
		}
		return res.Response.Content.Text(), nil
	}
}
