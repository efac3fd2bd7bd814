package tooltag

import (
	"encoding/json"
	"slices"

	"github.com/tooltag/tooltag/internal/wire"
)

// The first byte of a cache entry says what follows it.
const (
	entryData    = 'd' // JSON that is both Data and Output, which is most results and needs no decoding
	entryResult  = 'r' // a result's JSON
	entryContent = 'c' // the same, where Data is the Content of Output
)

// entry returns a successful result as a cache keeps it, or nil if it cannot be kept.
func (r *ToolResult) entry() []byte {
	kept, kind := ToolResult{Success: true, Data: r.Data, Output: r.Output}, byte(entryResult)
	kept.Metadata.Extra, kept.Metadata.Truncated = r.Metadata.Extra, r.Metadata.Truncated
	switch r.Data.(type) {
	case Content, *Content, []Content:
		if r.view == nil {
			kept.Data, kind = nil, entryContent
		}
	default:
		data, err := wire.Marshal(r.Data)
		if err == nil && len(r.Output) == 1 && r.Output[0].Text == string(data) && r.Output[0].URI == "" && r.Output[0].MIMEType == "" &&
			r.Metadata.Extra == nil && !r.Metadata.Truncated {
			return append([]byte{entryData}, data...)
		}
	}
	data, err := kept.MarshalJSON()
	if err != nil {
		return nil
	}
	return append([]byte{kind}, data...)
}

// restore fills r from a cache entry, which it keeps, and reports whether that could be read.
func (r *ToolResult) restore(entry []byte, view *modelView) bool {
	var kept ToolResult
	switch {
	case len(entry) < 2:
		return false
	case entry[0] == entryData:
		kept.Data, kept.Output = json.RawMessage(entry[1:]), []Content{{Text: string(entry[1:])}}
	case kept.UnmarshalJSON(entry[1:]) != nil || !kept.Success:
		return false
	case entry[0] == entryContent:
		kept.Data = slices.Clone(kept.Output)
	}
	r.Success, r.Data, r.Output, r.view = true, kept.Data, kept.Output, view
	r.Metadata.Cached, r.Metadata.Extra, r.Metadata.Truncated = true, kept.Metadata.Extra, kept.Metadata.Truncated
	return true
}
