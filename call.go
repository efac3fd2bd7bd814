package tooltag

import (
	"encoding/json"
	"unicode/utf8"
)

// Call is a request to run a tool.
type Call struct {
	ID, Name  string
	Arguments json.RawMessage // as the model sent them, valid JSON or not
	Decision  Decision        `json:"-"` // only host code can set it
}

// Decision is a host's answer to a call that needs approval.
type Decision uint8

// The decisions. Denied refuses any call, whether or not it needs approval.
const (
	Undecided Decision = iota
	Approved
	Denied
)

type callJSON struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Malformed []byte          `json:"malformedArguments,omitempty"`
}

// MarshalJSON writes the call without its decision. Arguments that are not JSON are kept, in base64.
func (c Call) MarshalJSON() ([]byte, error) {
	w := callJSON{ID: c.ID, Name: c.Name, Arguments: c.Arguments}
	if !json.Valid(c.Arguments) || !utf8.Valid(c.Arguments) {
		w.Arguments, w.Malformed = nil, c.Arguments
	}
	return json.Marshal(w)
}

// UnmarshalJSON reads what MarshalJSON wrote. The call is then undecided.
func (c *Call) UnmarshalJSON(data []byte) error {
	var w callJSON
	err := json.Unmarshal(data, &w)
	if *c = (Call{ID: w.ID, Name: w.Name, Arguments: w.Arguments}); w.Malformed != nil {
		c.Arguments = w.Malformed
	}
	return err
}
