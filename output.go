package tooltag

import (
	"encoding/json"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/truncate"
	"github.com/tooltag/tooltag/internal/wire"
)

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

// withhold fails a result that would show the model a hidden field, inside an interface.
func (t *Tool) withhold(res *ToolResult) {
	if t.inspector == nil || !res.Success || res.view.pick(res.Data) != nil {
		return
	}
	if where := t.inspector.Hidden(res.Data); where != "" {
		res.fail(&ToolError{
			Code: CodeInvalidOutput, Message: "the tool did run, but its result holds a field that may not be shown",
			Cause: faultf(where, `param:"-" keeps the field from the model; hide it with json:"-", or return another type`),
		})
	}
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
