package einotool

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/tooltag/tooltag"
)

// noOutput stands for an empty result, which some providers refuse.
const noOutput = "(no output)"

func outputText(output []tooltag.Content) string {
	lines := make([]string, len(output))
	for i, c := range output {
		lines[i] = contentText(c)
	}
	return cmp.Or(strings.Join(lines, "\n"), noOutput)
}

func contentText(c tooltag.Content) string {
	switch {
	case len(c.Data) > 0:
		return strings.TrimSpace(fmt.Sprintf("%s\n[%d bytes of %s cannot be shown here] %s", c.Text, len(c.Data), c.MIMEType, c.URI))
	case c.URI != "":
		return strings.TrimSpace(c.URI + "\n" + c.Text)
	}
	return c.Text
}

func outputParts(output []tooltag.Content) []schema.ToolOutputPart {
	var parts []schema.ToolOutputPart
	addText := func(text string) {
		if text != "" {
			parts = append(parts, schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: text})
		}
	}
	for _, c := range output {
		addText(contentText(tooltag.Content{Text: c.Text, URI: c.URI}))
		if len(c.Data) > 0 {
			parts = append(parts, mediaPart(c))
		}
	}
	if len(parts) == 0 {
		addText(noOutput)
	}
	return parts
}

func mediaPart(c tooltag.Content) schema.ToolOutputPart {
	media := schema.MessagePartCommon{MIMEType: c.MIMEType, Base64Data: new(base64.StdEncoding.EncodeToString(c.Data))}
	switch kind, _, _ := strings.Cut(c.MIMEType, "/"); kind {
	case "image":
		return schema.ToolOutputPart{Type: schema.ToolPartTypeImage, Image: &schema.ToolOutputImage{MessagePartCommon: media}}
	case "audio":
		return schema.ToolOutputPart{Type: schema.ToolPartTypeAudio, Audio: &schema.ToolOutputAudio{MessagePartCommon: media}}
	case "video":
		return schema.ToolOutputPart{Type: schema.ToolPartTypeVideo, Video: &schema.ToolOutputVideo{MessagePartCommon: media}}
	}
	return schema.ToolOutputPart{Type: schema.ToolPartTypeFile, File: &schema.ToolOutputFile{MessagePartCommon: media}}
}
