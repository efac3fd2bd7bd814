package anthropictool_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	mt "github.com/tooltag/tooltag/internal/modeltest"
)

var identifier = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)

// server binds each thinking block to the system prompt, tools and messages
// that came before it, as the Messages API does.
type server struct {
	prefix   string   // of the latest request
	prefixes []string // by turn
}

func (*server) Error(_ int, message string) string {
	return mt.JSON(apiError("invalid_request_error", message))
}

func apiError(kind, message string) mt.Object {
	return mt.Object{"type": "error", "error": mt.Object{"type": kind, "message": message}}
}

func (s *server) Read(r *http.Request, text string) (req mt.Request, err error) {
	body := gjson.Parse(text)
	req.Stream, req.MaxTokens = body.Get("stream").Bool(), int(body.Get("max_tokens").Int())
	req.System, req.NoCalls = body.Get("system.#.text").Raw, body.Get("tool_choice.type").Str == "none"
	switch {
	case r.URL.Path != "/v1/messages" || body.Get("model").Str == "":
		return req, errors.New("wrong path or no model")
	case int64(req.MaxTokens) <= body.Get("thinking.budget_tokens").Int():
		return req, errors.New("max_tokens must be greater than the thinking budget")
	case body.Get("[temperature,top_p,top_k].#").Int() > 0:
		return req, errors.New("sampling parameters are not supported")
	case body.Get("tool_choice").Exists() && body.Get("tools.#").Int() == 0:
		return req, errors.New("tool_choice needs tools")
	}
	for _, tool := range body.Get("tools").Array() {
		if !identifier.MatchString(tool.Get("name").Str) || tool.Get("input_schema.type").Str != "object" && !tool.Get("type").Exists() {
			return req, fmt.Errorf("invalid tool %s", tool.Raw)
		}
		if tool.Get("strict").Bool() && strings.Contains(tool.Raw, `"minimum"`) {
			return req, errors.New("a strict tool cannot have a minimum")
		}
		req.Tools = append(req.Tools, tool.Get("name").Str)
	}

	prefix := body.Get("[system,tools]").Raw
	var open []string // calls not yet answered
	for _, m := range body.Get("messages").Array() {
		if m.Get("role").Str == "user" {
			open, err = nil, readUser(&req, m.Get("content"), open)
		} else if len(open) == 0 {
			open, err = s.readTurn(&req, m.Get("content").Array(), prefix)
		} else {
			break
		}
		if err != nil {
			return req, err
		}
		prefix += m.Raw
	}
	if len(open) > 0 {
		return req, fmt.Errorf("no tool_result follows %v", open)
	}
	s.prefix = prefix
	return req, nil
}

func readUser(req *mt.Request, content gjson.Result, open []string) error {
	blocks := content.Array()
	if len(blocks) < len(open) {
		return errors.New("a tool_use has no tool_result")
	}
	for i, id := range open {
		if blocks[i].Get("tool_use_id").Str != id {
			return fmt.Errorf("block %d must be the tool_result for %s", i, id)
		}
		text, err := readContent(req, blocks[i].Get("content").Array())
		if err != nil {
			return err
		}
		if strings.HasPrefix(text, `{"error"`) != blocks[i].Get("is_error").Bool() {
			return fmt.Errorf("is_error is wrong for %s", text)
		}
		req.Results = append(req.Results, text)
	}
	if len(open) > 0 && len(blocks) == len(open) {
		return nil
	}
	_, err := readContent(req, blocks[len(open):])
	return err
}

func readContent(req *mt.Request, blocks []gjson.Result) (text string, err error) {
	if len(blocks) == 0 {
		return "", errors.New("empty content")
	}
	for _, block := range blocks {
		piece := block.Str + block.Get("text").Str
		if block.Get("type").Str == "image" {
			req.Images = append(req.Images, block.Get("source.data").Str)
		} else if strings.TrimSpace(piece) == "" {
			return "", fmt.Errorf("blank text or an unexpected block: %s", block.Raw)
		}
		text += piece
	}
	return text, nil
}

func (s *server) readTurn(req *mt.Request, blocks []gjson.Result, prefix string) (ids []string, err error) {
	if len(blocks) == 0 {
		return nil, errors.New("empty content")
	}
	if strings.HasSuffix(blocks[0].Get("type").Str, "thinking") {
		var turn int
		_, _ = fmt.Sscanf(blocks[0].Get("signature").Str, "c2ln+/%d", &turn)
		if turn == 0 || len(blocks) < 3 || !mt.SameJSON("["+blocks[0].Raw+","+blocks[1].Raw+"]", mt.JSON(thinking(turn))) {
			return nil, errors.New("thinking blocks cannot be modified, or end a message")
		}
		if was := s.prefixes[turn-1]; was != "" && was != prefix {
			return nil, errors.New("a thinking block is bound to what came before it")
		}
		req.Reasoned++
		blocks = blocks[2:]
	}
	for _, block := range blocks {
		switch block.Get("type").Str {
		case "server_tool_use":
		case "tool_use":
			if !identifier.MatchString(block.Get("id").Str) || !block.Get("input").IsObject() {
				return nil, fmt.Errorf("invalid tool_use %s", block.Raw)
			}
			ids, req.Arguments = append(ids, block.Get("id").Str), append(req.Arguments, block.Get("input").Raw)
		default:
			if _, err := readContent(req, []gjson.Result{block}); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

func thinking(turn int) []mt.Object {
	return []mt.Object{
		{"type": "thinking", "thinking": fmt.Sprintf("Thought %d: is 1 < 2?\n", turn), "signature": fmt.Sprintf("c2ln+/%d==", turn), "new_field": 1},
		{"type": "redacted_thinking", "data": "b3BhcXVl"},
	}
}

func (s *server) Write(reply mt.Reply) (string, []string) {
	s.prefixes = append(s.prefixes, s.prefix)
	turn := len(s.prefixes)
	blocks, stop := thinking(turn), "end_turn"
	if reply.Text != "" {
		blocks = append(blocks, mt.Object{"type": "text", "text": reply.Text})
	}
	for i, c := range reply.Calls {
		blocks, stop = append(blocks, mt.Object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", turn, i), "name": c.Name, "input": c.Arguments}), "tool_use"
	}
	if reply.CutOff {
		stop = "max_tokens"
	} else if reply.Refused {
		stop = "refusal"
	}
	return write(blocks, stop)
}

// write renders a message whose blocks hold their input as text.
func write(blocks []mt.Object, stop string) (string, []string) {
	usage := mt.Object{"input_tokens": 30, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 1}
	message := mt.Object{"type": "message", "role": "assistant", "model": mt.ModelName, "content": []any{}, "stop_reason": nil, "usage": usage}
	events := []string{mt.Event(mt.Object{"type": "message_start", "message": message}), mt.Event(mt.Object{"type": "ping"})}
	for i, block := range blocks {
		start := mt.Object{}
		var deltas []string
		for key, value := range block {
			start[key] = value
			kind, field := key+"_delta", key
			switch key {
			case "text", "thinking", "signature":
				start[key] = ""
			case "input":
				start[key], kind, field = mt.Object{}, "input_json_delta", "partial_json"
				if block[key] = (mt.Object{}); gjson.Valid(value.(string)) {
					block[key] = json.RawMessage(value.(string))
				}
			default:
				continue
			}
			for _, piece := range mt.Pieces(value.(string)) {
				deltas = append(deltas, mt.Event(mt.Object{"type": "content_block_delta", "index": i, "delta": mt.Object{"type": kind, field: piece}}))
			}
		}
		events = append(events, mt.Event(mt.Object{"type": "content_block_start", "index": i, "content_block": start}))
		events = append(append(events, deltas...), mt.Event(mt.Object{"type": "content_block_stop", "index": i}))
	}
	usage["output_tokens"], usage["output_tokens_details"] = 20, mt.Object{"thinking_tokens": 5}
	message["content"], message["stop_reason"] = blocks, stop
	return mt.JSON(message), append(events,
		mt.Event(mt.Object{"type": "message_delta", "delta": mt.Object{"stop_reason": stop}, "usage": usage})+mt.Event(mt.Object{"type": "message_stop"}))
}
