package interop_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/mcptool"
)

// seen is what a client got from sampleTools.
type seen struct {
	Names   []string
	Results map[string]struct {
		Content           []struct{ Text, Data, MIMEType string }
		StructuredContent json.RawMessage
		IsError           bool
	}
}

func check(t *testing.T, revision string, report []byte) {
	t.Helper()
	var s seen
	require.NoError(t, json.Unmarshal(report, &s), "%s", report)
	assert.Equal(t, sampleNames, s.Names)
	assert.JSONEq(t, `{"sum":3}`, string(s.Results["add"].StructuredContent))
	forest := `[{"name":"oak","children":[{"name":"twig","children":[]}]}]`
	if revision < "2026-07-28" {
		forest = `{"result":` + forest + `}`
	}
	assert.JSONEq(t, forest, string(s.Results["forest"].StructuredContent))
	assert.Equal(t, "null", s.Results["nobody"].Content[0].Text)
	assert.Equal(t, "cG5n", s.Results["picture"].Content[0].Data)
	assert.Equal(t, "erased", s.Results["erase"].Content[0].Text)
	for name, code := range map[string]string{"declined": "APPROVAL_DENIED", "invalid": "VALIDATION_FAILED"} {
		assert.True(t, s.Results[name].IsError)
		assert.Contains(t, s.Results[name].Content[0].Text, code)
	}
}

func TestTypeScriptClients(t *testing.T) {
	script(t, "client")
	for _, c := range [][2]string{{"v1", "2025-11-25"}, {"v2", "2025-11-25"}, {"v2", "2026-07-28"}} {
		for _, over := range []string{"stdio", "http"} {
			t.Run(c[0]+"/"+c[1]+"/"+over, func(t *testing.T) {
				t.Parallel()
				cmd := exec.CommandContext(t.Context(), "node", "testdata/client.js", c[0], c[1])
				if over == "http" {
					cmd.Args = append(cmd.Args, serve(t, sampleTools(), &mcptool.ServerOptions{PageSize: 2}))
				} else {
					cmd.Args = append(cmd.Args, os.Args[0], "serve")
				}
				var stderr strings.Builder
				cmd.Stderr = &stderr
				out, err := cmd.Output()
				require.NoError(t, err, stderr.String())
				check(t, c[1], out)
			})
		}
	}
}

// answers gives each of its actions once.
type answers chan mcp.ElicitationResponseAction

func (a answers) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{Action: <-a}, nil
}

func TestMCPGoClient(t *testing.T) {
	for _, revision := range revisions {
		for _, over := range []string{"stdio", "http"} {
			t.Run(revision+"/"+over, func(t *testing.T) {
				t.Parallel()
				var link transport.Interface = transport.NewStdio(os.Args[0], nil, "serve")
				if over == "http" {
					var err error
					link, err = transport.NewStreamableHTTP(serve(t, sampleTools(), &mcptool.ServerOptions{PageSize: 2}))
					require.NoError(t, err)
				}
				actions := make(answers, 2)
				actions <- mcp.ElicitationResponseActionAccept
				actions <- mcp.ElicitationResponseActionDecline
				c := client.NewClient(link, client.WithProtocolVersion(revision), client.WithElicitationHandler(actions))
				require.NoError(t, c.Start(t.Context()))
				defer c.Close()
				hello, err := c.Initialize(t.Context(), mcp.InitializeRequest{})
				require.NoError(t, err)
				require.Equal(t, revision, hello.ProtocolVersion)

				call := func(name string, args map[string]any) *mcp.CallToolResult {
					res, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: args}})
					require.NoError(t, err, name)
					return res
				}
				list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
				require.NoError(t, err)
				var names []string
				results := map[string]*mcp.CallToolResult{}
				for _, tool := range list.Tools {
					names = append(names, tool.Name)
					results[tool.Name] = call(tool.Name, map[string]map[string]any{"add": {"a": "2"}}[tool.Name])
				}
				results["declined"], results["invalid"] = call("erase", nil), call("add", map[string]any{"a": "two"})
				report, err := json.Marshal(map[string]any{"names": names, "results": results})
				require.NoError(t, err)
				check(t, revision, report)
			})
		}
	}
}
