package dialect

import (
	"encoding/json"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

// ollama declares tools and names calls as Chat Completions does.
type ollama struct{ chat }

func (ollama) toolRules() toolRules { return toolRules{schema: rewrite.Ollama} }

func (ollama) takes(m media, _ bool) bool { return m.is("image/png", "image/jpeg", "image/webp") }

func (ollama) read(t *turnReader, reply json.RawMessage) bool {
	return readChat(t, reply, orEmpty, func(arguments json.RawMessage) json.RawMessage { return arguments })
}

func (ollama) userMessage(parts []part) json.RawMessage { return ollamaMessage("user", parts).json() }

func ollamaMessage(role string, parts []part) object {
	text, images := separate(parts)
	message := object{{"role", quote(role)}, {"content", quote(text)}}
	if len(images) > 0 {
		message.set("images", jsonf(`%`, mapJSON(images, func(p part) json.RawMessage { return jsonf(`%`, p.data) })))
	}
	return message
}

func (ollama) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	return chatAssistant(text, mapJSON(calls, func(c tooltag.Call) json.RawMessage {
		return jsonf(`{"id":%,"function":{"name":%,"arguments":%}}`, c.ID, c.Name, c.Arguments)
	}))
}

func (ollama) resultMessages(answers []answer) []json.RawMessage {
	return mapJSON(answers, func(a answer) json.RawMessage {
		message := ollamaMessage("tool", a.parts)
		message.set("tool_name", quote(a.Name))
		message.set("tool_call_id", quote(a.ID))
		return message.json()
	})
}
