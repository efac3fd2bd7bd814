package page

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/andybalholm/cascadia"
	"github.com/go-shiori/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The cost of readability grows with the size of a page times its depth. Past this
// product, which an ordinary page reaches at about 500 KB, the page's own structure decides.
const maxReadabilityCost = 12_000_000

// With less prose than this, readability relaxes its rules until it has taken the menus too.
const minReadabilityProse = 500

var (
	hiddenStyle = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
	furniture   = regexp.MustCompile(`(?i)^(nav|navbar|navigation|navheader|navfooter|sidebar|sphinxsidebar|breadcrumbs?|toc|` +
		`footer|site-footer|site-header|cookie-banner|cookie-consent|ad|ads|advert|advertisement)$`)
	keywordsTag = cascadia.MustCompile(`meta[name="keywords" i]`)
	mainParts   = []cascadia.Selector{cascadia.MustCompile(`main, [role="main"]`), cascadia.MustCompile("article"), cascadia.MustCompile("body")}
)

func readHTML(ctx context.Context, text []byte, base *url.URL, mode Mode) (Page, error) {
	doc, err := parse(ctx, text)
	if err != nil {
		return Page{}, err
	}
	if href := dom.QuerySelector(doc, "head base[href]"); href != nil {
		if declared, err := base.Parse(dom.GetAttribute(href, "href")); err == nil {
			base = declared
		}
	}
	prune(doc, isNoise)

	// Readability finds the metadata too. Where its choice of content is not wanted, the head will do.
	source := doc
	if readabilityCost(doc, 1) > maxReadabilityCost {
		source = dom.QuerySelector(doc, "head")
	}
	if err := ctx.Err(); err != nil { // readability cannot be stopped once it starts
		return Page{}, err
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of a code block
	article, err := parser.ParseDocument(source, nil)
	if err != nil {
		return Page{}, fmt.Errorf("reading the page: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return Page{}, err
	}
	page := describe(doc, article)

	content := doc
	if mode != Whole {
		prune(doc, isHidden)
		content = mainElement(doc)
		picked := article.Node != nil && source == doc && measure(content).prose >= minReadabilityProse
		if picked && (mode == Article || mode == Auto && keepsEnough(article.Node, content)) {
			content = withHeadline(article.Node, dom.QuerySelector(content, "h1"))
		}
	}
	page.Text, err = markdown(ctx, content, base)
	return page, err
}

func describe(doc *html.Node, article readability.Article) Page {
	short := func(text string) string { return fmt.Sprintf("%.500s", squeeze(text)) }
	page := Page{
		Title:       short(title(doc, article.Title())),
		Author:      short(article.Byline()),
		Description: short(article.Excerpt()),
		Published:   timestamp(article.PublishedTime()),
		Modified:    timestamp(article.ModifiedTime()),
	}
	if tag := keywordsTag.MatchFirst(doc); tag != nil {
		for word := range strings.SplitSeq(short(dom.GetAttribute(tag, "content")), ",") {
			if word = strings.TrimSpace(word); word != "" {
				page.Keywords = append(page.Keywords, word)
			}
		}
	}
	return page
}

// title accepts a shortened title only if the headline agrees: readability cuts at any colon or dash.
func title(doc *html.Node, guess string) string {
	text := func(selector string) string {
		if n := dom.QuerySelector(doc, selector); n != nil {
			return squeeze(dom.TextContent(n))
		}
		return ""
	}
	if declared := text("title"); strings.Contains(declared, guess) && text("h1") != guess {
		return declared
	}
	return guess
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// prune removes the elements below n that are unwanted.
func prune(n *html.Node, unwanted func(*html.Node) bool) {
	for child := n.FirstChild; child != nil; {
		next := child.NextSibling
		if child.Type == html.CommentNode || child.Type == html.ElementNode && unwanted(child) {
			n.RemoveChild(child)
		} else {
			prune(child, unwanted)
		}
		child = next
	}
	joinText(n)
}

// joinText merges the texts that a removal left side by side, which the converter would do in quadratic time.
func joinText(n *html.Node) {
	isText := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode }
	for first := range n.ChildNodes() {
		if !isText(first) || !isText(first.NextSibling) {
			continue
		}
		run := []string{first.Data}
		for isText(first.NextSibling) {
			run = append(run, first.NextSibling.Data)
			n.RemoveChild(first.NextSibling)
		}
		first.Data = strings.Join(run, "")
	}
}

// isNoise holds for what no mode shows.
func isNoise(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Style, atom.Svg, atom.Template, atom.Iframe, atom.Noscript:
		return true
	case atom.Button: // to copy the code
		return n.Parent.DataAtom == atom.Pre
	case atom.Script:
		return dom.GetAttribute(n, "type") != "application/ld+json"
	case atom.A: // the mark that links to a heading
		return strings.HasPrefix(dom.GetAttribute(n, "href"), "#") && slices.Contains([]string{"#", "¶", "§", "🔗"}, squeeze(dom.TextContent(n)))
	}
	return false
}

func isHidden(n *html.Node) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body {
		return false // hidden only until a script has run
	}
	return dom.HasAttribute(n, "hidden") && dom.GetAttribute(n, "hidden") != "until-found" ||
		hiddenStyle.MatchString(dom.GetAttribute(n, "style"))
}

func readabilityCost(n *html.Node, depth int) int {
	cost := depth * (len(n.Data) + 40)
	for child := range n.ChildNodes() {
		cost += readabilityCost(child, depth+1)
	}
	return cost
}

// mainElement returns the element that the page marks as its content, with its navigation removed.
func mainElement(doc *html.Node) *html.Node {
	main, whole := doc, measure(doc)
	for _, part := range mainParts {
		// One article among several, or a small one in a corner, is not the page.
		if found := part.MatchAll(doc); len(found) == 1 && measure(found[0]).prose*5 >= whole.prose {
			main = found[0]
			break
		}
	}
	prose := measure(main).prose
	unwanted := map[*html.Node]bool{}
	measureEach(main, false, func(n *html.Node, s size) {
		// A name can mislead, as when "sidebar" is the class of the wrapper round everything.
		if s.blocks == 0 && s.prose*2 <= prose && isFurniture(n) {
			unwanted[n] = true
		}
	})
	prune(main, func(n *html.Node) bool { return unwanted[n] })
	return main
}

func isFurniture(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Button, atom.Select, atom.Dialog:
		return n.Parent == nil || headingLevel(n.Parent) == 0
	case atom.Header, atom.Footer, atom.Aside: // inside the content, these hold its title and notes
		for ancestor := range n.Ancestors() {
			if ancestor.DataAtom == atom.Main || ancestor.DataAtom == atom.Article || ancestor.DataAtom == atom.Section {
				return false
			}
		}
		return true
	case atom.Div, atom.Ul, atom.Table:
		return slices.Contains([]string{"navigation", "banner", "contentinfo", "search", "complementary"}, dom.GetAttribute(n, "role")) ||
			slices.ContainsFunc(strings.Fields(dom.ClassName(n)+" "+dom.ID(n)), furniture.MatchString)
	}
	return false
}

func headingLevel(n *html.Node) int {
	return 1 + slices.Index([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, n.DataAtom)
}

// A size counts what a reader would miss.
type size struct {
	prose            int // bytes of text outside links
	blocks           int // of code
	cells, subtitles int
}

func measure(n *html.Node) size { return measureEach(n, false, func(*html.Node, size) {}) }

// measureEach returns the size of n, and shows visit the size of each element on the way.
func measureEach(n *html.Node, inLink bool, visit func(*html.Node, size)) (s size) {
	if n.Type == html.TextNode {
		if !inLink {
			s.prose = len(strings.TrimSpace(n.Data))
		}
		return s
	}
	switch n.Data {
	case "script":
		return s
	case "pre":
		s.blocks++
	case "td":
		s.cells++
	case "h2", "h3", "h4":
		s.subtitles++
	}
	for child := range n.ChildNodes() {
		c := measureEach(child, inLink || n.Data == "a", visit)
		s = size{s.prose + c.prose, s.blocks + c.blocks, s.cells + c.cells, s.subtitles + c.subtitles}
	}
	visit(n, s)
	return s
}

// keepsEnough guards against readability's habit of taking one section of a manual for the whole of it.
func keepsEnough(article, main *html.Node) bool {
	kept, all := measure(article), measure(main)
	return kept.blocks >= all.blocks && kept.cells >= all.cells && kept.subtitles >= all.subtitles && kept.prose*10 >= all.prose*8
}

// withHeadline gives an article back its headline, which readability removes or demotes.
func withHeadline(article, headline *html.Node) *html.Node {
	if headline == nil {
		return article
	}
	copied := dom.QuerySelector(article, "h2")
	if copied != nil && squeeze(dom.TextContent(copied)) == squeeze(dom.TextContent(headline)) {
		rename(copied, atom.H1)
	} else {
		article.InsertBefore(dom.Clone(headline, true), article.FirstChild)
	}
	return article
}

func rename(n *html.Node, to atom.Atom) { n.DataAtom, n.Data = to, to.String() }
