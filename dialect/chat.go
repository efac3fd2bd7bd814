package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

type chat struct{}

func (chat) toolRules() toolRules {
	return toolRules{schema: rewrite.Plain, strictSchema: rewrite.OpenAIStrict, maxTools: 128}
}

func (chat) declare(d declaration) json.RawMessage {
	return jsonf(`{"type":"function","function":%}`, d.fields("parameters", d.schema))
}

// callID changes nothing, because compatible servers have ID formats of their own that their templates read.
func (chat) callID(id string) string { return id }

func (chat) takes(m media, inResult bool) bool {
	return m.isImage() || !inResult && (m.isPDF() || audioFormat(m) != "")
}

func audioFormat(m media) string {
	switch {
	case m.is("audio/wav", "audio/x-wav"):
		return "wav"
	case m.is("audio/mpeg", "audio/mp3"):
		return "mp3"
	}
	return ""
}

func (chat) read(t *turnReader, reply json.RawMessage) bool {
	return readChat(t, reply, func(arguments json.RawMessage) json.RawMessage { return arguments },
		func(arguments json.RawMessage) json.RawMessage { return quote(string(arguments)) })
}

// readChat reads a reply of Chat Completions or of Ollama, which differ in how arguments are read and written.
func readChat(t *turnReader, reply json.RawMessage, read, write func(json.RawMessage) json.RawMessage) bool {
	message := parseObject(reply)
	if message.has("choices") {
		message = message.first("choices")
	}
	t.Stop = cmp.Or(message.text("finish_reason"), message.text("done_reason"))
	// The last three are compatible servers' words for a full context and for a reply that they gave up on.
	t.cutOff = slices.Contains([]string{"length", "content_filter", "model_length", "error", "abort"}, t.Stop)
	if message.has("message") {
		message = message.object("message")
	}
	if !message.has("role") && !message.has("tool_calls") && message.get("content").Kind() != '"' {
		return false
	}
	t.text.WriteString(openAIText(message))
	calls := mapJSON(elements(message.get("tool_calls")), func(raw json.RawMessage) json.RawMessage {
		call := parseObject(raw)
		if custom := call.object("custom"); call.text("type") == "custom" {
			call.set("id", quote(t.call(call.text("id"), custom.text("name"), custom.get("input")).ID))
			return call.json()
		}
		function := call.object("function")
		mended := t.call(call.text("id"), function.text("name"), read(function.get("arguments")))
		function.set("name", quote(mended.Name))
		function.set("arguments", write(mended.Arguments))
		call.set("id", quote(mended.ID))
		call.set("type", quote("function"))
		call.set("function", function.json())
		return call.json()
	})
	if len(calls) == 0 && isBlank(t.text.String()) {
		return true
	}
	message = slices.DeleteFunc(message, func(f field) bool {
		return f.key == "annotations" || f.key == "tool_calls" && len(calls) == 0 || f.key != "content" && f.value.Kind() == 'n'
	})
	message.set("role", quote("assistant"))
	if len(calls) > 0 {
		message.set("tool_calls", jsonf(`%`, calls))
	} else if !message.has("content") || message.has("refusal") {
		message.set("content", quote(t.text.String())) // a refusal comes with no content, which a request must have
	}
	t.Messages = []json.RawMessage{message.json()}
	return true
}

// openAIText returns what a message says, whether its content is a string or a list, or it is a refusal.
func openAIText(message object) string {
	var text strings.Builder
	for _, raw := range elements(message.get("content")) {
		block := parseObject(raw)
		text.WriteString(block.text("text") + block.text("refusal"))
	}
	return cmp.Or(text.String(), message.text("content"), message.text("refusal"))
}

func (chat) userMessage(parts []part) json.RawMessage {
	if text, files := separate(parts); len(files) == 0 {
		return jsonf(`{"role":"user","content":%}`, text)
	}
	return jsonf(`{"role":"user","content":%}`, mapJSON(parts, func(p part) json.RawMessage {
		switch {
		case !p.isMedia():
			return jsonf(`{"type":"text","text":%}`, p.text)
		case p.isImage():
			return jsonf(`{"type":"image_url","image_url":{"url":%}}`, p.dataURL())
		case p.isPDF():
			return jsonf(`{"type":"file","file":{"filename":"document.pdf","file_data":%}}`, p.dataURL())
		}
		return jsonf(`{"type":"input_audio","input_audio":{"data":%,"format":%}}`, p.data, audioFormat(p.media))
	}))
}

func (chat) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	return chatAssistant(text, mapJSON(calls, func(c tooltag.Call) json.RawMessage {
		return jsonf(`{"id":%,"type":"function","function":{"name":%,"arguments":%}}`, c.ID, c.Name, string(c.Arguments))
	}))
}

func chatAssistant(text string, calls []json.RawMessage) []json.RawMessage {
	message := object{{"role", quote("assistant")}}
	if text != "" {
		message.set("content", quote(text))
	}
	if len(calls) > 0 {
		message.set("tool_calls", jsonf(`%`, calls))
	}
	return []json.RawMessage{message.json()}
}

// resultMessages puts images in a user message at the end, since a tool message holds only text.
func (c chat) resultMessages(answers []answer) []json.RawMessage {
	var images []part
	messages := mapJSON(answers, func(a answer) json.RawMessage {
		text, files := separate(a.parts)
		if len(files) > 0 {
			text, _ = separate(append(a.parts, part{text: "[The images of this call are in the next user message.]"}))
			label := fmt.Sprintf("Output of the tool %s (call %s), not written by the user:", a.Name, a.ID)
			images = append(append(images, part{text: label}), files...)
		}
		return jsonf(`{"role":"tool","tool_call_id":%,"content":%}`, a.ID, text)
	})
	if images != nil {
		messages = append(messages, c.userMessage(images))
	}
	return messages
}
