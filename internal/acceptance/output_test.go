package acceptance_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func TestModelOutput(t *testing.T) {
	area := tooltag.ModelOutput(func(b box) any { return map[string]int{"area": b.W * b.H} })
	registry := register(t, list(echo[box]("box"), echo[policyArgs]("other")), area, readOnly(), cached())
	for _, hit := range []bool{false, true} {
		res := registry.Invoke(t.Context(), "box", box{2, 3})
		assert.Equal(t, hit, res.Metadata.Cached)
		assert.Equal(t, `{"area":6}`, res.Text())
		data, err := tooltag.As[box](res)
		require.NoError(t, err)
		assert.Equal(t, box{2, 3}, data)
	}
	assert.Equal(t, `{"n":1}`, registry.Invoke(t.Context(), "other", nil).Text(), "skipped where it does not fit")
	assert.Error(t, registry.Register(echo[policyArgs]("misfit", area)))

	require.NoError(t, registry.Register(echo[box]("panics", tooltag.ModelOutput(func(box) any { panic("oops") }))))
	assert.False(t, registry.Invoke(t.Context(), "panics", box{}).Success)
}

func TestLongOutputIsCut(t *testing.T) {
	text := strings.Repeat("é🙂\"\n", 20_000)
	rows := slices.Repeat([]box{{123456, 654321}}, 6000)
	for _, limit := range []struct {
		bytes int
		opts  []tooltag.Option
	}{{100 << 10, nil}, {1000, []tooltag.Option{tooltag.MaxOutputBytes(1000)}}, {1001, []tooltag.Option{tooltag.MaxOutputBytes(1001)}}} {
		eachKind(t, func(t *rig) {
			for name, data := range map[string]any{
				"text": text, "list": rows, "nested list": map[string]any{"rows": rows, "total": 6000}, "nested text": map[string]any{"body": text},
			} {
				res := t.call(register(t, t.tool("t", returns(data), limit.opts...)), "t")
				got := succeeded(t, res)
				assert.True(t, res.Metadata.Truncated, name)
				assert.LessOrEqual(t, len(got), limit.bytes, name)
				assert.Greater(t, len(got), limit.bytes/2, name)
				assert.True(t, utf8.ValidString(got), name)
				assert.Equal(t, name != "text", json.Valid([]byte(got)), name)
				assert.True(t, strings.Contains(got, "left out"), "%s ends %q", name, got[len(got)-200:])
				assert.Equal(t, strings.Count(got, `"w":`), strings.Count(got, `{"w":123456,"h":654321}`), "%s is cut between elements", name)
				assert.True(t, assert.ObjectsAreEqual(data, res.Data), "%s: Data stays whole", name)
			}

			res := t.call(register(t, t.tool("t", returns(strings.Repeat("x", limit.bytes)), limit.opts...)), "t")
			assert.Equal(t, limit.bytes, len(res.Text()))
			assert.False(t, res.Metadata.Truncated)

			res = t.call(register(t, t.tool("t", fails(errors.New(text)), limit.opts...)), "t")
			assert.LessOrEqual(t, len(res.Text()), limit.bytes)
			assert.True(t, json.Valid([]byte(res.Text())))
			assert.True(t, strings.Contains(res.Text(), "EXECUTION_FAILED"))
		})
	}
}

func TestTheOutputLimitHoldsAfterMiddleware(t *testing.T) {
	inflate := around(func(ctx context.Context, call tooltag.Call, next tooltag.Handler) tooltag.ToolResult {
		return next(ctx, call).WithData(strings.Repeat("x", 5000))
	})
	res := register(t, echo[struct{}]("t"), inflate, tooltag.MaxOutputBytes(1000)).Invoke(t.Context(), "t", nil)
	assert.LessOrEqual(t, len(succeeded(t, res)), 1000)
}
