package interop_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

func connect(t *testing.T, server mcptool.Server) *tooltag.Registry {
	t.Helper()
	r := tooltag.NewRegistry()
	conn, err := mcptool.Connect(t.Context(), r, server)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	return r
}

func invoke(t *testing.T, r *tooltag.Registry, name string, args any) tooltag.ToolResult {
	t.Helper()
	res := r.Invoke(t.Context(), name, args)
	require.NoError(t, res.Err(), name)
	return res
}

// startEverything runs server-everything on a loopback port.
func startEverything(t *testing.T, mode string) (url string, process *os.Process) {
	cmd := exec.CommandContext(t.Context(), "node", "--import", "./testdata/loopback.js", script(t, "server-everything"), mode)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return "http://127.0.0.1:" + port, cmd.Process
		}
	}
	require.FailNow(t, "the server did not start")
	return "", nil
}

// This calls no tool that reaches outside the machine, as gzip-file-as-resource does.
func TestServerEverything(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-secret")
	for _, mode := range []string{"stdio", "sse", "streamableHttp"} {
		t.Run(mode, func(t *testing.T) {
			var server mcptool.Server = mcptool.Stdio{Command: "node", Args: []string{script(t, "server-everything"), mode}}
			var process *os.Process
			if mode != "stdio" {
				var url string
				url, process = startEverything(t, mode)
				server = map[string]mcptool.Server{"sse": mcptool.SSE{URL: url + "/sse"}, "streamableHttp": mcptool.HTTP{URL: url + "/mcp"}}[mode]
			}
			r := connect(t, server)
			t.Logf("%d tools", len(r.Tools()))
			assert.GreaterOrEqual(t, len(r.Tools()), 12)
			for _, tool := range r.Tools() {
				assert.False(t, tool.Hints().ReadOnly || tool.Hints().Idempotent, tool.Name())
			}

			assert.Equal(t, "Echo: héllo", invoke(t, r, "echo", `{"message":"héllo"}`).Text())
			assert.Contains(t, invoke(t, r, "get-sum", `{a: "2", b: 3}`).Text(), "is 5")
			assert.Equal(t, tooltag.CodeValidationFailed, r.Invoke(t.Context(), "get-sum", `{"a":2}`).Error.Code)
			assert.NotContains(t, invoke(t, r, "get-env", nil).Text(), "sk-secret")
			assert.Equal(t, "\x89PNG", string(invoke(t, r, "get-tiny-image", nil).Output[1].Data[:4]))
			assert.NotEmpty(t, invoke(t, r, "get-resource-links", `{"count":1}`).Output[1].URI)
			assert.NotEmpty(t, invoke(t, r, "get-resource-reference", `{"resourceType":"Blob"}`).Output[1].Data)
			assert.Contains(t, invoke(t, r, "get-annotated-message", `{"messageType":"success"}`).Text(), "success")
			weather, err := tooltag.As[struct{ Conditions string }](invoke(t, r, "get-structured-content", `{"location":"Chicago"}`))
			require.NoError(t, err)
			assert.NotEmpty(t, weather.Conditions)

			var steps []float64
			ctx := tooltag.WithProgress(t.Context(), func(p tooltag.Progress) { steps = append(steps, p.Done) })
			require.NoError(t, r.Invoke(ctx, "trigger-long-running-operation", `{"duration":0.03,"steps":3}`).Err())
			assert.Equal(t, []float64{1, 2, 3}, steps)

			if process != nil {
				ctx = tooltag.WithProgress(context.Background(), func(tooltag.Progress) { _ = process.Kill() })
				res := r.Invoke(ctx, "trigger-long-running-operation", `{"duration":600,"steps":60000}`)
				require.NotNil(t, res.Error)
				assert.Equal(t, tooltag.CodeNetworkError, res.Error.Code)
				assert.Contains(t, res.Error.Message, "may have run")
			}
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := connect(t, mcptool.Stdio{Command: "node", Args: []string{script(t, "server-filesystem"), dir}, Trusted: true})
	t.Logf("%d tools", len(r.Tools()))
	read, ok := r.Lookup("read_text_file")
	require.True(t, ok)
	assert.True(t, read.Hints().ReadOnly)

	path := filepath.Join(dir, "note.txt")
	invoke(t, r, "write_file", map[string]any{"path": path, "content": "one\n"})
	edit := map[string]any{"path": path, "edits": []map[string]string{{"oldText": "one", "newText": "two"}}}
	invoke(t, r, "edit_file", edit)
	assert.Equal(t, "two\n", invoke(t, r, "read_text_file", map[string]any{"path": path}).Text())
	assert.Contains(t, invoke(t, r, "list_directory", map[string]any{"path": dir}).Text(), "note.txt")

	// The server would ignore the misspelt key, and edit for real.
	edit = map[string]any{"path": path, "edits": []map[string]string{{"oldText": "two", "newText": "three"}}, "dryRunn": true}
	assert.ErrorContains(t, r.Invoke(t.Context(), "edit_file", edit).Err(), "dryRun")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "two\n", string(content))

	missing := r.Invoke(t.Context(), "read_text_file", map[string]any{"path": filepath.Join(dir, "none")})
	assert.ErrorContains(t, missing.Err(), "ENOENT")
}
