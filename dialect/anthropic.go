package dialect

import (
	"encoding/json"
	"slices"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// Limits that hold for Claude, at Anthropic and on Bedrock.
const (
	claudeStrictTools = 20
	claudeImageBytes  = 3_750_000 // 5 MB in base64
)

func claudeBudget() *budget {
	return &budget{claudeStrictTools, rewrite.Cost{Optional: 24, Unions: 16}}
}

func claudeTakesImage(m media) bool { return m.isImage() && len(m.data) <= claudeImageBytes }

type anthropic struct{}

func (anthropic) toolRules() toolRules {
	return toolRules{schema: rewrite.Claude, strictSchema: rewrite.AnthropicStrict, budget: claudeBudget(), examples: true}
}

func (anthropic) declare(d declaration) json.RawMessage {
	tool := d.fields("input_schema", d.schema)
	if len(d.examples) > 0 {
		tool.set("input_examples", jsonf(`%`, d.examples))
	}
	return tool.json()
}

func (anthropic) callID(id string) string { return wordID(id) }

func (anthropic) takes(m media, _ bool) bool { return claudeTakesImage(m) || m.isPDF() }

func (anthropic) read(t *turnReader, reply json.RawMessage) bool {
	if body := parseObject(reply); body != nil {
		t.Stop = body.text("stop_reason")
		t.cutOff = !slices.Contains([]string{"", "tool_use", "end_turn", "stop_sequence", "pause_turn"}, t.Stop)
		reply = body.get("content")
	}
	if reply.Kind() != '[' {
		return false
	}
	var blocks []json.RawMessage
	said := 0
	for _, raw := range elements(reply) {
		block := parseObject(raw)
		blockType := block.text("type")
		switch blockType {
		case "":
			return false
		case "text":
			if t.text.WriteString(block.text("text")); isBlank(block.text("text")) {
				continue
			}
		case "tool_use": // not server_tool_use, which Anthropic answers itself
			mended := t.call(block.text("id"), block.text("name"), block.get("input"))
			block.set("id", quote(mended.ID))
			block.set("name", quote(mended.Name))
			block.set("input", mended.Arguments)
			raw = block.json()
		}
		if blocks = append(blocks, raw); blockType != "thinking" && blockType != "redacted_thinking" {
			said = len(blocks)
		}
	}
	if said > 0 {
		t.Messages = blockMessage("assistant", blocks[:said]) // a message that ends in thinking is refused
	}
	return true
}

// blockMessage writes the one message of a turn, for Anthropic and Bedrock.
func blockMessage(role string, blocks []json.RawMessage) []json.RawMessage {
	return []json.RawMessage{jsonf(`{"role":%,"content":%}`, role, blocks)}
}

func anthropicBlock(p part) json.RawMessage {
	if !p.isMedia() {
		return jsonf(`{"type":"text","text":%}`, p.text)
	}
	blockType := "image"
	if p.isPDF() {
		blockType = "document"
	}
	return jsonf(`{"type":%,"source":{"type":"base64","media_type":%,"data":%}}`, blockType, p.mimeType, p.data)
}

func (anthropic) userMessage(parts []part) json.RawMessage {
	return blockMessage("user", mapJSON(parts, anthropicBlock))[0]
}

func (anthropic) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	return blockMessage("assistant", textThen(`{"type":"text","text":%}`, text, mapJSON(calls, func(c tooltag.Call) json.RawMessage {
		return jsonf(`{"type":"tool_use","id":%,"name":%,"input":%}`, c.ID, c.Name, c.Arguments)
	})))
}

func (anthropic) resultMessages(answers []answer) []json.RawMessage {
	return blockMessage("user", mapJSON(answers, func(a answer) json.RawMessage {
		if a.failed {
			return jsonf(`{"type":"tool_result","tool_use_id":%,"content":%,"is_error":true}`, a.ID, mapJSON(a.parts, anthropicBlock))
		}
		return jsonf(`{"type":"tool_result","tool_use_id":%,"content":%}`, a.ID, mapJSON(a.parts, anthropicBlock))
	}))
}
