package openaitool_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/responses"
	"github.com/openai/openai-go/v4/shared"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/openaitool"
	mt "github.com/tooltag/tooltag/internal/modeltest"
)

func client(url string) openai.Client {
	return openai.NewClient(option.WithBaseURL(url), option.WithAPIKey("test-key"), option.WithUnsafeAllowHTTP())
}

type fault = func(string) (string, error)

func set(path string, value any) fault {
	return func(body string) (string, error) { return sjson.Set(body, path, value) }
}

func remove(path string) fault {
	return func(body string) (string, error) { return sjson.Delete(body, path) }
}

func swapIDs(body string) (string, error) {
	at := strings.LastIndex(body, `"call_1_0"`)
	return body[:at] + strings.NewReplacer("call_1_0", "call_1_1", "call_1_1", "call_1_0").Replace(body[at:]), nil
}

func chat() mt.Provider {
	return mt.Provider{
		Protocol:      func() mt.Protocol { return new(chatServer) },
		Model:         func(_ *testing.T, url string) agent.Model { return openaitool.Chat(client(url), "gpt", nil) },
		TextArguments: func(bool) bool { return true },
		Fixture:       "testdata/chat.json",
		Faults: map[string]fault{
			"unmatched id":        set("messages.3.tool_call_id", "call_x"),
			"missing result":      remove("messages.4"),
			"out of order":        swapIDs,
			"missing signature":   remove("messages.2.tool_calls.0.extra_content"),
			"changed reasoning":   set("messages.2.reasoning_content", "other"),
			"empty content":       set("messages.3.content", ""),
			"malformed arguments": set("messages.2.tool_calls.0.function.arguments", "{"),
		},
	}
}

func responsesAPI() mt.Provider {
	return mt.Provider{
		Protocol:      func() mt.Protocol { return new(responsesServer) },
		Model:         func(_ *testing.T, url string) agent.Model { return openaitool.Responses(client(url), "gpt", nil) },
		TextArguments: func(bool) bool { return true },
		Fixture:       "testdata/responses.json",
		Faults: map[string]fault{
			"unmatched id":        set("input.5.call_id", "fc_1_0"),
			"missing result":      remove("input.6"),
			"out of order":        swapIDs,
			"missing reasoning":   remove("input.1"),
			"changed reasoning":   remove("input.1.encrypted_content"),
			"missing phase":       remove("input.2.phase"),
			"empty content":       set("input.5.output", ""),
			"malformed arguments": set("input.3.arguments", "{"),
		},
	}
}

func TestChat(t *testing.T)      { mt.Run(t, chat()) }
func TestResponses(t *testing.T) { mt.Run(t, responsesAPI()) }

func bothAPIs(t *testing.T, scenario func(*mt.Session)) {
	t.Run("chat", func(t *testing.T) { mt.Both(t, chat(), scenario) })
	t.Run("responses", func(t *testing.T) { mt.Both(t, responsesAPI(), scenario) })
}

func TestUnsupportedSettingIsLeftOut(t *testing.T) {
	refuse := func(code string) mt.Reply {
		return mt.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"no","param":"temperature","code":"` + code + `"}}`}
	}
	bothAPIs(t, func(s *mt.Session) {
		s.Serve(refuse("decimal_above_max_value"), refuse("unsupported_value"), mt.Calls(`clear {}`), mt.Done())
		var log bytes.Buffer
		a := s.Agent(agent.Config{
			Temperature: new(0.0), TopP: new(0.5), MaxTokens: 1,
			Logger: slog.New(slog.NewTextHandler(&log, nil)),
		})
		_, err := a.Run(s.Context(), "Hello")
		refused, ok := errors.AsType[*openai.Error](err)
		require.True(s, ok, "a value out of range is the caller's to fix")
		assert.Equal(s, "temperature", refused.Param)

		_, err = a.Run(s.Context(), "Hello")
		require.NoError(s, err)
		for i, req := range s.Server.Requests() {
			assert.Equal(s, i < 2, gjson.Get(req.Body, "temperature").Exists())
			assert.Equal(s, "0.5", gjson.Get(req.Body, "top_p").Raw)
		}
		assert.Equal(s, 1, strings.Count(log.String(), "setting=temperature"))
	})
}

func TestRefusedKeyIsNotQuoted(t *testing.T) {
	bothAPIs(t, func(s *mt.Session) {
		s.Serve(mt.Reply{Status: http.StatusUnauthorized, Text: "Incorrect API key: test-key"})
		_, err := s.Ask("Hello")
		require.ErrorContains(s, err, "401")
		assert.NotContains(s, err.Error(), "test-key")
	})
}

func TestErrorUnderGoodStatus(t *testing.T) {
	bothAPIs(t, func(s *mt.Session) {
		for code, transient := range map[any]bool{"server_error": true, 503: true, "invalid_prompt": false} {
			report := mt.Object{"error": mt.Object{"code": code, "message": "it went wrong"}}
			s.Serve(mt.Reply{Body: mt.JSON(report), Events: []string{mt.Event(report)}})
			_, err := s.Model(s.T, s.Server.URL).Generate(s.Context(), s.Question())
			require.ErrorContains(s, err, "it went wrong")
			_, ok := errors.AsType[*agent.TransientError](err)
			assert.Equal(s, transient, ok, code)
		}
	})
}

func TestReplyWithNothingInIt(t *testing.T) {
	bothAPIs(t, func(s *mt.Session) {
		for _, body := range []string{"null", "{}", "<html>"} {
			s.Serve(mt.Reply{Body: body, Events: []string{"data: " + body + "\n\n"}})
			_, err := s.Model(s.T, s.Server.URL).Generate(s.Context(), s.Question())
			assert.Error(s, err, body)
		}
	})
}

func TestResponsesEndings(t *testing.T) {
	const call = `{"type":"function_call","call_id":"c","name":"clear","arguments":"{}"}`
	reply := func(kind, fields string) mt.Reply {
		body := `{"output":[` + call + `],"status":"` + kind + `",` + fields + `}`
		return mt.Reply{Body: body, Events: []string{`data: {"type":"response.` + kind + `","response":` + body + "}\n\n"}}
	}
	mt.Both(t, responsesAPI(), func(s *mt.Session) {
		s.Serve(
			reply("incomplete", `"incomplete_details":{"reason":"content_filter"}`),
			reply("failed", `"error":{"code":"invalid_prompt","message":"bad prompt"},"usage":{"input_tokens":3}`),
			mt.Reply{Body: `{"status":"cancelled","output":[` + call + `]}`, Events: []string{mt.Event(mt.Object{"type": "error", "message": "cancelled"})}},
		)
		_, err := s.Ask("Hello")
		require.ErrorIs(s, err, agent.ErrRefused)
		res, err := s.Ask("Hello")
		require.ErrorContains(s, err, "bad prompt")
		assert.Equal(s, 3, res.Usage.InputTokens)
		_, err = s.Ask("Hello")
		require.ErrorContains(s, err, "cancelled")
		assert.Empty(s, s.Shop.Ran())
	})
}

func TestChatEndings(t *testing.T) {
	reply := func(finish string) mt.Reply {
		message := mt.Object{"role": "assistant", "tool_calls": []mt.Object{{"id": "c", "function": mt.Object{"name": "clear", "arguments": "{}"}}}}
		return mt.Reply{
			Body:   mt.JSON(mt.Object{"choices": []mt.Object{{"message": message, "finish_reason": finish}}}),
			Events: []string{chatChunk(message, finish)},
		}
	}
	mt.Both(t, chat(), func(s *mt.Session) {
		s.Serve(reply("abort"), reply("content_filter"))
		_, err := s.Ask("Hello")
		require.ErrorIs(s, err, agent.ErrRefused)
		assert.Empty(s, s.Shop.Ran())
	})
}

func TestCallsFromCompatibleServers(t *testing.T) {
	order := func(id any, arguments any) mt.Object {
		return mt.Object{"id": id, "function": mt.Object{"name": "order", "arguments": arguments}}
	}
	for name, calls := range map[string][]mt.Object{
		"no index or type":    {order("a", `{"id":1}`), order("b", `{"id":2}`)},
		"no ids":              {order(nil, `{"id":1}`), order(nil, `{"id":2}`)},
		"ids with symbols":    {order("functions.order:0", `{"id":1}`), order("functions.order:1", `{"id":2}`)},
		"arguments as object": {order("a", mt.Object{"id": 1}), order("b", mt.Object{"id": 2})},
	} {
		t.Run(name, func(t *testing.T) {
			mt.Both(t, chat(), func(s *mt.Session) {
				s.Play(mt.Reply{
					Body: mt.JSON(mt.Object{"choices": []mt.Object{{"message": mt.Object{"role": "assistant", "tool_calls": calls}, "finish_reason": "stop"}}}),
					Events: []string{
						chatChunk(mt.Object{"tool_calls": calls[:1]}, nil),
						chatChunk(mt.Object{"tool_calls": calls[1:]}, "stop"),
					},
				}, mt.Done())
				assert.Equal(s, []string{"order 1", "order 2"}, s.Shop.Ran())
			})
		})
	}
}

func TestChatStreamWithInterleavedCalls(t *testing.T) {
	piece := func(index int, id, arguments, detail string) string {
		return chatChunk(mt.Object{
			"reasoning_details": []string{detail},
			"tool_calls":        []mt.Object{{"index": index, "id": id, "function": mt.Object{"name": "order", "arguments": arguments}}},
		}, nil)
	}
	s := &mt.Session{T: t, Provider: chat(), Stream: true, Shop: new(mt.Shop)}
	s.Play(mt.Reply{Events: []string{
		piece(0, "a", `{"id"`, "w"), piece(1, "b", `{"id"`, "x"), ": keep-alive\n\n", piece(0, "a", `:1}`, "y"), piece(1, "", `:2}`, "z"),
		chatChunk(mt.Object{}, "tool_calls"),
	}}, mt.Done())

	assert.Equal(t, []string{"order 1", "order 2"}, s.Shop.Ran())
	assert.Equal(t, `["w","x","y","z"]`, gjson.Get(s.Server.Last().Body, "messages.2.reasoning_details").Raw)
}

func TestResponsesStreamWithBareEvents(t *testing.T) {
	event := func(data string) string { return "data: " + data + "\n\n" }
	call := func(id string) string {
		return event(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c` + id + `","name":"order","arguments":"{\"id\":` + id + `}"}}`)
	}
	s := &mt.Session{T: t, Provider: responsesAPI(), Stream: true, Shop: new(mt.Shop)}
	s.Play(
		mt.Reply{Events: []string{call("1"), event(`{"type":"response.incomplete","response":{}}`)}},
		mt.Reply{Events: []string{call("2"), call("3"), event(`{"type":"response.completed","response":{}}`)}},
		mt.Done())

	assert.Equal(t, []string{"order 2", "order 3"}, s.Shop.Ran())
}

func TestLocalServerIsSentNoKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-for-openai-only")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, r.Header, "Authorization")
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"choices":[{"message":{"role":"assistant","content":"Hi"},"finish_reason":"stop"}]}`)
	}))
	defer server.Close()

	local := openai.NewClient(option.WithBaseURL(server.URL), option.WithHeaderDel("Authorization"))
	a, err := agent.New(agent.Config{Model: openaitool.Chat(local, "qwen3", nil)})
	require.NoError(t, err)
	res, err := a.Run(t.Context(), "Hello")
	require.NoError(t, err)
	assert.Equal(t, "Hi", res.Text)
}

func TestOllama(t *testing.T) {
	type node struct {
		Children []node `json:"children"`
	}
	tools := tooltag.NewRegistry()
	require.NoError(t, tools.Register(tooltag.Func("walk", "Walks a tree", func(context.Context, node) (string, error) { return "", nil })))

	mt.Both(t, chat(), func(s *mt.Session) {
		s.Serve(mt.Calls(`clear {}`), mt.Done(), mt.Done())
		var log bytes.Buffer
		cfg := agent.Config{
			Model: openaitool.Chat(client(s.Server.URL), "qwen3", &openaitool.Options{Ollama: true}),
			Tools: tools, MaxTokens: 50, Logger: slog.New(slog.NewTextHandler(&log, nil)),
		}
		_, err := s.Agent(cfg).Run(s.Context(), "Hello")
		require.NoError(s, err)
		assert.Contains(s, s.Server.Last().Tools, "walk")
		assert.NotContains(s, s.Server.Last().Body, "$ref")
		assert.Equal(s, "50", gjson.Get(s.Server.Last().Body, "max_tokens").Raw)
		assert.Equal(s, 1, strings.Count(log.String(), "tool=walk code=schema-loosened"), "one warning, not one a step")

		cfg.ToolChoice = agent.ToolsNone
		_, err = s.Agent(cfg).Run(s.Context(), "Hello")
		require.NoError(s, err)
		assert.Empty(s, s.Server.Last().Tools)
	})
}

func TestOptions(t *testing.T) {
	opts := &openaitool.Options{
		ChatParams: openai.ChatCompletionNewParams{ReasoningEffort: shared.ReasoningEffortLow, Temperature: openai.Float(1), N: openai.Int(3)},
		ResponsesParams: responses.ResponseNewParams{
			Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffortLow}, Temperature: openai.Float(1), PreviousResponseID: openai.String("resp_1"),
			Tools: []responses.ToolUnionParam{responses.ToolParamOfWebSearch(responses.WebSearchToolTypeWebSearch)},
		},
		RequestOptions: []option.RequestOption{option.WithHeader("X-Team", "shop")},
	}
	check := func(build func(openai.Client, string, *openaitool.Options) agent.Model, path, want string) func(*mt.Session) {
		return func(s *mt.Session) {
			s.Serve(mt.Calls(`clear {}`), mt.Done())
			model := build(client(s.Server.URL), "gpt", opts)
			_, err := s.Agent(agent.Config{Model: model, Temperature: new(0.25)}).Run(s.Context(), "Hello")
			require.NoError(s, err)
			assert.Equal(s, want, gjson.Get(s.Server.Last().Body, path).Raw)
			assert.Equal(s, "shop", s.Server.Last().HTTP.Header.Get("X-Team"))
		}
	}
	mt.Both(t, chat(), check(openaitool.Chat, "[reasoning_effort,temperature,n,tools.#]", `["low",0.25,7]`))
	mt.Both(t, responsesAPI(), check(openaitool.Responses, "[reasoning.effort,temperature,tools.0.type,tools.#]", `["low",0.25,"web_search",8]`))
}
