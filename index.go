package tooltag

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// Index describes the tools in Markdown: a table for each category, then each tool's parameters.
func (r *Registry) Index() string {
	tools := r.visible()
	var categories []string
	byCategory := map[string][]*Tool{}
	for _, t := range tools {
		category := cmp.Or(t.def.Category, "General")
		if byCategory[category] == nil {
			categories = append(categories, category)
		}
		byCategory[category] = append(byCategory[category], t)
	}
	var page strings.Builder
	page.WriteString("# Tools\n")
	for _, category := range categories {
		fmt.Fprintf(&page, "\n## %s\n\n| Tool | Purpose | Approval |\n|---|---|---|\n", markdown(category))
		for _, t := range byCategory[category] {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", t.def.Name, markdown(t.def.Description), t.approvalWord())
		}
	}
	if len(tools) > 0 {
		page.WriteString("\n## Parameters\n")
	}
	for _, t := range tools {
		fmt.Fprintf(&page, "\n### `%s`\n\n", t.def.Name)
		root := t.input.doc().Root
		if len(root.Properties) == 0 {
			page.WriteString("No parameters.\n")
			continue
		}
		page.WriteString("| Parameter | Type | Required | Default | Description |\n|---|---|---|---|---|\n")
		writeParameters(&page, root, "")
	}
	return page.String()
}

func (t *Tool) approvalWord() string {
	switch {
	case t.def.Hints.Approval:
		return "Yes"
	case t.conditions != nil:
		return "Sometimes"
	}
	return "No"
}

func writeParameters(page *strings.Builder, object *schemadoc.Node, prefix string) {
	for _, p := range object.Properties {
		required, fallback := "No", ""
		if p.Required {
			required = "Yes"
		}
		if p.Default != nil {
			fallback = p.Default.String()
		}
		fmt.Fprintf(page, "| %s | %s | %s | %s | %s |\n",
			markdown(prefix+p.Name), markdown(typeName(p.Node)), required, markdown(fallback), markdown(p.Node.Description()))
		writeParameters(page, p.Node, prefix+p.Name+".")
		if p.Node.Items != nil && p.Node.Kinds&jsontree.Array != 0 {
			writeParameters(page, p.Node.Items, prefix+p.Name+"[].")
		}
	}
}

func typeName(n *schemadoc.Node) string {
	if n.Enum != nil {
		return n.Want()
	}
	return articles.Replace(" " + n.Want())
}

var articles = strings.NewReplacer(" a ", " ", " an ", " ")

// markdown keeps text as text inside a table's cell.
func markdown(text string) string { return markdownEscapes.Replace(strings.TrimSpace(text)) }

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "](", `]\(`, "<", "&lt;", "&", "&amp;", "\r\n", "<br>", "\n", "<br>", "\r", "<br>",
)
