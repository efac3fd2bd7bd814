package research_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/research"
)

func search(t *testing.T, registry *tooltag.Registry, call args) research.SearchResults {
	t.Helper()
	return testkit.Succeeds[research.SearchResults](t, registry, "webSearch", call)
}

func TestWebSearch(t *testing.T) {
	instance := serve(t, routes{"/searx/search": searxng(
		"https://go.example/a", "https://go.example/a#again", "https://spam.example/", "https://WWW.Spam.Example.:8443/x",
		"https://notspam.example/", "magnet:?xt=1", "https://xn--bcher-kva.example/", "https://a.b.ads.example/",
	)})
	registry := local(t, research.Config{SearchURLs: []string{instance.URL + "/searx/"}})
	got := search(t, registry, args{"query": "a&b=c #d", "filters": args{
		"dateRange": "week", "sourceType": "academic", "excludeDomains": []string{"Spam.example", "https://bücher.example/x", "*.ads.example"},
	}})

	assert.Equal(t, []research.SearchResult{
		{Title: "Title 0", URL: "https://go.example/a", Snippet: "Snippet", Source: "go.example", PublishedDate: "2026-03-04T00:00:00", RelevanceScore: 1},
		{Title: "Title 4", URL: "https://notspam.example/", Snippet: "Snippet", Source: "notspam.example", RelevanceScore: 0.2},
	}, got.Results)
	assert.Equal(t, 2, got.TotalResults)
	assert.Equal(t, []string{"dateRange:week", "sourceType:academic", "excludeDomains:spam.example"}, got.Metadata.FiltersApplied[:3])
	assert.Equal(t, url.Values{
		"q": {"a&b=c #d"}, "format": {"json"}, "pageno": {"1"}, "categories": {"science"}, "time_range": {"week"},
	}, instance.requests()[0].Query())
}

func TestSearchPagesAndCaches(t *testing.T) {
	var urls []string
	for i := range 40 {
		urls = append(urls, fmt.Sprint("https://site.example/", i))
	}
	instance := serve(t, routes{"/search": searxng(urls...)})
	// An instance may be private even though pages may not.
	registry, start := testkit.Registry(t, research.New(research.Config{SearchURLs: []string{instance.URL}, Interval: 50 * time.Millisecond})), time.Now()
	assert.Len(t, search(t, registry, args{"query": "q", "maxResults": 15}).Results, 15)
	assert.GreaterOrEqual(t, time.Since(start), 49*time.Millisecond, "the second page waits its turn")
	assert.Len(t, search(t, registry, args{"query": " q "}).Results, 10)
	assert.Len(t, instance.requests(), 2)
	search(t, registry, args{"query": "q", "filters": args{"dateRange": "day"}})
	assert.Len(t, instance.requests(), 3)
}

func TestAQueryIsNotACommand(t *testing.T) {
	instance := serve(t, routes{"/search": searxng()})
	got := search(t, local(t, research.Config{SearchURLs: []string{instance.URL}}), args{"query": "!!g css !important\x1f:not <3 a<b"})
	assert.Empty(t, got.Results)
	assert.Equal(t, `"!!g" css "!important" ":not" "<3" a<b`, instance.requests()[0].Query().Get("q"))
}

func TestSearchFailures(t *testing.T) {
	for _, c := range []struct {
		handler   http.HandlerFunc
		code      tooltag.Code
		says      string
		retryable bool
	}{
		{status(403), research.CodeAccessDenied, "add json to search.formats", false},
		{status(429, "Retry-After", "7"), tooltag.CodeRateLimitExceeded, "429", true},
		{status(500), tooltag.CodeExecutionFailed, "500", true},
		{status(302, "Location", "/elsewhere"), tooltag.CodeExecutionFailed, "base URL", false},
		{html("<html>"), research.CodeInvalidContent, "JSON", false},
		{content("application/json", `{}`), research.CodeInvalidContent, "JSON", false},
		{content("application/json", `{"results":[],"unresponsive_engines":[["brave","CAPTCHA"]]}`), tooltag.CodeExecutionFailed, "CAPTCHA", true},
		{hangUp, tooltag.CodeNetworkError, "failed", true},
	} {
		t.Run(c.says, func(t *testing.T) {
			broken := serve(t, routes{"/search": c.handler})
			withSecrets := strings.Replace(broken.URL, "//", "//user:hunter2@", 1) + "?token=hunter2"
			err := testkit.Fails(t, local(t, research.Config{SearchURLs: []string{withSecrets}}), "webSearch", args{"query": "q"}, c.code)
			assert.Contains(t, err.Message, c.says)
			assert.NotContains(t, err.Message, "hunter2")
			assert.Equal(t, c.retryable, err.Retryable)

			working := serve(t, routes{"/search": searxng("https://go.example/")})
			registry := local(t, research.Config{SearchURLs: []string{broken.URL, working.URL}})
			assert.Len(t, search(t, registry, args{"query": "one"}).Results, 1)
			assert.Len(t, search(t, registry, args{"query": "two"}).Results, 1)
			assert.Len(t, broken.requests(), 2, "an instance that failed is tried last")
		})
	}
	slow := local(t, research.Config{SearchURLs: []string{serve(t, routes{"/search": hang}).URL}, Timeout: 20 * time.Millisecond})
	testkit.Fails(t, slow, "webSearch", args{"query": "q"}, tooltag.CodeTimeout)
	testkit.Fails(t, slow, "webSearch", args{"query": " "}, tooltag.CodeValidationFailed)
	testkit.Fails(t, slow, "webSearch", args{"query": "q", "filters": args{"excludeDomains": []string{"a.example, b.example"}}}, tooltag.CodeValidationFailed)
	for _, urls := range [][]string{nil, {""}, {"no scheme"}} {
		err := testkit.Fails(t, local(t, research.Config{SearchURLs: urls}), "webSearch", args{"query": "q"}, research.CodeNotConfigured)
		assert.Contains(t, err.Message, "SearchURLs")
	}
}

// intranet stands for a search service of one's own.
type intranet struct{ asked int }

func (s *intranet) Search(_ context.Context, query research.Query) ([]research.Hit, error) {
	s.asked++
	return []research.Hit{{Title: "About " + query.Text, URL: "https://wiki.example/holidays"}}, nil
}

func ExampleSearcher() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(research.New(research.Config{Searcher: &intranet{}})); err != nil {
		log.Fatal(err)
	}
	found, err := tooltag.As[research.SearchResults](registry.Invoke(context.Background(), "webSearch", `{"query":"holidays"}`))
	fmt.Println(found.Results[0].Title, found.Results[0].Source, err)
	// Output: About holidays wiki.example <nil>
}

func TestTheCacheExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := &intranet{}
		registry := local(t, research.Config{Searcher: service})
		for _, want := range []int{1, 1, 2} {
			search(t, registry, args{"query": "q"})
			require.Equal(t, want, service.asked)
			time.Sleep(6 * time.Minute)
		}
	})
}
