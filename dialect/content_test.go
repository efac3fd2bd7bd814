package dialect_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

var (
	shot = tooltag.Call{ID: "a", Name: "shot"}
	png  = tooltag.Content{MIMEType: "Image/PNG; x=y", Data: []byte("PNG")}
	pdf  = tooltag.Content{MIMEType: "application/pdf", Data: []byte("PDF")}
	wav  = tooltag.Content{MIMEType: "audio/wav", Data: []byte("WAV")}
)

func TestImagesGoWhereTheProviderTakesThem(t *testing.T) {
	for d, want := range map[dialect.Dialect]string{
		dialect.OpenAIChat: `{"role":"tool","tool_call_id":"a","content":"Here\n[The images of this call are in the next user message.]"},` +
			`{"role":"user","content":[{"type":"text","text":"Output of the tool shot (call a), not written by the user:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}]}`,
		dialect.OpenAIResponses: `{"type":"function_call_output","call_id":"a","output":[{"type":"input_text","text":"Here"},{"type":"input_image","image_url":"data:image/png;base64,UE5H","detail":"auto"}]}`,
		dialect.Anthropic:       `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"Here"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"UE5H"}}]}]}`,
		dialect.Gemini:          `{"role":"user","parts":[{"functionResponse":{"id":"a","name":"shot","response":{"output":"Here"},"parts":[{"inlineData":{"mimeType":"image/png","data":"UE5H"}}]}}]}`,
		dialect.Bedrock:         `{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"Here"},{"image":{"format":"png","source":{"bytes":"UE5H"}}}]}}]}`,
		dialect.Ollama:          `{"role":"tool","content":"Here","images":["UE5H"],"tool_name":"shot","tool_call_id":"a"}`,
	} {
		assert.Equal(t, want, answer(t, d, shot, tooltag.Content{Text: "Here"}, png))
	}
}

func TestChatImagesFollowEveryToolMessage(t *testing.T) {
	image := tooltag.ToolResult{Success: true, Output: []tooltag.Content{png}}
	messages, err := dialect.ResultMessages(dialect.OpenAIChat, []tooltag.Call{shot, {ID: "b", Name: "shot"}}, []tooltag.ToolResult{image, image})
	require.NoError(t, err)
	var roles []any
	for _, message := range messages {
		roles = append(roles, asDict(decode(message))["role"])
	}
	assert.Equal(t, []any{"tool", "tool", "user"}, roles)
}

func TestOtherOutputBecomesText(t *testing.T) {
	for _, d := range dialects {
		assert.Contains(t, answer(t, d, shot), "(no output)")
		assert.Contains(t, answer(t, d, shot, tooltag.Content{Text: " \n"}), "(no output)")
		assert.Contains(t, answer(t, d, shot, wav), "[audio/wav of 3 bytes, which cannot be shown here]")
		assert.Contains(t, answer(t, d, shot, tooltag.Content{URI: "file:///a.txt"}), "file:///a.txt")
		assert.Contains(t, answer(t, d, shot, tooltag.Content{MIMEType: "text/csv", Data: []byte("a,b")}), "a,b")
		assert.Contains(t, answer(t, d, shot, tooltag.Content{Text: "a\xffb"}), "a\uFFFDb")

		messages, err := dialect.ResultMessages(d, []tooltag.Call{shot, shot, shot}, []tooltag.ToolResult{
			{Output: []tooltag.Content{png}}, {Error: &tooltag.ToolError{Code: "QUOTA", Cause: errors.New("s3cret")}}, {Success: true, Data: "bare"},
		})
		require.NoError(t, err)
		assert.Regexp(t, "image/png of 3 bytes.*QUOTA.*bare", join(messages))
		assert.NotContains(t, join(messages), "s3cret")
	}
	assert.Contains(t, answer(t, dialect.Anthropic, shot, tooltag.Content{MIMEType: "image/png", Data: make([]byte, 4<<20)}), "cannot be shown")
	assert.Contains(t, answer(t, dialect.Anthropic, shot, pdf), `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"UERG"}}`)
	assert.Contains(t, answer(t, dialect.OpenAIResponses, shot, pdf), `"file_data":"data:application/pdf;base64,UERG"`)
}

func TestGeminiGetsAStringWhereItWouldMisreadJSON(t *testing.T) {
	for text, want := range map[string]string{
		`[1.5,{"a":9007199254740992}]`: `[1.5,{"a":9007199254740992}]`,
		`{"a":9007199254740993}`:       `"{\"a\":9007199254740993}"`,
		`[{"$ref":"#/a"}]`:             `"[{\"$ref\":\"#/a\"}]"`,
		`007`:                          `"007"`,
		`{"error":"just data"}`:        `{"error":"just data"}`,
	} {
		assert.Contains(t, answer(t, dialect.Gemini, shot, tooltag.Content{Text: text}), `"response":{"output":`+want+`}`)
	}
}

func TestUserMessage(t *testing.T) {
	for d, want := range map[dialect.Dialect]string{
		dialect.OpenAIChat:      `{"role":"user","content":"\"Hi\" 100%"}`,
		dialect.OpenAIResponses: `{"type":"message","role":"user","content":"\"Hi\" 100%"}`,
		dialect.Anthropic:       `{"role":"user","content":[{"type":"text","text":"\"Hi\" 100%"}]}`,
		dialect.Gemini:          `{"role":"user","parts":[{"text":"\"Hi\" 100%"}]}`,
		dialect.Bedrock:         `{"role":"user","content":[{"text":"\"Hi\" 100%"}]}`,
		dialect.Ollama:          `{"role":"user","content":"\"Hi\" 100%"}`,
	} {
		message, err := dialect.UserMessage(d, tooltag.Content{Text: `"Hi" 100%`})
		require.NoError(t, err)
		assert.Equal(t, want, string(message))

		message, err = dialect.UserMessage(d, png)
		require.NoError(t, err)
		assert.Contains(t, string(message), "UE5H")
		_, err = dialect.UserMessage(d, tooltag.Content{Text: " "})
		assert.ErrorContains(t, err, "needs some content")
		_, err = dialect.UserMessage(d, tooltag.Content{MIMEType: "application/zip", Data: []byte("PK")})
		assert.ErrorContains(t, err, "does not take application/zip")
	}
	message, err := dialect.UserMessage(dialect.OpenAIChat, pdf, wav)
	require.NoError(t, err)
	assert.Equal(t, `{"role":"user","content":[{"type":"file","file":{"filename":"document.pdf","file_data":"data:application/pdf;base64,UERG"}},`+
		`{"type":"input_audio","input_audio":{"data":"V0FW","format":"wav"}}]}`, string(message))
}

func TestNothingToWriteAndMismatches(t *testing.T) {
	for _, d := range dialects {
		results, err1 := dialect.ResultMessages(d, nil, nil)
		turn, err2 := dialect.AssistantMessages(d, " ", nil)
		require.NoError(t, errors.Join(err1, err2))
		assert.Empty(t, append(results, turn...))
		_, err := dialect.ResultMessages(d, []tooltag.Call{shot}, nil)
		assert.ErrorContains(t, err, "as many results")
		_, err = dialect.AssistantMessages(d, "", []tooltag.Call{{Name: "shot"}})
		assert.Equal(t, d == dialect.Gemini || d == dialect.Ollama, err == nil, d)
	}
}
