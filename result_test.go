package tooltag_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

// The files in testdata/stored were written by earlier releases. They must open for ever, so never edit one.
func TestStoredResultsOpenWhole(t *testing.T) {
	for name, want := range map[string]tooltag.ToolResult{
		"success": {
			Success: true, Data: json.RawMessage(`{"id":9007199254740993}`),
			Output: []tooltag.Content{{Text: "saved"}, {MIMEType: "image/png", URI: "file:///a.png", Data: []byte{1, 2}}},
			Metadata: tooltag.Metadata{
				Tool: "save", CallID: "c1", ExecutionTime: 40 * time.Microsecond, Repairs: []string{"accepted a code fence"},
				Cached: true, Attempts: 2, Truncated: true, Extra: map[string]any{"cost": json.Number("0.10")},
			},
		},
		"pending": {
			Output: []tooltag.Content{{Text: "wait"}},
			Error: &tooltag.ToolError{
				Code: tooltag.CodeApprovalRequired, Message: "wait", Retryable: true, RetryAfter: 1500 * time.Millisecond,
				Issues: []tooltag.Issue{{Path: "/a", Message: "bad"}}, Details: map[string]any{"n": json.Number("1")},
			},
			Pending: &tooltag.Call{ID: "c2", Name: "delete", Arguments: json.RawMessage(`{"id":9007199254740993}`)},
		},
		"malformed": {Pending: &tooltag.Call{Name: "delete", Arguments: json.RawMessage(`{"id":`)}},
	} {
		stored, err := os.ReadFile("testdata/stored/" + name + ".json")
		require.NoError(t, err)
		var got tooltag.ToolResult
		require.NoError(t, json.Unmarshal(stored, &got))
		assert.Equal(t, want, got)
		again, err := json.Marshal(got)
		require.NoError(t, err)
		assert.JSONEq(t, string(stored), string(again))
	}
}

func TestAnErrorShowsNoSecretOfAURL(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://api.test/v1?key=S&q=a b": EOF`:    `Get "https://api.test/v1": EOF`,
		"dial postgres://ada:S@db:5432/app?ssl=S: down": "dial postgres://db:5432/app: down",
		"dial redis://:S/S?S@db/0 failed":               "dial redis://db/0 failed",
		"dial amqp://ada:12@S@db failed":                "dial amqp://db failed",
		"see https://blog.test/@ada#token=S, then":      "see https://blog.test/@ada, then",
		"via http://proxy/https://ada:S@host/ failed":   "via http://proxy/https://host/ failed",
		"no URL: 3 < 4?": "no URL: 3 < 4?",
	} {
		cause := errors.New(text)
		tool := tooltag.Func("get", "Gets", func(context.Context, struct{}) (int, error) { return 0, cause })
		failed := tooltest.Fail(t, registered(t, tool), "get", nil, tooltag.CodeExecutionFailed)
		assert.Equal(t, want, failed.Message)
		assert.ErrorIs(t, failed, cause)
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.StringN(50, 300, -1).AsAny()}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOf(anyJSON(depth-1)).AsAny(), rapid.MapOf(rapid.String(), anyJSON(depth-1)).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestLongOutputIsCutWithinItsLimit(t *testing.T) {
	values := anyJSON(3)
	rapid.Check(t, func(t *rapid.T) {
		value, limit := values.Draw(t, "value"), rapid.IntRange(8, 1500).Draw(t, "limit")
		registry := tooltag.NewRegistry(tooltag.MaxOutputBytes(limit))
		require.NoError(t, registry.Register(returning(value)))
		res, whole := registry.Invoke(context.Background(), "get", nil), tooltag.ToolResult{}.WithData(value).Text()
		require.LessOrEqual(t, len(res.Text()), limit)
		require.True(t, utf8.ValidString(res.Text()))
		require.True(t, json.Valid([]byte(res.Text())) || !json.Valid([]byte(whole)), res.Text())
		require.Equal(t, len(whole) > limit, res.Metadata.Truncated)
		require.Equal(t, value, res.Data)
	})
}

func TestACutKeepsSmallKeysAndMedia(t *testing.T) {
	type Page struct {
		Rows   []int  `json:"rows"`
		Cursor string `json:"cursor"`
	}
	text := registered(t, returning(Page{make([]int, 1000), "next"}), tooltag.MaxOutputBytes(200)).Invoke(t.Context(), "get", nil).Text()
	assert.Contains(t, text, fmt.Sprintf(`"… [truncated: %d items left out]"],"cursor":"next"}`, 1000-strings.Count(text, "0,")))

	image := tooltag.Content{MIMEType: "image/png", Data: []byte{1}}
	parts := []tooltag.Content{{Text: strings.Repeat("a", 300)}, image, {Text: strings.Repeat("b", 300)}}
	res := registered(t, returning(parts), tooltag.MaxOutputBytes(200)).Invoke(t.Context(), "get", nil)
	assert.LessOrEqual(t, len(res.Text()), 200)
	assert.Contains(t, res.Output, image)
	assert.Contains(t, res.Text(), "300 bytes left out")
	assert.Equal(t, parts, res.Data)
}

func TestASentinelIsFoundInItsResult(t *testing.T) {
	sentinel := &tooltag.ToolError{Code: "OUT_OF_STOCK", Message: "none left"}
	tool := tooltag.Func("get", "Gets", func(context.Context, struct{}) (int, error) { return 0, sentinel })
	failed := tooltest.Fail(t, registered(t, tool), "get", nil, "OUT_OF_STOCK")
	assert.Equal(t, sentinel, failed)
	assert.NotSame(t, sentinel, failed)
	assert.ErrorIs(t, failed, sentinel)
	assert.NotErrorIs(t, failed, &tooltag.ToolError{Code: "OUT_OF_STOCK", Message: "never sold"})
}

func TestModelOutputOnARawTool(t *testing.T) {
	type User struct{ Name string }
	name := tooltag.ModelOutput(func(u User) any { return u.Name })
	tool := imported("get", `{"properties":{"Name":{},"key":{}}}`)

	wide := registered(t, []*tooltag.Tool{tool}, name)
	assert.JSONEq(t, `{"key":"k"}`, wide.Invoke(t.Context(), "get", `{"key":"k"}`).Text(), "another tool's view must not blank this result")

	own := registered(t, tool, name)
	assert.Equal(t, "Ada", own.Invoke(t.Context(), "get", `{"Name":"Ada","key":"k"}`).Text())
	assert.NotContains(t, tooltest.Fail(t, own, "get", `{"Name":1,"key":"secret"}`, tooltag.CodeInvalidOutput).Result().Text(), "secret")
}
