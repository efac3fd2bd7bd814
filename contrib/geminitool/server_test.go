package geminitool_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	mt "github.com/tooltag/tooltag/internal/modeltest"
)

// server wants each signature back on the part that it came with.
type server struct {
	noIDs  bool // as before Gemini 3
	turns  int
	signed map[string]string // parts, by signature
}

func (*server) Error(status int, message string) string {
	return mt.JSON(mt.Object{"error": mt.Object{"code": status, "message": message}})
}

func (s *server) Read(r *http.Request, text string) (req mt.Request, err error) {
	body := gjson.Parse(text)
	req.Stream = strings.HasSuffix(r.URL.RequestURI(), "/models/gemini:streamGenerateContent?alt=sse")
	req.System, req.MaxTokens = body.Get("systemInstruction.parts.#.text").Raw, int(body.Get("generationConfig.maxOutputTokens").Int())
	req.NoCalls = body.Get("toolConfig.functionCallingConfig.mode").Str == "NONE"
	switch {
	case !req.Stream && !strings.HasSuffix(r.URL.Path, "/models/gemini:generateContent"):
		return req, errors.New("wrong path")
	case r.Header.Get("X-Goog-Api-Key") != "test-key" && r.Header.Get("Authorization") != "Bearer test-token":
		return req, errors.New("no credentials")
	case body.Get("generationConfig.[presencePenalty,frequencyPenalty].#").Int() > 0:
		return req, errors.New("penalty is not enabled for this model")
	case body.Get("contents.#").Int() == 0:
		return req, errors.New("contents is not specified")
	}
	for _, f := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		if schema := f.Get("parametersJsonSchema"); f.Get("parameters").Exists() || schema.Exists() && schema.Get("type").Str != "object" {
			return req, fmt.Errorf("invalid declaration %s", f.Raw)
		}
		req.Tools = append(req.Tools, f.Get("name").Str)
	}

	var open []gjson.Result // calls not yet answered
	for _, content := range body.Get("contents").Array() {
		parts := content.Get("parts").Array()
		if len(parts) == 0 || slices.ContainsFunc(parts, func(p gjson.Result) bool { return p.Raw == `{"text":""}` || p.Raw == "{}" }) {
			return req, errors.New("empty content")
		}
		if err := readResponses(&req, content.Get("parts.#.functionResponse").Array(), open); err != nil {
			return req, err
		}
		for _, data := range content.Get("parts.#.inlineData.data").Array() {
			req.Images = append(req.Images, data.Str)
		}
		if open = content.Get("parts.#.functionCall").Array(); content.Get("role").Str == "model" {
			if err := s.readTurn(&req, content); err != nil {
				return req, err
			}
		}
	}
	return req, readResponses(&req, nil, open)
}

func readResponses(req *mt.Request, responses, calls []gjson.Result) error {
	if len(responses) != len(calls) {
		return errors.New("the number of function responses must equal the number of calls")
	}
	for i, r := range responses {
		if r.Get("[id,name]").Raw != calls[i].Get("[id,name]").Raw {
			return fmt.Errorf("%s does not answer %s", r.Raw, calls[i].Raw)
		}
		response := r.Get("response")
		if !response.IsObject() || len(response.Map()) == 0 || strings.Contains(response.Raw, `"$ref":`) {
			return fmt.Errorf("invalid response %s", response.Raw)
		}
		req.Results = append(req.Results, response.Raw)
		for _, data := range r.Get("parts.#.inlineData.data").Array() {
			req.Images = append(req.Images, data.Str)
		}
	}
	return nil
}

func (s *server) readTurn(req *mt.Request, content gjson.Result) error {
	if first := content.Get("parts.#(functionCall)"); first.Exists() && first.Get("thoughtSignature").Str == "" {
		return errors.New("a function call is missing a thought_signature")
	}
	for _, part := range content.Get("parts").Array() {
		if call := part.Get("functionCall"); call.Exists() {
			if args := call.Get("args"); args.Exists() && !args.IsObject() || s.noIDs && call.Get("id").Exists() {
				return fmt.Errorf("invalid call %s", call.Raw)
			}
			req.Arguments = append(req.Arguments, call.Get("args").Raw)
		}
		if signature := part.Get("thoughtSignature").Str; signature != "" && signature != "skip_thought_signature_validator" {
			if !mt.SameJSON(s.signed[signature], part.Raw) {
				return fmt.Errorf("corrupted thought signature on %s", part.Raw)
			}
			req.Reasoned++
		}
	}
	return nil
}

func (s *server) Write(reply mt.Reply) (string, []string) {
	s.turns++
	var calls []mt.Object
	for i, c := range reply.Calls {
		call := mt.Object{"name": c.Name}
		if c.Arguments != "{}" {
			call["args"] = json.RawMessage(c.Arguments)
		}
		if !s.noIDs {
			call["id"] = fmt.Sprintf("fc-%d-%d", s.turns, i)
		}
		calls = append(calls, mt.Object{"functionCall": call})
	}
	// The signature goes on the first call, or else on an empty last part.
	last := mt.Object{"text": ""}
	signed := append(slices.Clone(calls), last)[0]
	signature := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "\xfb\xff\xfe turn %d", s.turns))
	signed["thoughtSignature"] = signature
	if s.signed == nil {
		s.signed = map[string]string{}
	}
	s.signed[signature] = mt.JSON(signed)

	parts := []mt.Object{{"text": "Is 1 < 2?", "thought": true}}
	events := []string{event(response(nil, parts...))}
	if reply.Text != "" {
		parts = append(parts, mt.Object{"text": reply.Text})
	}
	for _, piece := range mt.Pieces(reply.Text) {
		events = append(events, event(response(nil, mt.Object{"text": piece})))
	}
	for _, call := range calls {
		parts, events = append(parts, call), append(events, event(response(nil, call)))
	}
	if len(calls) == 0 {
		parts = append(parts, last)
	}
	finish := mt.Object{"finishReason": "STOP"}
	if reply.CutOff {
		finish["finishReason"] = "MAX_TOKENS"
	} else if reply.Refused {
		finish["finishReason"] = "SAFETY"
	}
	return response(finish, parts...), append(events, event(response(finish, last)))
}

// response returns a body whose candidate has the given fields and parts.
func response(fields mt.Object, parts ...mt.Object) string {
	candidate := mt.Object{}
	maps.Copy(candidate, fields)
	if len(parts) > 0 {
		candidate["content"] = mt.Object{"role": "model", "parts": parts}
	}
	return mt.JSON(mt.Object{"candidates": []mt.Object{candidate}, "modelVersion": mt.ModelName, "usageMetadata": mt.Object{
		"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 15, "thoughtsTokenCount": 5,
	}})
}

func event(body string) string { return "data: " + body + "\r\n\r\n" }
