// Package geminitool runs agents on Gemini, through Google's official SDK, on
// the Gemini API or on Vertex AI.
//
// The SDK passes all JSON through float64, which changes large integers, and
// through maps, which reorders a schema. So this package hands it the tools and
// the conversation as raw JSON, and reads replies at its HTTP transport.
package geminitool

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// Options configures a model. Nil means the defaults.
type Options struct {
	// Config is the start of each request, for what agent.Settings lacks, such
	// as thinking and safety settings. Settings that are given win. The agent's
	// system prompt and tools follow any given here. CandidateCount and
	// StreamFunctionCallArguments are ignored.
	Config genai.GenerateContentConfig
}

// Generate returns a model that uses generateContent. Thought signatures are
// sent back unchanged. An agent's presence and frequency penalties are left
// out, because current models refuse them.
//
// Requests use client's settings and HTTP client. The client is not changed.
func Generate(client *genai.Client, model string, opts *Options) agent.Model {
	m := &generateModel{name: model}
	m.client, m.err = recordingClient(client)
	if opts != nil {
		m.opts = *opts
	}
	return m
}

type generateModel struct {
	client *genai.Client
	err    error // why there is no client
	name   string
	opts   Options

	mediaApart atomic.Bool // the model has refused media in a function response
}

func (m *generateModel) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	res, err := m.generate(ctx, req)
	if refusesMedia(err) {
		m.mediaApart.Store(true)
		res, err = m.generate(ctx, req)
	}
	if err != nil {
		return res, fmt.Errorf("geminitool: %w", err)
	}
	return res, nil
}

func (m *generateModel) generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	if m.err != nil {
		return agent.Response{}, m.err
	}
	config, err := m.config(req)
	if err != nil {
		return agent.Response{}, err
	}
	rec := &recording{sdkRetries: config.HTTPOptions.RetryOptions != nil || m.client.ClientConfig().HTTPOptions.RetryOptions != nil}
	ctx = context.WithValue(ctx, recordingKey{}, rec)
	if req.Stream != nil {
		return m.stream(ctx, config, rec, req.Stream)
	}

	decoded, err := m.client.Models.GenerateContent(ctx, m.name, nil, config)
	if err != nil {
		return agent.Response{}, rec.explain(ctx, err)
	}
	var r reply
	r.note(decoded)
	for _, body := range rec.bodies { // several if the SDK continued a long reply
		var c chunk
		if err := json.Unmarshal(body.Bytes(), &c); err != nil {
			return agent.Response{Usage: r.usage}, fmt.Errorf("reading the reply: %w", err)
		}
		if c.Error != nil {
			return agent.Response{Usage: r.usage}, rec.explain(ctx, *c.Error)
		}
		r.add(c, func(agent.Delta) {})
	}
	return r.response()
}

func (m *generateModel) stream(ctx context.Context, config *genai.GenerateContentConfig, rec *recording, emit func(agent.Delta)) (agent.Response, error) {
	var r reply
	for decoded, err := range m.client.Models.GenerateContentStream(ctx, m.name, nil, config) {
		if err != nil {
			return agent.Response{Usage: r.usage}, rec.explain(ctx, err)
		}
		r.note(decoded)
		c, err := rec.nextEvent()
		if err != nil {
			return agent.Response{Usage: r.usage}, fmt.Errorf("reading the reply: %w", err)
		}
		r.add(c, emit)
	}
	if r.finish == "" && !r.blocked {
		return agent.Response{Usage: r.usage}, translate.Dropped(ctx, nil)
	}
	return r.response()
}

// config builds the request. It copies whatever it, or the SDK, writes to.
func (m *generateModel) config(req agent.Request) (*genai.GenerateContentConfig, error) {
	tools, err := translate.Tools(req, dialect.Gemini)
	if err != nil {
		return nil, err
	}
	contents, err := translate.Messages(req.Messages, dialect.Gemini)
	if err == nil && m.mediaApart.Load() {
		contents, err = withMediaApart(contents)
	}
	if err != nil {
		return nil, err
	}

	c := m.opts.Config
	c.CandidateCount = 0
	if req.MaxTokens > 0 {
		c.MaxOutputTokens = int32(min(req.MaxTokens, math.MaxInt32))
	}
	if req.Temperature != nil {
		c.Temperature = new(float32(*req.Temperature))
	}
	if req.TopP != nil {
		c.TopP = new(float32(*req.TopP))
	}
	if req.TopK > 0 {
		c.TopK = new(float32(req.TopK))
	}
	if c.SystemInstruction != nil || req.System != "" {
		c.SystemInstruction = copyOf(c.SystemInstruction)
	}
	if req.System != "" {
		c.SystemInstruction.Parts = append(slices.Clip(c.SystemInstruction.Parts), genai.NewPartFromText(req.System))
	}
	if req.ToolChoice == agent.ToolsNone && len(tools) > 0 {
		c.ToolConfig = copyOf(c.ToolConfig)
		c.ToolConfig.FunctionCallingConfig = &genai.FunctionCallingConfig{Mode: genai.FunctionCallingConfigModeNone}
	} else if c.ToolConfig != nil && c.ToolConfig.FunctionCallingConfig != nil {
		c.ToolConfig = copyOf(c.ToolConfig)
		c.ToolConfig.FunctionCallingConfig = copyOf(c.ToolConfig.FunctionCallingConfig)
		c.ToolConfig.FunctionCallingConfig.StreamFunctionCallArguments = nil
	}
	c.HTTPOptions = copyOf(c.HTTPOptions)
	c.HTTPOptions.ExtrasRequestProvider = withRaw(contents, tools, c.HTTPOptions.ExtrasRequestProvider)
	return &c, nil
}

// withRaw adds contents and tools to a request body after the SDK has
// converted it, and then calls next, if there is one.
func withRaw(contents, tools []json.RawMessage, next genai.ExtrasRequestProvider) genai.ExtrasRequestProvider {
	return func(body map[string]any) map[string]any {
		body["contents"] = contents
		var all []any
		switch given := body["tools"].(type) {
		case []any:
			all = slices.Clip(given)
		case []map[string]any:
			for _, tool := range given {
				all = append(all, tool)
			}
		}
		for _, tool := range tools {
			all = append(all, tool)
		}
		if all != nil {
			body["tools"] = all
		}
		if next != nil {
			return next(body)
		}
		return body
	}
}

// copyOf returns a shallow copy of *p, or a zero value for nil.
func copyOf[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return new(*p)
}
