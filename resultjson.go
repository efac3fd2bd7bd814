package tooltag

import (
	"encoding/json"
	"math"
	"time"

	"github.com/tooltag/tooltag/internal/wire"
)

// resultJSON is the stored form of a ToolResult. D is any when writing and json.RawMessage when reading.
type resultJSON[D any] struct {
	Success  bool         `json:"success"`
	Data     D            `json:"data,omitempty"`
	Output   []Content    `json:"output,omitempty"`
	Error    *ToolError   `json:"error,omitempty"`
	Pending  *Call        `json:"pending,omitempty"`
	Metadata metadataJSON `json:"metadata"`
}

type metadataJSON struct {
	ExecutionTimeMs float64        `json:"executionTimeMs"`
	Tool            string         `json:"tool,omitempty"`
	CallID          string         `json:"callId,omitempty"`
	Repairs         []string       `json:"repairs,omitempty"`
	Cached          bool           `json:"cached,omitempty"`
	Attempts        int            `json:"attempts,omitempty"`
	Truncated       bool           `json:"truncated,omitempty"`
	Extra           map[string]any `json:"extra,omitempty"`
}

func (m *Metadata) wire() metadataJSON {
	return metadataJSON{milliseconds(m.ExecutionTime), m.Tool, m.CallID, m.Repairs, m.Cached, m.Attempts, m.Truncated, m.Extra}
}

func (w *metadataJSON) metadata() Metadata {
	return Metadata{w.Tool, w.CallID, duration(w.ExecutionTimeMs), w.Repairs, w.Cached, w.Attempts, w.Truncated, w.Extra}
}

// MarshalJSON writes the whole result, but for its error's cause.
func (r ToolResult) MarshalJSON() ([]byte, error) {
	return wire.Marshal(&resultJSON[any]{r.Success, r.Data, r.Output, r.Error, r.Pending, r.Metadata.wire()})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *ToolResult) UnmarshalJSON(data []byte) error {
	var w resultJSON[json.RawMessage]
	err := wire.Unmarshal(data, &w)
	*r = ToolResult{Success: w.Success, Output: w.Output, Error: w.Error, Pending: w.Pending, Metadata: w.Metadata.metadata()}
	if w.Data != nil {
		r.Data = w.Data
	}
	return err
}

// MarshalJSON writes the metadata as it stands in a result.
func (m Metadata) MarshalJSON() ([]byte, error) { return wire.Marshal(m.wire()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	var w metadataJSON
	err := wire.Unmarshal(data, &w)
	*m = w.metadata()
	return err
}

type errorJSON struct {
	Code         Code           `json:"code"`
	Message      string         `json:"message"`
	Retryable    bool           `json:"retryable"`
	RetryAfterMs float64        `json:"retryAfterMs,omitempty"`
	Issues       []Issue        `json:"issues,omitempty"`
	Details      map[string]any `json:"details,omitempty"`
}

func (e *ToolError) wire() errorJSON {
	return errorJSON{e.Code, e.Message, e.Retryable, milliseconds(e.RetryAfter), e.Issues, e.Details}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func duration(ms float64) time.Duration {
	return time.Duration(math.Round(ms * float64(time.Millisecond)))
}

// MarshalJSON writes everything but the cause.
func (e ToolError) MarshalJSON() ([]byte, error) { return wire.Marshal(e.wire()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *ToolError) UnmarshalJSON(data []byte) error {
	var w errorJSON
	err := wire.Unmarshal(data, &w)
	*e = ToolError{w.Code, w.Message, w.Retryable, duration(w.RetryAfterMs), w.Issues, w.Details, nil}
	return err
}
