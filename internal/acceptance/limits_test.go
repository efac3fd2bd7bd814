package acceptance_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tooltag/tooltag"
)

type limitArgs struct {
	Free  any     `json:"free,omitempty"`
	Text  string  `json:"text,omitempty"`
	Count int     `json:"count,omitempty"`
	Order string  `json:"order,omitempty" enum:"asc,desc"`
	IDs   []int   `json:"ids,omitempty"`
	Lists [][]any `json:"lists,omitempty"`
}

func eachLimitTool(t *testing.T, test func(t *testing.T, call func(string) tooltag.ToolResult), opts ...tooltag.Option) {
	for kind, tool := range echoes[limitArgs]("t", opts...) {
		t.Run(kind, func(t *testing.T) {
			registry := register(t, tool)
			test(t, func(arguments string) tooltag.ToolResult { return registry.Invoke(t.Context(), "t", arguments) })
		})
	}
}

func nest(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

// padded returns valid arguments of exactly n bytes.
func padded(n int) string { return `{"text":"` + strings.Repeat("x", n-len(`{"text":""}`)) + `"}` }

func TestSizeLimit(t *testing.T) {
	eachLimitTool(t, func(t *testing.T, call func(string) tooltag.ToolResult) {
		succeeded(t, call(padded(8<<20)))
		failed(t, call(padded(8<<20+1)), tooltag.CodeArgumentsTooLarge)
	})
}

func TestMaxArgumentBytes(t *testing.T) {
	eachLimitTool(t, func(t *testing.T, call func(string) tooltag.ToolResult) {
		succeeded(t, call(padded(100)))
		assert.Contains(t, failed(t, call(padded(101)), tooltag.CodeArgumentsTooLarge).Message, "100")
	}, tooltag.MaxArgumentBytes(100))
}

func TestDepthAndNumberLimits(t *testing.T) {
	eachLimitTool(t, func(t *testing.T, call func(string) tooltag.ToolResult) {
		for _, limit := range []struct{ name, at, past string }{
			{"depth", nest(63), nest(64)}, // the arguments object is the first level
			{"digits", strings.Repeat("7", 1000), strings.Repeat("7", 1001)},
			{"fraction digits", "0." + strings.Repeat("7", 999), "0." + strings.Repeat("7", 1001)},
			{"exponent", "1e400", "1e401"},
			{"negative exponent", "1E-400", "1E-401"},
			{"vast exponent", "1e0", "1e99999999999999999999999"},
			{"vast depth", "[]", nest(1 << 20)},
		} {
			// The limits are the same on the path of a repaired call.
			for _, form := range []string{`{"free":%s}`, `{free:%s,}`} {
				assert.Equal(t, ok, codeOf(call(fmt.Sprintf(form, limit.at))), "%s in %s", limit.name, form)
				assert.Equal(t, tooltag.CodeArgumentsTooLarge, codeOf(call(fmt.Sprintf(form, limit.past))), "%s in %s", limit.name, form)
			}
		}
	})
}

func TestQuotingDoesNotPassALimit(t *testing.T) {
	eachLimitTool(t, func(t *testing.T, call func(string) tooltag.ToolResult) {
		for _, arguments := range []string{
			`{"count":"1e999999999"}`,
			`{"count":"` + strings.Repeat("7", 5000) + `"}`,
			`{"lists":"` + nest(64) + `"}`,
			strconv.Quote(`{"free":` + nest(64) + `}`),
		} {
			assert.Contains(t, []tooltag.Code{tooltag.CodeArgumentsTooLarge, tooltag.CodeValidationFailed}, codeOf(call(arguments)), "%.40s", arguments)
		}
	})
}

func TestErrorsStayShort(t *testing.T) {
	eachLimitTool(t, func(t *testing.T, call func(string) tooltag.ToolResult) {
		res := call(`{"ids":[` + strings.Repeat(`true,`, 99_999) + `true]}`)
		failure := failed(t, res, tooltag.CodeValidationFailed)
		assert.Len(t, failure.Issues, 20)
		assert.Equal(t, "/ids/0", failure.Issues[0].Path)
		assert.Less(t, len(res.Text()), 4000)

		word := strings.Repeat("long", 25_000)
		for _, form := range []string{`{"count":"%s"}`, `{"order":"%s"}`, `{"%s":1}`, `{"text":%s}`, `{"text":"%s`, `{"%[1]s":1,"%[1]s":2}`} {
			res := call(fmt.Sprintf(form, word))
			assert.False(t, res.Success, form)
			assert.Less(t, len(res.Text()), 2000, form)
		}
	})
	res := register(t, echo[box]("t")).Invoke(t.Context(), strings.Repeat("long", 25_000), nil)
	failed(t, res, tooltag.CodeToolNotFound)
	assert.Less(t, len(res.Text()), 2000)
}
