// Package translate converts between an agent's requests and a provider's JSON.
//
// It is for those who implement [agent.Model]. With it, a Model has only to
// send the request and to read the usage and the stop reason.
package translate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/dialect"
)

type toolsKey dialect.Dialect

// Tools returns the entries of the request's tool list, which the caller must
// not modify. They are built, and their warnings logged, once for each registry.
func Tools(req agent.Request, d dialect.Dialect) ([]json.RawMessage, error) {
	if req.Tools == nil {
		return nil, nil
	}
	list, warnings, err := dialect.Export(req.Tools, d)
	if err != nil {
		return nil, err
	}
	return tooltag.Memo(req.Tools, toolsKey(d), func([]*tooltag.Tool) func() ([]json.RawMessage, error) {
		return sync.OnceValues(func() (entries []json.RawMessage, err error) {
			for _, w := range warnings {
				cmp.Or(req.Logger, slog.Default()).Warn(w.Message, "tool", w.Tool, "code", w.Code, "dialect", string(d))
			}
			err = json.Unmarshal(list, &entries)
			return entries, err
		})
	})()
}

// Messages returns the conversation in d's form. A turn that [Reply] read in
// the same dialect is replayed as it came; any other is built from its text
// and calls, with new IDs for calls whose own are too long or already used.
func Messages(history []agent.Message, d dialect.Dialect) ([]json.RawMessage, error) {
	all := make([]json.RawMessage, 0, len(history))
	var calls []tooltag.Call
	used := map[string]bool{}
	for i, m := range history {
		if m.Role == agent.RoleAssistant && m.Native.Format != string(d) {
			m.Calls = withPortableIDs(m.Calls, used)
		}
		messages, err := encode(m, calls, d)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		all = append(all, messages...)
		calls = m.Calls
	}
	return all, nil
}

// maxID is the length of a call ID that OpenAI's Chat Completions takes, the least of any provider.
const maxID = 40

// withPortableIDs returns a copy of calls whose IDs are short and not yet used. Some servers number each turn's calls
// from zero, and Anthropic refuses an ID that a conversation holds twice. A new ID depends only on the calls before it,
// so every request gives the same one.
func withPortableIDs(calls []tooltag.Call, used map[string]bool) []tooltag.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		id := &calls[i].ID
		for len(*id) > maxID || *id != "" && used[*id] {
			sum := sha256.Sum256(fmt.Append(nil, len(used), *id))
			*id = "call_" + hex.EncodeToString(sum[:12])
		}
		used[*id] = true
	}
	return calls
}

// encode writes m. If m holds results, they answer calls.
func encode(m agent.Message, calls []tooltag.Call, d dialect.Dialect) (messages []json.RawMessage, err error) {
	switch m.Role {
	case agent.RoleUser:
		content := m.Media
		if m.Text != "" {
			content = append([]tooltag.Content{{Text: m.Text}}, m.Media...)
		}
		message, err := dialect.UserMessage(d, content...)
		return []json.RawMessage{message}, err
	case agent.RoleAssistant:
		if m.Native.Format != string(d) {
			return dialect.AssistantMessages(d, m.Text, m.Calls)
		}
		err = json.Unmarshal(m.Native.Data, &messages)
		return messages, err
	case agent.RoleTool:
		return dialect.ResultMessages(d, calls, m.Results)
	}
	return nil, fmt.Errorf("unknown role %q", m.Role)
}

// Reply reads the text and calls of a reply, in any form that
// [dialect.ReadTurn] takes. Its Native has the dialect as Format and the
// turn's messages, as a JSON array, as Data.
//
// Finish is [agent.FinishMaxTokens] if the reply was cut off with calls in
// it. Other stop reasons, Usage and Model are for the caller to fill in.
func Reply(body []byte, d dialect.Dialect) (agent.Response, error) {
	turn, err := dialect.ReadTurn(d, body)
	res := agent.Response{Text: turn.Text, Calls: turn.Calls}
	if errors.Is(err, dialect.ErrCutOff) {
		res.Finish = agent.FinishMaxTokens
	} else if err != nil {
		return agent.Response{}, err
	}
	res.Native.Format = string(d)
	res.Native.Data, err = json.Marshal(turn.Messages)
	return res, err
}

// Dropped returns the error for a reply that began and did not end: ctx's if
// it is done, and otherwise an [agent.TransientError]. A nil cause means that
// the stream closed cleanly before its last event.
func Dropped(ctx context.Context, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return &agent.TransientError{Err: fmt.Errorf("the reply broke off: %w", cmp.Or(cause, io.ErrUnexpectedEOF))}
}
