package translate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

func Example() {
	body := `{"role":"assistant","content":"Hello.","reasoning_content":"A greeting."}`
	res, _ := translate.Reply([]byte(body), dialect.OpenAIChat)
	history := []agent.Message{{Role: agent.RoleAssistant, Text: res.Text, Native: res.Native}}

	for _, d := range []dialect.Dialect{dialect.OpenAIChat, dialect.Gemini} {
		messages, _ := translate.Messages(history, d)
		fmt.Printf("%s\n", messages[0])
	}
	// Output:
	// {"role":"assistant","content":"Hello.","reasoning_content":"A greeting."}
	// {"role":"model","parts":[{"text":"Hello."}]}
}

func TestToolsWarnOnce(t *testing.T) {
	type node struct {
		Children []node `json:"children"`
	}
	var log bytes.Buffer
	req := agent.Request{Tools: tooltag.NewRegistry(), Logger: slog.New(slog.NewTextHandler(&log, nil))}
	require.NoError(t, req.Tools.Register(tooltag.Func("walk", "Walks a tree", func(context.Context, node) (int, error) { return 0, nil })))

	for range 2 {
		tools, err := translate.Tools(req, dialect.Ollama)
		require.NoError(t, err)
		require.Len(t, tools, 1)
		assert.Contains(t, string(tools[0]), `"name":"walk"`)
	}
	assert.Equal(t, 1, strings.Count(log.String(), "tool=walk"))
}

func TestCutOffCallsAreMarked(t *testing.T) {
	res, err := translate.Reply([]byte(`{"stop_reason":"max_tokens","content":[{"type":"tool_use","id":"a","name":"clear","input":{}}]}`), dialect.Anthropic)
	require.NoError(t, err)
	assert.Equal(t, agent.FinishMaxTokens, res.Finish)
	assert.Equal(t, []tooltag.Call{{ID: "a", Name: "clear", Arguments: json.RawMessage(`{}`)}}, res.Calls)
}

func TestDamagedHistory(t *testing.T) {
	for name, m := range map[string]agent.Message{
		"unknown role":   {Role: "narrator"},
		"empty":          {Role: agent.RoleUser},
		"no calls":       {Role: agent.RoleTool, Results: make([]tooltag.ToolResult, 1)},
		"damaged native": {Role: agent.RoleAssistant, Native: agent.Native{Format: "anthropic", Data: []byte("[{")}},
	} {
		_, err := translate.Messages([]agent.Message{{Role: agent.RoleUser, Text: "Hello"}, m}, dialect.Anthropic)
		assert.ErrorContains(t, err, "message 2", name)
	}
}

func TestDropped(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := translate.Dropped(ctx, nil)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.ErrorAs(t, err, new(*agent.TransientError))

	cancel()
	assert.Equal(t, context.Canceled, translate.Dropped(ctx, io.ErrClosedPipe))
}
