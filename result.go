package tooltag

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/truncate"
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

// setData renders v into Output, in buf if that has room.
func (r *ToolResult) setData(v any, buf []Content) {
	shown := v
	if view := r.view.pick(v); view != nil {
		var err error
		if shown, err = view(v); err != nil {
			r.fail(&ToolError{Code: CodeInvalidOutput, Message: "the tool did run, but its result does not have the expected form", Cause: err})
			return
		}
	}
	output, err := renderOutput(shown, buf)
	r.setOutput(v, output, err)
}

func (r *ToolResult) setOutput(v any, output []Content, err error) {
	if err != nil {
		r.fail(&ToolError{Code: CodeInvalidOutput, Cause: err, Message: "the tool did run, but its result cannot be written as JSON, " +
			"as happens with NaN, an infinity or a cycle"})
		return
	}
	r.Success, r.Data, r.Output = true, v, output
}

// fail makes r a failure, and keeps its metadata.
func (r *ToolResult) fail(e *ToolError) {
	failed := e.Result()
	r.Success, r.Data, r.Error, r.Output, r.Pending = false, nil, failed.Error, failed.Output, nil
}

func renderOutput(v any, buf []Content) ([]Content, error) {
	switch v := v.(type) {
	case string:
		return append(buf, Content{Text: validText(v)}), nil
	case Content:
		return renderOutput([]Content{v}, buf)
	case *Content:
		if v != nil {
			return renderOutput(*v, buf)
		}
	case []Content:
		for _, part := range v {
			part.Text = validText(part.Text)
			buf = append(buf, part)
		}
		return buf, nil
	}
	buf = append(buf, Content{})
	text := &buf[0].Text
	err := wire.Write(text, v)
	if err == nil && (*text)[0] == '"' && reflect.Indirect(reflect.ValueOf(v)).Kind() == reflect.String {
		err = json.Unmarshal([]byte(*text), text) // a named string, or a pointer to one
	}
	return buf, err
}

func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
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

// limitOutput cuts the text of Output to limit bytes in all.
func (r *ToolResult) limitOutput(limit int) {
	total := 0
	for i := range r.Output {
		total += len(r.Output[i].Text)
	}
	if total <= limit {
		return
	}
	r.Output, r.Metadata.Truncated = slices.Clone(r.Output), true
	for i := range r.Output {
		part := &r.Output[i]
		// Room is kept for saying that later parts were left out.
		if total -= len(part.Text); total > 0 && len(part.Text) > limit-truncate.MarkRoom {
			part.Text = truncate.Text(part.Text, max(limit-truncate.MarkRoom, 0))
			r.Output = dropText(r.Output, i+1, truncate.Mark(total, limit-len(part.Text)-1))
			return
		}
		part.Text = truncate.Text(part.Text, limit)
		limit -= len(part.Text) + len("\n")
	}
}

// dropText removes the text of the parts from first on, keeps their media, and ends with a note.
func dropText(parts []Content, first int, note string) []Content {
	kept := parts[:first]
	for _, part := range parts[first:] {
		if part.Text = ""; part.Data != nil || part.URI != "" {
			kept = append(kept, part)
		}
	}
	return append(kept, Content{Text: note})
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
