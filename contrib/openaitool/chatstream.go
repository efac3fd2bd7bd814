package openaitool

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v4"
	"github.com/tidwall/gjson"

	"github.com/tooltag/tooltag/agent"
)

func (m *chatAPI) stream(ctx context.Context, params openai.ChatCompletionNewParams, emit func(agent.Delta)) (agent.Response, error) {
	if !params.StreamOptions.IncludeUsage.Valid() {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	stream := m.service.NewStreaming(ctx, params, m.opts.RequestOptions...)
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return agent.Response{}, requestError(ctx, err, nil)
	}

	var reply chatReply
	message := chatMessage{fields: fields{}, byIndex: map[int64]*chatCall{}, emit: emit}
	for stream.Next() {
		chunk := stream.Current()
		if chunk.Model != "" {
			reply.model = chunk.Model
		}
		if chunk.JSON.Usage.Valid() {
			reply.usage = chunk.Usage
		}
		for _, choice := range chunk.Choices {
			message.add(gjson.Parse(choice.Delta.RawJSON()))
			if choice.FinishReason != "" {
				reply.finish = choice.FinishReason
			}
		}
	}
	err := stream.Err()
	if err != nil || reply.finish == "" {
		return agent.Response{}, streamError(ctx, err)
	}
	if reply.message, err = json.Marshal(message.whole()); err != nil {
		return agent.Response{}, err
	}
	return reply.response()
}

// A chatMessage puts a streamed message together. The SDK's accumulator keeps
// only the fields that OpenAI sends, and other servers need theirs back.
type chatMessage struct {
	fields  fields
	calls   []*chatCall
	byIndex map[int64]*chatCall
	emit    func(agent.Delta)
}

type chatCall struct {
	id, name  string
	arguments strings.Builder
	fields    fields
}

func (m *chatMessage) add(delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "role":
		case "tool_calls":
			for _, piece := range value.Array() {
				m.addCall(piece)
			}
		default:
			m.fields.add(key.Str, value)
			if (key.Str == "content" || key.Str == "refusal") && value.Str != "" {
				m.emit(agent.Delta{Text: value.Str})
			}
		}
	}
}

func (m *chatMessage) addCall(piece gjson.Result) {
	index, id, name := piece.Get("index").Int(), piece.Get("id").Str, piece.Get("function.name").Str
	// Arguments are a string, or from some llama.cpp builds an object.
	arguments := piece.Get("function.arguments").String()

	call := m.byIndex[index]
	if call == nil || call.endsBefore(id, name, arguments) {
		call = &chatCall{fields: fields{}}
		m.byIndex[index], m.calls = call, append(m.calls, call)
	}
	if call.id == "" {
		call.id = id
	}
	if name != call.name { // some servers repeat it in every piece
		call.name += name
	}
	call.arguments.WriteString(arguments)
	for key, value := range piece.ForEach {
		switch key.Str {
		case "index", "id", "type", "function":
		default:
			call.fields.add(key.Str, value)
		}
	}
	if arguments != "" {
		m.emit(agent.Delta{Tool: call.name, Arguments: arguments})
	}
}

// endsBefore reports whether a piece at c's index opens another call, as it
// does on servers that give every call the index 0, or none.
func (c *chatCall) endsBefore(id, name, arguments string) bool {
	if name == "" || c.name == "" {
		return false
	}
	if id != "" && c.id != "" {
		return id != c.id
	}
	return strings.HasPrefix(arguments, "{") && gjson.Valid(c.arguments.String())
}

func (m *chatMessage) whole() map[string]any {
	message := m.fields.whole()
	message["role"] = "assistant"
	var calls []map[string]any
	for _, c := range m.calls {
		call := c.fields.whole()
		call["id"], call["type"] = c.id, "function"
		call["function"] = map[string]string{"name": c.name, "arguments": c.arguments.String()}
		calls = append(calls, call)
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

// fields holds the pieces of an object's streamed fields.
type fields map[string][]gjson.Result

func (f fields) add(key string, piece gjson.Result) {
	if piece.Type != gjson.Null {
		// A copy, so that a piece does not keep its whole chunk alive.
		f[key] = append(f[key], gjson.Parse(strings.Clone(piece.Raw)))
	}
}

// whole joins strings and lists. Of other values, the last counts.
func (f fields) whole() map[string]any {
	object := make(map[string]any, len(f))
	for key, pieces := range f {
		switch last := pieces[len(pieces)-1]; {
		case last.Type == gjson.String:
			var text strings.Builder
			for _, piece := range pieces {
				text.WriteString(piece.Str)
			}
			object[key] = text.String()
		case last.IsArray():
			list := []json.RawMessage{}
			for _, piece := range pieces {
				for _, item := range piece.Array() {
					list = append(list, json.RawMessage(item.Raw))
				}
			}
			object[key] = list
		default:
			object[key] = json.RawMessage(last.Raw)
		}
	}
	return object
}
