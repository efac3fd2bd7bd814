package translate_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

var idField = regexp.MustCompile(`"(?:id|call_id|tool_call_id|tool_use_id|toolUseId)":"([^"]*)"`)

// sentIDs returns the call IDs in a request's messages, in order.
func sentIDs(t *testing.T, history []agent.Message, d dialect.Dialect) (ids []string) {
	t.Helper()
	messages, err := translate.Messages(history, d)
	require.NoError(t, err)
	data, err := json.Marshal(messages)
	require.NoError(t, err)
	for _, match := range idField.FindAllStringSubmatch(string(data), -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func answered(turn agent.Message) []agent.Message {
	return []agent.Message{turn, {Role: agent.RoleTool, Results: []tooltag.ToolResult{tooltag.ToolResult{}.WithData("ok")}}}
}

func TestForeignCallIDsAreShortAndUnique(t *testing.T) {
	long := strings.Repeat("x", 46)
	var history []agent.Message
	for _, id := range []string{"call_0", "call_0", "call_0", long} {
		history = append(history, answered(agent.Message{Role: agent.RoleAssistant, Calls: []tooltag.Call{{ID: id, Name: "f"}}})...)
	}
	for _, d := range []dialect.Dialect{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic, dialect.Bedrock, dialect.Gemini} {
		ids := sentIDs(t, history, d)
		require.Len(t, ids, 8, d)
		assert.Equal(t, "call_0", ids[0])
		for i := 0; i < len(ids); i += 2 {
			assert.Equal(t, ids[i], ids[i+1], "a result has its call's ID")
			assert.LessOrEqual(t, len(ids[i]), 40)
			assert.NotContains(t, ids[:i], ids[i])
		}
		assert.Equal(t, ids[:6], sentIDs(t, history[:6], d), "a later request starts with the earlier one")
	}
	assert.Equal(t, long, history[6].Calls[0].ID)
}

func TestAServersOwnCallIDsAreKept(t *testing.T) {
	id := "chatcmpl-tool-" + strings.Repeat("a", 32)
	res, err := translate.Reply([]byte(`{"tool_calls":[{"id":"`+id+`","function":{"name":"f","arguments":"{}"}}]}`), dialect.OpenAIChat)
	require.NoError(t, err)
	history := answered(agent.Message{Role: agent.RoleAssistant, Calls: res.Calls, Native: res.Native})
	assert.Equal(t, []string{id, id}, sentIDs(t, history, dialect.OpenAIChat))
}
