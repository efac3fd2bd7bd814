package fantasytool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/fantasytool"
)

type store struct {
	_       struct{} `tool:"Draws two charts" method:"Charts" hints:"readonly"`
	_       struct{} `tool:"Always breaks" method:"Break"`
	removed []string
}

type removeArgs struct {
	_     struct{}                 `tool:"Removes rows"`
	IDs   []int64                  `json:"ids" param:"The rows" validate:"max=3,dive,max=9007199254740993"`
	Note  tooltag.Nullable[string] `json:"note" param:"Why"`
	Tries int                      `json:"tries" param:"How often" default:"1"`
}

type wipeArgs struct {
	_     struct{} `tool:"Wipes a table" hints:"approval"`
	Table string   `json:"table" param:"Which" default:"scratch"`
}

func (s *store) Remove(ctx context.Context, in removeArgs) string {
	call, _, _ := tooltag.FromContext(ctx)
	s.removed = append(s.removed, fmt.Sprint(call.ID, in.IDs, in.Tries))
	return "removed"
}

func (s *store) Wipe(in wipeArgs) { s.removed = append(s.removed, in.Table) }

func (*store) Charts() []tooltag.Content {
	return []tooltag.Content{{Text: "Rows"}, {MIMEType: "image/png", Data: []byte("png")}, {MIMEType: "image/gif", Data: []byte("gif")}}
}

func (*store) Break() error { return errors.New("disk is full") }

func register(t *testing.T, v any, opts ...tooltag.Option) *tooltag.Registry {
	r := tooltag.NewRegistry(opts...)
	require.NoError(t, r.Register(v))
	return r
}

// script makes one turn of calls and then answers. It keeps the last request.
type script struct {
	fantasy.LanguageModel
	calls []fantasy.ToolCallContent
	mu    sync.Mutex
	last  fantasy.Call
}

func calling(nameAndInput ...string) *script {
	s := &script{}
	for i := 0; i < len(nameAndInput); i += 2 {
		s.calls = append(s.calls, fantasy.ToolCallContent{ToolCallID: fmt.Sprint("c", i/2), ToolName: nameAndInput[i], Input: nameAndInput[i+1]})
	}
	return s
}

func (s *script) turn(call fantasy.Call) ([]fantasy.ToolCallContent, fantasy.FinishReason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = call
	if len(call.Prompt) > 1 || len(s.calls) == 0 {
		return nil, fantasy.FinishReasonStop
	}
	return s.calls, fantasy.FinishReasonToolCalls
}

func (s *script) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	calls, finish := s.turn(call)
	res := &fantasy.Response{FinishReason: finish}
	for _, c := range calls {
		res.Content = append(res.Content, c)
	}
	return res, nil
}

func (s *script) Stream(_ context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	calls, finish := s.turn(call)
	var parts []fantasy.StreamPart
	for _, c := range calls {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: c.ToolCallID, ToolCallName: c.ToolName, ToolCallInput: c.Input})
	}
	return slices.Values(append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: finish})), nil
}

// shown returns the results that the model was shown, in order.
func (s *script) shown() (outputs []fantasy.ToolResultOutputContent) {
	for _, part := range s.last.Prompt[len(s.last.Prompt)-1].Content {
		outputs = append(outputs, part.(fantasy.ToolResultPart).Output)
	}
	return outputs
}

// bothWays runs a test through Fantasy's two loops.
func bothWays(t *testing.T, test func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult)) {
	for name, run := range map[string]func(fantasy.Agent) (*fantasy.AgentResult, error){
		"Generate": func(a fantasy.Agent) (*fantasy.AgentResult, error) {
			return a.Generate(t.Context(), fantasy.AgentCall{Prompt: "go"})
		},
		"Stream": func(a fantasy.Agent) (*fantasy.AgentResult, error) {
			return a.Stream(t.Context(), fantasy.AgentStreamCall{Prompt: "go"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(a fantasy.Agent) *fantasy.AgentResult {
				res, err := run(a)
				assert.NoError(t, err)
				return res
			})
		})
	}
}

func TestEveryOutcomeGoesBackToTheModel(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		s := &store{}
		m := calling(
			"remove", `{"ids":[9007199254740993]}`,
			"remove", `{"ids":[2],"tries":"4"}`,
			"remove", `{'IDs': [3],}`,
			"remove", `{"ids":[1,2,3,4]}`,
			"remove", `{"ids":[5,6`,
			"break", `{}`,
			"nothing", `{`,
		)
		res := run(fantasytool.NewAgent(m, register(t, s)))

		assert.Len(t, res.Steps, 2)
		assert.Empty(t, fantasytool.Pending(res))
		assert.Equal(t, []string{"c0[9007199254740993] 1", "c1[2] 4", "c2[3] 1"}, s.removed, "a cut-off call never runs")
		shown := m.shown()
		assert.Equal(t, fantasy.ToolResultOutputContentText{Text: "removed"}, shown[0])
		for i, want := range []string{"/ids", "invalid JSON", "SKIPPED", "tool not found"} {
			assert.ErrorContains(t, shown[3+i].(fantasy.ToolResultOutputContentError).Error, want)
		}
	})
}

func TestExactArgumentsHolds(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		s := &store{}
		run(fantasytool.NewAgent(calling("remove", `{'ids':[1]}`), register(t, s, tooltag.ExactArguments())))
		assert.Empty(t, s.removed)
	})
}

func TestOtherToolsKeepFantasysRepair(t *testing.T) {
	type args struct {
		N int `json:"n"`
	}
	own := fantasy.NewAgentTool("own", "Fantasy's own", func(_ context.Context, in args, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse(fmt.Sprint(in.N)), nil
	})
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		m := calling("own", `{"n":7`)
		run(fantasytool.NewAgent(m, register(t, &store{}), fantasy.WithTools(own)))
		assert.Equal(t, fantasy.ToolResultOutputContentText{Text: "7"}, m.shown()[0])
	})
}

func TestApprovalEndsTheRun(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		s := &store{}
		r := register(t, s)
		res := run(fantasytool.NewAgent(calling("wipe", `{}`), r))
		assert.Len(t, res.Steps, 1)
		assert.Empty(t, s.removed)

		pending := fantasytool.Pending(res)
		require.Len(t, pending, 1)
		assert.Equal(t, "c0", pending[0].ID)
		assert.JSONEq(t, `{"table":"scratch"}`, string(pending[0].Arguments))
		pending[0].Decision = tooltag.Approved
		require.NoError(t, r.Dispatch(t.Context(), pending[0]).Err())
		assert.Equal(t, []string{"scratch"}, s.removed)
	})
}

func TestMedia(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		m := calling("charts", ``)
		run(fantasytool.NewAgent(m, register(t, &store{})))
		assert.Equal(t, fantasy.ToolResultOutputContentMedia{
			Data: "cG5n", MediaType: "image/png", Text: "Rows\n[3 bytes of image/gif left out: a result holds one attachment]",
		}, m.shown()[0])
	})
}

func TestSchemaIsExactAndSharedSafely(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		m := calling()
		a := fantasytool.NewAgent(m, register(t, &store{}).Filter(func(t *tooltag.Tool) bool { return t.Name() == "remove" }))
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() { run(a) })
		}
		wg.Wait()

		require.Len(t, m.last.Tools, 1)
		offered := m.last.Tools[0].(fantasy.FunctionTool)
		assert.Equal(t, "Removes rows", offered.Description)
		assert.Equal(t, []string{"ids"}, offered.InputSchema["required"])
		data, err := json.Marshal(offered.InputSchema)
		require.NoError(t, err)
		assert.Contains(t, string(data), `"maximum":9007199254740993`)
		assert.Contains(t, string(data), `{"type":"null"}`)
	})
}

func TestLaterWritesAreHeldBack(t *testing.T) {
	for name, input := range map[string]string{"break": `{}`, "wipe": `{}`, "remove": `{"ids":[1`} {
		s := &store{}
		a := fantasytool.NewAgent(calling("remove", `{"ids":[1]}`, name, input, "remove", `{"ids":[2]}`), register(t, s))
		_, err := a.Generate(t.Context(), fantasy.AgentCall{Prompt: "go"})
		require.NoError(t, err)
		res, err := a.Stream(t.Context(), fantasy.AgentStreamCall{Prompt: "go"})
		require.NoError(t, err)
		assert.Equal(t, []string{"c0[1] 1", "c0[1] 1"}, s.removed, name)
		assert.ErrorContains(t, res.Steps[0].Content.ToolResults()[2].Result.(fantasy.ToolResultOutputContentError).Error, "SKIPPED", name)
	}
}

func TestAHandlersErrorGoesBackToTheModel(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(fantasy.Agent) *fantasy.AgentResult) {
		m := calling("break", `{}`)
		run(fantasytool.NewAgent(m, register(t, &store{})))
		assert.ErrorContains(t, m.shown()[0].(fantasy.ToolResultOutputContentError).Error, "disk is full")
	})
}
