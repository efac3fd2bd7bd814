package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/tooltag/tooltag/bench/workload"
)

// openMCPGo goes through HandleMessage, the shortest path that validates. The request's JSON-RPC envelope is
// therefore parsed; the reply's is not encoded.
func openMCPGo(s *workload.Service) (Prepare, error) {
	srv := server.NewMCPServer("bench", "1", server.WithInputSchemaValidation())
	addMCPGo(srv, "tiny", s.Add)
	addMCPGo(srv, "typical", s.Save)
	addMCPGo(srv, "nested", s.Price)
	addMCPGo(srv, "text", s.Write)
	addMCPGo(srv, "rows", s.List)
	return func(tool, arguments string) Call {
		message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
		return func(ctx context.Context) (string, error) {
			reply := srv.HandleMessage(ctx, message)
			response, ok := reply.(mcp.JSONRPCResponse)
			if !ok {
				return "", fmt.Errorf("%v", reply)
			}
			res := response.Result.(*mcp.CallToolResult)
			text := res.Content[0].(mcp.TextContent).Text
			if res.IsError {
				return "", errors.New(text)
			}
			return text, nil
		}
	}, nil
}

func addMCPGo[In, Out any](srv *server.MCPServer, name string, fn func(context.Context, In) (Out, error)) {
	srv.AddTool(mcp.NewToolWithRawSchema(name, name, workload.Schema(name)),
		mcp.NewStructuredToolHandler(func(ctx context.Context, _ mcp.CallToolRequest, in In) (Out, error) {
			return fn(ctx, in)
		}))
}
