package dialect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect/internal/rewrite"
	"github.com/tooltag/tooltag/internal/jsontree"
)

// foreignSignature is Google's stand-in for the thought signature of a call that Gemini did not make.
const foreignSignature = "skip_thought_signature_validator"

type gemini struct{}

func (gemini) toolRules() toolRules {
	return toolRules{schema: rewrite.Gemini, maxTools: 512, list: `[{"functionDeclarations":%}]`}
}

func (gemini) declare(d declaration) json.RawMessage {
	return d.fields("parametersJsonSchema", d.schema).json()
}

func (gemini) callID(id string) string {
	if strings.HasPrefix(id, localID) {
		return ""
	}
	return id
}

func (gemini) takes(m media, inResult bool) bool {
	return m.is("image/png", "image/jpeg", "image/webp") || m.isPDF() || !inResult &&
		(m.is("image/heic", "image/heif") || strings.HasPrefix(m.mimeType, "audio/") || strings.HasPrefix(m.mimeType, "video/"))
}

func (gemini) read(t *turnReader, reply json.RawMessage) bool {
	content := parseObject(reply)
	blocked := content.object("promptFeedback").text("blockReason")
	if content.has("candidates") {
		content = content.first("candidates")
	}
	t.Stop = cmp.Or(content.text("finishReason"), blocked)
	t.cutOff = t.Stop != "" && t.Stop != "STOP"
	if content.has("content") {
		content = content.object("content")
	}
	var parts []json.RawMessage
	for _, raw := range elements(content.get("parts")) {
		part := parseObject(raw)
		if string(part.get("thought")) != "true" {
			t.text.WriteString(part.text("text"))
		}
		if call := part.object("functionCall"); call != nil {
			mended := t.call(call.text("id"), call.text("name"), orEmpty(call.get("args")))
			if mended.ID == "" {
				call.delete("id")
			}
			if call.has("args") {
				call.set("args", mended.Arguments)
			}
			part.set("functionCall", call.json())
			raw = part.json()
		}
		// Empty text stays only where it carries a signature.
		if slices.ContainsFunc(part, func(f field) bool { return f.key != "thought" && string(f.value) != `""` }) {
			parts = append(parts, raw)
		}
	}
	if parts != nil {
		t.Messages = geminiContent("model", parts)
	}
	return t.Stop != "" || content.has("parts") || content.text("role") == "model"
}

func geminiContent(role string, parts []json.RawMessage) []json.RawMessage {
	return []json.RawMessage{jsonf(`{"role":%,"parts":%}`, role, parts)}
}

func geminiPart(p part) json.RawMessage {
	if p.isMedia() {
		return jsonf(`{"inlineData":{"mimeType":%,"data":%}}`, p.mimeType, p.data)
	}
	return jsonf(`{"text":%}`, p.text)
}

// geminiFunction starts a functionCall or a functionResponse.
func geminiFunction(c tooltag.Call, key string, value json.RawMessage) object {
	function := object{{"id", quote(c.ID)}, {"name", quote(c.Name)}, {key, value}}
	if c.ID == "" {
		return function[1:]
	}
	return function
}

func (gemini) userMessage(parts []part) json.RawMessage {
	return geminiContent("user", mapJSON(parts, geminiPart))[0]
}

func (gemini) assistantMessages(text string, calls []tooltag.Call) []json.RawMessage {
	parts := make([]json.RawMessage, len(calls))
	for i, c := range calls {
		part := object{{"functionCall", geminiFunction(c, "args", c.Arguments).json()}}
		if i == 0 {
			part.set("thoughtSignature", quote(foreignSignature))
		}
		parts[i] = part.json()
	}
	return geminiContent("model", textThen(`{"text":%}`, text, parts))
}

func (gemini) resultMessages(answers []answer) []json.RawMessage {
	return geminiContent("user", mapJSON(answers, func(a answer) json.RawMessage {
		text, files := separate(a.parts)
		function := geminiFunction(a.Call, "response", geminiResponse(cmp.Or(text, "(see the attached media)"), a.failed))
		if len(files) > 0 {
			function.set("parts", jsonf(`%`, mapJSON(files, geminiPart)))
		}
		return jsonf(`{"functionResponse":%}`, function)
	}))
}

// geminiResponse wraps a result's text in the object that Gemini wants: as JSON if it can, or else as a string.
func geminiResponse(text string, failed bool) json.RawMessage {
	value, err := jsontree.Parse([]byte(text))
	if err != nil || !value.Is(jsontree.Object|jsontree.Array) || geminiMisreads(value) {
		value = jsontree.NewString(text)
	}
	switch {
	case !failed:
		return jsonf(`{"output":%}`, json.RawMessage(value.Append(nil)))
	case len(value.Members) == 1 && value.Members[0].Key == "error":
		return value.Append(nil)
	}
	return jsonf(`{"error":%}`, json.RawMessage(value.Append(nil)))
}

// geminiMisreads reports whether a value holds a "$ref", which Gemini takes for a reference to media, or a number
// that would change in the double that Gemini keeps it in.
func geminiMisreads(v *jsontree.Value) bool {
	if v.Is(jsontree.Number) {
		f, err := strconv.ParseFloat(v.Text, 64)
		return err != nil || jsontree.ParseDecimal(strconv.FormatFloat(f, 'e', -1, 64)) != jsontree.ParseDecimal(v.Text)
	}
	return slices.ContainsFunc(v.Items, geminiMisreads) ||
		slices.ContainsFunc(v.Members, func(m jsontree.Member) bool { return m.Key == "$ref" || geminiMisreads(m.Value) })
}
