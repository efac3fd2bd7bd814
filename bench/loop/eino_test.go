package loop

import (
	"context"
	"testing"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/require"
)

type einoModel struct {
	model.ToolCallingChatModel
	*script
}

func (m einoModel) Generate(context.Context, []*schema.Message, ...model.Option) (*schema.Message, error) {
	if id, call := m.next(); call {
		return schema.AssistantMessage("", []schema.ToolCall{{ID: id, Function: schema.FunctionCall{Name: "add", Arguments: arguments}}}), nil
	}
	return schema.AssistantMessage(answer, nil), nil
}

func (m einoModel) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

// einoLoop uses the ReAct agent of flow/agent/react.
func einoLoop(tb testing.TB, s *script) runFunc {
	add, err := utils.InferTool("add", "Adds", func(_ context.Context, in addArgs) (string, error) { return s.add(in), nil })
	require.NoError(tb, err)
	a, err := react.NewAgent(tb.Context(), &react.AgentConfig{
		ToolCallingModel: einoModel{script: s},
		ToolsConfig:      compose.ToolsNodeConfig{Tools: []tool.BaseTool{add}},
		MaxStep:          2 * (len(s.ids) + 1), // Eino counts the model and the tools apart
	})
	require.NoError(tb, err)
	return func(ctx context.Context) (string, error) {
		out, err := a.Generate(ctx, []*schema.Message{schema.SystemMessage(system), schema.UserMessage(prompt)})
		if err != nil {
			return "", err
		}
		return out.Content, nil
	}
}
