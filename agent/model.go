package agent

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tooltag/tooltag"
)

// A Model answers one request. It must be safe for concurrent use, must not change the request, and must return
// soon after ctx ends.
//
// With an error, only the response's Usage counts. A stream that was dropped must be an error, never a response
// that looks whole.
type Model interface {
	Generate(ctx context.Context, req Request) (Response, error)
}

// ModelFunc makes a [Model] of a function.
type ModelFunc func(ctx context.Context, req Request) (Response, error)

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, req Request) (Response, error) { return f(ctx, req) }

// A Request asks a [Model] for its next reply. It is safe to keep.
type Request struct {
	// System is the system prompt. It may be empty, and is fixed for a run.
	System string
	// Messages is the conversation, oldest first. It only ever grows.
	Messages []Message
	// Tools is a snapshot of the tools to offer, for export and not for dispatch. It is never nil, may be empty,
	// and is fixed for a run. Runs share one snapshot until the agent's tools change.
	Tools *tooltag.Registry
	// AnswerTool names the tool in Tools that takes the answer of [RunAs], if any. A provider need not force it.
	AnswerTool string
	// AnswerKey is the one parameter of AnswerTool that holds the answer. It is empty for a struct, whose fields
	// are the parameters.
	AnswerKey string
	// Stale counts the leading Messages that were made under another System or Tools. A provider that binds
	// thinking blocks to what precedes them leaves out the blocks of those messages.
	Stale int
	Settings
	// Stream takes the pieces of the reply as they arrive, one at a time. It is nil when nobody is watching.
	Stream func(Delta)
	// Logger takes warnings. An agent always sets it.
	Logger *slog.Logger
}

// Settings tune a model. Zero and nil leave the provider's default, and a [Model] leaves out any setting that its
// provider would refuse.
type Settings struct {
	MaxTokens                                            int // of one reply
	Temperature, TopP, PresencePenalty, FrequencyPenalty *float64
	TopK                                                 int
	ToolChoice                                           ToolChoice
}

// ToolChoice says whether a model may call tools. No choice forces a call, since some models refuse that.
type ToolChoice string

// The tool choices. The tools are listed under both, so that the start of the prompt stays the same.
const (
	ToolsAuto ToolChoice = ""
	ToolsNone ToolChoice = "none"
)

// A Delta is a streamed piece of a reply: some Text, or some of the Arguments of a call of Tool.
type Delta struct{ Text, Tool, Arguments string }

// A Response is one reply of a [Model].
type Response struct {
	Text   string         // all of the reply's text, without thinking
	Calls  []tooltag.Call // with the arguments as they were sent, even if malformed or cut off
	Native Native
	Finish Finish
	Usage  Usage
	Model  string // as the provider names it
}

// Native is a reply in its provider's own form, with its reasoning items, thinking blocks and signatures. It comes
// back in [Message] byte for byte, through a saved run too. A [Model] replays it if it knows the Format, and
// otherwise builds the message from Text and Calls.
type Native struct {
	Format string `json:"format"`
	Data   []byte `json:"data"`
}

// Finish says how a reply ended.
type Finish string

// The ways a reply ends. Calls run only from a complete or a paused reply.
const (
	FinishComplete  Finish = ""           // it is whole, with or without calls
	FinishMaxTokens Finish = "max_tokens" // it was cut off
	FinishRefused   Finish = "refused"    // the model refused, or a filter stopped it
	FinishPaused    Finish = "paused"     // the provider wants the conversation sent again as it stands
	FinishMalformed Finish = "malformed"  // the provider found a call or an answer unreadable, or at odds with its schema
)

// Usage counts tokens.
type Usage struct {
	InputTokens       int `json:"inputTokens"`                // cached ones included
	OutputTokens      int `json:"outputTokens"`               // reasoning included
	CachedInputTokens int `json:"cachedInputTokens,omitzero"` // read from the provider's cache
	ReasoningTokens   int `json:"reasoningTokens,omitzero"`
}

// Total returns the number of input and output tokens together.
func (u Usage) Total() int { return u.InputTokens + u.OutputTokens }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CachedInputTokens += v.CachedInputTokens
	u.ReasoningTokens += v.ReasoningTokens
	return u
}

// A TransientError is a failure of a [Model] that is worth another try and that its SDK has not already retried,
// such as a dropped stream. See [Config.MaxRetries].
type TransientError struct {
	Err        error
	RetryAfter time.Duration // how long the provider asked to wait, if it did
}

// Error returns the text of Err.
func (e *TransientError) Error() string { return fmt.Sprint(e.Err) }

// Unwrap returns Err.
func (e *TransientError) Unwrap() error { return e.Err }

// Role says whose turn a [Message] is.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one turn of a conversation.
//
// The first message is the user's, and a user's message is never empty. An assistant's message has text or calls,
// unless it was paused. If it has calls, the next message is of [RoleTool] and holds one result for each, in order.
// A user's message may follow any other.
//
// Every call has an ID that is unique in its message: the agent makes one where the model gave none or repeated
// one. So a [Model] that replays Native takes the IDs from Calls, by position.
type Message struct {
	Role    Role                 `json:"role"`
	Text    string               `json:"text,omitempty"`
	Media   []tooltag.Content    `json:"media,omitempty"`   // a user's images and files, after Text
	Calls   []tooltag.Call       `json:"calls,omitempty"`   // as the model sent them, not repaired
	Results []tooltag.ToolResult `json:"results,omitempty"` // the model reads their Output, never their Data
	Native  Native               `json:"native,omitzero"`
}
