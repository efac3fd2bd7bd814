package bench

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag/bench/workload"
)

// openGoSDK calls the server's method handler directly, so no transport or JSON-RPC framing is timed.
// The SDK's typed tools also check each result against its output schema.
func openGoSDK(s *workload.Service) (Prepare, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	addGoSDK(server, "tiny", s.Add)
	addGoSDK(server, "typical", s.Save)
	addGoSDK(server, "nested", s.Price)
	addGoSDK(server, "text", s.Write)
	addGoSDK(server, "rows", s.List)

	var handle mcp.MethodHandler
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		handle = next
		return next
	})
	// The handler wants a session, though nothing is sent over it.
	transport, _ := mcp.NewInMemoryTransports()
	session, err := server.Connect(context.Background(), transport, nil)
	if err != nil {
		return nil, err
	}
	return func(tool, arguments string) Call {
		req := &mcp.CallToolRequest{Session: session, Params: &mcp.CallToolParamsRaw{Name: tool, Arguments: json.RawMessage(arguments)}}
		return func(ctx context.Context) (string, error) {
			reply, err := handle(ctx, "tools/call", req)
			if err != nil {
				return "", err
			}
			res := reply.(*mcp.CallToolResult)
			text := res.Content[0].(*mcp.TextContent).Text
			if res.IsError {
				return "", errors.New(text)
			}
			return text, nil
		}
	}, session.Close()
}

func addGoSDK[In, Out any](server *mcp.Server, name string, fn func(context.Context, In) (Out, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, InputSchema: workload.Schema(name)},
		func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
			out, err := fn(ctx, in)
			return nil, out, err
		})
}
