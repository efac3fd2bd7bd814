package page

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/go-shiori/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These limits keep the Markdown in proportion to the page.
const (
	maxIndents    = 10       // lists and quotations within each other
	maxLinkBytes  = 16 << 20 // of links made absolute; later ones stay as written
	maxEmptyCells = 16       // that spans and short rows add to a table, for each real cell
)

var (
	tableRow = regexp.MustCompile(`\n\| .*<br />.*`)
	breaks   = regexp.MustCompile(`(?:<br />\s*){2,}`)
)

func markdown(ctx context.Context, content *html.Node, from *url.URL) (string, error) {
	// The converter would remove these too, but is slow to join the text round them.
	prune(content, func(n *html.Node) bool {
		return slices.Contains([]atom.Atom{atom.Input, atom.Textarea, atom.Meta, atom.Link, atom.Script}, n.DataAtom)
	})
	(&preparer{base: from}).prepare(content, 0)
	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithHeaderPromotion(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
	convert.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // skips the rest
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	// To decide whether a bracket needs its escape, the library would search the rest of the line each time.
	convert.Register.UnEscaper(func(text []byte, i int) int {
		if text[i] == '[' || ctx.Err() != nil {
			return 1
		}
		return -1
	}, converter.PriorityEarly)
	text, err := convert.ConvertNode(content)
	if err != nil {
		return "", fmt.Errorf("converting the page: %w", err)
	}
	return string(tableRow.ReplaceAllFunc(text, func(row []byte) []byte { return breaks.ReplaceAll(row, []byte("<br />")) })), nil
}

// A preparer rewrites what Markdown cannot hold, or could hold only at a great size.
type preparer struct {
	base      *url.URL
	linkBytes int
}

func (p *preparer) prepare(n *html.Node, indents int) {
	switch n.Data {
	case "a":
		p.resolve(n, "href")
	case "img":
		p.resolve(n, "src")
	case "sup": // or 10<sup>6</sup> would read 106
		if n.FirstChild != nil && n.FirstChild.Type == html.TextNode {
			n.FirstChild.Data = "^" + n.FirstChild.Data
		}
	case "summary": // or it would run into the text that it folds away
		rename(n, atom.Div)
	case "pre": // one sample in two languages would run together
		for code := range n.ChildNodes() {
			if before := code.PrevSibling; code.DataAtom == atom.Code && before != nil && before.DataAtom == atom.Code &&
				dom.ClassName(code) != dom.ClassName(before) && strings.Contains(dom.ClassName(code), "language-") {
				n.InsertBefore(dom.CreateTextNode("\n\n"), code)
			}
		}
	case "ul", "ol", "blockquote":
		if indents++; indents > maxIndents {
			rename(n, atom.Div)
		}
	case "li":
		if indents > maxIndents {
			rename(n, atom.Div)
		}
	case "table":
		prepareTable(n)
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			p.prepare(child, indents)
		}
	}
}

// resolve makes a link absolute, and drops one that cannot be followed to another page.
func (p *preparer) resolve(n *html.Node, attribute string) {
	if p.linkBytes > maxLinkBytes {
		return
	}
	written := strings.TrimSpace(dom.GetAttribute(n, attribute))
	target, err := p.base.Parse(written)
	if err != nil || written == "" || written[0] == '#' || !slices.Contains([]string{"http", "https", "mailto"}, target.Scheme) {
		dom.RemoveAttribute(n, attribute)
		return
	}
	absolute := target.String()
	p.linkBytes += len(absolute)
	dom.SetAttribute(n, attribute, absolute)
}

// prepareTable turns a table into plain blocks if it only lays out a page, or if its grid would be
// mostly empty. In any other, it flattens the lists for which a cell has no room.
func prepareTable(t *html.Node) {
	var rows []*html.Node
	for child := range t.ChildNodes() {
		for row := range child.ChildNodes() {
			if row.DataAtom == atom.Tr {
				rows = append(rows, row)
			}
		}
	}
	if holdsBlocks(t) || dom.GetAttribute(t, "role") == "presentation" || !boundSpans(rows) {
		for _, row := range rows {
			for _, cell := range dom.Children(row) {
				rename(cell, atom.Div)
			}
			rename(row, atom.Div)
		}
		rename(t, atom.Div)
		return
	}
	for n := range t.Descendants() {
		if slices.Contains([]atom.Atom{atom.Ul, atom.Ol, atom.Li, atom.Blockquote, atom.Hr}, n.DataAtom) {
			rename(n, atom.Div)
		}
	}
}

func holdsBlocks(t *html.Node) bool {
	for n := range t.Descendants() {
		if n.DataAtom == atom.Table || n.DataAtom == atom.Pre || headingLevel(n) > 0 {
			return true
		}
	}
	return false
}

// boundSpans cuts spans to what a browser would show, and reports whether the grid is then worth drawing.
func boundSpans(rows []*html.Node) bool {
	var cells, widest int
	widths := make([]int, len(rows)+1) // of each row, as a difference from the row before
	width := 0
	for y, row := range rows {
		for _, cell := range dom.Children(row) {
			columns := boundSpan(cell, "colspan", 1000)
			widths[y] += columns
			widths[y+boundSpan(cell, "rowspan", len(rows)-y)] -= columns
			cells++
		}
		width += widths[y]
		widest = max(widest, width)
	}
	return widest*len(rows) <= cells*(1+maxEmptyCells)
}

func boundSpan(cell *html.Node, attribute string, most int) int {
	if !dom.HasAttribute(cell, attribute) {
		return 1
	}
	span, _ := strconv.Atoi(dom.GetAttribute(cell, attribute))
	span = min(max(span, 1), most)
	dom.SetAttribute(cell, attribute, strconv.Itoa(span))
	return span
}
