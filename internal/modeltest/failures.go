package modeltest

import (
	"context"
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent"
)

func rateLimited(s *Session) {
	res := s.Play(Calls(`order {"id":1}`), Reply{Status: http.StatusTooManyRequests, Text: "slow down"}, Done())

	assert.Equal(s, []string{"order 1"}, s.Shop.Ran())
	assert.Len(s, res.Steps, 2)
	requests := s.Server.Requests()
	assert.JSONEq(s, requests[1].Body, requests[2].Body)
}

// Three tries in all: the SDK's retries and the agent's must not multiply.
func rateLimitedForGood(s *Session) {
	limited := Reply{Status: http.StatusTooManyRequests, Text: "slow down"}
	s.Serve(Calls(`order {"id":1}`), limited, limited, limited, Done())
	res, err := s.Ask("Order it.")

	require.ErrorContains(s, err, "429")
	assert.Equal(s, agent.StopError, res.Stop)
	assert.Len(s, res.Steps, 1)

	_, err = s.Ask(s.reload(res).Resume(nil))
	require.NoError(s, err)
	assert.Equal(s, []string{"order 1"}, s.Shop.Ran())
}

func badRequest(s *Session) {
	s.Serve(Reply{Status: http.StatusBadRequest, Text: "the prompt is too long"})
	_, err := s.Ask("Hello")
	assert.ErrorContains(s, err, "the prompt is too long")
}

// The dropped replies hold whole calls, and lack only their last event or byte.
func droppedReply(s *Session) {
	reset, closed := Calls(`order {"id":1}`), Calls(`order {"id":2}`)
	reset.Break, closed.Break = Reset, Close
	res := s.Play(reset, Calls(`order {"id":3}`), closed, Done())

	assert.Equal(s, []string{"order 3"}, s.Shop.Ran())
	assert.Len(s, res.Steps, 2)
	if s.Stream {
		assert.Len(s, s.eventTexts(agent.EventRetry), 2)
	}
}

func cancellation(s *Session) {
	hung := Calls(`order {"id":2}`)
	hung.Break = Hang
	s.Serve(Calls(`order {"id":1}`), hung)
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	go func() {
		select {
		case <-s.Server.Hanging:
			cancel()
		case <-ctx.Done():
		}
	}()
	res, err := s.Agent(agent.Config{}).Run(ctx, "Order it.")

	require.ErrorIs(s, err, context.Canceled)
	assert.Equal(s, agent.StopCanceled, res.Stop)
	assert.Len(s, res.Steps, 1)
	assert.Equal(s, []string{"order 1"}, s.Shop.Ran())
}

// serverRefuses shows that passing the other scenarios means something.
func serverRefuses(s *Session) {
	protocol := s.Protocol()
	s.Server = Serve(s.T, protocol, twoCalls(), Done())
	_, err := s.Ask("What is in stock?")
	require.NoError(s, err)

	good := s.Server.Last()
	_, err = protocol.Read(good.HTTP, good.Body)
	require.NoError(s, err)
	require.NotEmpty(s, s.Faults)
	for name, spoil := range s.Faults {
		bad, err := spoil(good.Body)
		require.NoError(s, err, name)
		_, err = protocol.Read(good.HTTP, bad)
		assert.Error(s, err, name)
	}
}
