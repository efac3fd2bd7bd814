package mcptool_test

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

type payArgs struct {
	To     string `json:"to"`
	Amount int    `json:"amount" default:"5"`
}

func payTool(name string, runs *atomic.Int64) *tooltag.Tool {
	return tooltag.Func(name, "Pays", func(context.Context, payArgs) (string, error) {
		runs.Add(1)
		return "paid", nil
	}, tooltag.WithHints(tooltag.Hints{Approval: true}))
}

func answering(action string, questions chan<- string) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if questions != nil {
			questions <- req.Params.Message
		}
		return &mcp.ElicitResult{Action: action}, nil
	}}
}

// byHand makes a client that leaves the second round to the test.
func byHand() *mcp.ClientOptions {
	opts := answering("cancel", nil)
	opts.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	return opts
}

func approved(name, args, state string) *mcp.CallToolParams {
	return &mcp.CallToolParams{
		Name: name, Arguments: json.RawMessage(args), RequestState: state,
		InputResponses: mcp.InputResponseMap{"confirm": &mcp.ElicitResult{Action: "accept"}},
	}
}

func TestApproval(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		var runs atomic.Int64
		transport := overHTTP(t, registryOf(t, payTool("pay", &runs)), nil)
		urlOnly := answering("accept", nil)
		urlOnly.Capabilities = &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}}
		for _, opts := range []*mcp.ClientOptions{nil, urlOnly, answering("decline", nil), answering("cancel", nil)} {
			res := call(t, dial(t, transport, revision, opts), "pay", `{"to":"ada"}`)
			assert.True(t, res.IsError)
			assert.Contains(t, text(res), "APPROVAL_DENIED")
		}
		assert.Zero(t, runs.Load())

		questions := make(chan string, 1)
		res := call(t, dial(t, transport, revision, answering("accept", questions)), "pay", "{\"To\":\"ada\u202e\"}")
		assert.Equal(t, "paid", text(res))
		assert.EqualValues(t, 1, runs.Load())
		assert.Equal(t, "Allow pay to run with these arguments?\n"+`{"to":"ada\u202e","amount":5}`, receive(t, questions))
	})
}

func TestApprovalState(t *testing.T) {
	var runs atomic.Int64
	r := registryOf(t, payTool("pay", &runs), payTool("refund", &runs))
	opts := &mcptool.ServerOptions{VerifyToken: users}
	transport := overHTTP(t, r, opts)
	ada, bob := dial(t, withToken(transport, "ada"), newest, byHand()), dial(t, withToken(transport, "bob"), newest, byHand())
	elsewhere := dial(t, withToken(overHTTP(t, r, opts), "ada"), newest, byHand())
	const args = `{"to":"eve","amount":1}`

	res, err := ada.CallTool(t.Context(), approved("pay", args, ""))
	require.NoError(t, err)
	require.True(t, res.NeedsInput(), "an answer with no question counts for nothing")
	res, err = ada.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay", Arguments: json.RawMessage(args), RequestState: res.RequestState})
	require.NoError(t, err)
	require.True(t, res.NeedsInput(), "a state with no answer is asked again")
	state := res.RequestState

	for name, c := range map[string]struct {
		session *mcp.ClientSession
		params  *mcp.CallToolParams
	}{
		"altered state":   {ada, approved("pay", args, "A"+state)},
		"other arguments": {ada, approved("pay", `{"to":"eve","amount":1000}`, state)},
		"a huge number":   {ada, approved("pay", `{"to":"eve","amount":1e-999999999999}`, state)},
		"other tool":      {ada, approved("refund", args, state)},
		"other caller":    {bob, approved("pay", args, state)},
		"other server":    {elsewhere, approved("pay", args, state)},
	} {
		_, err := c.session.CallTool(t.Context(), c.params)
		assert.ErrorContains(t, err, "requestState", name)
	}
	assert.Zero(t, runs.Load())

	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			_, err := ada.CallTool(t.Context(), approved("pay", `{"amount":1, "to":"eve"}`, state))
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, runs.Load(), "it is good for one use")
}

func TestApprovalExpires(t *testing.T) {
	inMemory := func(t *testing.T, runs *atomic.Int64) mcp.Transport {
		server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
		mcptool.AddTools(t.Context(), server, registryOf(t, payTool("pay", runs)), nil)
		near, far := mcp.NewInMemoryTransports()
		_, err := server.Connect(t.Context(), far, nil)
		require.NoError(t, err)
		return near
	}
	bothRevisions(t, func(t *testing.T, revision string) {
		synctest.Test(t, func(t *testing.T) {
			var runs atomic.Int64
			s := dial(t, inMemory(t, &runs), revision, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					time.Sleep(5*time.Minute + time.Second)
					return &mcp.ElicitResult{Action: "accept"}, nil
				},
			})
			assert.Contains(t, text(call(t, s, "pay", `{"to":"ada"}`)), "APPROVAL_DENIED")
			time.Sleep(time.Minute)
			assert.Zero(t, runs.Load())
		})
	})
}
