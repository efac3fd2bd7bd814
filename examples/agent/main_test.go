package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/examples/internal/provider"
)

// setOnly leaves one provider's variable set, so that a developer's own keys are never used.
func setOnly(t *testing.T, name, value string) {
	for _, entry := range os.Environ() {
		key, _, _ := strings.Cut(entry, "=")
		switch prefix, _, _ := strings.Cut(key, "_"); prefix {
		case "OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE":
			t.Setenv(key, "")
			require.NoError(t, os.Unsetenv(key))
		}
	}
	for _, home := range []string{"HOME", "XDG_CONFIG_HOME", "APPDATA"} { // an SDK may keep a login there
		t.Setenv(home, t.TempDir())
	}
	t.Setenv(name, value)
}

func TestWithNoProviderItPlaysAScript(t *testing.T) {
	setOnly(t, "OPENAI_API_KEY", "")
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, "", defaultMessage))
	assert.Contains(t, out.String(), "scripted model")
	assert.Regexp(t, `getCurrentTime \{\} -> .*\d\d:\d\d:\d\d`, out.String())
	assert.Contains(t, out.String(), "-> It is rainy today in San Francisco.")
	assert.Contains(t, out.String(), "take an umbrella")
}

func TestAKeyChoosesItsProvider(t *testing.T) {
	for name, want := range map[string]string{"OPENAI_API_KEY": "OpenAI", "ANTHROPIC_API_KEY": "Anthropic", "GEMINI_API_KEY": "Gemini", "GOOGLE_API_KEY": "Gemini"} {
		t.Run(name, func(t *testing.T) {
			setOnly(t, name, "test")
			_, notice, err := provider.FromEnv(t.Context(), "m")
			require.NoError(t, err)
			assert.Equal(t, "Using m on "+want+".", notice)
		})
	}
}

func TestABaseURLIsUsed(t *testing.T) {
	anthropicTurn := func(block, delta, stop string) string {
		var s string
		for _, e := range [][2]string{
			{"message_start", `"message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{}}`},
			{"content_block_start", `"index":0,"content_block":` + block},
			{"content_block_delta", `"index":0,"delta":` + delta},
			{"content_block_stop", `"index":0`},
			{"message_delta", `"delta":{"stop_reason":"` + stop + `"},"usage":{}`},
			{"message_stop", `"index":0`},
		} {
			s += fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q,%s}\n\n", e[0], e[1])
		}
		return s
	}
	chatTurn := func(delta, stop string) string {
		return `data: {"id":"c","choices":[{"index":0,"delta":` + delta + `,"finish_reason":"` + stop + `"}]}` + "\n\ndata: [DONE]\n\n"
	}
	geminiTurn := func(part string) string {
		return `data: {"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}` + "\n\n"
	}
	const args = `"{\"location\":\"Oslo\"}"`
	for name, turns := range map[string][2]string{
		"OPENAI_BASE_URL": {
			chatTurn(`{"role":"assistant","tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"getWeatherInfo","arguments":`+args+`}}]}`, "tool_calls"),
			chatTurn(`{"role":"assistant","content":"God dag!"}`, "stop"),
		},
		"ANTHROPIC_BASE_URL": {
			anthropicTurn(`{"type":"tool_use","id":"c1","name":"getWeatherInfo","input":{}}`, `{"type":"input_json_delta","partial_json":`+args+`}`, "tool_use"),
			anthropicTurn(`{"type":"text","text":""}`, `{"type":"text_delta","text":"God dag!"}`, "end_turn"),
		},
		"GOOGLE_GEMINI_BASE_URL": {
			geminiTurn(`{"functionCall":{"name":"getWeatherInfo","args":{"location":"Oslo"}}}`),
			geminiTurn(`{"text":"God dag!"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				if strings.Contains(string(body), "rainy today in Oslo") {
					fmt.Fprint(w, turns[1])
				} else {
					fmt.Fprint(w, turns[0])
				}
			}))
			defer server.Close()
			setOnly(t, name, server.URL)

			var out strings.Builder
			require.NoError(t, run(t.Context(), &out, "m", "Hei, I am in Oslo."))
			assert.Contains(t, out.String(), "God dag!\n\nsteps: 2")
		})
	}
}
