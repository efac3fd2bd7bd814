package modeltest

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
)

// twoCalls is a turn with text and parallel calls.
func twoCalls() Reply {
	reply := Calls(`stock {"item":"tea","aisle":null}`, `stock {"item":"ghost","aisle":2}`)
	reply.Text = "Let me look. "
	return reply
}

func severalSteps(s *Session) {
	res := s.Play(twoCalls(), Calls(`order {"id":7}`), Done())

	assert.Equal(s, Done().Text, res.Text)
	assert.Equal(s, ModelName, res.Model)
	assert.Equal(s, Usage().Add(Usage()).Add(Usage()), res.Usage)
	assert.ElementsMatch(s, []string{"stock tea 1", "stock ghost 2", "order 7"}, s.Shop.Ran())

	last := s.Server.Last()
	assert.Equal(s, s.Stream, last.Stream)
	assert.Contains(s, last.System, "shopkeeper")
	assert.ElementsMatch(s, []string{"stock", "order", "refund", "clear", "photo", "silence", "catalogue"}, last.Tools)
	assert.Regexp(s, `"properties":\{"item":.*"aisle":`, last.Body, "properties keep their order")
	assert.Equal(s, 2, last.Reasoned)
	require.Len(s, last.Results, 3)
	assert.Contains(s, last.Results[0], "plenty of tea")
	assert.Contains(s, last.Results[1], "no such item")
	assert.Contains(s, last.Results[2], `"next":9`)
	if s.Stream {
		want := append(Pieces(twoCalls().Text), Pieces(Done().Text)...)
		assert.Equal(s, want, s.eventTexts(agent.EventText), "text arrives in pieces, without reasoning")
	}
}

func noTools(s *Session) {
	s.Serve(Done())
	req := s.Question()
	req.Tools, req.ToolChoice = tooltag.NewRegistry(), agent.ToolsNone
	res, err := s.Model(s.T, s.Server.URL).Generate(s.Context(), req)

	require.NoError(s, err)
	assert.Equal(s, Done().Text, res.Text)
	assert.NotContains(s, s.Server.Last().Body, "tool")
	assert.NotContains(s, s.Server.Last().Body, "system")
}

func repairedCall(s *Session) {
	const sent = `{"Item":"tea","aisle":"3"}`
	res := s.Play(Calls("stock "+sent), Done())

	assert.Equal(s, []string{"stock tea 3"}, s.Shop.Ran())
	assert.NotEmpty(s, res.Steps[0].Results[0].Metadata.Repairs)
	assert.JSONEq(s, sent, s.Server.Last().Arguments[0], "the history holds what the model sent")
}

func correctedCall(s *Session) {
	s.Play(Calls(`stock {"item":"tea","aisle":12}`, `stocks {}`), Calls(`stock {"item":"tea","aisle":9}`), Done())

	assert.Equal(s, []string{"stock tea 9"}, s.Shop.Ran())
	results := s.Server.Last().Results
	assert.Contains(s, results[0], "/aisle")
	assert.Contains(s, results[1], tooltag.CodeToolNotFound)
	assert.Contains(s, results[2], "plenty of tea")
}

func malformedArguments(s *Session) {
	if !s.TextArguments(s.Stream) {
		s.Skip("arguments travel as JSON values here")
	}
	res := s.Play(Calls(`stock {'item': 'tea',}`, `silence `, `clear {"only": ...}`), Done())

	assert.Equal(s, []string{"stock tea 1"}, s.Shop.Ran())
	assert.True(s, res.Steps[0].Results[1].Success)
	assert.Equal(s, `{"only": ...}`, string(res.Steps[0].Calls[2].Arguments))
	assert.Contains(s, s.Server.Last().Results[2], tooltag.CodeMalformedArguments)
}

func cutOffCall(s *Session) {
	cut := Calls(`order {"id":1}`, `clear {}`)
	if s.TextArguments(s.Stream) {
		cut.Calls[1].Arguments = `{"only":["te`
	}
	cut.CutOff = true
	res := s.Play(cut, Calls(`order {"id":2}`), Done())

	assert.Equal(s, []string{"order 2"}, s.Shop.Ran())
	assert.Equal(s, agent.FinishMaxTokens, res.Steps[0].Finish)
	for _, result := range s.Server.Last().Results[:2] {
		assert.Contains(s, result, tooltag.CodeTruncatedArguments)
	}
}

func cutOffAnswer(s *Session) {
	s.Serve(Reply{CutOff: true}, Reply{Text: "We have", CutOff: true}, Done())
	res, err := s.Ask("What is in stock?")
	require.ErrorIs(s, err, agent.ErrMaxTokens, "reasoning took every token")

	res, err = s.Ask(res.Resume(nil))
	require.ErrorIs(s, err, agent.ErrMaxTokens)
	assert.Equal(s, "We have", res.Text)

	_, err = s.Ask(res.Resume(nil))
	require.NoError(s, err)
}

func refusal(s *Session) {
	refused := Calls(`order {"id":1}`)
	refused.Text, refused.Refused = "I cannot help.", true
	s.Serve(refused, Done())
	res, err := s.Ask("Order it.")

	require.ErrorIs(s, err, agent.ErrRefused)
	assert.Equal(s, refused.Text, res.Text)
	assert.Empty(s, s.Shop.Ran())
	_, err = s.Ask(res.Continue("Never mind."))
	require.NoError(s, err)
}

func emptyContent(s *Session) {
	blank := Calls(`silence {}`, `clear {}`, `catalogue {}`)
	blank.Text = "\n\n"
	s.Play(blank, Done())

	results := s.Server.Last().Results
	require.Len(s, results, 3)
	assert.Contains(s, results[2], "#/$defs/Item")
}

func exactIntegers(s *Session) {
	s.Play(Calls(`order {"id":18446744073709551611}`), Done())

	assert.Equal(s, []string{"order 18446744073709551611"}, s.Shop.Ran())
	assert.Contains(s, s.Server.Last().Arguments[0], "18446744073709551611")
	assert.Contains(s, s.Server.Last().Results[0], "18446744073709551613")
}

func anyValue(s *Session) {
	awkward := rapid.SampledFrom([]string{"data: {}\n\n", `\u0041"`, "<&>", "\u2028", "[DONE]", "😀", " "})
	texts := rapid.SliceOfN(rapid.OneOf(rapid.String(), awkward), 1, 6)
	for seed := range 8 {
		text, id := "a:"+strings.Join(texts.Example(seed), ""), rapid.Uint64().Example(seed)
		reply := Calls("stock "+JSON(Object{"item": text}), "order "+JSON(Object{"id": id}))
		reply.Text = text
		s.Shop = new(Shop)
		res := s.Play(reply, Reply{Text: text})

		assert.Equal(s, text, res.Text)
		assert.Equal(s, []string{"stock " + text + " 1", fmt.Sprint("order ", id)}, s.Shop.Ran())
		for i, arguments := range s.Server.Last().Arguments {
			assert.True(s, SameJSON(reply.Calls[i].Arguments, arguments), arguments)
		}
		assert.Contains(s, s.Server.Last().Results[1], strconv.FormatUint(id+2, 10))
	}
}

func images(s *Session) {
	s.Serve(Calls(`photo {}`, `stock {"item":"tea"}`), Done())
	given := []byte(Picture + "given")
	_, err := s.Ask([]tooltag.Content{{Text: "Is this yours?"}, {MIMEType: "image/png", Data: given}})

	require.NoError(s, err)
	encode := base64.StdEncoding.EncodeToString
	assert.Equal(s, []string{encode(given), encode([]byte(Picture))}, s.Server.Last().Images)
}

func settings(s *Session) {
	s.Serve(Done())
	_, err := s.Agent(agent.Config{
		MaxTokens: 300, ToolChoice: agent.ToolsNone,
		Temperature: new(0.25), TopP: new(0.5), TopK: 3, PresencePenalty: new(0.5), FrequencyPenalty: new(0.5),
	}).Run(s.Context(), "Hello")

	require.NoError(s, err, "settings that the provider refuses are left out")
	assert.Equal(s, 300, s.Server.Last().MaxTokens)
	assert.True(s, s.Server.Last().NoCalls)
	assert.NotEmpty(s, s.Server.Last().Tools)
}

func typedAnswer(s *Session) {
	type count struct {
		Item  string `json:"item"`
		Count int64  `json:"count" validate:"min=0"`
	}
	s.Serve(Calls(`finalAnswer {"item":"tea","count":-1}`), Calls(`finalAnswer {"item":"tea","count":9007199254740993}`))
	got, _, err := agent.RunAs[count](s.Context(), s.Agent(agent.Config{}), "Count the tea.")

	require.NoError(s, err)
	assert.Equal(s, count{"tea", 9007199254740993}, got)
	assert.Contains(s, s.Server.Last().Results[0], "/count")
	if s.Stream {
		partials := s.eventTexts(agent.EventPartial)
		require.NotEmpty(s, partials)
		assert.JSONEq(s, JSON(got), partials[len(partials)-1])
	}
}

func concurrentRequests(s *Session) {
	var script []Reply
	var want []string
	for i := range 8 {
		want = append(want, fmt.Sprintf(`{"id":%d}`, i))
		script = append(script, Calls("order "+want[i]))
	}
	s.Serve(script...)
	model := s.Model(s.T, s.Server.URL)

	got := make([]string, len(want))
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() {
			req := s.Question()
			req.System, req.Temperature = "Be brief.", new(0.5)
			if res, err := model.Generate(s.Context(), req); assert.NoError(s, err) && assert.Len(s, res.Calls, 1) {
				got[i] = string(res.Calls[0].Arguments)
			}
		})
	}
	wg.Wait()
	assert.ElementsMatch(s, want, got)
}
