package anthropictool

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
)

func (m *messagesModel) stream(ctx context.Context, params anthropic.MessageNewParams, emit func(agent.Delta)) (agent.Response, error) {
	stream := m.service.NewStreaming(ctx, params, m.opts.RequestOptions...)
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return agent.Response{}, err
	}

	var message anthropic.Message
	// The SDK turns input that is not JSON into {}, which might then run.
	inputs := map[int64][]byte{}
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return agent.Response{Usage: usage(message.Usage)}, err
		}
		switch {
		case event.Type == "message_stop" && message.StopReason != "":
			res, err := readMessage(&message)
			if err == nil {
				restoreInputs(res, message.Content, inputs)
			}
			return res, err
		case event.Type != "content_block_delta":
		case event.Delta.Text != "":
			emit(agent.Delta{Text: event.Delta.Text})
		case event.Delta.PartialJSON != "" && message.Content[event.Index].Type == "tool_use":
			inputs[event.Index] = append(inputs[event.Index], event.Delta.PartialJSON...)
			emit(agent.Delta{Tool: message.Content[event.Index].Name, Arguments: event.Delta.PartialJSON})
		}
	}
	return agent.Response{Usage: usage(message.Usage)}, streamError(ctx, stream.Err())
}

// restoreInputs gives res's calls their arguments as they were streamed.
func restoreInputs(res agent.Response, blocks []anthropic.ContentBlockUnion, inputs map[int64][]byte) {
	calls := res.Calls
	for i, block := range blocks {
		if block.Type != "tool_use" || len(calls) == 0 {
			continue
		}
		if input, ok := inputs[int64(i)]; ok {
			calls[0].Arguments = json.RawMessage(input)
		}
		calls = calls[1:]
	}
}

// streamError explains a stream that ended with err, or with none before its
// stop reason. The SDK retries nothing once a stream has begun.
func streamError(ctx context.Context, err error) error {
	e, ok := errors.AsType[*anthropic.Error](err)
	if !ok {
		return translate.Dropped(ctx, err)
	}
	switch e.Type() {
	case anthropic.ErrorTypeOverloadedError, anthropic.ErrorTypeAPIError, anthropic.ErrorTypeRateLimitError, anthropic.ErrorTypeTimeoutError:
		return &agent.TransientError{Err: err}
	}
	return err
}
