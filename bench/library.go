// Package bench times tooltag and its peers on the same tools: argument bytes in, the model's text out.
// Run ./cmd/table for the comparison.
package bench

import (
	"context"
	"encoding/json"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/bench/workload"
)

// A Call runs one prepared call and returns what the model would read, or the refusal.
type Call func(context.Context) (string, error)

// Prepare puts arguments in the form that a library takes, so that the conversion is not timed.
type Prepare func(tool, arguments string) Call

// A Check is a kind of fault that a library may refuse.
type Check string

// The kinds of fault.
const (
	Types       Check = "types"
	Required    Check = "required fields"
	UnknownKeys Check = "unknown keys"
	Rules       Check = "lengths, ranges and enums"
	Email       Check = "email"
)

// A Library is one way to serve the workloads.
type Library struct {
	ID     string // in benchmark names
	Label  string // in tables
	Module string // the peer whose version is reported, if any
	Checks []Check
	Open   func(*workload.Service) (Prepare, error)
}

// Libraries lists tooltag's three interfaces, then the peers.
func Libraries() []Library {
	all := []Check{Types, Required, UnknownKeys, Rules, Email}
	schema := []Check{Types, Required, UnknownKeys, Rules}
	tags := []Check{Types, Rules, Email}
	return []Library{
		{"register", "tooltag Register", "", all, func(s *workload.Service) (Prepare, error) { return openTooltag(s) }},
		{"func", "tooltag Func", "", all, func(s *workload.Service) (Prepare, error) { return openTooltag(s.Funcs()) }},
		{"raw", "tooltag Raw", "", schema, func(s *workload.Service) (Prepare, error) { return openTooltag(s.Raws()) }},
		{"gosdk", "MCP go-sdk", "github.com/modelcontextprotocol/go-sdk", schema, openGoSDK},
		{"mcpgo", "mcp-go", "github.com/mark3labs/mcp-go", schema, openMCPGo},
		{"genkit", "genkit", "github.com/firebase/genkit/go", all, openGenkit},
		{"stdlib", "encoding/json + validator", "github.com/go-playground/validator/v10", tags, openStdlib},
		{"einovalidator", "eino + validator", "github.com/cloudwego/eino", tags, openEinoValidator},
		{"eino", "eino alone", "github.com/cloudwego/eino", []Check{Types}, openEino},
	}
}

func openTooltag(tools any) (Prepare, error) {
	registry := tooltag.NewRegistry()
	return func(tool, arguments string) Call {
		call := tooltag.Call{Name: tool, Arguments: json.RawMessage(arguments)}
		return func(ctx context.Context) (string, error) {
			res := registry.Dispatch(ctx, call)
			return res.Text(), res.Err()
		}
	}, registry.Register(tools)
}
