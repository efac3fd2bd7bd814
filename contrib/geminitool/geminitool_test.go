package geminitool_test

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/contrib/geminitool"
	mt "github.com/tooltag/tooltag/internal/modeltest"
)

func client(t *testing.T, url string, edits ...func(*genai.ClientConfig)) *genai.Client {
	config := &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: "test-key", HTTPOptions: genai.HTTPOptions{BaseURL: url}}
	for _, edit := range edits {
		edit(config)
	}
	c, err := genai.NewClient(t.Context(), config)
	require.NoError(t, err)
	return c
}

func provider(edits ...func(*genai.ClientConfig)) mt.Provider {
	set := func(path string, value any) func(string) (string, error) {
		return func(body string) (string, error) { return sjson.Set(body, path, value) }
	}
	return mt.Provider{
		Protocol: func() mt.Protocol { return new(server) },
		Model: func(t *testing.T, url string) agent.Model {
			return geminitool.Generate(client(t, url, edits...), "gemini", nil)
		},
		TextArguments: func(bool) bool { return false },
		Fixture:       "testdata/generate.json",
		Faults: map[string]func(string) (string, error){
			"unmatched id":      set("contents.2.parts.0.functionResponse.id", "x"),
			"missing signature": set("contents.1.parts.2.thoughtSignature", ""),
			"changed signature": set("contents.1.parts.2.thoughtSignature", "AAAA"),
			"changed call":      set("contents.1.parts.2.functionCall.args.item", "other"),
			"empty text":        set("contents.0.parts.0.text", ""),
			"empty response":    set("contents.2.parts.0.functionResponse.response", mt.Object{}),
			"$ref in response":  set("contents.2.parts.0.functionResponse.response", mt.Object{"$ref": "x"}),
			"missing result":    func(body string) (string, error) { return sjson.Delete(body, "contents.2.parts.1") },
			"out of order": func(body string) (string, error) {
				return sjson.SetRaw(body, "contents.2.parts", gjson.Get(body, "contents.2.parts|@reverse").Raw)
			},
		},
	}
}

func TestGenerate(t *testing.T) { mt.Run(t, provider()) }

func raw(body string) mt.Reply { return mt.Reply{Body: body, Events: []string{event(body)}} }

func twoOrders(s *mt.Session) {
	s.Play(mt.Calls(`order {"id":9007199254740993}`, `order {"id":2}`), mt.Done())
	assert.Equal(s, []string{"order 9007199254740993", "order 2"}, s.Shop.Ran())
	assert.Contains(s, s.Server.Last().Results[0], "9007199254740995")
	assert.JSONEq(s, `{"output":{"next":4}}`, s.Server.Last().Results[1])
}

func TestCallsWithoutIDs(t *testing.T) {
	p := provider()
	p.Protocol = func() mt.Protocol { return &server{noIDs: true} }
	mt.Both(t, p, twoOrders)
}

func TestModelThatRefusesMediaInResults(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		refusal := mt.Reply{Status: http.StatusBadRequest, Text: "Multimodal function responses are not supported for this model."}
		s.Play(mt.Calls(`photo {}`, `clear {}`), refusal, mt.Calls(`clear {}`), mt.Done())

		for i, req := range s.Server.Requests()[1:] {
			assert.Len(s, req.Images, 1)
			assert.Equal(s, i == 0, gjson.Get(req.Body, "contents.2.parts.0.functionResponse.parts").Exists())
		}
	})
}

func TestVertex(t *testing.T) {
	mt.Both(t, provider(func(c *genai.ClientConfig) { c.Backend = genai.BackendVertexAI }), func(s *mt.Session) {
		twoOrders(s)
		assert.Contains(s, s.Server.Last().HTTP.URL.Path, "/publishers/google/models/")
	})
}

// bearer stands for the transport that holds a project's credentials.
type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer test-token")
	return http.DefaultTransport.RoundTrip(r)
}

func TestVertexProject(t *testing.T) {
	mt.Both(t, provider(func(c *genai.ClientConfig) {
		c.Backend, c.APIKey, c.Project, c.Location = genai.BackendVertexAI, "", "shop", "europe-west1"
		c.HTTPClient = &http.Client{Transport: bearer{}}
	}), func(s *mt.Session) {
		twoOrders(s)
		assert.Contains(s, s.Server.Last().HTTP.URL.Path, "/projects/shop/locations/europe-west1/")
	})
}

func TestCloudProjectInTheEnvironment(t *testing.T) {
	t.Setenv("GOOGLE_CLOUD_PROJECT", "shop")
	t.Setenv("GOOGLE_CLOUD_LOCATION", "europe-west1")
	twoOrders(&mt.Session{T: t, Provider: provider(), Shop: new(mt.Shop)})
}

type countingTransport struct{ atomic.Int32 }

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.Add(1)
	return http.DefaultTransport.RoundTrip(r)
}

func TestClientIsUsedAndNotChanged(t *testing.T) {
	transport := new(countingTransport)
	httpClient := &http.Client{Transport: transport}
	s := &mt.Session{T: t, Shop: new(mt.Shop), Provider: provider(func(c *genai.ClientConfig) {
		c.HTTPClient, c.HTTPOptions.Headers = httpClient, http.Header{"X-Team": {"shop"}}
	})}
	twoOrders(s)

	assert.EqualValues(t, 2, transport.Load())
	assert.Same(t, transport, httpClient.Transport)
	assert.Equal(t, "shop", s.Server.Last().HTTP.Header.Get("X-Team"))
}

func TestNilClient(t *testing.T) {
	_, err := geminitool.Generate(nil, "gemini", nil).Generate(t.Context(), agent.Request{})
	assert.ErrorContains(t, err, "the client is nil")
}

func TestMalformedCallIsAskedForAgain(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		res := s.Play(raw(response(mt.Object{"finishReason": "MALFORMED_FUNCTION_CALL"})), mt.Calls(`clear {}`), mt.Done())
		assert.Equal(s, agent.FinishMalformed, res.Steps[0].Finish)
		assert.Equal(s, []string{"clear"}, s.Shop.Ran())
	})
}

func TestEndings(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		for body, want := range map[string]string{
			`{"promptFeedback":{"blockReason":"SAFETY"}}`:                              agent.ErrRefused.Error(),
			response(mt.Object{"finishReason": "MISSING_THOUGHT_SIGNATURE"}):           "MISSING_THOUGHT_SIGNATURE",
			response(mt.Object{"finishReason": "OTHER", "finishMessage": "It broke."}): "It broke.",
			`{"error":{"code":400,"message":"It broke."}}`:                             "It broke.",
			`{}`: "the reply",
		} {
			s.Serve(raw(body))
			_, err := s.Agent(agent.Config{MaxRetries: -1}).Run(s.Context(), "Hello")
			assert.ErrorContains(s, err, want, body)
		}
	})
}

func TestReplyThatTheSDKContinues(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		res := s.Play(
			raw(response(mt.Object{"finishReason": "CONTINUATION", "continuationToken": "AAAA"}, mt.Object{"text": "One, "})),
			raw(response(mt.Object{"finishReason": "STOP"}, mt.Object{"text": "two."})),
		)
		assert.Equal(s, "One, two.", res.Text)
		assert.Len(s, res.Steps, 1)
		assert.Equal(s, 40, res.Usage.OutputTokens)
	})
}

func TestRetryDelay(t *testing.T) {
	mt.Both(t, provider(), func(s *mt.Session) {
		s.Serve(mt.Reply{Status: http.StatusTooManyRequests, Body: `{"error":{"code":429,"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"7.5s"}]}}`})
		_, err := s.Model(s.T, s.Server.URL).Generate(s.Context(), s.Question())

		transient, ok := errors.AsType[*agent.TransientError](err)
		require.True(s, ok)
		assert.Equal(s, 7500*time.Millisecond, transient.RetryAfter)
		assert.ErrorAs(s, err, new(genai.APIError))
	})
}

func TestRetriesDoNotMultiply(t *testing.T) {
	mt.Both(t, provider(func(c *genai.ClientConfig) {
		c.HTTPOptions.RetryOptions = &genai.HTTPRetryOptions{Attempts: new(int32(2)), MaxDelay: new(0.0)}
	}), func(s *mt.Session) {
		busy := mt.Reply{Status: http.StatusServiceUnavailable, Text: "busy"}
		s.Serve(busy, mt.Calls(`clear {}`), busy, busy)
		_, err := s.Ask("Hello")
		require.ErrorContains(s, err, "busy")
		assert.Equal(s, []string{"clear"}, s.Shop.Ran())
	})
}

func TestOptions(t *testing.T) {
	opts := &geminitool.Options{Config: genai.GenerateContentConfig{
		Temperature:       new(float32(1)),
		CandidateCount:    3,
		ThinkingConfig:    &genai.ThinkingConfig{IncludeThoughts: true},
		SystemInstruction: &genai.Content{Parts: []*genai.Part{{Text: "House rules."}}},
		Tools:             []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}},
		HTTPOptions: &genai.HTTPOptions{ExtrasRequestProvider: func(body map[string]any) map[string]any {
			body["extra"] = true
			return body
		}},
	}}
	mt.Both(t, provider(), func(s *mt.Session) {
		s.Serve(mt.Calls(`clear {}`), mt.Done())
		_, err := s.Agent(agent.Config{
			Model:       geminitool.Generate(client(s.T, s.Server.URL), "gemini", opts),
			Temperature: new(0.25), TopP: new(0.5), TopK: 3,
		}).Run(s.Context(), "Hello")

		require.NoError(s, err)
		body := gjson.Parse(s.Server.Last().Body)
		assert.JSONEq(s, `{"temperature":0.25,"topP":0.5,"topK":3,"thinkingConfig":{"includeThoughts":true}}`, body.Get("generationConfig").Raw)
		assert.Equal(s, `["House rules.",2,{},2,true]`,
			body.Get("[systemInstruction.parts.0.text,systemInstruction.parts.#,tools.0.googleSearch,tools.#,extra]").Raw)
	})
}
