package dialect

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/tooltag/tooltag"
)

// A Turn is one reply of a model.
type Turn struct {
	// Text is what the model said, a refusal included, without its reasoning.
	Text string

	// Calls are ready for [tooltag.Registry.DispatchAll]. Their arguments are as the model sent them, malformed or
	// not. A call that came with no ID, or with another call's, has been given one.
	Calls []tooltag.Call

	// Messages is the turn as later requests must carry it: one message, or for OpenAIResponses one for each output
	// item. Reasoning, signatures and unknown fields are unchanged. What the provider would refuse in a history is
	// mended: malformed arguments become {}, and empty blocks are left out. It is empty if nothing is left.
	Messages []json.RawMessage

	// Stop is the provider's word for why the model stopped, where the reply has one.
	Stop string
}

// ErrCutOff reports a reply that holds calls but stopped early, at a token limit or a filter. Its calls must not
// run, since cut-off arguments can look whole.
var ErrCutOff = errors.New("dialect: the model was cut off, so its calls may be incomplete")

// ReadTurn reads a model's reply: the body of the response, or only the message in it (for OpenAIResponses, the
// output array). Prefer the whole body, which says why the model stopped. With [ErrCutOff] the Turn is filled too.
func ReadTurn(d Dialect, reply []byte) (Turn, error) {
	p, err := d.provider()
	if err != nil {
		return Turn{}, err
	}
	if !jsontext.Value(reply).IsValid(lenient()) {
		return Turn{}, errors.New("dialect: the reply is not one JSON value; a stream must be put together first")
	}
	t := turnReader{provider: p, ids: map[string]bool{}}
	if !p.read(&t, bytes.Clone(reply)) {
		body := parseObject(reply)
		if message := cmp.Or(body.object("error").text("message"), body.text("error"), body.text("message")); message != "" {
			return Turn{}, fmt.Errorf("dialect: the provider answered with an error: %s", message)
		}
		return Turn{}, fmt.Errorf("dialect: the reply holds no %s message", d)
	}
	t.Text = t.text.String()
	if t.cutOff && len(t.Calls) > 0 {
		return t.Turn, ErrCutOff
	}
	return t.Turn, nil
}

// A turnReader is a Turn that a provider is filling.
type turnReader struct {
	Turn
	provider provider
	text     strings.Builder
	ids      map[string]bool
	cutOff   bool
}

// localID starts the IDs made up for a provider that must not be sent them.
const localID = "tooltag_"

// call records a call, and returns it as the history must carry it.
func (t *turnReader) call(id, name string, arguments json.RawMessage) tooltag.Call {
	if id == "" || t.ids[id] {
		id = rand.Text()[:9] // Mistral's chat templates take nothing but nine letters and digits
		if t.provider.callID(localID) == "" {
			id = localID + rand.Text()
		}
	}
	t.ids[id] = true
	if arguments.Kind() == '"' {
		arguments = json.RawMessage(unquote(arguments))
	}
	call := tooltag.Call{ID: id, Name: name, Arguments: arguments}
	if arguments == nil {
		call.Arguments = json.RawMessage{}
	}
	t.Calls = append(t.Calls, call)
	return replayable(t.provider, call)
}

// orEmpty reads the absent arguments of a provider that leaves an empty object out.
func orEmpty(arguments json.RawMessage) json.RawMessage {
	if arguments == nil || arguments.Kind() == 'n' {
		return jsonf(`{}`)
	}
	return arguments
}
