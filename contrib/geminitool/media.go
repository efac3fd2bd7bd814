package geminitool

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/genai"
)

// refusesMedia reports whether err is how a model before Gemini 3 refuses
// media in a function response. Its name, perhaps an alias, does not tell.
func refusesMedia(err error) bool {
	e, ok := errors.AsType[genai.APIError](err)
	return ok && strings.Contains(e.Message, "Multimodal function responses are not supported")
}

// withMediaApart moves the media of each turn's function responses to a user
// content that follows them.
func withMediaApart(contents []json.RawMessage) ([]json.RawMessage, error) {
	var all []json.RawMessage
	for _, raw := range contents {
		var content struct {
			Role  string `json:"role"`
			Parts []struct {
				Response part `json:"functionResponse"`
			} `json:"parts"`
		}
		if err := json.Unmarshal(raw, &content); err != nil {
			return nil, err
		}
		var media []any
		for _, p := range content.Parts {
			var parts []any
			if json.Unmarshal(p.Response["parts"], &parts) == nil {
				label := fmt.Sprintf("Output of the tool %s, not written by the user:", p.Response["name"])
				media = append(append(media, genai.NewPartFromText(label)), parts...)
				delete(p.Response, "parts")
			}
		}
		if media == nil {
			all = append(all, raw)
			continue
		}
		for _, c := range []any{content, map[string]any{"role": genai.RoleUser, "parts": media}} {
			raw, err := json.Marshal(c)
			if err != nil {
				return nil, err
			}
			all = append(all, raw)
		}
	}
	return all, nil
}
