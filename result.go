package tooltag

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/wire"
)

// ToolResult is the outcome of a call. It survives a JSON round trip whole, after which Data is a json.RawMessage.
type ToolResult struct {
	Success  bool
	Data     any       // the handler's own value; read it with As
	Output   []Content // what the model reads: a string as it is, other data as JSON, or {"error":{...}}
	Error    *ToolError
	Pending  *Call // with APPROVAL_REQUIRED: the call as it would run, repaired and defaulted
	Metadata Metadata

	view *modelView // so that WithData cannot show what ModelOutput hides
}

// Metadata is what the host, but not the model, learns of a call.
type Metadata struct {
	Tool          string
	CallID        string
	ExecutionTime time.Duration
	Repairs       []string // each change made to the call
	Cached        bool
	Attempts      int  // how often the handler was started
	Truncated     bool // Output was cut to MaxOutputBytes
	Extra         map[string]any
}

// Content is one part of what a model reads. A handler returns one, or a slice, for images, audio and files.
// Text alone is text, and Data with a MIMEType is media. A URI names either as a resource, and alone is a link.
type Content struct {
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	URI      string `json:"uri,omitempty"`
	Data     []byte `json:"data,omitempty"`
}

// Text returns the text of Output, its parts joined by line breaks.
func (r ToolResult) Text() string {
	if len(r.Output) == 1 {
		return r.Output[0].Text
	}
	var texts []string
	for _, part := range r.Output {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Err returns Error, or nil on success.
func (r ToolResult) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// WithData returns a successful result with v as its Data, and Output rendered again. It is meant for middleware.
func (r ToolResult) WithData(v any) ToolResult {
	r.Error, r.Pending, r.Metadata.Truncated = nil, nil, false
	r.setData(v, nil)
	return r
}

// fail makes r a failure, and keeps its metadata.
func (r *ToolResult) fail(e *ToolError) {
	failed := e.Result()
	r.Success, r.Data, r.Error, r.Output, r.Pending = false, nil, failed.Error, failed.Output, nil
}

// normalize completes a result that middleware or a handler put together by hand.
func (r *ToolResult) normalize() {
	switch {
	case r.Error == nil && !r.Success:
		r.fail(failure(CodeExecutionFailed, "%s", cmp.Or(issue.Scrub(r.Text()), "the tool returned neither success nor an error")))
	case r.Error != nil:
		if r.Success = false; len(r.Output) == 0 {
			r.Output = r.Error.Result().Output
		}
	case len(r.Output) == 0:
		r.setData(r.Data, nil)
	}
}

// As returns a result's Data as a T, or the error of a failed result. Data that is not a T, as after a cache hit or
// a JSON round trip, is converted through JSON.
func As[T any](r ToolResult) (T, error) {
	var value T
	if r.Error != nil {
		return value, r.Error
	}
	encoded, isJSON := r.Data.(json.RawMessage)
	if same, ok := r.Data.(T); ok && (!isJSON || reflect.TypeFor[T]().Kind() != reflect.Interface) {
		return same, nil
	}
	var err error
	if !isJSON {
		encoded, err = wire.Marshal(r.Data)
	}
	if raw, wanted := any(&value).(*json.RawMessage); wanted {
		*raw = encoded
	} else if err == nil {
		err = wire.Unmarshal(encoded, &value)
	}
	if err != nil {
		return value, fmt.Errorf("the result cannot be read as %s: %w", reflect.TypeFor[T](), err)
	}
	return value, nil
}
