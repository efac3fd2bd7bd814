package research

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/web"
)

// A Searcher is a search service. It must be safe for concurrent use.
// webSearch caches its hits, and removes repeats and excluded domains.
type Searcher interface {
	// Search returns a page of hits, best first, and none when there are no more pages.
	Search(ctx context.Context, query Query) ([]Hit, error)
}

// A Query is what a [Searcher] is asked.
type Query struct {
	Text       string
	DateRange  string // "day", "week", "month", "year" or "any"
	SourceType string // "news", "academic", "documentation" or "all"
	Page       int    // from 1
}

// A Hit is a page that a [Searcher] found.
type Hit struct {
	Title, URL, Snippet string
	PublishedDate       string  // ISO 8601, or empty
	Score               float64 // on any scale, higher being better; with 0, the rank is used
}

// SearchArgs are the arguments of webSearch.
type SearchArgs struct {
	_          struct{}      `tool:"Searches the web and returns titles, URLs and snippets. Read a result with readUrl before relying on it." category:"research" hints:"readonly"`
	Query      string        `json:"query" param:"string: What to search for" validate:"min=1,max=1000"`
	MaxResults int           `json:"maxResults" param:"integer: Most results to return" default:"10" validate:"min=1,max=20"`
	Filters    SearchFilters `json:"filters,omitzero" param:"object: Ways to narrow the search"`
}

// SearchFilters narrow a search.
type SearchFilters struct {
	DateRange      string   `json:"dateRange" param:"string: How recent results must be" enum:"day,week,month,year,any" default:"any"`
	SourceType     string   `json:"sourceType" param:"string: The kind of source" enum:"all,news,academic,documentation" default:"all"`
	ExcludeDomains []string `json:"excludeDomains,omitempty" param:"string[]: Domains to leave out, with their subdomains" validate:"max=100"`
}

// SearchResults is the result of webSearch.
type SearchResults struct {
	Success      bool           `json:"success" param:"boolean: Always true; a failure is an error"`
	Results      []SearchResult `json:"results" param:"object[]: The results, best first"`
	TotalResults int            `json:"totalResults" param:"integer: How many results there are in this list"`
	Metadata     SearchMetadata `json:"metadata" param:"object: About this search"`
}

// A SearchResult is one page found.
type SearchResult struct {
	Title          string  `json:"title"`
	URL            string  `json:"url"`
	Snippet        string  `json:"snippet"`
	Source         string  `json:"source" param:"string: The page's domain"`
	PublishedDate  string  `json:"publishedDate,omitempty"`
	RelevanceScore float64 `json:"relevanceScore" param:"number: From 0 to 1, relative to the best result"`
}

// SearchMetadata describes a call of webSearch.
type SearchMetadata struct {
	Query          string   `json:"query"`
	SearchTimeMs   int64    `json:"searchTimeMs"`
	FiltersApplied []string `json:"filtersApplied" param:"string[]: Each as name:value"`
}

const (
	maxSearchPages = 3
	fullPage       = 10 // a page with fewer hits is taken to be the last
)

// WebSearch searches the web.
func (r *Researcher) WebSearch(ctx context.Context, in SearchArgs) (SearchResults, error) {
	start := time.Now()
	query := Query{
		Text:       strings.Join(strings.Fields(in.Query), " "),
		DateRange:  cmp.Or(in.Filters.DateRange, "any"),
		SourceType: cmp.Or(in.Filters.SourceType, "all"),
	}
	if query.Text == "" {
		return SearchResults{}, fail.Argument("/query", "must not be blank")
	}
	excluded, err := domains(in.Filters.ExcludeDomains)
	if err != nil {
		return SearchResults{}, err
	}

	var results []SearchResult
	seen := map[string]bool{}
	for query.Page = 1; query.Page <= maxSearchPages && len(results) < in.MaxResults; query.Page++ {
		hits, err := web.Cached(ctx, r.cache, fmt.Sprintf("%#v", query), func() ([]Hit, error) { return r.searcher.Search(ctx, query) })
		if err != nil && len(results) == 0 {
			return SearchResults{}, err
		}
		for _, hit := range hits {
			u, err := web.ParseURL(hit.URL)
			if err != nil || seen[u.String()] || within(web.Host(u), excluded) {
				continue
			}
			seen[u.String()] = true
			results = append(results, SearchResult{
				Title:          fmt.Sprintf("%.300s", hit.Title),
				URL:            hit.URL,
				Snippet:        fmt.Sprintf("%.1000s", hit.Snippet),
				Source:         web.Host(u),
				PublishedDate:  hit.PublishedDate,
				RelevanceScore: cmp.Or(max(hit.Score, 0), 1/float64(len(results)+1)),
			})
		}
		if len(hits) < fullPage {
			break
		}
	}
	results = results[:min(len(results), in.MaxResults)]
	scaleRelevance(results)
	return SearchResults{
		Success:      true,
		Results:      results,
		TotalResults: len(results),
		Metadata:     SearchMetadata{in.Query, time.Since(start).Milliseconds(), filtersApplied(query, excluded)},
	}, nil
}

func scaleRelevance(results []SearchResult) {
	var best float64
	for _, result := range results {
		best = max(best, result.RelevanceScore)
	}
	for i := range results {
		results[i].RelevanceScore = math.Round(results[i].RelevanceScore/best*100) / 100
	}
}

func filtersApplied(query Query, excluded []string) []string {
	var applied []string
	if query.DateRange != "any" {
		applied = append(applied, "dateRange:"+query.DateRange)
	}
	if query.SourceType != "all" {
		applied = append(applied, "sourceType:"+query.SourceType)
	}
	for _, domain := range excluded {
		applied = append(applied, "excludeDomains:"+domain)
	}
	return applied
}

// domains reads domains as people write them: in any case or script, after "*.", or as a URL.
func domains(written []string) ([]string, error) {
	var names []string
	for i, text := range written {
		if text = strings.TrimLeft(strings.TrimSpace(text), "*."); !strings.Contains(text, "://") {
			text = "//" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Hostname(), ",*") {
			return nil, fail.Argument(fmt.Sprintf("/filters/excludeDomains/%d", i), "must be one domain, such as example.com")
		}
		names = append(names, web.Host(u))
	}
	return names, nil
}

func within(host string, domains []string) bool {
	ascii := func(name string) string {
		name, _ = idna.ToASCII(name) // on an error, the labels that it could not convert stay as they are
		return "." + name
	}
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(ascii(host), ascii(domain)) })
}
