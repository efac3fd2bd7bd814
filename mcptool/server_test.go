package mcptool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

func rawTool(def tooltag.Definition) *tooltag.Tool {
	def.Description = "Returns its arguments"
	return tooltag.Raw(def, func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil })
}

func TestListing(t *testing.T) {
	r := registryOf(t, addTool(), returning("write", ""), rawTool(tooltag.Definition{
		Name: "drop", Title: "Drop it", Hints: tooltag.Hints{Destructive: true, Idempotent: true},
		InputSchema: json.RawMessage(`{"properties":{"any":true}}`),
	}))
	transport := overHTTP(t, r, &mcptool.ServerOptions{Name: "crm", Instructions: "Be brief", PageSize: 2})
	bothRevisions(t, func(t *testing.T, revision string) {
		s := dial(t, transport, revision, nil)
		assert.Equal(t, "crm", s.InitializeResult().ServerInfo.Name)
		assert.Equal(t, "Be brief", s.InitializeResult().Instructions)

		page, err := s.ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.Len(t, page.Tools, 2)
		names, tools := list(t, s)
		assert.Equal(t, []string{"add", "drop", "write"}, names)
		assert.JSONEq(t, string(addTool().Definition().InputSchema), toJSON(t, tools["add"].InputSchema))
		assert.JSONEq(t, string(addTool().Definition().OutputSchema), toJSON(t, tools["add"].OutputSchema))
		assert.Equal(t, &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false)}, tools["add"].Annotations)
		assert.Equal(t, &mcp.ToolAnnotations{Title: "Drop it", IdempotentHint: true, DestructiveHint: new(true)}, tools["drop"].Annotations)
		assert.Nil(t, tools["write"].Annotations.DestructiveHint, "a write is not declared harmless")
		assert.Equal(t, "Drop it", tools["drop"].Title)
		anything := map[string]string{newest: "true", older: "{}"}[revision]
		assert.JSONEq(t, `{"type":"object","properties":{"any":`+anything+`}}`, toJSON(t, tools["drop"].InputSchema))

		_, err = s.ListTools(t.Context(), &mcp.ListToolsParams{Cursor: "bogus"})
		assert.ErrorIs(t, err, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams})
	})
}

func TestCallsTakeTheRegistrysPath(t *testing.T) {
	transport := overHTTP(t, registryOf(t, addTool(),
		tooltag.Func("fail", "Fails", func(context.Context, none) (string, error) { return "", errBoom }),
		tooltag.Func("explode", "Panics", func(context.Context, none) (string, error) { panic("secret") },
			tooltag.Logger(new(syncBuffer).logger())),
	), nil)
	bothRevisions(t, func(t *testing.T, revision string) {
		s := dial(t, transport, revision, nil)
		assert.Equal(t, `{"sum":9007199254740993}`, text(call(t, s, "add", `{"a":9007199254740992}`)))
		assert.Equal(t, `{"sum":5}`, text(call(t, s, "functions.Add", `{"A":"2","b":3}`)))

		for _, c := range [][3]string{
			{"add", `{"a":"two"}`, "VALIDATION_FAILED"}, {"fail", `{}`, errBoom.Error()}, {"explode", `{}`, "INTERNAL_ERROR"},
		} {
			res := call(t, s, c[0], c[1])
			assert.True(t, res.IsError)
			assert.Nil(t, res.StructuredContent)
			assert.Contains(t, text(res), c[2])
			assert.NotContains(t, text(res), "secret")
		}

		_, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "adds"})
		assert.ErrorIs(t, err, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams})
		assert.Regexp(t, `\badd\b`, err.Error(), "the nearest name")
	})
}

func TestResultsFitTheListedSchema(t *testing.T) {
	tree := []*node{{Name: "a", Children: []*node{{Name: "b"}}}}
	r := registryOf(t, returning("object", total{1}), returning("list", []int{1}), returning("number", 0),
		returning("nothing", (*total)(nil)), returning("tree", tree), returning("string", "plain"),
		returning[any]("anyObject", total{1}), returning[any]("anyList", []int{1}),
		returning("pointer", &total{1}), returning("root", tree[0]), returning("noRoot", (*node)(nil)), returning("maybe", (*int)(nil)))
	const treeJSON = `[{"name":"a","children":[{"name":"b","children":[]}]}]`
	transport := overHTTP(t, r, nil)
	wrapped := map[string]string{
		"object": `{"sum":1}`, "list": `{"result":[1]}`, "number": `{"result":0}`, "nothing": `{}`,
		"pointer": `{"sum":1}`, "root": treeJSON[1 : len(treeJSON)-1], "noRoot": `{}`, "maybe": `{"result":null}`,
		"tree": `{"result":` + treeJSON + `}`, "anyObject": `{"sum":1}`,
	}
	for revision, want := range map[string]map[string]string{
		newest: {
			"object": `{"sum":1}`, "list": `[1]`, "number": `0`, "tree": treeJSON, "string": `"plain"`,
			"anyObject": `{"sum":1}`, "anyList": `[1]`, "pointer": `{"sum":1}`, "root": treeJSON[1 : len(treeJSON)-1],
			"maybe": `null`, "noRoot": `null`, "nothing": `null`,
		},
		older: wrapped, "2025-06-18": wrapped, "2025-03-26": nil, "2024-11-05": nil,
	} {
		t.Run(revision, func(t *testing.T) {
			s := dial(t, transport, revision, nil)
			_, tools := list(t, s)
			for name, tool := range tools {
				res := call(t, s, name, `{}`)
				assert.Equal(t, r.Invoke(t.Context(), name, nil).Text(), text(res), name)
				if data, ok := want[name]; ok {
					assert.JSONEq(t, data, toJSON(t, res.StructuredContent), name)
				} else {
					assert.Nil(t, res.StructuredContent, name)
				}
				if tool.OutputSchema == nil {
					continue
				}
				var schema jsonschema.Schema
				require.NoError(t, json.Unmarshal([]byte(toJSON(t, tool.OutputSchema)), &schema))
				resolved, err := schema.Resolve(nil)
				require.NoError(t, err, name)
				var structured any
				require.NoError(t, json.Unmarshal([]byte(toJSON(t, res.StructuredContent)), &structured))
				assert.NoError(t, resolved.Validate(structured), name)
				assert.True(t, revision == newest || schema.Type == "object", name)
			}
		})
	}
}

func TestWhatModelOutputHidesIsNotSent(t *testing.T) {
	transport := overHTTP(t, registryOf(t,
		returning("user", node{Name: "secret"}, tooltag.ModelOutput(func(node) any { return "a user" }))), nil)
	bothRevisions(t, func(t *testing.T, revision string) {
		s := dial(t, transport, revision, nil)
		_, tools := list(t, s)
		assert.Nil(t, tools["user"].OutputSchema)
		res := call(t, s, "user", `{}`)
		assert.Equal(t, "a user", text(res))
		assert.NotContains(t, toJSON(t, res), "secret")
	})
}

func mixedContent() []tooltag.Content {
	return []tooltag.Content{
		{Text: "words"},
		{Data: []byte("png"), MIMEType: "image/png"},
		{Data: []byte("wav"), MIMEType: "audio/wav"},
		{URI: "file:///a.txt", MIMEType: "text/plain", Text: "inside"},
		{URI: "file:///b.bin", MIMEType: "image/png", Data: []byte("blob")},
		{URI: "file:///c.txt"},
		{Data: []byte("pdf"), MIMEType: "application/pdf"},
	}
}

func TestContentSuitsTheRevision(t *testing.T) {
	transport := overHTTP(t, registryOf(t, returning("mixed", mixedContent())), nil)
	for revision, want := range map[string]string{
		newest:       "text image audio resource resource resource_link resource",
		"2025-06-18": "text image audio resource resource resource_link resource",
		"2025-03-26": "text image audio resource resource text resource",
		"2024-11-05": "text image resource resource resource text resource",
	} {
		res := call(t, dial(t, transport, revision, nil), "mixed", `{}`)
		var blocks []struct{ Type string }
		require.NoError(t, json.Unmarshal([]byte(toJSON(t, res.Content)), &blocks))
		var kinds []string
		for _, b := range blocks {
			kinds = append(kinds, b.Type)
		}
		assert.Equal(t, want, strings.Join(kinds, " "), revision)
		assert.Equal(t, []byte("pdf"), res.Content[6].(*mcp.EmbeddedResource).Resource.Blob)
		assert.Nil(t, res.StructuredContent)
	}
}

func TestProgressOnlyRises(t *testing.T) {
	transport := overHTTP(t, registryOf(t, tooltag.Func("work", "Works", func(ctx context.Context, _ none) (string, error) {
		for _, p := range []tooltag.Progress{{}, {Done: 2}, {Done: 2}, {Done: 1}, {Done: math.NaN()}, {Done: 2, Message: "still"}, {Done: 3, Total: 3}} {
			tooltag.ReportProgress(ctx, p)
		}
		return "done", nil
	})), nil)
	bothRevisions(t, func(t *testing.T, revision string) {
		seen := make(chan float64, 20)
		s := dial(t, transport, revision, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { seen <- req.Params.Progress },
		})
		call(t, s, "work", `{}`) // no token, so no progress
		_, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "work", Meta: mcp.Meta{"progressToken": "p"}})
		require.NoError(t, err)
		for _, want := range []float64{0, 2, math.Nextafter(2, 3), 3} {
			assert.Equal(t, want, receive(t, seen))
		}
	})
}

func TestListChanges(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		r := registryOf(t, addTool())
		changed := make(chan none, 10)
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- none{} },
		})
		listening := make(chan none, 1)
		client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if _, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok {
					listening <- none{}
				}
				return next(ctx, method, req)
			}
		})
		s := dialWith(t, client, overHTTP(t, r, nil), revision)
		if revision == newest { // Connect does not wait for its subscription
			receive(t, listening)
		}
		require.NoError(t, r.Replace([]string{"add"}, returning("fresh", "new")))
		receive(t, changed)
		names, _ := list(t, s)
		assert.Equal(t, []string{"fresh"}, names)
		assert.Equal(t, "new", text(call(t, s, "fresh", `{}`)))
	})
}

func TestToolThatTheSDKRefusesIsLeftOut(t *testing.T) {
	var logs syncBuffer
	r := registryOf(t, addTool(), rawTool(tooltag.Definition{
		Name: "odd", InputSchema: json.RawMessage(`{"type":"object","properties":{"a":{"type":"array","x-mcp-header":"A"}}}`),
	}))
	names, _ := list(t, dial(t, overHTTP(t, r, &mcptool.ServerOptions{Logger: logs.logger()}), newest, nil))
	assert.Equal(t, []string{"add"}, names)
	assert.Contains(t, logs.String(), "tool=odd")
}

func TestPanicInVisibleIsContained(t *testing.T) {
	s := dial(t, overHTTP(t, registryOf(t, addTool()), &mcptool.ServerOptions{
		Logger: new(syncBuffer).logger(), Visible: func(context.Context, *tooltag.Tool) bool { panic("oops") },
	}), newest, nil)
	_, err := s.ListTools(t.Context(), nil)
	assert.ErrorContains(t, err, "internal error")
}

func TestAddTools(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		server := mcp.NewServer(&mcp.Implementation{Name: "mine"}, &mcp.ServerOptions{PageSize: 2})
		server.AddPrompt(&mcp.Prompt{Name: "greeting"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "own"}, func(context.Context, *mcp.CallToolRequest, none) (*mcp.CallToolResult, total, error) {
			return nil, total{7}, nil
		})
		passed := make(chan string, 100)
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if req, ok := req.(*mcp.CallToolRequest); ok {
					passed <- req.Params.Name
				}
				return next(ctx, method, req)
			}
		})
		r := registryOf(t, addTool(), returning("hidden", ""), returning("zed", "z", tooltag.WithHints(tooltag.Hints{Approval: true})))
		mcptool.AddTools(t.Context(), server, r, &mcptool.ServerOptions{
			Visible: func(_ context.Context, tool *tooltag.Tool) bool { return tool.Name() != "hidden" },
		})
		near, far := mcp.NewInMemoryTransports()
		_, err := server.Connect(t.Context(), far, nil)
		require.NoError(t, err)
		s := dial(t, near, revision, answering("accept", nil))

		names, _ := list(t, s)
		assert.Equal(t, []string{"add", "own", "zed"}, names)
		assert.Equal(t, `{"sum":3}`, text(call(t, s, "add", `{"a":"2"}`)))
		assert.Equal(t, "add", receive(t, passed), "the user's middleware is not bypassed")
		assert.Equal(t, `{"sum":7}`, text(call(t, s, "own", `{}`)))
		assert.Equal(t, "z", text(call(t, s, "zed", `{}`)))
		prompts, err := s.ListPrompts(t.Context(), nil)
		require.NoError(t, err)
		assert.Len(t, prompts.Prompts, 1)
		for _, name := range []string{"hidden", "missing"} {
			_, err = s.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			assert.EqualError(t, err, fmt.Sprintf(`calling "tools/call": unknown tool %q`, name))
		}

		require.NoError(t, r.Replace([]string{"add"}, nil))
		names, _ = list(t, s)
		assert.Equal(t, []string{"own", "zed"}, names)
	})
}

func TestTextBesideMediaIsSent(t *testing.T) {
	chart := tooltag.Content{Text: "Sales by month", Data: []byte("png"), MIMEType: "image/png"}
	res := call(t, dial(t, overHTTP(t, registryOf(t, returning("chart", chart)), nil), newest, nil), "chart", `{}`)
	assert.Equal(t, []mcp.Content{&mcp.TextContent{Text: chart.Text}, &mcp.ImageContent{Data: chart.Data, MIMEType: chart.MIMEType}}, res.Content)
}
