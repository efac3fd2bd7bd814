package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
)

// A Limit shows in the answer's schema a rule that depends on the call, so that a model
// that keeps to schemas is right the first time. It is Check that enforces the rule.
type Limit struct{ from, to string }

// Range bounds a number from 1 to most.
func Range(property string, most int) Limit {
	return keywords(property, fmt.Sprintf(`"minimum":1,"maximum":%d`, most))
}

// Exactly fixes the length of a list.
func Exactly(property string, n int) Limit {
	return keywords(property, fmt.Sprintf(`"minItems":%[1]d,"maxItems":%[1]d`, n))
}

// AtMost bounds the length of a list.
func AtMost(property string, n int) Limit {
	return keywords(property, fmt.Sprintf(`"maxItems":%d`, n))
}

// OneOf lists the values of a string, if they are short and plain enough for a provider's strict mode.
func OneOf(property string, values []string) Limit {
	if slices.ContainsFunc(values, func(v string) bool { return len(v) > 200 || strings.ContainsAny(v, "\"\\\r\n\t") }) {
		return Limit{}
	}
	list, _ := json.Marshal(values) // strings always encode
	return keywords(property, `"enum":`+string(list))
}

// Require makes a property required, in the object whose last required property is after.
func Require(property, after string) Limit {
	return Limit{fmt.Sprintf(`%q]`, after), fmt.Sprintf(`%q,%q]`, after, property)}
}

// keywords edits the schema as text, which keeps reasons before scores.
func keywords(property, added string) Limit {
	opening := fmt.Sprintf(`%q:{`, property)
	return Limit{opening, opening + added + ","}
}

// withLimits returns a model that is shown the limits.
func withLimits(model agent.Model, limits []Limit) agent.Model {
	if len(limits) == 0 {
		return model
	}
	var edits []string
	for _, limit := range limits {
		edits = append(edits, limit.from, limit.to)
	}
	return agent.ModelFunc(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		answer, _ := req.Tools.Lookup(req.AnswerTool) // the only tool of a Question
		def := answer.Definition()
		def.InputSchema = []byte(strings.NewReplacer(edits...).Replace(string(def.InputSchema)))
		req.Tools = tooltag.NewRegistry()
		if err := req.Tools.Register(tooltag.Raw(def, func(context.Context, tooltag.Call) (any, error) {
			return nil, errors.ErrUnsupported // a request's tools are for export only
		})); err != nil {
			return agent.Response{}, err
		}
		return model.Generate(ctx, req)
	})
}
