package geminitool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
	"github.com/tooltag/tooltag/dialect"
)

// A chunk is the raw content of a response, or of one event of a stream.
type chunk struct {
	Candidates []struct {
		Content struct {
			Parts []part `json:"parts"`
		} `json:"content"`
		FinishMessage string `json:"finishMessage"` // which the SDK drops
	} `json:"candidates"`
	Error *genai.APIError `json:"error"` // a gateway may send one under a good status
}

type part map[string]json.RawMessage

// A reply gathers a model's turn: its parts from the raw JSON, and the rest
// from what the SDK decoded.
type reply struct {
	parts []any
	text  *strings.Builder // the last of parts, if that is plain text

	answered, blocked bool // it has a candidate; the prompt was blocked
	finish            genai.FinishReason
	detail, model     string
	usage             agent.Usage
}

func (r *reply) note(res *genai.GenerateContentResponse) {
	r.model = cmp.Or(res.ModelVersion, r.model)
	if res.PromptFeedback != nil && res.PromptFeedback.BlockReason != "" {
		r.blocked = true
	}
	if len(res.Candidates) > 0 && res.Candidates[0] != nil {
		r.answered = true
		if c := res.Candidates[0]; c.FinishReason != "" && c.FinishReason != genai.FinishReasonUnspecified {
			r.finish = c.FinishReason
		}
	}
	if u := res.UsageMetadata; u != nil {
		r.usage = agent.Usage{
			InputTokens:       int(u.PromptTokenCount) + int(u.ToolUsePromptTokenCount),
			OutputTokens:      int(u.CandidatesTokenCount) + int(u.ThoughtsTokenCount),
			CachedInputTokens: int(u.CachedContentTokenCount),
			ReasoningTokens:   int(u.ThoughtsTokenCount),
		}
	}
}

// add takes c's parts. It joins pieces of plain text, and keeps every other
// part apart, because a signature must stay on the part that it came with.
func (r *reply) add(c chunk, emit func(agent.Delta)) {
	if len(c.Candidates) == 0 {
		return
	}
	r.detail = cmp.Or(c.Candidates[0].FinishMessage, r.detail)
	for _, p := range c.Candidates[0].Content.Parts {
		var text string
		isText := json.Unmarshal(p["text"], &text) == nil
		if text != "" && string(p["thought"]) != "true" {
			emit(agent.Delta{Text: text})
		}
		var call struct {
			Name string
			Args json.RawMessage
		}
		if json.Unmarshal(p["functionCall"], &call) == nil && call.Args != nil {
			emit(agent.Delta{Tool: call.Name, Arguments: string(call.Args)})
		}

		if !isText || len(p) > 1 {
			r.parts, r.text = append(r.parts, p), nil
			continue
		}
		if r.text == nil {
			r.text = new(strings.Builder)
			r.parts = append(r.parts, textPart{r.text})
		}
		r.text.WriteString(text)
	}
}

// A textPart is a part whose text may still grow.
type textPart struct{ text *strings.Builder }

func (p textPart) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"text": p.text.String()})
}

func (r *reply) response() (agent.Response, error) {
	finish, err := r.outcome()
	if err != nil {
		return agent.Response{Usage: r.usage}, err
	}
	content, err := json.Marshal(map[string]any{"role": genai.RoleModel, "parts": append([]any{}, r.parts...)})
	if err != nil {
		return agent.Response{Usage: r.usage}, err
	}
	res, err := translate.Reply(content, dialect.Gemini)
	res.Finish, res.Usage, res.Model = finish, r.usage, r.model
	return res, err
}

func (r *reply) outcome() (agent.Finish, error) {
	if r.blocked {
		return agent.FinishRefused, nil
	}
	if !r.answered {
		return "", errors.New("the reply has no candidates")
	}
	switch r.finish {
	case "", genai.FinishReasonStop:
		return agent.FinishComplete, nil
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		return agent.FinishMaxTokens, nil
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse,
		genai.FinishReasonUnexpectedToolCall, genai.FinishReasonTooManyToolCalls:
		return agent.FinishMalformed, nil
	case genai.FinishReasonMissingThoughtSignature, genai.FinishReasonOther:
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("the reply ended with %s. %s", r.finish, r.detail)))
	}
	return agent.FinishRefused, nil // the rest are filters, and Google keeps adding to them
}
