package mcptool

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	defaultPageSize = 1000
	cursorPrefix    = "after:"
)

// watch has the SDK tell clients of each change in the registry, until ctx ends.
func (s *server) watch(ctx context.Context) {
	for {
		select {
		case <-s.refresh():
		case <-ctx.Done():
			return
		}
	}
}

// refresh brings the catalog and the SDK's tools up to date. The channel is closed at the next change.
func (s *server) refresh() <-chan struct{} {
	s.mu.RLock()
	changed := s.changed
	s.mu.RUnlock()
	if changed != nil {
		select {
		case <-changed:
		default:
			return changed
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != changed {
		return s.changed
	}
	s.changed = s.registry.Changed()
	old := s.catalog
	s.catalog = make(map[string]*listing, len(old))
	for _, tool := range s.registry.Tools() {
		l := old[tool.Name()]
		if l == nil || l.tool != tool {
			var err error
			if l, err = newListing(tool); err == nil {
				err = s.announce(l.newest)
			}
			if err != nil {
				s.opts.Logger.Warn("mcp: tool not served", "tool", tool.Name(), "error", err)
				continue
			}
		}
		s.catalog[tool.Name()] = l
	}
	for name := range old {
		if s.catalog[name] == nil {
			s.sdk.RemoveTools(name)
		}
	}
	return s.changed
}

// announce gives a tool to the SDK, which reports a definition that it refuses by panicking.
func (s *server) announce(tool mcp.Tool) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("%v", v)
		}
	}()
	// On every call the SDK parses the schema again, only to look for this keyword.
	if schema, _ := tool.InputSchema.(json.RawMessage); !s.shared && !bytes.Contains(schema, []byte(mirrorKeyword)) {
		tool.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	s.sdk.AddTool(&tool, s.call)
	return nil
}

// listings returns the current catalog, which is never changed afterwards.
func (s *server) listings() map[string]*listing {
	s.refresh()
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.catalog
}

type listPage func(*mcp.ListToolsRequest) (mcp.Result, error)

// list answers with one page of the tools that this caller sees, in its revision's form. The SDK's own pages will not
// do: they would have gaps, and their cursors would name hidden tools.
func (s *server) list(ctx context.Context, req *mcp.ListToolsRequest, sdkPage listPage) (mcp.Result, error) {
	var params mcp.ListToolsParams
	if req.Params != nil {
		params = *req.Params
	}
	cursor, err := base64.RawURLEncoding.DecodeString(params.Cursor)
	after, ok := strings.CutPrefix(string(cursor), cursorPrefix)
	if params.Cursor != "" && (err != nil || !ok) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "invalid cursor"}
	}

	s.refresh()
	s.mu.RLock() // so that a Replace is seen whole or not at all
	catalog := s.catalog
	res, sdkSize, err := func() (*mcp.ListToolsResult, int, error) {
		defer s.mu.RUnlock()
		return allPages(*req, params, sdkPage)
	}()
	if err != nil {
		return nil, err
	}

	ctx, done := s.callerContext(ctx, req.Extra)
	defer done()
	all, rev, size := res.Tools, revisionOf(req), positiveOr(s.opts.PageSize, sdkSize)
	slices.SortFunc(all, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	res.Tools = []*mcp.Tool{}
	for _, tool := range all {
		if tool.Name <= after {
			continue
		}
		if l := catalog[tool.Name]; l != nil {
			if s.opts.Visible != nil && !s.opts.Visible(ctx, l.tool) {
				continue
			}
			tool = l.form(rev)
		}
		if len(res.Tools) == size {
			res.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(cursorPrefix + res.Tools[size-1].Name))
			break
		}
		res.Tools = append(res.Tools, tool)
	}
	if s.opts.Visible != nil || Token(ctx) != nil {
		res.CacheScope = "private"
	}
	return res, nil
}

// allPages joins the SDK's pages into one result. It also returns their size.
func allPages(req mcp.ListToolsRequest, params mcp.ListToolsParams, sdkPage listPage) (*mcp.ListToolsResult, int, error) {
	var tools []*mcp.Tool
	size := defaultPageSize
	params.Cursor, req.Params = "", &params
	for {
		res, err := sdkPage(&req)
		if err != nil {
			return nil, 0, err
		}
		page, ok := res.(*mcp.ListToolsResult)
		if !ok {
			return nil, 0, fmt.Errorf("middleware answered tools/list with a %T", res)
		}
		tools = append(tools, page.Tools...)
		if page.NextCursor == "" {
			whole := *page
			whole.Tools = tools
			return &whole, size, nil
		}
		params.Cursor, size = page.NextCursor, positiveOr(len(page.Tools), size)
	}
}
