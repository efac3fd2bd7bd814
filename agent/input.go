package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/bind"
	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/wire"
)

// userMessage turns the input of a run into its first message.
func (a *Agent) userMessage(input any) (Message, error) {
	m := Message{Role: RoleUser}
	switch v := input.(type) {
	case nil:
	case string:
		m.Text = v
	case []byte:
		m.Text = string(v)
	case tooltag.Content:
		return a.userMessage([]tooltag.Content{v})
	case []tooltag.Content:
		var texts []string
		for _, c := range v {
			if c.URI == "" && len(c.Data) == 0 {
				texts = append(texts, c.Text)
			} else {
				m.Media = append(m.Media, c)
			}
		}
		m.Text = paragraphs(texts...)
	case Next, *Next, *Result, Result:
		return m, errors.New("agent: to carry on from a result, pass result.Continue(input) or result.Resume(decisions) as it is")
	default:
		data, err := a.inputs.encode(v)
		if err != nil {
			return m, fmt.Errorf("agent: the input is not valid: %w", err)
		}
		// A value whose JSON is a string, such as a time, is sent as that text; null stays empty.
		if json.Unmarshal(data, &m.Text) != nil {
			m.Text = string(data)
		}
	}
	if blank(m.Text) && len(m.Media) == 0 {
		return m, errors.New("agent: the input is empty")
	}
	return m, nil
}

// inputTypes checks typed inputs with the binder that checks a tool's arguments.
type inputTypes struct {
	rules  map[string]func(any) error
	shapes sync.Map // reflect.Type -> *shape.Shape
}

// encode returns v as JSON, or says which of its tags it breaks.
func (types *inputTypes) encode(v any) ([]byte, error) {
	t := reflect.TypeOf(v)
	s, err := types.shapeOf(t)
	if err != nil {
		return nil, err
	}
	data, err := wire.MarshalArguments(v)
	if err != nil {
		return nil, err
	}
	_, err = bind.Explain(s, data, reflect.New(t).Elem(), &bind.Options{Rules: types.rules})
	return data, err
}

func (types *inputTypes) shapeOf(t reflect.Type) (*shape.Shape, error) {
	if known, ok := types.shapes.Load(t); ok {
		return known.(*shape.Shape), nil
	}
	walked := shape.Walk(t, shape.Input, t.String(), shape.NewValidator())
	for _, use := range walked.Unknown {
		if types.rules[use.Name] == nil {
			walked.Faults = append(walked.Faults, fmt.Errorf("%s: unknown rule %q; correct its name, or supply it in Config.InputRules", use.Where, use.Name))
		}
	}
	if len(walked.Faults) > 0 {
		return nil, errors.Join(walked.Faults...)
	}
	types.shapes.Store(t, walked.Shape)
	return walked.Shape, nil
}
