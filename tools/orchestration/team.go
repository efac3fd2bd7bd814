package orchestration

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// A member is an agent under a name that no other in its team has.
type member struct {
	*agent.Agent
	name string
}

type team []member

func newTeam(agents []*agent.Agent) (t team) {
	// Names are given out in two rounds, so that a made-up one never takes an agent's own.
	owners := map[string]*agent.Agent{}
	for _, a := range agents {
		if a == nil || slices.ContainsFunc(t, func(m member) bool { return m.Agent == a }) {
			continue
		}
		t = append(t, member{Agent: a})
		owners[a.Name()] = cmp.Or(owners[a.Name()], a)
	}
	for i, m := range t {
		stem := cmp.Or(m.Name(), "agent")
		name := stem
		for n := 2; owners[name] != nil && owners[name] != m.Agent; n++ {
			name = fmt.Sprint(stem, n)
		}
		t[i].name, owners[name] = name, m.Agent
	}
	return t
}

func (t team) find(name string) (member, error) {
	if len(t) == 0 {
		return member{}, fail.With(CodeNotConfigured, "there is no agent to run: set orchestration.Config.Agents")
	}
	i := slices.IndexFunc(t, func(m member) bool { return m.name == name })
	if i < 0 {
		return member{}, fail.With(CodeAgentNotFound, "there is no agent named %.100q", name)
	}
	return t[i], nil
}

// agentParam is how the tag of every agentName parameter appears in a schema.
const agentParam = `"description":"The agent to run"`

// withRoster puts the agents, which no tag can know, into a tool's schema.
func (t team) withRoster(tagged *tooltag.Registry, tool *tooltag.Tool) *tooltag.Tool {
	def := tool.Definition()
	if !bytes.Contains(def.InputSchema, []byte(agentParam)) {
		return tool
	}
	var names []string
	roster := "The agent to run"
	for _, a := range t {
		names = append(names, a.name)
		if about := strings.Trim(a.Config().Role+". "+a.Config().Description, ". "); about != "" {
			roster += fmt.Sprintf("\n%s: %s", a.name, about)
		}
	}
	keywords, _ := json.Marshal(map[string]any{"description": roster, "enum": names}) // strings always encode
	def.InputSchema = bytes.ReplaceAll(def.InputSchema, []byte(agentParam), keywords[1:len(keywords)-1])
	return tooltag.Raw(def, func(ctx context.Context, call tooltag.Call) (any, error) {
		// Under the caller's ID, by which a listener knows whose progress it hears.
		result := tagged.Dispatch(ctx, tooltag.Call{ID: call.ID, Name: tool.Name(), Arguments: call.Arguments})
		return result.Data, result.Err()
	}, tooltag.Use(nameUnknownAgent))
}

// nameUnknownAgent gives its own code to a call whose only fault is the agent's name.
func nameUnknownAgent(next tooltag.Handler) tooltag.Handler {
	return func(ctx context.Context, call tooltag.Call) tooltag.ToolResult {
		result := next(ctx, call)
		if result.Error == nil || len(result.Error.Issues) == 0 ||
			slices.ContainsFunc(result.Error.Issues, func(issue tooltag.Issue) bool { return !strings.HasSuffix(issue.Path, "/agentName") }) {
			return result
		}
		renamed := *result.Error
		renamed.Code = CodeAgentNotFound
		result.Error, result.Output = &renamed, renamed.Result().Output
		return result
	}
}
