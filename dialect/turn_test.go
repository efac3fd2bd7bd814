package dialect_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

const (
	bigArguments = `{"id":9007199254740993}`

	chatTurn      = `{"role":"assistant","content":"On it.","reasoning_content":"hm","tool_calls":[{"id":"a","type":"function","function":{"name":"get","arguments":"{\"id\":9007199254740993}"},"extra_content":{"google":{"thought_signature":"c2ln"}}},{"id":"b","type":"function","function":{"name":"nope","arguments":"{}"}}]}`
	responsesTurn = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"},{"type":"message","id":"m_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"On it."}]},{"type":"function_call","id":"fc_1","call_id":"a","name":"get","arguments":"{\"id\":9007199254740993}"},{"type":"function_call","id":"fc_2","call_id":"b","name":"nope","arguments":"{}"}`
	claudeBlocks  = `[{"type":"thinking","thinking":"<h\u006d>","signature":"c2ln"},{"type":"text","text":"On it."},{"type":"server_tool_use","id":"s","name":"web_search","input":{}},{"type":"tool_use","id":"a","name":"get","input":` + bigArguments + `},{"type":"tool_use","id":"b","name":"nope","input":{}}]`
	geminiTurn    = `{"role":"model","parts":[{"text":"hm","thought":true},{"text":"On it."},{"functionCall":{"id":"a","name":"get","args":` + bigArguments + `},"thoughtSignature":"c2ln"},{"functionCall":{"id":"b","name":"nope"}},{"text":"","thoughtSignature":"c2ln"}]}`
	bedrockTurn   = `{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"hm","signature":"c2ln"}}},{"text":"On it."},{"toolUse":{"toolUseId":"a","name":"get","input":` + bigArguments + `}},{"toolUse":{"toolUseId":"b","name":"nope","input":{}}}]}`
	ollamaTurn    = `{"role":"assistant","content":"On it.","thinking":"hm","tool_calls":[{"id":"a","type":"function","function":{"index":0,"name":"get","arguments":` + bigArguments + `}},{"id":"b","type":"function","function":{"index":1,"name":"nope","arguments":{}}}]}`
)

// wires holds one reply in each dialect: reasoning, text and two calls, the second of which fails.
var wires = map[dialect.Dialect]struct {
	reply, inner, replay string
	stop, cutOff         string
	results              string
}{
	dialect.OpenAIChat: {
		`{"choices":[{"finish_reason":"tool_calls","message":` + chatTurn + `}]}`, chatTurn, chatTurn,
		`"tool_calls","message"`, `"length","message"`,
		`{"role":"tool","tool_call_id":"a","content":"{\"n\":1}"},{"role":"tool","tool_call_id":"b","content":"{\"error\":\"no\"}"}`,
	},
	dialect.OpenAIResponses: {
		`{"status":"completed","error":null,"output":[` + responsesTurn + `]}`, `[` + responsesTurn + `]`, responsesTurn,
		`"completed"`, `"incomplete","incomplete_details":{"reason":"max_output_tokens"}`,
		`{"type":"function_call_output","call_id":"a","output":"{\"n\":1}"},{"type":"function_call_output","call_id":"b","output":"{\"error\":\"no\"}"}`,
	},
	dialect.Anthropic: {
		`{"type":"message","stop_reason":"tool_use","content":` + claudeBlocks + `}`, claudeBlocks, `{"role":"assistant","content":` + claudeBlocks + `}`,
		`"tool_use","content"`, `"max_tokens","content"`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"{\"n\":1}"}]},{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"{\"error\":\"no\"}"}],"is_error":true}]}`,
	},
	dialect.Gemini: {
		`{"candidates":[{"finishReason":"STOP","content":` + geminiTurn + `}]}`, geminiTurn, geminiTurn,
		`"STOP"`, `"MAX_TOKENS"`,
		`{"role":"user","parts":[{"functionResponse":{"id":"a","name":"get","response":{"output":{"n":1}}}},{"functionResponse":{"id":"b","name":"nope","response":{"error":"no"}}}]}`,
	},
	dialect.Bedrock: {
		`{"stopReason":"tool_use","output":{"message":` + bedrockTurn + `}}`, bedrockTurn, bedrockTurn,
		`"tool_use"`, `"max_tokens"`,
		`{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"{\"n\":1}"}]}},{"toolResult":{"toolUseId":"b","content":[{"text":"{\"error\":\"no\"}"}],"status":"error"}}]}`,
	},
	dialect.Ollama: {
		`{"done_reason":"stop","message":` + ollamaTurn + `}`, ollamaTurn, ollamaTurn,
		`"stop"`, `"length"`,
		`{"role":"tool","content":"{\"n\":1}","tool_name":"get","tool_call_id":"a"},{"role":"tool","content":"{\"error\":\"no\"}","tool_name":"nope","tool_call_id":"b"}`,
	},
}

func join(messages []json.RawMessage) string {
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = string(message)
	}
	return strings.Join(texts, ",")
}

func read(t *testing.T, d dialect.Dialect, reply string) dialect.Turn {
	t.Helper()
	turn, err := dialect.ReadTurn(d, []byte(reply))
	require.NoError(t, err, d)
	return turn
}

// answer returns the messages that answer one call with the given output.
func answer(t *testing.T, d dialect.Dialect, call tooltag.Call, output ...tooltag.Content) string {
	t.Helper()
	messages, err := dialect.ResultMessages(d, []tooltag.Call{call}, []tooltag.ToolResult{{Success: true, Output: output}})
	require.NoError(t, err)
	require.True(t, json.Valid([]byte("["+join(messages)+"]")))
	return join(messages)
}

func TestATurnIsReadReplayedAndAnswered(t *testing.T) {
	for d, wire := range wires {
		for _, reply := range []string{wire.reply, wire.inner, "\n " + wire.reply + "\n"} {
			turn := read(t, d, reply)
			assert.Equal(t, "On it.", turn.Text)
			assert.Equal(t, []tooltag.Call{
				{ID: "a", Name: "get", Arguments: json.RawMessage(bigArguments)},
				{ID: "b", Name: "nope", Arguments: json.RawMessage(`{}`)},
			}, turn.Calls, d)
			assert.Equal(t, wire.replay, join(turn.Messages))

			messages, err := dialect.ResultMessages(d, turn.Calls, []tooltag.ToolResult{
				tooltag.ToolResult{}.WithData(map[string]int{"n": 1}), {Output: []tooltag.Content{{Text: `{"error":"no"}`}}},
			})
			require.NoError(t, err)
			assert.Equal(t, wire.results, join(messages))
		}
	}
}

func TestCutOffCallsAreAnError(t *testing.T) {
	for d, wire := range wires {
		turn, err := dialect.ReadTurn(d, []byte(strings.Replace(wire.reply, wire.stop, wire.cutOff, 1)))
		assert.ErrorIs(t, err, dialect.ErrCutOff, d)
		assert.Len(t, turn.Calls, 2)
		assert.Contains(t, wire.cutOff, `"`+turn.Stop+`"`)
	}
	_, err := dialect.ReadTurn(dialect.OpenAIResponses, []byte(`[{"type":"function_call","call_id":"a","name":"f","arguments":"{}","status":"incomplete"}]`))
	assert.ErrorIs(t, err, dialect.ErrCutOff)
	for _, reason := range []string{"schema_enforcement_failed", "not_yet_invented"} {
		_, err = dialect.ReadTurn(dialect.Anthropic, []byte(`{"stop_reason":"`+reason+`","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]}`))
		assert.ErrorIs(t, err, dialect.ErrCutOff, reason)
	}
	assert.Equal(t, "Once", read(t, dialect.Anthropic, `{"stop_reason":"max_tokens","content":[{"type":"text","text":"Once"}]}`).Text)
}

func TestBadCallsReachTheRegistryButNotTheHistory(t *testing.T) {
	for _, c := range []struct {
		d                        dialect.Dialect
		reply, arguments, replay string
	}{
		{dialect.OpenAIChat, `{"tool_calls":[{"id":"a","function":{"name":"functions.f","arguments":"{'x':"}}]}`, `{'x':`,
			`{"tool_calls":[{"id":"a","function":{"name":"functions_f","arguments":"{}"},"type":"function"}],"role":"assistant"}`},
		{dialect.OpenAIChat, `{"role":"assistant","content":null,"refusal":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":{"x":1}}}]}`, `{"x":1}`,
			`{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{\"x\":1}"}}]}`},
		{dialect.OpenAIResponses, `[{"type":"function_call","call_id":"a","name":"f","arguments":""}]`, ``,
			`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`},
		{dialect.Anthropic, `[{"type":"text","text":"\n"},{"type":"tool_use","id":"a","name":"f","input":{"x":1,"x":2}}]`, `{"x":1,"x":2}`,
			`{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]}`},
		{dialect.Bedrock, `{"content":[{"text":""},{"toolUse":{"toolUseId":"a","name":"f","input":[1]}}]}`, `[1]`,
			`{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"f","input":{}}}]}`},
		{dialect.Gemini, `{"parts":[{"text":""},{"functionCall":{"name":"api.f","args":"x"}}]}`, `x`,
			`{"role":"model","parts":[{"functionCall":{"name":"api.f","args":{}}}]}`},
	} {
		turn := read(t, c.d, c.reply)
		assert.Equal(t, c.arguments, string(turn.Calls[0].Arguments))
		assert.Equal(t, c.replay, join(turn.Messages))
	}
}

func TestLostArgumentsDoNotWidenADelete(t *testing.T) {
	r := registryOf(t, schemaTool("remove", with(`{"type":"string"}`)), schemaTool("ping", `{"type":"object"}`))
	turn := read(t, dialect.OpenAIChat, `{"tool_calls":[{"id":"a","function":{"name":"ping","arguments":""}},{"id":"b","function":{"name":"remove","arguments":""}}]}`)
	results := r.DispatchAll(t.Context(), turn.Calls)
	assert.True(t, results[0].Success)
	assert.False(t, results[1].Success)
}

func TestMissingAndRepeatedIDs(t *testing.T) {
	for d, wire := range wires {
		for _, id := range []string{`""`, `"a"`} {
			turn := read(t, d, strings.Replace(wire.reply, `"b"`, id, 1))
			made := turn.Calls[1].ID
			assert.NotContains(t, []string{"", "a"}, made)
			sent := d != dialect.Gemini
			assert.Equal(t, sent, strings.Contains(join(turn.Messages), made), d)
			assert.Equal(t, sent, strings.Contains(answer(t, d, turn.Calls[1]), made), d)
		}
	}
}

func TestRepliesWithNothingToReplay(t *testing.T) {
	for reply, d := range map[string]dialect.Dialect{
		`{"choices":[{"finish_reason":"length","message":{"role":"assistant","content":"","tool_calls":[]}}]}`: dialect.OpenAIChat,
		`{"status":"incomplete","output":[{"type":"reasoning","id":"r"}]}`:                                     dialect.OpenAIResponses,
		`{"stop_reason":"max_tokens","content":[{"type":"thinking","thinking":"hm"}]}`:                         dialect.Anthropic,
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`:                                          dialect.Gemini,
		`{"promptFeedback":{"blockReason":"SAFETY"}}`:                                                          dialect.Gemini,
		`{"stopReason":"end_turn","output":{"message":{"role":"assistant","content":[]}}}`:                     dialect.Bedrock,
	} {
		turn := read(t, d, reply)
		assert.Empty(t, turn.Messages, reply)
		assert.NotEmpty(t, turn.Stop, reply)
	}
}

func TestCompatibleServersCutCallsOffInOtherWords(t *testing.T) {
	for _, stop := range []string{"model_length", "error", "abort"} {
		_, err := dialect.ReadTurn(dialect.OpenAIChat, []byte(`{"choices":[{"finish_reason":"`+stop+`","message":`+chatTurn+`}]}`))
		assert.ErrorIs(t, err, dialect.ErrCutOff, stop)
	}
}

func TestATurnNeverEndsInThinking(t *testing.T) {
	const claude = `{"type":"thinking","thinking":"a","signature":"c2ln"},{"type":"text","text":"So"}`
	for _, tail := range []string{
		`{"type":"thinking","thinking":"b","signature":""}`,
		`{"type":"redacted_thinking","data":"Yg=="},{"type":"text","text":" "}`,
	} {
		turn := read(t, dialect.Anthropic, `{"stop_reason":"max_tokens","content":[`+claude+`,`+tail+`]}`)
		assert.Equal(t, `{"role":"assistant","content":[`+claude+`]}`, join(turn.Messages))
	}
	const reasoning = `{"reasoningContent":{"reasoningText":{"text":"a"}}}`
	turn := read(t, dialect.Bedrock, `{"content":[`+reasoning+`,{"text":"So"},`+reasoning+`]}`)
	assert.Equal(t, `{"role":"assistant","content":[`+reasoning+`,{"text":"So"}]}`, join(turn.Messages))
}

func TestARefusalIsText(t *testing.T) {
	turn := read(t, dialect.OpenAIChat, `{"role":"assistant","content":null,"refusal":"No.","annotations":[],"tool_calls":[]}`)
	assert.Equal(t, "No.", turn.Text)
	assert.Equal(t, `{"role":"assistant","content":"No.","refusal":"No."}`, join(turn.Messages))
	assert.Equal(t, "No.", read(t, dialect.OpenAIResponses, `[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]`).Text)
}

func TestWhatIsNotAReply(t *testing.T) {
	for _, d := range dialects {
		for reply, want := range map[string]string{
			`{"error":{"message":"slow down"}}`: "slow down", `{"error":"slow down"}`: "slow down", `{"message":"slow down"}`: "slow down",
			`{}`: "holds no", `null`: "holds no", ``: "not one JSON value", `data: {}`: "not one JSON value", `{}{}`: "not one JSON value",
		} {
			_, err := dialect.ReadTurn(d, []byte(reply))
			assert.ErrorContains(t, err, want, "%s %s", d, reply)
		}
	}
}

func TestAnotherDialectsReplyIsAnError(t *testing.T) {
	family := strings.NewReplacer(string(dialect.Ollama), string(dialect.OpenAIChat))
	for _, d := range dialects {
		for other, wire := range wires {
			if family.Replace(string(d)) != family.Replace(string(other)) {
				_, err := dialect.ReadTurn(d, []byte(wire.reply))
				assert.Error(t, err, "%s read a reply of %s", d, other)
			}
		}
	}
}

// Whatever a turn holds, writing it for a provider and reading it back loses nothing that the provider can carry,
// and the results are matched to the calls.
func TestForeignTurnsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom(dialects).Draw(t, "dialect")
		text := "%" + rapid.String().Draw(t, "text")
		call := tooltag.Call{ID: rapid.StringN(1, 80, -1).Draw(t, "id"), Name: "get", Arguments: json.RawMessage(encode(dict{"s": text}))}
		messages, err := dialect.AssistantMessages(d, text, []tooltag.Call{call})
		require.NoError(t, err)
		reply := join(messages)
		if d == dialect.OpenAIResponses {
			reply = "[" + reply + "]"
		}
		turn, err := dialect.ReadTurn(d, []byte(reply))
		require.NoError(t, err)
		require.Equal(t, text, turn.Text)
		require.Equal(t, call.Arguments, turn.Calls[0].Arguments)
		if d == dialect.Anthropic || d == dialect.Bedrock {
			require.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, turn.Calls[0].ID)
		}
		require.Equal(t, d == dialect.Gemini, strings.Contains(reply, "skip_thought_signature_validator"))

		failed := []tooltag.ToolResult{(&tooltag.ToolError{Code: "NO", Message: text}).Result()}
		fromOriginal, err1 := dialect.ResultMessages(d, []tooltag.Call{call}, failed)
		fromHistory, err2 := dialect.ResultMessages(d, turn.Calls, failed)
		require.NoError(t, errors.Join(err1, err2))
		require.Equal(t, fromHistory, fromOriginal)
		require.True(t, json.Valid(fromOriginal[0]))
	})
}

func TestTheHistoryKeepsWhatARepairedCallAsked(t *testing.T) {
	for sent, want := range map[string]string{
		"```json\n{'id': 9007199254740993,}\n```": `{"id":9007199254740993}`,
		`"{\"id\":1}"`: `{"id":1}`,
		`{"id":1,`:     `{}`,
		`[1,]`:         `{}`,
	} {
		turn := read(t, dialect.OpenAIChat, fmt.Sprintf(
			`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"get","arguments":%q}}]}`, sent))
		assert.Equal(t, sent, string(turn.Calls[0].Arguments))
		assert.Contains(t, join(turn.Messages), fmt.Sprintf(`"arguments":%q`, want))
	}
}
