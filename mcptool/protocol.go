package mcptool

import (
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A revision is a version of the protocol. Revisions are dates, so they compare as strings.
type revision string

const (
	sinceAudio      revision = "2025-03-26"
	sinceStructured revision = "2025-06-18" // output schemas for objects, resource links and elicitation
	lastWithSession revision = "2025-11-25"
	sinceStateless  revision = "2026-07-28" // no sessions; output schemas of any type
)

const (
	methodInitialize = "initialize"
	methodCall       = "tools/call"
	methodDiscover   = "server/discover"
	methodListen     = "subscriptions/listen"
	methodProgress   = "notifications/progress"

	headerRevision = "Mcp-Protocol-Version"
	headerSession  = "Mcp-Session-Id"
	headerMethod   = "Mcp-Method"

	// metaToolError marks a result whose text is a ToolError, so that a client can restore its code and issues.
	metaToolError = "tooltag/error"
	// metaApproval is true in a call whose client gets approvals through its own registry, and not by elicitation. In
	// the APPROVAL_REQUIRED result that such a call may get, it is the state to send back with a yes.
	metaApproval = "tooltag/approval"
)

// revisionOf returns the revision in which a request must be answered.
func revisionOf[P mcp.Params](req *mcp.ServerRequest[P]) revision {
	asked := req.ProtocolVersion()
	if revision(asked) >= sinceStateless || slices.Contains(mcp.SupportedProtocolVersions(), asked) {
		return revision(asked)
	}
	return lastWithSession
}

func programName() string {
	return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
}

// decode reads a peer's JSON. It leaves judging strings and repeated keys to the registry.
func decode(data []byte, v any) error {
	return jsonv2.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// decodeMessage does what jsonrpc.DecodeMessage does, without the 32 KiB buffer that the SDK takes for each value.
func decodeMessage(data []byte) (jsonrpc.Message, error) {
	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      any             `json:"id"`
		Method  *string         `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   *jsonrpc.Error  `json:"error"`
	}
	if err := decode(data, &wire); err != nil {
		return nil, err
	}
	id, err := jsonrpc.MakeID(wire.ID)
	switch {
	case err != nil:
		return nil, err
	case wire.Version != "2.0":
		return nil, errors.New(`"jsonrpc" must be "2.0"`)
	case wire.Method != nil:
		return &jsonrpc.Request{ID: id, Method: *wire.Method, Params: wire.Params}, nil
	case wire.Error != nil:
		return &jsonrpc.Response{ID: id, Error: wire.Error}, nil
	case wire.Result != nil:
		return &jsonrpc.Response{ID: id, Result: wire.Result}, nil
	}
	return nil, errors.New(`a message needs "method", "result" or "error"`)
}

// errorIn returns the error of a JSON-RPC response, or nil.
func errorIn(data []byte) error {
	msg, _ := decodeMessage(data)
	if res, ok := msg.(*jsonrpc.Response); ok {
		return res.Error
	}
	return nil
}

// containPanics keeps a panic in one request from ending the process, as it would in the SDK.
func containPanics(log *slog.Logger) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (res mcp.Result, err error) {
			defer func() {
				if v := recover(); v != nil {
					log.ErrorContext(ctx, "mcp: panic", "method", method, "value", v, "stack", string(debug.Stack()))
					res, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error"}
				}
			}()
			return next(ctx, method, req)
		}
	}
}

// connected is a transport whose connection is already open.
type connected struct{ conn mcp.Connection }

func (t connected) Connect(context.Context) (mcp.Connection, error) { return t.conn, nil }

// raise sets a signal, a channel with room for one value, unless it is set already.
func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
