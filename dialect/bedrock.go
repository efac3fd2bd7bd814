package dialect

import (
	"encoding/json"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// bedrock keeps to Claude's limits as well as its own, since a tool list does not say which model will read it.
type bedrock struct{}

func (bedrock) toolRules() toolRules {
	return toolRules{schema: rewrite.Claude, strictSchema: rewrite.BedrockStrict, budget: claudeBudget()}
}

func (bedrock) declare(d declaration) json.RawMessage {
	return jsonf(`{"toolSpec":%}`, d.fields("inputSchema", jsonf(`{"json":%}`, d.schema)))
}

func (bedrock) callID(id string) string { return wordID(id) }

func (bedrock) takes(m media, _ bool) bool { return claudeTakesImage(m) }

func (bedrock) read(t *turnReader, reply json.RawMessage) bool {
	message := parseObject(reply)
	if message.has("output") {
		t.Stop = message.text("stopReason")
		t.cutOff = t.Stop != "" && t.Stop != "tool_use" && t.Stop != "end_turn" && t.Stop != "stop_sequence"
		message = message.object("output").object("message")
	}
	if message.get("content").Kind() != '[' {
		return false
	}
	var blocks []json.RawMessage
	said := 0
	for _, raw := range elements(message.get("content")) {
		block := parseObject(raw)
		if block.has("type") {
			return false // Anthropic's own format, as InvokeModel returns it
		}
		if t.text.WriteString(block.text("text")); block.has("text") && isBlank(block.text("text")) {
			continue
		}
		if use := block.object("toolUse"); use != nil && use.text("type") != "server_tool_use" {
			mended := t.call(use.text("toolUseId"), use.text("name"), use.get("input"))
			use.set("toolUseId", quote(mended.ID))
			use.set("name", quote(mended.Name))
			use.set("input", mended.Arguments)
			raw = jsonf(`{"toolUse":%}`, use)
		}
		if blocks = append(blocks, raw); !block.has("reasoningContent") {
			said = len(blocks)
		}
	}
	if said > 0 {
		t.Messages = blockMessage("assistant", blocks[:said]) // Claude refuses a message that ends in reasoning
	}
	return true
}

func bedrockBlock(p part) json.RawMessage {
	if p.isMedia() {
		return jsonf(`{"image":{"format":%,"source":{"bytes":%}}}`, strings.TrimPrefix(p.mimeType, "image/"), p.data)
	}
	return jsonf(`{"text":%}`, p.text)
}

func (bedrock) userMessage(parts []part) json.RawMessage {
	return blockMessage("user", mapJSON(parts, bedrockBlock))[0]
}

func (bedrock) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	return blockMessage("assistant", textThen(`{"text":%}`, text, mapJSON(calls, func(c tooltag.Call) json.RawMessage {
		return jsonf(`{"toolUse":{"toolUseId":%,"name":%,"input":%}}`, c.ID, c.Name, c.Arguments)
	})))
}

// resultMessages gives a status only to failures, since not every model takes the field.
func (bedrock) resultMessages(answers []answer) []json.RawMessage {
	return blockMessage("user", mapJSON(answers, func(a answer) json.RawMessage {
		if a.failed {
			return jsonf(`{"toolResult":{"toolUseId":%,"content":%,"status":"error"}}`, a.ID, mapJSON(a.parts, bedrockBlock))
		}
		return jsonf(`{"toolResult":{"toolUseId":%,"content":%}}`, a.ID, mapJSON(a.parts, bedrockBlock))
	}))
}
