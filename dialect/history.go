package dialect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
)

// An answer is a call, as the history carries it, with its result.
type answer struct {
	tooltag.Call
	parts  []part // never empty
	failed bool
}

// ResultMessages writes the messages that answer a turn's calls, where results[i] is the result of calls[i].
// They belong straight after the turn.
//
// Media goes where the provider takes it, which for OpenAIChat is a user message after the tool messages.
// Media that it does not take becomes a short note.
func ResultMessages(d Dialect, calls []tooltag.Call, results []tooltag.ToolResult) ([]json.RawMessage, error) {
	if len(calls) != len(results) {
		return nil, fmt.Errorf("dialect: %d calls need as many results, not %d", len(calls), len(results))
	}
	p, calls, err := prepare(d, calls)
	if err != nil || len(calls) == 0 {
		return nil, err
	}
	answers := make([]answer, len(calls))
	for i, result := range results {
		answers[i] = answer{Call: calls[i], parts: resultParts(p, result), failed: !result.Success}
	}
	return p.resultMessages(answers), nil
}

// UserMessage writes a user's message. It is an error if there is no content, or media that the provider does not take.
func UserMessage(d Dialect, content ...tooltag.Content) (json.RawMessage, error) {
	p, err := d.provider()
	if err != nil {
		return nil, err
	}
	parts := toParts(content)
	if len(parts) == 0 {
		return nil, errors.New("dialect: a user message needs some content")
	}
	for _, part := range parts {
		if part.isMedia() && !p.takes(part.media, false) {
			return nil, fmt.Errorf("dialect: %s does not take %s", d, part.media)
		}
	}
	return p.userMessage(parts), nil
}

// AssistantMessages writes a model's turn that this provider did not produce, such as another provider's.
// For the provider's own turns use [Turn.Messages], which keeps reasoning and signatures.
// With no text and no calls there are no messages.
func AssistantMessages(d Dialect, text string, calls []tooltag.Call) ([]json.RawMessage, error) {
	p, calls, err := prepare(d, calls)
	if isBlank(text) {
		text = ""
	}
	if err != nil || text == "" && len(calls) == 0 {
		return nil, err
	}
	return p.assistantMessages(text, calls), nil
}

// prepare returns d's provider, and the calls as its history must carry them.
func prepare(d Dialect, calls []tooltag.Call) (provider, []tooltag.Call, error) {
	p, err := d.provider()
	if err != nil {
		return nil, nil, err
	}
	prepared := make([]tooltag.Call, len(calls))
	for i, call := range calls {
		if call.ID == "" && d != Gemini && d != Ollama {
			return nil, nil, fmt.Errorf("dialect: the call of %q has no ID, which %s needs", call.Name, d)
		}
		prepared[i] = replayable(p, call)
	}
	return p, prepared, nil
}

// replayable mends what a provider would refuse if it met the call in a history, and so in every later request.
func replayable(p provider, call tooltag.Call) tooltag.Call {
	call.ID = p.callID(call.ID)
	if _, asSent := p.(gemini); !asSent { // Gemini matches results to calls by name
		call.Name = cmp.Or(strings.Map(wordRune, call.Name), "unnamed")
		call.Name = call.Name[:min(len(call.Name), maxWord)]
	}
	if call.Arguments.Kind() != '{' || !call.Arguments.IsValid() {
		call.Arguments = asObject(call.Arguments)
	}
	return call
}

// asObject returns malformed arguments as repair would read them, so that the model still sees what it asked, or {}.
func asObject(arguments []byte) json.RawMessage {
	v, _, _ := jsontree.ParseLenient(string(arguments))
	if v.Is(jsontree.String) {
		v, _, _ = jsontree.ParseLenient(v.Text)
	}
	if v.Is(jsontree.Object) {
		if text := v.Append(nil); jsontext.Value(text).IsValid() {
			return text
		}
	}
	return jsonf(`{}`)
}

// maxWord is the length of a name or ID that every provider takes.
const maxWord = 64

// wordRune keeps the characters that every provider takes in a name or ID.
func wordRune(c rune) rune {
	if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
		return c
	}
	return '_'
}

// wordID returns an ID that keeps to wordRune and maxWord: id itself, or else its digest.
func wordID(id string) string {
	if len(id) <= maxWord && strings.Map(wordRune, id) == id {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

// mapJSON writes each item.
func mapJSON[T any](items []T, write func(T) json.RawMessage) []json.RawMessage {
	out := make([]json.RawMessage, len(items))
	for i, item := range items {
		out[i] = write(item)
	}
	return out
}

// textThen returns the block that template makes of text, unless that is empty, and then the others.
func textThen(template, text string, others []json.RawMessage) []json.RawMessage {
	if text == "" {
		return others
	}
	return append([]json.RawMessage{jsonf(template, text)}, others...)
}
