package modeltest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

func savedAndResumed(s *Session) {
	s.Serve(twoCalls(), Calls(`order {"id":1}`, `photo {}`, `refund {"id":9007199254740993}`), Done())
	res, err := s.Ask("Swap my order.")
	require.ErrorIs(s, err, agent.ErrApprovalRequired)
	assert.Len(s, s.Shop.Ran(), 3)

	saved := s.reload(res)
	s.Shop = new(Shop)
	res, err = s.Ask(saved.Resume(map[string]tooltag.Decision{saved.Pending[0].ID: tooltag.Approved}))

	require.NoError(s, err)
	assert.Equal(s, Done().Text, res.Text)
	assert.Equal(s, []string{"refund 9007199254740993"}, s.Shop.Ran(), "finished calls are not repeated")
	last := s.Server.Last()
	assert.Equal(s, 2, last.Reasoned)
	assert.Len(s, last.Images, 1)
	assert.Contains(s, last.Results[4], "refunded")
}

func continued(s *Session) {
	res := s.Play(twoCalls(), Done(), Done(), Calls(`order {"id":1}`), Done(), Done())
	res, err := s.Ask(s.reload(res).Continue("And coffee?"))
	require.NoError(s, err)
	assert.Equal(s, 2, s.Server.Last().Reasoned)

	other := s.Agent(agent.Config{Instructions: "Answer in French."})
	for _, input := range []string{"Order some.", "Thank you."} {
		res, err = other.Run(s.Context(), s.reload(res).Continue(input))
		require.NoError(s, err)
		assert.Len(s, s.Server.Last().Results, 3)
		assert.Positive(s, s.Server.Last().Reasoned)
	}
}

func foreignHistory(s *Session) {
	res, err := s.Agent(agent.Config{Model: scripted.New(
		scripted.Respond(agent.Response{
			Calls: []tooltag.Call{
				{ID: "functions.stock:0", Name: "functions.stock", Arguments: json.RawMessage(`{"item":"tea"}`)},
				{ID: "functions.stock:1", Name: "stock", Arguments: json.RawMessage(`{"item":`)},
			},
			Native: agent.Native{Format: "elsewhere", Data: []byte("opaque")},
		}),
		scripted.Call("refund", `{"id":1}`),
	)}).Run(s.Context(), "Refund the tea.")
	require.ErrorIs(s, err, agent.ErrApprovalRequired)

	s.Serve(Done())
	_, err = s.Ask(res.Resume(map[string]tooltag.Decision{res.Pending[0].ID: tooltag.Denied}))
	require.NoError(s, err)
	assert.Len(s, s.Server.Last().Results, 3)
}

// storedConversation replays the provider's fixture. A missing one is written;
// one that exists must never change.
func storedConversation(s *Session) {
	stored, err := os.ReadFile(s.Fixture)
	if errors.Is(err, fs.ErrNotExist) {
		if s.Stream {
			s.Skip("the plain scenario writes the fixture")
		}
		stored, err = json.MarshalIndent(s.Play(twoCalls(), Done()).Messages, "", "  ")
		require.NoError(s, err)
		require.NoError(s, os.WriteFile(s.Fixture, append(stored, '\n'), 0o644))
		s.Fatalf("wrote %s: commit it", s.Fixture)
	}
	require.NoError(s, err)
	var messages []agent.Message
	require.NoError(s, json.Unmarshal(stored, &messages))

	protocol := s.Protocol()
	protocol.Write(twoCalls()) // so that it knows the reasoning that it once sent
	protocol.Write(Done())
	s.Server = Serve(s.T, protocol, Done())
	req := s.Question()
	req.Messages = append(messages, req.Messages...)
	_, err = s.Model(s.T, s.Server.URL).Generate(s.Context(), req)

	require.NoError(s, err)
	assert.Equal(s, 2, s.Server.Last().Reasoned)
	assert.Contains(s, s.Server.Last().Results[0], "plenty of tea")
}
