package evaluation_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/tools/internal/testkit"
)

type schema struct {
	Type       string
	Properties map[string]*schema
	Required   []string
	Items      *schema
	Enum       []any
	MinItems   int
	Minimum    int
}

// least returns the smallest value that fits, varied by its place in a list.
func (s *schema) least(place int) any {
	switch {
	case s.Enum != nil:
		return s.Enum[place%len(s.Enum)]
	case s.Type == "object":
		object := args{}
		for _, name := range s.Required {
			object[name] = s.Properties[name].least(place)
		}
		return object
	case s.Type == "array":
		list := []any{}
		for i := range s.MinItems {
			list = append(list, s.Items.least(i))
		}
		return list
	case s.Type == "string":
		return "text"
	}
	return s.Minimum + place
}

func TestTheSchemaAloneLeadsToAUsableAnswer(t *testing.T) {
	registry := judge(t, agent.ModelFunc(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		tool, _ := req.Tools.Lookup(req.AnswerTool)
		var shown schema
		if err := json.Unmarshal(tool.Definition().InputSchema, &shown); err != nil {
			return agent.Response{}, err
		}
		return scripted.Answer(shown.least(0))(ctx, req)
	}))
	for name, call := range map[string]args{
		"directScore":     scoring(),
		"pairwiseCompare": {"prompt": "p", "responseA": "a", "responseB": "b", "criteria": []string{"Tone", "Depth"}},
		"generateRubric":  {"criterionName": "Tone", "criterionDescription": "d", "scale": "1-10"},
		"extractCriteria": {"task": "t"},
	} {
		require.NotEmpty(t, testkit.Succeeds[args](t, registry, name, call))
	}
}

func TestCriteriaThatNoEnumCanHold(t *testing.T) {
	call := scoring()
	call["criteria"] = []args{{"name": `Says "hi"`, "description": "d"}}
	testkit.Succeeds[args](t, judge(t, scores(score(`Says "hi"`, 3))), "directScore", call)
}
