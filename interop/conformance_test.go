package interop_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// conformanceTools are the suite's fixtures, as far as a registry can express them.
func conformanceTools(t *testing.T) *tooltag.Registry {
	r := tooltag.NewRegistry()
	image := tooltag.Content{Data: []byte("\x89PNG\r\n\x1a\n"), MIMEType: "image/png"}
	resource := tooltag.Content{URI: "test://resource", MIMEType: "text/plain", Text: "A resource"}
	raw := func(name string, schema []byte) *tooltag.Tool {
		return tooltag.Raw(tooltag.Definition{Name: name, Description: "Takes a given schema", InputSchema: schema},
			func(context.Context, tooltag.Call) (any, error) { return "ok", nil })
	}
	everyKeyword, err := os.ReadFile("testdata/schema-2020-12.json")
	require.NoError(t, err)
	return mustRegister(r,
		returning("test_simple_text", "A simple text"),
		returning("test_image_content", image),
		returning("test_audio_content", tooltag.Content{Data: []byte("RIFF"), MIMEType: "audio/wav"}),
		returning("test_embedded_resource", resource),
		returning("test_multiple_content_types", []tooltag.Content{{Text: "Several"}, image, resource}),
		returning("test_logging_tool", "Nothing was logged"),
		tooltag.Func("test_error_handling", "Fails", func(context.Context, none) (string, error) {
			return "", errors.New("this tool always fails")
		}),
		tooltag.Func("test_tool_with_progress", "Reports progress", func(ctx context.Context, _ none) (string, error) {
			for _, done := range []float64{0, 50, 100} {
				tooltag.ReportProgress(ctx, tooltag.Progress{Done: done, Total: 100})
			}
			return "done", nil
		}),
		returning("test_transient", "before"),
		tooltag.Func("test_trigger_tool_change", "Changes the list", func(context.Context, none) (string, error) {
			return "changed", r.Replace([]string{"test_transient"}, returning("test_transient", "after"))
		}),
		needingApproval("test_streaming_elicitation", "approved"),
		needingApproval("test_input_required_result_elicitation", "approved"),
		needingApproval("test_input_required_result_request_state", "state-ok"),
		needingApproval("test_input_required_result_tampered_state", "approved"),
		raw("json_schema_2020_12_tool", everyKeyword),
		raw("test_x_mcp_header", json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)),
	)
}

// The suite fails on any failure that is not listed, and on any listed one that passes.
func TestConformance(t *testing.T) {
	suite := script(t, "conformance")
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			out, err := exec.CommandContext(t.Context(), "node", suite, "server", "--url", serve(t, conformanceTools(t), nil),
				"--requirements", revision, "--expected-failures", "testdata/expected-failures-"+revision+".yaml").CombinedOutput()
			_, summary, _ := strings.Cut(string(out), "=== SUMMARY ===")
			require.NoError(t, err, "%s", cmp.Or(summary, string(out)))
			t.Log(summary)

			// The suite runs these without scoring them.
			unscored := map[string][]string{
				"2025-11-25": {"json-schema-2020-12", "server-session-lifecycle"},
				"2026-07-28": {"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"},
			}
			for _, scenario := range unscored[revision] {
				assert.Regexp(t, regexp.QuoteMeta(scenario)+`: [1-9]\d* passed, 0 failed`, summary)
			}
		})
	}
}
