package mcptool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
)

const maxPages = 10_000

// A remoteTool is one entry of a server's list.
type remoteTool struct {
	name  string
	json  json.RawMessage
	fault error // why it cannot be used
}

type importedTool struct {
	json string
	tool *tooltag.Tool
}

// listTools reads every page of the server's list.
func (s *session) listTools(ctx context.Context) ([]remoteTool, error) {
	var tools []remoteTool
	size, cursor, seen := 0, "", map[string]bool{}
	for !seen[cursor] && len(seen) < maxPages {
		seen[cursor] = true
		checked := make(chan *mcp.ListToolsResult, 1)
		params := &mcp.ListToolsParams{Cursor: cursor}
		out := s.do(ctx, func(ctx context.Context, _ int) error {
			res, err := s.sdk.ListTools(ctx, params)
			if err == nil {
				checked <- res
			}
			return err
		})
		if out.err != nil {
			return nil, out.err
		}
		if size += len(out.result); size > maxAnswerBytes {
			return nil, errAnswerTooLarge
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := decode(out.result, &page); err != nil {
			return nil, fmt.Errorf("the list is malformed: %w", err)
		}
		tools = append(tools, readPage(page.Tools, checked)...)
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("the pages of the list never end")
}

// readPage names the tools of a page. The SDK's reading of it, if it had one, lacks the tools that the protocol says a
// client must refuse.
func readPage(page []json.RawMessage, checked <-chan *mcp.ListToolsResult) []remoteTool {
	var allowed map[string]bool
	if len(checked) > 0 {
		allowed = map[string]bool{}
		for _, tool := range (<-checked).Tools {
			allowed[tool.Name] = true
		}
	}
	tools := make([]remoteTool, len(page))
	for i, raw := range page {
		var entry struct {
			Name string `json:"name"`
		}
		_ = decode(raw, &entry) // leaves the name empty
		tools[i] = remoteTool{name: entry.Name, json: raw}
		if entry.Name == "" {
			tools[i].fault = errors.New("it has no name")
		} else if allowed != nil && !allowed[entry.Name] {
			tools[i].fault = errors.New("its x-mcp-header annotations are invalid")
		}
	}
	return tools
}

// importTools makes the source hold these tools. Those that have not changed stay the same values.
func (c *client) importTools(remote []remoteTool) error {
	names := make([]string, len(remote))
	for i, r := range remote {
		names[i] = r.name
	}
	c.names.assign(slices.Compact(slices.Sorted(slices.Values(names))))

	imported := make(map[string]importedTool, len(remote))
	tools := make([]*tooltag.Tool, 0, len(remote))
	changed := c.imported == nil
	for _, r := range remote {
		if _, repeated := imported[r.name]; repeated {
			c.log.Warn("mcp: a tool is listed twice, and the first is used", "tool", r.name)
			continue
		}
		t := c.imported[r.name]
		if t.json != string(r.json) {
			t, changed = importedTool{string(r.json), c.newTool(r)}, true
		}
		imported[r.name], tools = t, append(tools, t.tool)
	}
	if !changed && len(imported) == len(c.imported) {
		return nil
	}
	if err := c.source.Set(tools); err != nil {
		return err
	}
	c.imported = imported
	return nil
}

// newTool reads a definition leniently: an optional field of the wrong type counts as absent.
func (c *client) newTool(r remoteTool) *tooltag.Tool {
	entry, err := jsontree.Parse(r.json)
	hints := entry.Get("annotations")
	def := tooltag.Definition{
		Name:        c.names.local[r.name],
		Title:       cmp.Or(entry.Get("title").Str(), hints.Get("title").Str()),
		Description: entry.Get("description").Str(),
		InputSchema: json.RawMessage(`{"type":"object"}`),
	}
	if schema := entry.Get("inputSchema"); schema != nil && !schema.Is(jsontree.Null) {
		def.InputSchema = schema.Append(nil)
	}
	if schema := entry.Get("outputSchema"); schema.Is(jsontree.Object) {
		def.OutputSchema = schema.Append(nil)
	}
	readOnly := hints.Get("readOnlyHint").IsTrue()
	def.Hints.Destructive = hints.Get("destructiveHint").IsTrue() && !readOnly
	if c.trusted {
		def.Hints.ReadOnly, def.Hints.Idempotent = readOnly, hints.Get("idempotentHint").IsTrue()
	}
	if fault := cmp.Or(r.fault, err); fault != nil {
		c.log.Warn("mcp: a tool is unusable", "tool", r.name, "error", fault)
		def.InputSchema = json.RawMessage("null")
	}
	mirrors := bytes.Contains(def.InputSchema, []byte(mirrorKeyword))
	return tooltag.Raw(def, func(ctx context.Context, call tooltag.Call) (any, error) {
		if mirrors {
			ctx = withMirrored(ctx, entry.Get("inputSchema"), call.Arguments)
		}
		return c.call(ctx, r.name, call)
	})
}
