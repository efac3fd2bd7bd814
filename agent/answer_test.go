package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
)

type verdict struct {
	Score  int      `json:"score" param:"From 1 to 5" validate:"min=1,max=5"`
	Mood   string   `json:"mood" param:"How it felt" enum:"good,bad" default:"good"`
	Quotes []string `json:"quotes,omitempty" param:"Evidence"`
}

func (v verdict) Validate() error {
	if v.Mood == "bad" && v.Score == 5 {
		return errors.New("a bad mood cannot score 5")
	}
	return nil
}

func TestTheModelCorrectsItsAnswer(t *testing.T) {
	a, _, m := shopAgent(t,
		scripted.Text("I would say four."),
		scripted.Text(`{"score":9}`),
		scripted.Text(""),
		scripted.Answer(verdict{Score: 5, Mood: "bad"}),
		scripted.Respond(agent.Response{Finish: agent.FinishMaxTokens, Calls: []tooltag.Call{{Name: "finalAnswer", Arguments: []byte(`{"score":1}`)}}}),
		scripted.Answer(`{score: "4"}`),
	)
	got, res, err := agent.RunAs[verdict](t.Context(), a, "rate it")
	require.NoError(t, err)
	assert.Equal(t, verdict{Score: 4, Mood: "good"}, got)
	assert.Equal(t, `{"score":4,"mood":"good"}`, res.Text)
	assert.False(t, res.MayHaveWritten)

	asked := m.Requests()
	assert.Contains(t, last(asked[1].Messages).Text, "finalAnswer")
	assert.Contains(t, last(asked[2].Messages).Text, "/score")
	assert.Contains(t, last(asked[4].Messages).Results[0].Text(), "cannot score 5")
	for _, req := range asked {
		assert.Same(t, asked[0].Tools, req.Tools)
		assert.Equal(t, asked[0].System, req.System)
		assert.Equal(t, agent.ToolsAuto, req.ToolChoice)
	}
	assert.Equal(t, "finalAnswer", last(toolNames(asked[0].Tools)))
}

func answers[T any](t *testing.T, want T, replies ...agent.ModelFunc) {
	t.Helper()
	for i, reply := range replies {
		got, _, err := agent.RunAs[T](t.Context(), newAgent(t, agent.Config{Model: reply, MaxSteps: 1}), "go")
		assert.NoError(t, err, "%T, reply %d", want, i)
		assert.Equal(t, want, got, "reply %d", i)
	}
}

func TestAnswerTypes(t *testing.T) {
	type label string
	type valued struct {
		Value int `json:"value"`
	}
	text, answer := scripted.Text, scripted.Answer
	good := verdict{Score: 2, Mood: "good"}
	noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	answers(t, good, answer(good), text(`{"score":2}`), text("```json\n{\"score\":2}\n```"),
		scripted.Call("functions.FinalAnswer", `{"score":2}`))
	answers(t, &good, answer(good))
	answers(t, valued{3}, answer(valued{3}))
	answers(t, "just text", text("just text"))
	answers(t, label("spam"), answer(label("spam")), text(`"spam"`))
	answers(t, int64(9007199254740993), answer(int64(9007199254740993)), text("9007199254740993"), text(`{"value":9007199254740993}`))
	answers(t, false, answer(false), text("false"))
	answers(t, []verdict{good}, answer([]verdict{good}), text("```json\n[{\"score\":2}]\n```"))
	answers(t, map[string]int{"a": 1}, answer(map[string]int{"a": 1}), text(`{"a":1}`))
	answers(t, map[string]int{"value": 1}, answer(map[string]int{"value": 1}), text(`{"value":1}`))
	answers(t, noon, answer(noon))
	answers(t, 90*time.Second, answer(90*time.Second))
	answers(t, new(3), answer(3))
	answers[any](t, json.Number("3"), answer(3))
}

func TestWhatIsNoAnswer(t *testing.T) {
	for _, text := range []string{"Sorry", "", "null", "{}", `["a",`, `{"value":null}`} {
		got, res, err := agent.RunAs[[]string](t.Context(), newAgent(t, agent.Config{Model: scripted.Text(text), MaxSteps: 2}), "go")
		assert.ErrorIs(t, err, agent.ErrMaxSteps, text)
		assert.Nil(t, got)
		assert.Len(t, res.Steps, 2)
	}
}

func TestAnAnswerMustWaitForItsTurnsResults(t *testing.T) {
	early := tooltag.Call{Name: "finalAnswer", Arguments: []byte(`{"score":1}`)}
	a, s, _ := shopAgent(t, scripted.Calls(early, call("write", 1)), scripted.Answer(`{"score":2}`))
	got, res, err := agent.RunAs[verdict](t.Context(), a, "go")
	require.NoError(t, err)
	assert.Equal(t, 2, got.Score)
	assert.Equal(t, []string{"ANSWER_NOT_ALONE", "ok"}, codes(res.Steps[0].Results))
	assert.Equal(t, []string{"write 1"}, s.ran)
}

func TestAToolMayBeCalledFinalAnswer(t *testing.T) {
	own := noArgs("finalAnswer", func(context.Context) (string, error) { return "the host's", nil })
	m := scripted.New(scripted.Call("finalAnswer", nil), scripted.Answer(1))
	n, res, err := agent.RunAs[int](t.Context(), newAgent(t, agent.Config{Model: m, Service: own}), "go")
	require.NoError(t, err)
	assert.Equal(t, 1, n)
	assert.Equal(t, "the host's", res.Steps[0].Results[0].Text())
}

func TestAnswerOptionsAndFaults(t *testing.T) {
	type even struct {
		N int `json:"n" validate:"even"`
	}
	cfg := agent.Config{Model: scripted.New(scripted.Answer(even{1}), scripted.Answer(even{2}))}
	_, res, err := agent.RunAs[even](t.Context(), newAgent(t, cfg), "go")
	assert.ErrorContains(t, err, "cannot be an answer")
	assert.Empty(t, res.Steps)

	cfg.AnswerOptions = []tooltag.Option{tooltag.Rule("even", func(v any) error {
		if v.(int)%2 != 0 {
			return errors.New("must be even")
		}
		return nil
	})}
	got, _, err := agent.RunAs[even](t.Context(), newAgent(t, cfg), "go")
	require.NoError(t, err)
	assert.Equal(t, even{2}, got)
}

func TestPartialAnswersStream(t *testing.T) {
	var seen [][]string
	ctx := agent.WithEvents(t.Context(), func(e agent.Event) {
		if list, ok := agent.Partial[[]string](e); ok {
			seen = append(seen, list)
		}
	})
	_, _, err := agent.RunAs[[]string](ctx, newAgent(t, agent.Config{Model: scripted.Answer([]string{"a b", "c d"})}), "go")
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"a "}, {"a b", "c "}, {"a b", "c d"}}, seen)
}

func TestAPartialAnswerOnlyGrows(t *testing.T) {
	type doc struct {
		N    int
		Text string
		Rows []map[string]bool
	}
	const whole = `{"N": 1234, "Text": "a \"b\" \\ \u00e9 é \ud83d\ude00", "Rows": [{"x": true}, {}]}`
	var want, before doc
	require.NoError(t, json.Unmarshal([]byte(whole), &want))
	shown := 0
	for n := range len(whole) + 1 {
		got, ok := agent.Partial[doc](agent.Event{Kind: agent.EventPartial, Text: whole[:n]})
		if !ok {
			continue
		}
		shown++
		assert.Contains(t, []int{before.N, 1234}, got.N, whole[:n])
		assert.Equal(t, want.Text[:len(got.Text)], got.Text, whole[:n])
		assert.GreaterOrEqual(t, len(got.Text), len(before.Text), whole[:n])
		assert.GreaterOrEqual(t, len(got.Rows), len(before.Rows), whole[:n])
		before = got
	}
	assert.Equal(t, want, before)
	assert.Greater(t, shown, len(whole)/2)
}
