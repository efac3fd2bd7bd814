package dialect

import (
	"cmp"
	"encoding/json"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
)

type responses struct{}

func (responses) toolRules() toolRules {
	return toolRules{schema: rewrite.Plain, strictSchema: rewrite.OpenAIStrict}
}

func (responses) declare(d declaration) json.RawMessage {
	tool := append(object{{"type", quote("function")}}, d.fields("parameters", d.schema)...)
	tool.set("strict", jsonf(`%`, d.strict)) // left out, it lets the server make the tool strict in its own way
	return tool.json()
}

func (responses) callID(id string) string {
	if len(id) <= maxWord {
		return id
	}
	return wordID(id)
}

func (responses) takes(m media, _ bool) bool { return m.isImage() || m.isPDF() }

func (responses) read(t *turnReader, reply json.RawMessage) bool {
	if body := parseObject(reply); body != nil {
		if body.has("error") {
			return false
		}
		status := body.text("status")
		t.Stop = cmp.Or(body.object("incomplete_details").text("reason"), status)
		t.cutOff = status != "" && status != "completed"
		reply = body.get("output")
	}
	if reply.Kind() != '[' {
		return false
	}
	said := 0
	for _, raw := range elements(reply) {
		item := parseObject(raw)
		switch item.text("type") {
		case "message":
			t.text.WriteString(openAIText(item))
		case "function_call":
			t.cutOff = t.cutOff || item.text("status") == "incomplete" || item.text("status") == "in_progress"
			mended := t.call(item.text("call_id"), item.text("name"), item.get("arguments"))
			item.set("call_id", quote(mended.ID))
			item.set("name", quote(mended.Name))
			item.set("arguments", quote(string(mended.Arguments)))
			raw = item.json()
		}
		if t.Messages = append(t.Messages, raw); item.text("type") != "reasoning" {
			said = len(t.Messages)
		}
	}
	t.Messages = t.Messages[:said] // a reasoning item is refused without the item that it led to
	return true
}

// responsesContent writes parts as a string if they are all text, and otherwise as a list.
func responsesContent(parts []part) json.RawMessage {
	if text, files := separate(parts); len(files) == 0 {
		return quote(text)
	}
	return jsonf(`%`, mapJSON(parts, func(p part) json.RawMessage {
		switch {
		case !p.isMedia():
			return jsonf(`{"type":"input_text","text":%}`, p.text)
		case p.isImage():
			return jsonf(`{"type":"input_image","image_url":%,"detail":"auto"}`, p.dataURL())
		}
		return jsonf(`{"type":"input_file","filename":"document.pdf","file_data":%}`, p.dataURL())
	}))
}

func (responses) userMessage(parts []part) json.RawMessage {
	return jsonf(`{"type":"message","role":"user","content":%}`, responsesContent(parts))
}

func (responses) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	return textThen(`{"type":"message","role":"assistant","content":%}`, text, mapJSON(calls, func(c tooltag.Call) json.RawMessage {
		return jsonf(`{"type":"function_call","call_id":%,"name":%,"arguments":%}`, c.ID, c.Name, string(c.Arguments))
	}))
}

func (responses) resultMessages(answers []answer) []json.RawMessage {
	return mapJSON(answers, func(a answer) json.RawMessage {
		return jsonf(`{"type":"function_call_output","call_id":%,"output":%}`, a.ID, responsesContent(a.parts))
	})
}
