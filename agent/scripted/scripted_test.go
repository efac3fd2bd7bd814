package scripted_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

func TestEachReplyIsPlayedOnce(t *testing.T) {
	m := scripted.New(scripted.Text("a"), scripted.Text("b"), scripted.Text("c"))
	assert.Equal(t, 3, m.Remaining())
	texts := make([]string, 3)
	var wg sync.WaitGroup
	for i := range texts {
		wg.Go(func() {
			r, err := m.Generate(t.Context(), agent.Request{})
			assert.NoError(t, err)
			texts[i] = r.Text
		})
	}
	wg.Wait()
	assert.ElementsMatch(t, []string{"a", "b", "c"}, texts)

	_, err := m.Generate(t.Context(), agent.Request{System: "last"})
	assert.ErrorContains(t, err, "reply 4, but the script has 3")
	assert.Zero(t, m.Remaining())
	assert.Equal(t, "last", m.Requests()[3].System)
}

func TestAnEndedContextPlaysNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := scripted.New(scripted.Text("a"))
	_, err := m.Generate(ctx, agent.Request{})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, m.Remaining())
}

func TestArguments(t *testing.T) {
	type args struct {
		Wait time.Duration `json:"wait" validate:"min=1h"`
	}
	for want, given := range map[string]any{"{}": nil, `{"cut`: `{"cut`, "[1]": []byte("[1]"), `{"wait":"1s"}`: args{time.Second}} {
		r, err := scripted.Call("tool", given)(t.Context(), agent.Request{})
		require.NoError(t, err)
		assert.Equal(t, want, string(r.Calls[0].Arguments))
	}
	_, err := scripted.Call("tool", make(chan int))(t.Context(), agent.Request{})
	assert.ErrorContains(t, err, "chan int")
	_, err = scripted.Answer(1)(t.Context(), agent.Request{})
	assert.ErrorContains(t, err, "use Text")
}
