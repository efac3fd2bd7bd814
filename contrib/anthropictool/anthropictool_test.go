package anthropictool_test

import (
	"errors"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/anthropictool"
	mt "github.com/tooltag/tooltag/internal/modeltest"
)

func client(url string) anthropic.Client {
	return anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey("test-key"))
}

func provider() mt.Provider {
	set := func(path string, value any) func(string) (string, error) {
		return func(body string) (string, error) { return sjson.Set(body, path, value) }
	}
	return mt.Provider{
		Protocol:      func() mt.Protocol { return new(server) },
		Model:         func(_ *testing.T, url string) agent.Model { return anthropictool.Messages(client(url), "claude", nil) },
		TextArguments: func(stream bool) bool { return stream },
		Fixture:       "testdata/messages.json",
		Faults: map[string]func(string) (string, error){
			"unmatched id":      set("messages.2.content.0.tool_use_id", "toolu_x"),
			"missing signature": set("messages.1.content.0.signature", ""),
			"changed thinking":  set("messages.1.content.0.thinking", "other"),
			"changed system":    set("system.0.text", "other"),
			"changed tools":     set("tools.0.description", "other"),
			"empty text":        set("messages.1.content.2.text", ""),
			"empty result":      set("messages.2.content.1.content", ""),
			"input as text":     set("messages.1.content.3.input", "{"),
			"temperature":       set("temperature", 1),
			"missing result":    func(body string) (string, error) { return sjson.Delete(body, "messages.2.content.1") },
			"out of order": func(body string) (string, error) {
				return sjson.SetRaw(body, "messages.2.content", gjson.Get(body, "messages.2.content|@reverse").Raw)
			},
		},
	}
}

func TestMessages(t *testing.T) { mt.Run(t, provider()) }

func reply(stop string, blocks ...mt.Object) (r mt.Reply) {
	r.Body, r.Events = write(append([]mt.Object{}, blocks...), stop)
	return r
}

func TestPausedTurnIsSentBack(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		search := mt.Object{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": `{"query":"tea"}`}
		res := s.Play(reply("pause_turn", search), mt.Done())

		assert.Empty(s, res.Steps[0].Calls, "a server's tool is not ours to answer")
		assert.JSONEq(s, mt.JSON(search), gjson.Get(s.Server.Last().Body, "messages.1.content.0").Raw)
	})
}

func TestCallsOfAStoppedReplyDoNotRun(t *testing.T) {
	for _, reason := range []string{"model_context_window_exceeded", "schema_enforcement_failed", "not_yet_invented"} {
		t.Run(reason, func(t *testing.T) {
			mt.Both(t, provider(), func(s *mt.Session) {
				s.Play(reply(reason, mt.Object{"type": "tool_use", "id": "a", "name": "clear", "input": "{}"}), mt.Done())
				assert.Empty(s, s.Shop.Ran())
			})
		})
	}
}

func TestTextThatFailedItsSchemaIsNotTheAnswer(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		res := s.Play(reply("schema_enforcement_failed", mt.Object{"type": "text", "text": "discard me"}), mt.Done())
		assert.Len(s, res.Steps, 2)
		assert.NotContains(s, res.Text, "discard me")
	})
}

func TestRefusalWithNoContent(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		s.Serve(reply("refusal"))
		_, err := s.Ask("Hello")
		assert.ErrorIs(s, err, agent.ErrRefused)
	})
}

func TestReplyWithNothingInIt(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		for _, body := range []string{"null", "{}", "<html>"} {
			s.Serve(mt.Reply{Body: body, Events: []string{mt.Event(mt.Object{"type": "message_stop"})}})
			_, err := s.Model(s.T, s.Server.URL).Generate(s.Context(), s.Question())
			assert.Error(s, err, body)
		}
	})
}

func TestErrorInStream(t *testing.T) {
	s := &mt.Session{T: t, Provider: provider(), Stream: true}
	for kind, transient := range map[string]bool{"overloaded_error": true, "invalid_request_error": false} {
		s.Serve(mt.Reply{Events: []string{reply("end_turn").Events[0], mt.Event(apiError(kind, "it went wrong"))}})
		res, err := s.Model(t, s.Server.URL).Generate(t.Context(), s.Question())

		require.ErrorContains(t, err, "it went wrong")
		_, ok := errors.AsType[*agent.TransientError](err)
		assert.Equal(t, transient, ok, kind)
		assert.Equal(t, 100, res.Usage.InputTokens, "the input was paid for")
	}
}

func TestMaxTokens(t *testing.T) {
	for name, c := range map[string]struct {
		model           string
		setting, budget int
		want            int
		streams         bool
	}{
		"default":                     {model: "claude", want: 16384},
		"a model with a lower limit":  {model: "claude-opus-4-0", want: 8192},
		"too long for a plain answer": {model: "claude", setting: 64000, want: 64000, streams: true},
		"thinking":                    {model: "claude", budget: 2000, want: 18384},
		"less than the budget":        {model: "claude", setting: 500, budget: 2000, want: 2500},
	} {
		t.Run(name, func(t *testing.T) {
			s := &mt.Session{T: t, Provider: provider()}
			s.Serve(mt.Done())
			var opts anthropictool.Options
			if c.budget > 0 {
				opts.Params.Thinking = anthropic.ThinkingConfigParamOfEnabled(int64(c.budget))
			}
			req := s.Question()
			req.MaxTokens = c.setting
			res, err := anthropictool.Messages(client(s.Server.URL), c.model, &opts).Generate(t.Context(), req)

			require.NoError(t, err)
			assert.Equal(t, mt.Done().Text, res.Text)
			assert.Equal(t, c.want, s.Server.Last().MaxTokens)
			assert.Equal(t, c.streams, s.Server.Last().Stream)
		})
	}
}

func TestOptions(t *testing.T) {
	opts := &anthropictool.Options{
		Params: anthropic.MessageNewParams{
			MaxTokens:    900,
			CacheControl: anthropic.NewCacheControlEphemeralParam(),
			System:       []anthropic.TextBlockParam{{Text: "House rules."}},
			Tools:        []anthropic.ToolUnionParam{{OfWebSearchTool20250305: &anthropic.WebSearchTool20250305Param{}}},
		},
		RequestOptions: []option.RequestOption{option.WithHeader("X-Team", "shop")},
	}
	mt.Both(t, provider(), func(s *mt.Session) {
		s.Serve(mt.Calls(`clear {}`), mt.Done())
		_, err := s.Agent(agent.Config{Model: anthropictool.Messages(client(s.Server.URL), "claude", opts)}).Run(s.Context(), "Hello")

		require.NoError(s, err)
		last := s.Server.Last()
		assert.Equal(s, `[900,"ephemeral","House rules.",2,"web_search",8]`,
			gjson.Get(last.Body, "[max_tokens,cache_control.type,system.0.text,system.#,tools.0.name,tools.#]").Raw)
		assert.Equal(s, "shop", last.HTTP.Header.Get("X-Team"))
	})
}
