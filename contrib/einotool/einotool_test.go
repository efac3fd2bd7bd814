package einotool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/einotool"
	"github.com/tooltag/tooltag/dialect"
)

type bank struct {
	_   struct{} `tool:"Draws a chart" method:"Chart" hints:"readonly"`
	_   struct{} `tool:"Always breaks" method:"Break"`
	log []string
}

type noteArgs struct {
	_     struct{} `tool:"Adds a note to an account"`
	ID    int64    `json:"id" param:"The account"`
	Lines int      `json:"lines" param:"How long" default:"1" validate:"max=5"`
}

type payArgs struct {
	_      struct{} `tool:"Pays" hints:"approval"`
	Amount int      `json:"amount" param:"Cents"`
}

func (b *bank) Note(ctx context.Context, in noteArgs) string {
	call, _, _ := tooltag.FromContext(ctx)
	b.log = append(b.log, fmt.Sprint(call.ID, " note ", in.ID, " ", in.Lines))
	return "noted"
}

func (b *bank) Pay(in payArgs) string {
	b.log = append(b.log, fmt.Sprint("pay ", in.Amount))
	return "paid"
}

func (*bank) Chart() []tooltag.Content {
	return []tooltag.Content{{Text: "Balance"}, {MIMEType: "image/png", Data: []byte("png")}}
}

func (*bank) Break() (string, error) { return "", errors.New("ledger is down") }

func register(t *testing.T, v any) *tooltag.Registry {
	r := tooltag.NewRegistry()
	require.NoError(t, r.Register(v))
	return r
}

// script makes one turn of calls and then answers. It keeps the results that it was shown.
type script struct {
	calls   []schema.ToolCall
	results []*schema.Message
}

func calling(nameAndArguments ...string) *script {
	s := &script{}
	for i := 0; i < len(nameAndArguments); i += 2 {
		s.calls = append(s.calls, schema.ToolCall{
			ID: fmt.Sprint("c", i/2), Type: "function",
			Function: schema.FunctionCall{Name: nameAndArguments[i], Arguments: nameAndArguments[i+1]},
		})
	}
	return s
}

func (s *script) Generate(_ context.Context, in []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	if in[len(in)-1].Role != schema.Tool {
		return schema.AssistantMessage("", s.calls), nil
	}
	s.results = in[len(in)-len(s.calls):]
	return schema.AssistantMessage("done", nil), nil
}

func (s *script) Stream(ctx context.Context, in []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	m, err := s.Generate(ctx, in)
	return schema.StreamReaderFromArray([]*schema.Message{m}), err
}

func (s *script) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return s, nil }

func runReact(t *testing.T, cfg *react.AgentConfig, stream bool) {
	t.Helper()
	a, err := react.NewAgent(t.Context(), cfg)
	require.NoError(t, err)
	in := []*schema.Message{schema.UserMessage("go")}
	var out *schema.Message
	if stream {
		pieces, err := a.Stream(t.Context(), in)
		require.NoError(t, err)
		out, err = schema.ConcatMessageStream(pieces)
		require.NoError(t, err)
	} else {
		out, err = a.Generate(t.Context(), in)
		require.NoError(t, err)
	}
	require.Equal(t, "done", out.Content)
}

func TestEveryOutcomeGoesBackToTheModel(t *testing.T) {
	for _, stream := range []bool{false, true} {
		b := &bank{}
		m := calling(
			"note", `{"id":9007199254740993}`,
			"note", `{'id': "2", lines: 3,}`,
			"note", `{"id":3,"lines":9}`,
			"note", `{"id":4`,
			"break", `{}`,
			"nothing", `{}`,
		)
		runReact(t, &react.AgentConfig{ToolCallingModel: m, ToolsConfig: einotool.NodeConfig(register(t, b), nil)}, stream)

		assert.Equal(t, []string{"c0 note 9007199254740993 1", "c1 note 2 3"}, b.log)
		for i, want := range []string{"noted", "noted", "/lines", "TRUNCATED_ARGUMENTS", "ledger is down", "TOOL_NOT_FOUND"} {
			assert.Contains(t, m.results[i].Content, want)
		}
	}
}

// The docs warn of this difference from DispatchAll.
func TestAFailedWriteHoldsNothingBack(t *testing.T) {
	b := &bank{}
	m := calling("break", `{}`, "note", `{"id":1}`)
	runReact(t, &react.AgentConfig{ToolCallingModel: m, ToolsConfig: einotool.NodeConfig(register(t, b), nil)}, false)
	assert.Equal(t, []string{"c1 note 1 1"}, b.log)
}

func TestAToolLeftOutOfTheListCannotRun(t *testing.T) {
	b := &bank{}
	cfg := einotool.NodeConfig(register(t, b), nil)
	cfg.Tools = nil
	m := calling("note", `{"id":1}`)
	runReact(t, &react.AgentConfig{ToolCallingModel: m, ToolsConfig: cfg}, false)
	assert.Empty(t, b.log)
	assert.Contains(t, m.results[0].Content, "TOOL_NOT_FOUND")
}

func TestOnlyReadsOverlap(t *testing.T) {
	r := register(t, &bank{})
	assert.True(t, einotool.NodeConfig(r, nil).ExecuteSequentially)
	reads := r.Filter(func(t *tooltag.Tool) bool { return t.Hints().ReadOnly })
	assert.False(t, einotool.NodeConfig(reads, nil).ExecuteSequentially)
}

func TestMedia(t *testing.T) {
	r := register(t, &bank{})
	m := calling("chart", `{}`)
	runReact(t, &react.AgentConfig{ToolCallingModel: m, ToolsConfig: einotool.NodeConfig(r, nil)}, false)
	parts := m.results[0].UserInputMultiContent
	require.Len(t, parts, 2)
	assert.Equal(t, "Balance", parts[0].Text)
	assert.Equal(t, "image/png", parts[1].Image.MIMEType)
	assert.Equal(t, "cG5n", *parts[1].Image.Base64Data)

	runReact(t, &react.AgentConfig{ToolCallingModel: m, ToolsConfig: einotool.NodeConfig(r, &einotool.Options{TextOnly: true})}, false)
	assert.Equal(t, "Balance\n[3 bytes of image/png cannot be shown here]", m.results[0].Content)
}

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	data, ok := c[id]
	return data, ok, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}

func TestApprovalThroughACheckpoint(t *testing.T) {
	store := checkpoints{}
	m := calling("note", `{"id":1}`, "pay", `{"amount":"5"}`, "pay", `{"amount":6}`)
	// Each runner stands for a new process: only the checkpoint is shared.
	runner := func(b *bank) *adk.Runner {
		a, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
			Name: "teller", Description: "Pays", Model: m,
			ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: einotool.NodeConfig(register(t, b), nil)},
		})
		require.NoError(t, err)
		return adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: a, CheckPointStore: store})
	}
	// interrupts maps the arguments of each pending call to the ID of its interrupt.
	interrupts := func(events *adk.AsyncIterator[*adk.AgentEvent]) map[string]string {
		ids := map[string]string{}
		for e, ok := events.Next(); ok; e, ok = events.Next() {
			require.NoError(t, e.Err)
			if e.Action != nil && e.Action.Interrupted != nil {
				for _, in := range e.Action.Interrupted.InterruptContexts {
					ids[string(in.Info.(tooltag.Call).Arguments)] = in.ID
				}
			}
		}
		return ids
	}
	resume := func(b *bank, id string, data any) map[string]string {
		events, err := runner(b).ResumeWithParams(t.Context(), "run", &adk.ResumeParams{Targets: map[string]any{id: data}})
		require.NoError(t, err)
		return interrupts(events)
	}

	first, later := &bank{}, &bank{}
	waiting := interrupts(runner(first).Query(t.Context(), "go", adk.WithCheckPointID("run")))
	require.Len(t, waiting, 2)
	assert.Equal(t, []string{"c0 note 1 1"}, first.log)

	waiting = resume(later, waiting[`{"amount":5}`], "yes")
	require.Len(t, waiting, 2, "only a Decision decides")
	waiting = resume(later, waiting[`{"amount":5}`], tooltag.Approved)
	require.Len(t, waiting, 1, "one approval does not cover the other call")
	assert.Empty(t, resume(later, waiting[`{"amount":6}`], tooltag.Denied))

	assert.Equal(t, []string{"pay 5"}, later.log)
	assert.Equal(t, "paid", m.results[1].Content)
	assert.Contains(t, m.results[2].Content, "APPROVAL_DENIED")
}

func offered(t *testing.T, r *tooltag.Registry, log io.Writer) string {
	cfg := einotool.NodeConfig(r, &einotool.Options{Logger: slog.New(slog.NewTextHandler(log, nil))})
	info, err := cfg.Tools[0].Info(t.Context())
	require.NoError(t, err)
	params, err := info.ToJSONSchema()
	require.NoError(t, err)
	data, err := json.Marshal(params)
	require.NoError(t, err)
	return string(data)
}

func TestSchemaArrivesWhole(t *testing.T) {
	tool := tooltag.Raw(tooltag.Definition{Name: "odd", Description: "Odd", InputSchema: json.RawMessage(`{
		"type":"object","additionalProperties":false,"required":["z"],"properties":{
			"z":{"type":"integer","enum":[9007199254740993],"default":9007199254740993},
			"list":{"type":"array","items":{},"uniqueItems":true,"maxItems":1e2},
			"either":{"anyOf":[{"const":null},{"type":["string","null"],"minLength":0}]},
			"a":{"type":"object","additionalProperties":{},"propertyNames":{"pattern":"^a"}}}}`)},
		func(context.Context, tooltag.Call) (any, error) { return nil, nil })
	r := register(t, tool)
	got := offered(t, r, io.Discard)
	want, _ := dialect.InlineSchema(r.Tools()[0])
	assert.JSONEq(t, string(want), got)
	assert.Equal(t, 2, strings.Count(got, "9007199254740993"))
	assert.Less(t, strings.Index(got, `"z":`), strings.Index(got, `"a":`), "properties keep their order")
}

func TestACycleIsCutWithAWarning(t *testing.T) {
	type node struct {
		Children []node `json:"children"`
	}
	var log strings.Builder
	r := register(t, tooltag.Func("tree", "Tree", func(context.Context, node) (int, error) { return 0, nil }))
	assert.NotContains(t, offered(t, r, &log), "$ref")
	assert.Contains(t, log.String(), "tool=tree")
}
