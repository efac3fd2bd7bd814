package research_test

import (
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-shiori/dom"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	xhtml "golang.org/x/net/html"

	"github.com/tooltag/tooltag/tools/research"
)

// installedPages returns a few documentation pages from each of several installed packages.
func installedPages() []string {
	patterns := []string{filepath.Join(build.Default.GOROOT, "doc", "*.html")}
	for _, pattern := range []string{"nodejs/api/[pqu]*", "valgrind/html/[cm]*-manual", "libxslt1-dev/html/[FAx]*", "libffi8/html/[ST]*", "*/*"} {
		patterns = append(patterns, "/usr/share/doc/"+pattern+".html")
	}
	if npm, err := exec.LookPath("npm"); err == nil {
		npm, _ = filepath.EvalSymlinks(npm)
		patterns = append(patterns, filepath.Join(npm, "../../docs/output/configuring-npm/*.html"), filepath.Join(npm, "../../docs/output/using-npm/*.html"))
	}
	if root, err := exec.Command("rustc", "--print", "sysroot").Output(); err == nil {
		for _, pattern := range []string{"book/ch0[38]-02*", "std/cell/struct.*", "cargo/reference/pro*"} {
			patterns = append(patterns, filepath.Join(strings.TrimSpace(string(root)), "share/doc/rust/html", pattern+".html"))
		}
	}
	each, largest := 3, int64(120<<10)
	if os.Getenv("TOOLTAG_LONG") != "" {
		each, largest = 30, 2<<20
	}
	var pages []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		taken := 0
		for _, path := range found {
			if info, err := os.Stat(path); err == nil && info.Size() > 4<<10 && info.Size() < largest && taken < each {
				pages, taken = append(pages, path), taken+1
			}
		}
	}
	return pages
}

var notLetters = regexp.MustCompile(`\]\([^)]*\)|&[lg]t;|<br />|[^A-Za-z]+?`)

// kept counts the elements whose letters are in the Markdown, in order, and returns the text of the others.
func kept(doc *xhtml.Node, selector, letters string) (count int, lost []string) {
	for _, element := range dom.QuerySelectorAll(doc, selector) {
		text := dom.TextContent(element)
		if strings.Contains(letters, notLetters.ReplaceAllString(text, "")) {
			count++
		} else {
			lost = append(lost, fmt.Sprintf("%.60q", strings.Join(strings.Fields(text), " ")))
		}
	}
	return count, lost
}

// Run with -v to see what each page lost.
func TestRealPages(t *testing.T) {
	pages := installedPages()
	if len(pages) < 20 {
		t.Skipf("only %d documentation pages are installed", len(pages))
	}
	tools := research.New(research.Config{AllowPrivate: true, Interval: -1})
	least := map[string]float64{"pre": 0.98, "p": 0.95, "td": 0.9, "h1,h2,h3,h4": 0.85}
	keptAll, lostAll := map[string]int{}, map[string]int{}
	for _, path := range pages {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		in := research.ReadArgs{URL: serve(t, routes{"/": html(string(source))}).URL, MaxLength: 50000, ExtractMainContent: true}
		var text string
		for more := true; more; {
			part, err := tools.ReadURL(t.Context(), in)
			require.NoError(t, err, path)
			text, more, in.Offset = text+part.Content.Full, part.Stats.Truncated, part.Stats.NextOffset
		}
		doc, err := xhtml.Parse(strings.NewReader(string(source)))
		require.NoError(t, err)
		dom.RemoveNodes(dom.QuerySelectorAll(doc, "button"), nil) // the word "copy" is no part of the code
		letters := notLetters.ReplaceAllString(text, "")
		for selector := range least {
			count, lost := kept(doc, selector, letters)
			keptAll[selector] += count
			if lostAll[selector] += len(lost); len(lost) > 0 {
				t.Logf("%s lost %d of %d %s: %v", filepath.Base(path), len(lost), count+len(lost), selector, lost[:min(len(lost), 3)])
			}
		}
	}
	for selector, share := range least {
		total := keptAll[selector] + lostAll[selector]
		t.Logf("%d pages: kept %d of %d %s", len(pages), keptAll[selector], total, selector)
		assert.GreaterOrEqual(t, float64(keptAll[selector]), share*float64(total), selector)
	}
}
