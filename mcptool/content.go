package mcptool

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag"
)

// exportContent returns the nearest kind of content that a revision has.
func exportContent(c tooltag.Content, rev revision) mcp.Content {
	kind, _, _ := strings.Cut(strings.ToLower(c.MIMEType), "/")
	switch {
	case len(c.Data) == 0 && c.URI == "":
		return &mcp.TextContent{Text: c.Text}
	case len(c.Data) == 0 && c.Text != "":
		return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: c.URI, MIMEType: c.MIMEType, Text: c.Text}}
	case len(c.Data) == 0 && rev < sinceStructured:
		return &mcp.TextContent{Text: c.URI}
	case len(c.Data) == 0:
		return &mcp.ResourceLink{URI: c.URI, Name: path.Base(c.URI), MIMEType: c.MIMEType}
	case c.URI == "" && kind == "image":
		return &mcp.ImageContent{Data: c.Data, MIMEType: c.MIMEType}
	case c.URI == "" && kind == "audio" && rev >= sinceAudio:
		return &mcp.AudioContent{Data: c.Data, MIMEType: c.MIMEType}
	case c.URI == "": // other bytes can travel only as a resource, which needs a name
		c.URI = fmt.Sprintf("urn:sha256:%x", sha256.Sum256(c.Data))
	}
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: c.URI, MIMEType: c.MIMEType, Blob: c.Data}}
}

// importContent reads one block. A block that it cannot read is kept as JSON text, so that nothing is lost. The caption
// is what a link says of itself beyond its URI, by which a model chooses among links.
func importContent(raw json.RawMessage) (c tooltag.Content, caption string) {
	var block struct {
		Name        string `json:"name"`
		Title       string `json:"title"`
		Description string `json:"description"`
		Type        string `json:"type"`
		Text        string `json:"text"`
		Data        []byte `json:"data"`
		URI         string `json:"uri"`
		MIMEType    string `json:"mimeType"`
		Resource    struct {
			Text     string `json:"text"`
			Blob     []byte `json:"blob"`
			URI      string `json:"uri"`
			MIMEType string `json:"mimeType"`
		} `json:"resource"`
	}
	if decode(raw, &block) == nil {
		switch r := block.Resource; block.Type {
		case "text":
			return tooltag.Content{Text: block.Text}, ""
		case "image", "audio":
			return tooltag.Content{Data: block.Data, MIMEType: cmp.Or(block.MIMEType, "application/octet-stream")}, ""
		case "resource_link":
			if block.Name == path.Base(block.URI) || block.Name == block.URI {
				block.Name = ""
			}
			words := slices.DeleteFunc([]string{block.Name, block.Title, block.Description}, func(s string) bool { return s == "" })
			return tooltag.Content{URI: block.URI, MIMEType: block.MIMEType}, strings.Join(slices.Compact(words), ": ")
		case "resource":
			return tooltag.Content{URI: r.URI, MIMEType: r.MIMEType, Text: r.Text, Data: r.Blob}, ""
		}
	}
	return tooltag.Content{Text: string(raw)}, ""
}
