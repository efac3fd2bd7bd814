package openaitool_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	mt "github.com/tooltag/tooltag/internal/modeltest"
)

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// api is what the two APIs share.
type api struct{ turns int }

func (api) Error(_ int, message string) string {
	return mt.JSON(mt.Object{"error": mt.Object{"message": message, "type": "invalid_request_error"}})
}

func (api) readTools(req *mt.Request, body gjson.Result, path string) error {
	functions := body.Get(path).Array()
	if len(functions) == 0 && (body.Get("tools").Exists() || body.Get("tool_choice").Exists()) {
		return errors.New("tools must not be empty, and tool_choice needs them")
	}
	for _, f := range functions {
		if !toolName.MatchString(f.Get("name").Str) || !f.Get("parameters.properties").IsObject() {
			return fmt.Errorf("invalid function %s", f.Raw)
		}
		if f.Get("strict").Bool() && f.Get("parameters.required.#").Int() != int64(len(f.Get("parameters.properties").Map())) {
			return errors.New("a strict function must require every property")
		}
		req.Tools = append(req.Tools, f.Get("name").Str)
	}
	req.Stream, req.NoCalls = body.Get("stream").Bool(), body.Get("tool_choice").Str == "none"
	return nil
}

// readContent returns the text of a string or a list of parts, and notes its images.
func readContent(req *mt.Request, content gjson.Result) (string, error) {
	text, images := content.Str, 0
	if content.IsArray() {
		for _, part := range content.Array() {
			url := part.Get("image_url.url").Str + part.Get("image_url").Str
			if data, ok := strings.CutPrefix(url, "data:image/png;base64,"); ok {
				req.Images, images = append(req.Images, data), images+1
			}
			text += part.Get("text").Str + part.Get("refusal").Str
		}
	}
	if text == "" && images == 0 {
		return "", errors.New("empty content")
	}
	return text, nil
}

// readCall applies the rule of Ollama and llama.cpp, which parse old arguments.
func readCall(req *mt.Request, f gjson.Result) error {
	arguments := f.Get("arguments").Str
	if !gjson.Valid(arguments) || !gjson.Parse(arguments).IsObject() || !toolName.MatchString(f.Get("name").Str) {
		return fmt.Errorf("invalid tool call %s", f.Raw)
	}
	req.Arguments = append(req.Arguments, arguments)
	return nil
}

func unknownKey(object gjson.Result, known ...string) error {
	for key := range object.ForEach {
		if !slices.Contains(known, key.Str) {
			return fmt.Errorf("unknown parameter %q", key.Str)
		}
	}
	return nil
}

// chatServer is as strict as the strictest of OpenAI and the servers that copy
// it. Its replies carry reasoning_content and Gemini's extra_content.
type chatServer struct{ api }

func (s *chatServer) Read(r *http.Request, text string) (req mt.Request, err error) {
	body := gjson.Parse(text)
	if r.URL.Path != "/chat/completions" || body.Get("model").Str == "" || body.Get("top_k").Exists() {
		return req, errors.New("wrong path, no model or an unknown parameter")
	}
	if err := s.readTools(&req, body, "tools.#.function"); err != nil {
		return req, err
	}
	if body.Get("stream_options").Exists() && !req.Stream {
		return req, errors.New("stream_options needs stream")
	}
	req.MaxTokens = int(body.Get("max_completion_tokens").Int())

	var open []string // calls not yet answered
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		if role != "tool" && len(open) > 0 {
			break
		}
		content, err := readContent(&req, m.Get("content"))
		if err != nil && m.Get("tool_calls.#").Int() == 0 && m.Get("refusal").Str == "" {
			return req, err
		}
		switch role {
		case "system":
			req.System = content
		case "assistant":
			if open, err = s.readTurn(&req, m); err != nil {
				return req, err
			}
		case "tool":
			if len(open) == 0 || open[0] != m.Get("tool_call_id").Str || m.Get(`content.#(type!="text")`).Exists() {
				return req, fmt.Errorf("a tool message must answer the next call, with text: %s", m.Raw)
			}
			open, req.Results = open[1:], append(req.Results, content)
		}
	}
	if len(open) > 0 {
		return req, fmt.Errorf("no tool message follows %v", open)
	}
	return req, nil
}

func (s *chatServer) readTurn(req *mt.Request, m gjson.Result) (ids []string, err error) {
	if m.Get("tool_calls").Raw == "[]" {
		return nil, errors.New("tool_calls is empty")
	}
	for _, call := range m.Get("tool_calls").Array() {
		id := call.Get("id").Str
		if id == "" || len(id) > 40 || slices.Contains(ids, id) || call.Get("type").Str != "function" {
			return nil, fmt.Errorf("invalid id or type in %s", call.Raw)
		}
		if err := readCall(req, call.Get("function")); err != nil {
			return nil, err
		}
		var turn int
		if _, err := fmt.Sscanf(id, "call_%d_0", &turn); err == nil {
			if m.Get("reasoning_content").Str != thought(turn) || call.Get("extra_content.google.thought_signature").Str != secret(turn) {
				return nil, errors.New("the reasoning or its signature is missing or changed")
			}
		}
		ids = append(ids, id)
	}
	if m.Get("reasoning_content").Exists() {
		req.Reasoned++
	}
	return ids, nil
}

func thought(turn int) string { return fmt.Sprintf("Thought %d: is 1 < 2?\n", turn) }
func secret(turn int) string  { return fmt.Sprintf("c2VjcmV0+/%d==", turn) }

func chatChunk(delta mt.Object, finish any) string {
	return mt.Event(mt.Object{"model": mt.ModelName, "choices": []mt.Object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (s *chatServer) Write(reply mt.Reply) (string, []string) {
	s.turns++
	message := mt.Object{"role": "assistant", "content": nil, "refusal": nil, "reasoning_content": thought(s.turns)}
	events := []string{chatChunk(mt.Object{"role": "assistant", "content": "", "refusal": nil}, nil)}
	for _, piece := range mt.Pieces(thought(s.turns)) {
		events = append(events, chatChunk(mt.Object{"reasoning_content": piece}, nil))
	}
	field, finish := "content", "stop"
	if reply.Refused {
		field = "refusal"
	}
	for _, piece := range mt.Pieces(reply.Text) {
		message[field], events = reply.Text, append(events, chatChunk(mt.Object{field: piece}, nil))
	}
	var calls []mt.Object
	for i, c := range reply.Calls {
		call := mt.Object{"index": i, "id": fmt.Sprintf("call_%d_%d", s.turns, i), "type": "function", "function": mt.Object{"name": c.Name, "arguments": ""}}
		if i == 0 {
			call["extra_content"] = mt.Object{"google": mt.Object{"thought_signature": secret(s.turns)}}
		}
		events = append(events, chatChunk(mt.Object{"tool_calls": []mt.Object{call}}, nil))
		for _, piece := range mt.Pieces(c.Arguments) {
			events = append(events, chatChunk(mt.Object{"tool_calls": []mt.Object{{"index": i, "function": mt.Object{"arguments": piece}}}}, nil))
		}
		delete(call, "index")
		call["function"] = mt.Object{"name": c.Name, "arguments": c.Arguments}
		calls = append(calls, call)
		message["tool_calls"], finish = calls, "tool_calls"
	}
	if reply.CutOff {
		finish = "length"
	}
	usage := mt.Object{
		"prompt_tokens": 100, "prompt_tokens_details": mt.Object{"cached_tokens": 60},
		"completion_tokens": 20, "completion_tokens_details": mt.Object{"reasoning_tokens": 5},
	}
	events = append(events, chatChunk(mt.Object{}, finish)+mt.Event(mt.Object{"choices": []any{}, "usage": usage})+"data: [DONE]\n\n")
	return mt.JSON(mt.Object{"model": mt.ModelName, "usage": usage, "choices": []mt.Object{{"message": message, "finish_reason": finish}}}), events
}

// responsesServer keeps nothing, so it needs each reasoning item back whole.
type responsesServer struct{ api }

func (s *responsesServer) Read(r *http.Request, text string) (req mt.Request, err error) {
	body := gjson.Parse(text)
	if r.URL.Path != "/responses" || body.Get("model").Str == "" {
		return req, errors.New("wrong path or no model")
	}
	req.System, req.MaxTokens = body.Get("instructions").Str, int(body.Get("max_output_tokens").Int())
	if req.MaxTokens > 0 && req.MaxTokens < 16 {
		return req, errors.New("max_output_tokens is below 16")
	}
	if err := errors.Join(
		s.readTools(&req, body, `tools.#(type=="function")#`),
		unknownKey(body, "model", "input", "instructions", "tools", "tool_choice", "stream", "max_output_tokens", "temperature", "top_p", "reasoning", "store"),
	); err != nil {
		return req, err
	}

	var open []string // calls not yet answered
	reasoned := 0     // the turn of the latest reasoning item
	items := body.Get("input").Array()
	for i, item := range items {
		var turn int // that the item belongs to; 0 for one that we did not write
		if _, number, ok := strings.Cut(item.Get("id").Str, "_"); ok {
			_, _ = fmt.Sscanf(number, "%d", &turn)
		}
		kind := item.Get("type").Str
		if kind != "reasoning" && turn != 0 && turn != reasoned {
			return req, fmt.Errorf("%s came without its reasoning item", item.Get("id"))
		}
		switch id := item.Get("call_id").Str; kind {
		case "reasoning":
			if !mt.SameJSON(item.Raw, mt.JSON(reasoningItem(turn))) || i+1 == len(items) || !items[i+1].Get("id").Exists() {
				return req, errors.New("a reasoning item was changed, or came without the item that follows it")
			}
			reasoned = turn
			req.Reasoned++
		case "function_call":
			if id == "" || len(id) > 64 {
				return req, errors.New("invalid call_id")
			}
			open, err = append(open, id), readCall(&req, item)
		case "function_call_output":
			if len(open) == 0 || open[0] != id {
				return req, fmt.Errorf("no tool call found for %q", id)
			}
			var output string
			output, err = readContent(&req, item.Get("output"))
			open, req.Results = open[1:], append(req.Results, output)
		default:
			if _, err = readContent(&req, item.Get("content")); turn != 0 && !item.Get("phase").Exists() {
				err = errors.New("a message lost its phase")
			}
		}
		if err != nil {
			return req, err
		}
	}
	if len(open) > 0 {
		return req, fmt.Errorf("no tool output found for %v", open)
	}
	return req, nil
}

func reasoningItem(turn int) mt.Object {
	return mt.Object{
		"type": "reasoning", "id": fmt.Sprint("rs_", turn), "encrypted_content": secret(turn),
		"summary": []mt.Object{{"type": "summary_text", "text": thought(turn)}},
	}
}

func (s *responsesServer) Write(reply mt.Reply) (string, []string) {
	s.turns++
	var output []mt.Object
	events := []string{mt.Event(mt.Object{"type": "response.created", "response": mt.Object{"status": "in_progress"}})}
	add := func(item mt.Object, deltaType, text string) {
		i := len(output)
		events = append(events, mt.Event(mt.Object{"type": "response.output_item.added", "output_index": i, "item": mt.Object{"type": item["type"], "name": item["name"]}}))
		for _, piece := range mt.Pieces(text) {
			events = append(events, mt.Event(mt.Object{"type": deltaType, "output_index": i, "delta": piece}))
		}
		if item["status"] != "incomplete" {
			events = append(events, mt.Event(mt.Object{"type": "response.output_item.done", "output_index": i, "item": item}))
		}
		output = append(output, item)
	}

	add(reasoningItem(s.turns), "response.reasoning_summary_text.delta", thought(s.turns))
	if reply.Text != "" {
		part, deltaType := mt.Object{"type": "output_text", "text": reply.Text, "annotations": []any{}}, "response.output_text.delta"
		if reply.Refused {
			part, deltaType = mt.Object{"type": "refusal", "refusal": reply.Text}, "response.refusal.delta"
		}
		add(mt.Object{"type": "message", "id": fmt.Sprint("msg_", s.turns), "role": "assistant", "phase": "commentary", "status": "completed", "content": []mt.Object{part}}, deltaType, reply.Text)
	}
	for i, c := range reply.Calls {
		id, status := fmt.Sprintf("%d_%d", s.turns, i), "completed"
		if reply.CutOff && i == len(reply.Calls)-1 {
			status = "incomplete"
		}
		add(mt.Object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": c.Name, "arguments": c.Arguments, "status": status}, "response.function_call_arguments.delta", c.Arguments)
	}
	response := mt.Object{"model": mt.ModelName, "status": "completed", "error": nil, "output": output, "usage": mt.Object{
		"input_tokens": 100, "input_tokens_details": mt.Object{"cached_tokens": 60},
		"output_tokens": 20, "output_tokens_details": mt.Object{"reasoning_tokens": 5},
	}}
	if reply.CutOff {
		response["status"], response["incomplete_details"] = "incomplete", mt.Object{"reason": "max_output_tokens"}
	}
	body := mt.JSON(response)
	delete(output[0], "encrypted_content") // a stream promises it only in the item's own event
	return body, append(events, mt.Event(mt.Object{"type": fmt.Sprint("response.", response["status"]), "response": response}))
}
