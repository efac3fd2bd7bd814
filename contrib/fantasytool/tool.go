package fantasytool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/schema"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
)

type tool struct {
	registry *tooltag.Registry
	info     fantasy.ToolInfo
	options  fantasy.ProviderOptions
}

func tools(r *tooltag.Registry) []fantasy.AgentTool {
	var list []fantasy.AgentTool
	for _, t := range r.Tools() {
		list = append(list, &tool{registry: r, info: describe(t)})
	}
	return list
}

func describe(t *tooltag.Tool) fantasy.ToolInfo {
	// Fantasy takes only the properties and the required names, so references must be inlined.
	inlined, warnings := dialect.InlineSchema(t)
	for _, w := range warnings {
		slog.Warn(w.Message, "tool", w.Tool, "code", w.Code)
	}
	root := struct {
		Properties map[string]any
		Required   []string
	}{map[string]any{}, []string{}}
	dec := json.NewDecoder(bytes.NewReader(inlined))
	dec.UseNumber()
	_ = dec.Decode(&root) // InlineSchema promises this shape
	nativeNumbers(root.Properties)
	// Fantasy does this in place at every step. Done once here, those passes only read, and runs can share the map.
	schema.Normalize(root.Properties)

	def := t.Definition()
	return fantasy.ToolInfo{
		Name:        def.Name,
		Description: def.Description,
		Parameters:  root.Properties,
		Required:    root.Required,
		Parallel:    def.Hints.ReadOnly || def.Hints.Parallel,
	}
}

// nativeNumbers replaces each json.Number in v, which not every SDK's encoder knows, keeping integers exact.
func nativeNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			v[key] = nativeNumbers(member)
		}
	case []any:
		for i, item := range v {
			v[i] = nativeNumbers(item)
		}
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(v.String(), 10, 64); err == nil {
			return n
		}
		if n, err := v.Float64(); err == nil {
			return n
		}
	}
	return v
}

func (t *tool) Info() fantasy.ToolInfo                          { return t.info }
func (t *tool) ProviderOptions() fantasy.ProviderOptions        { return t.options }
func (t *tool) SetProviderOptions(opts fantasy.ProviderOptions) { t.options = opts }

// Run never returns an error, which would end the run.
func (t *tool) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	res := turnOf(ctx).dispatch(ctx, t.registry, tooltag.Call{ID: call.ID, Name: t.info.Name, Arguments: json.RawMessage(call.Input)})
	response := render(res.Output)
	response.IsError = !res.Success
	if res.Pending != nil {
		response.StopTurn = true
		response = fantasy.WithResponseMetadata(response, metadata{res.Pending})
	}
	return response, nil
}

// render fits output into a response, which holds text and one piece of media.
func render(output []tooltag.Content) fantasy.ToolResponse {
	response := fantasy.NewTextResponse("")
	var lines []string
	for _, c := range output {
		if c.URI != "" {
			lines = append(lines, c.URI)
		}
		if c.Text != "" {
			lines = append(lines, c.Text)
		}
		switch {
		case len(c.Data) == 0:
		case response.Data != nil:
			lines = append(lines, fmt.Sprintf("[%d bytes of %s left out: a result holds one attachment]", len(c.Data), c.MIMEType))
		case strings.HasPrefix(c.MIMEType, "image/"):
			response = fantasy.NewImageResponse(c.Data, c.MIMEType)
		default:
			response = fantasy.NewMediaResponse(c.Data, c.MIMEType)
		}
	}
	response.Content = strings.Join(lines, "\n")
	if response.Data == nil {
		response.Content = cmp.Or(response.Content, "(no output)") // some providers refuse an empty result
	}
	return response
}
