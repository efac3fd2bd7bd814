package research_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/research"
)

func read(t *testing.T, registry *tooltag.Registry, call args) research.Page {
	t.Helper()
	return testkit.Succeeds[research.Page](t, registry, "readUrl", call)
}

func readOne(t *testing.T, handler http.HandlerFunc) research.Page {
	t.Helper()
	return read(t, local(t, research.Config{}), args{"url": serve(t, routes{"/": handler}).URL, "maxLength": 50000})
}

var prose = "<p>" + strings.Repeat("Tides rise and fall twice a day, pulled by the moon, and sailors plan around them. ", 4) + "</p>"

var guide = `<!doctype html><html><head><title>Tides</title><meta name="author" content="Ada">
<meta name="description" content="All about tides"><meta name="Keywords" content="sea, moon">
<meta property="article:published_time" content="2026-01-02T03:04:05Z"><style>p{}</style></head><body>
<header><a href="/">Site banner</a></header><nav><a href="/shop">Shop menu</a></nav>
<main><h1>Tides</h1>` + prose + `<p hidden>Hidden text</p><script>track()</script>
<h2>Tables<a href="#tables">¶</a></h2>` + prose + `
<table><tr><th>Port</th><th>Range</th></tr><tr><td>Brest</td><td><ul><li>7 m</li><li>3 m</li></ul></td></tr></table>
<h2>Code</h2><p>See <a href="../api?v=1">the API</a> for 10<sup>6</sup> more.</p>
<pre><code class="language-python"># not a heading
if a &lt; b:
    pass</code></pre></main><footer>Copyright footer</footer></body></html>`

func TestReadURL(t *testing.T) {
	server := serve(t, routes{"/old": status(301, "Location", "/docs/tides"), "/docs/tides": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Last-Modified", "Tue, 03 Feb 2026 10:00:00 GMT")
		html(guide)(w, r)
	}})
	registry := local(t, research.Config{})
	for _, kind := range []string{"auto", "article", "documentation"} {
		t.Run(kind, func(t *testing.T) {
			got := read(t, registry, args{"url": server.URL + "/old#top", "contentType": kind})
			assert.Equal(t, server.URL+"/docs/tides", got.URL)
			assert.Equal(t, "Tides", got.Title)
			assert.Equal(t, &research.PageMetadata{
				Author: "Ada", PublishedDate: "2026-01-02T03:04:05Z", LastModified: "2026-02-03T10:00:00Z",
				Description: "All about tides", Keywords: []string{"sea", "moon"}, Source: "127.0.0.1",
			}, got.Metadata)
			assert.Contains(t, got.Content.Full, "| Port | Range |\n|---|---|\n| Brest | 7 m<br />3 m |")
			assert.Contains(t, got.Content.Full, "```python\n# not a heading\nif a < b:\n    pass\n```")
			assert.Contains(t, got.Content.Full, "[the API]("+server.URL+"/api?v=1) for 10^6 more")
			assert.NotRegexp(t, "banner|Shop|Copyright|Hidden|track|¶", got.Content.Full)
			var headings []string
			for _, section := range got.Content.Sections {
				headings = append(headings, fmt.Sprint(section.Level, section.Heading))
			}
			assert.Equal(t, []string{"1Tides", "2Tables", "2Code"}, headings)
			assert.Equal(t, research.PageStats{TotalCharacters: len(got.Content.Full), SectionsFound: 3}, got.Stats)
		})
	}
	whole := read(t, registry, args{"url": server.URL + "/docs/tides", "extractMainContent": false, "extractSections": false, "includeMetadata": false})
	assert.Regexp(t, "(?s)banner.*Shop.*Brest.*Copyright", whole.Content.Full)
	assert.Empty(t, whole.Content.Sections)
	assert.Nil(t, whole.Metadata)
}

func TestTitle(t *testing.T) {
	const manual = "Structures (libffi: the portable foreign function interface library)"
	assert.Equal(t, manual, readOne(t, html("<title>"+manual+"</title>"+prose)).Title)
	const headline = "How the tides rise and fall"
	assert.Equal(t, headline, readOne(t, html("<title>"+headline+" | News</title><h1>"+headline+"</h1>"+prose)).Title)
}

func TestSamplesInOneBlockStayApart(t *testing.T) {
	got := readOne(t, html(`<pre><code class="language-js cjs">a()</code><code class="language-js mjs">b()</code><button>copy</button></pre>`))
	assert.Equal(t, "```js\na()\n\nb()\n```", got.Content.Full)
}

func TestEncodings(t *testing.T) {
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	padding := strings.Repeat("ascii ", 300)
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=ISO-8859-1", encode(charmap.ISO8859_1, "<p>café"), "café"},
		{"text/html", encode(japanese.ShiftJIS, `<meta charset="shift_jis"><p>日本語`), "日本語"},
		{"text/html", encode(charmap.KOI8R, `<meta http-equiv="Content-Type" content="text/html; charset=koi8-r"><p>привет`), "привет"},
		{"text/plain", encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "héllo"), "héllo"},
		{"TEXT/Plain; charset=utf-8", "\uFEFFa <b> *c*\r\n", "a <b> *c*\r\n"},
		{"text/html", "<p>" + padding + "café", padding + "café"},
		{"text/html", "<!--" + padding + `--><meta charset="utf-8"><p>привет`, "привет"},
		{"application/json", `{"a":"` + padding + `é","n":9007199254740993}`, `{"a":"` + padding + `é","n":9007199254740993}`},
		{"application/problem+json", `{}`, `{}`},
		{"", "<html><p>sniffed", "sniffed"},
	} {
		assert.Equal(t, c.want, readOne(t, content(c.contentType, c.body)).Content.Full, c.contentType)
	}
}

func TestAShortPageLosesItsMenus(t *testing.T) {
	server := serve(t, routes{"/": html(`<nav>Home</nav><div class="menu">Shop</div>
		<main><h1>Hours</h1><details><summary>Sundays</summary>Closed all day</details></main><footer>Legal</footer>`)})
	for _, kind := range []string{"auto", "article", "documentation"} {
		got := read(t, local(t, research.Config{}), args{"url": server.URL, "contentType": kind})
		assert.Equal(t, "# Hours\n\nSundays\n\nClosed all day", got.Content.Full, kind)
	}
}

func TestPartsMakeTheWhole(t *testing.T) {
	var text string
	server := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) { content("text/markdown", text)(w, r) }})
	rapid.Check(t, func(rt *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\n\n", "\n# Title\n", "\n```\n", strings.Repeat("word ", 90), strings.Repeat("語😀", 400)})
		text = "start" + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(rt, "pieces"), "")
		tools, before := research.New(research.Config{AllowPrivate: true, Interval: -1}), len(server.requests())
		in := research.ReadArgs{URL: server.URL, MaxLength: rapid.IntRange(1000, 2000).Draw(rt, "length"), ExtractSections: true}
		var joined string
		for more := true; more; {
			part, err := tools.ReadURL(rt.Context(), in)
			require.NoError(rt, err)
			require.True(rt, utf8.ValidString(part.Content.Full))
			require.LessOrEqual(rt, utf8.RuneCountInString(part.Content.Full), in.MaxLength)
			for _, section := range part.Content.Sections {
				require.Contains(rt, part.Content.Full, section.Content)
			}
			joined, more, in.Offset = joined+part.Content.Full, part.Stats.Truncated, part.Stats.NextOffset
		}
		require.Equal(rt, text, joined)
		require.Len(rt, server.requests(), before+2, "robots.txt and the page, once each")
	})
}

func TestTheRegistryNeverCutsAPart(t *testing.T) {
	got := readOne(t, html("<h1>語</h1>"+strings.Repeat("<p>"+strings.Repeat("語", 500), 200)))
	assert.True(t, got.Stats.Truncated)
	assert.Equal(t, utf8.RuneCountInString(got.Content.Full), got.Stats.NextOffset)
}

func TestReadFailures(t *testing.T) {
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	_, _ = zipper.Write(bytes.Repeat([]byte("a"), 2<<20))
	require.NoError(t, zipper.Close())
	coded := func(coding, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			html(body)(w, r)
		}
	}
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		code    tooltag.Code
	}{
		"404":             {status(404), research.CodeURLNotFound},
		"410":             {status(410), research.CodeURLNotFound},
		"401":             {status(401), research.CodeAccessDenied},
		"403":             {status(403), research.CodeAccessDenied},
		"429":             {status(429), research.CodeBlocked},
		"500":             {status(500), tooltag.CodeExecutionFailed},
		"redirect loop":   {status(302, "Location", "/"), research.CodeBlocked},
		"redirect scheme": {status(302, "Location", "about:blank"), research.CodeBlocked},
		"hang up":         {hangUp, tooltag.CodeNetworkError},
		"cut off":         {status(200, "Content-Length", "500"), tooltag.CodeNetworkError},
		"pdf":             {content("application/pdf", "%PDF-1.7"), research.CodeUnsupportedType},
		"binary":          {html("\x00\x01\x02"), research.CodeInvalidContent},
		"empty":           {html(""), research.CodeInvalidContent},
		"only script":     {html("<div id=app></div><script>run()</script>"), research.CodeInvalidContent},
		"declared large":  {status(200, "Content-Length", "2000000"), research.CodeInvalidContent},
		"gzip bomb":       {coded("gzip", bomb.String()), research.CodeInvalidContent},
		"unasked coding":  {coded("br", "xyz"), research.CodeInvalidContent},
		"deep":            {html(strings.Repeat("<div>", 5000) + "x"), research.CodeInvalidContent},
		"tree bomb":       {html("<p>" + unclosed.String() + strings.Repeat("<p>x", 50000)), research.CodeInvalidContent},
	} {
		t.Run(name, func(t *testing.T) {
			registry := local(t, research.Config{MaxPageBytes: 1 << 20})
			testkit.Fails(t, registry, "readUrl", args{"url": serve(t, routes{"/": c.handler}).URL}, c.code)
		})
	}

	server := serve(t, routes{"/": html("text"), "/busy": status(429, "Retry-After", "7"), "/hang": hang, "/drip": func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		hang(w, r)
	}})
	for _, path := range []string{"/hang", "/drip"} {
		testkit.Fails(t, local(t, research.Config{Timeout: 50 * time.Millisecond}), "readUrl", args{"url": server.URL + path}, tooltag.CodeTimeout)
	}
	registry := local(t, research.Config{})
	assert.Equal(t, 7*time.Second, testkit.Fails(t, registry, "readUrl", args{"url": server.URL + "/busy"}, research.CodeBlocked).RetryAfter)
	testkit.Fails(t, registry, "readUrl", args{"url": strings.Replace(server.URL, "//", "//me:pw@", 1)}, research.CodeBlocked)
	testkit.Fails(t, registry, "readUrl", args{"url": server.URL, "offset": 4}, tooltag.CodeValidationFailed)
	for _, link := range []string{"no url", "http://", "file://" + t.TempDir(), strings.Replace(server.URL, "http", "ftp", 1)} {
		testkit.Fails(t, registry, "readUrl", args{"url": link}, tooltag.CodeValidationFailed)
	}
}

func TestMarkdownStaysInProportion(t *testing.T) {
	for name, body := range map[string]string{
		"spans":      `<table><tr><td colspan=99999999 rowspan=99999999>first</td></tr><tr><td>last</td></tr></table>`,
		"ragged":     "<table><tr><td>first" + strings.Repeat("<td>a", 500) + strings.Repeat("<tr><td>b", 500) + "<tr><td>last</table>",
		"quotations": strings.Repeat("<blockquote>", 300) + "first" + strings.Repeat("<p>a line", 300) + "<p>last",
		"lists":      strings.Repeat("<ul><li>", 150) + "first" + strings.Repeat("<p>a line", 300) + "<p>last",
		"form":       "<p>first" + strings.Repeat("a<input>b<!---->[", 3000) + "last",
		"data image": `<p>first<img src="data:image/png;base64,` + strings.Repeat("A", 60000) + `">last`,
	} {
		got := readOne(t, html(body))
		assert.Less(t, got.Stats.TotalCharacters, 5*len(body), name)
		assert.Regexp(t, "(?s)first.*last", got.Content.Full, name)
	}
}

func TestLoopbackIsRefusedByDefault(t *testing.T) {
	server := serve(t, routes{"/": html("secret")})
	registry := testkit.Registry(t, research.New(research.Config{}))
	for _, host := range []string{"127.0.0.1", "[::ffff:127.0.0.1]"} {
		err := testkit.Fails(t, registry, "readUrl", args{"url": strings.Replace(server.URL, "127.0.0.1", host, 1)}, research.CodeBlocked)
		assert.Contains(t, err.Message, "AllowPrivate")
	}
	assert.Empty(t, server.requests())
}

func TestRobots(t *testing.T) {
	rules := "\uFEFFDisallow: /stray\r\nUser-agent: other\r\nDisallow: /\r\n\r\nUser-agent: * # all\r\nCrawl-delay: soon\r\n" +
		"Disallow: /private\r\nAllow: /private/open\r\nDisallow: /*.pdf$\r\nDisallow: /$\r\nDisallow: /caf%C3%A9\r\nDisallow: /*?key=\r\n"
	pages := routes{"/robots.txt": content("text/plain", rules), "/hop": status(302, "Location", "/private/x")}
	allowed := []string{"/stray", "/private/open", "/a.pdf.html", "/folder/"}
	for _, path := range allowed {
		pages[path] = html("text")
	}
	server, registry := serve(t, pages), local(t, research.Config{})
	for _, path := range []string{"/private/x", "/%70rivate/x", "/a/../private/x", "/a.pdf", "", "/café", "/folder/?key=1", "/hop"} {
		err := testkit.Fails(t, registry, "readUrl", args{"url": server.URL + path}, research.CodeBlocked)
		assert.Contains(t, err.Message, "robots.txt", path)
	}
	assert.Len(t, server.requests(), 2, "robots.txt and /hop")
	for _, path := range allowed {
		assert.Equal(t, "text", read(t, registry, args{"url": server.URL + path}).Content.Full)
	}
	testkit.Fails(t, local(t, research.Config{UserAgent: "Other/1.0"}), "readUrl", args{"url": server.URL + "/stray"}, research.CodeBlocked)

	down := serve(t, routes{"/robots.txt": status(503), "/": html("text")})
	assert.True(t, testkit.Fails(t, registry, "readUrl", args{"url": down.URL}, research.CodeBlocked).Retryable)
}

func TestAHostIsPaced(t *testing.T) {
	for _, c := range []struct {
		robots   string
		interval time.Duration
	}{{"", time.Hour}, {"User-agent: *\nCrawl-delay: 3600", -1}} {
		server := serve(t, routes{"/robots.txt": content("text/plain", c.robots), "/a": html("a"), "/b": html("b")})
		registry := local(t, research.Config{Interval: c.interval})
		read(t, registry, args{"url": server.URL + "/a"})
		err := testkit.Fails(t, registry, "readUrl", args{"url": server.URL + "/b"}, research.CodeBlocked)
		assert.Greater(t, err.RetryAfter, 50*time.Minute)
	}
}
