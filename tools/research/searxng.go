package research

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/web"
)

const (
	maxSearchBytes = 8 << 20
	restAfterError = time.Minute // for so long, an instance that failed is tried last
)

// searxCommand matches a word that SearXNG would take as an order, not search for:
// !engine, !!redirect, :language or <timeout.
var searxCommand = regexp.MustCompile(`^(!|:\pL|<\d+$)`)

// searXNG is the Searcher for the JSON API of a list of SearXNG instances.
type searXNG struct {
	cfg       Config
	client    *http.Client
	limiter   tooltag.Limiter
	instances []*instance
}

type instance struct {
	baseURL   string
	number    int // names it in errors, as its URL is the host's business
	restUntil atomic.Int64
}

func newSearXNG(cfg Config) *searXNG {
	s := &searXNG{cfg: cfg, client: web.NewClient(nil), limiter: tooltag.NewMemoryLimiter()}
	for i, baseURL := range cfg.SearchURLs {
		if strings.TrimSpace(baseURL) != "" { // as splitting an unset variable gives
			s.instances = append(s.instances, &instance{baseURL: baseURL, number: i + 1})
		}
	}
	return s
}

func (s *searXNG) Search(ctx context.Context, query Query) ([]Hit, error) {
	if len(s.instances) == 0 {
		return nil, fail.With(CodeNotConfigured, "no search service is set: put the base URL of a SearXNG instance in research.Config.SearchURLs, or set Searcher")
	}
	var fresh, resting []*instance
	for _, in := range s.instances {
		if time.Now().UnixNano() < in.restUntil.Load() {
			resting = append(resting, in)
		} else {
			fresh = append(fresh, in)
		}
	}
	var failure tooltag.ToolError
	var reasons []string
	for _, in := range slices.Concat(fresh, resting) {
		hits, err := s.ask(ctx, in, query)
		if err == nil {
			in.restUntil.Store(0)
			return hits, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		cause, ok := errors.AsType[*tooltag.ToolError](err)
		if !ok {
			cause = web.TimedOut()
		}
		in.restUntil.Store(time.Now().Add(max(restAfterError, cause.RetryAfter)).UnixNano())
		reasons = append(reasons, fmt.Sprintf("instance %d: %s", in.number, cause.Message))
		if failure.Code == "" || cause.Retryable && !failure.Retryable {
			failure = *cause
		}
	}
	failure.Message = "the search failed; " + strings.Join(reasons, "; ")
	return nil, &failure
}

func (s *searXNG) ask(ctx context.Context, in *instance, query Query) ([]Hit, error) {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timeout)
	defer cancel()
	u, err := searchURL(in.baseURL, query)
	if err != nil {
		return nil, fail.With(CodeNotConfigured, "its entry in SearchURLs %v", err)
	}
	wait, err := web.Pace(ctx, s.limiter, u.Host, s.cfg.Interval)
	if err != nil {
		return nil, err
	}
	if wait > 0 {
		return nil, fail.ForNow(tooltag.CodeRateLimitExceeded, wait, "too many searches are waiting")
	}
	resp, err := web.Get(ctx, s.client, u, s.cfg.UserAgent, "application/json")
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status == http.StatusForbidden:
		return nil, fail.With(CodeAccessDenied, "HTTP 403, which SearXNG answers while JSON is off: add json to search.formats in its settings.yml and restart it")
	case status == http.StatusUnauthorized:
		return nil, fail.With(CodeAccessDenied, "HTTP 401: put a user name and password in its entry in SearchURLs")
	case status == http.StatusTooManyRequests:
		return nil, fail.ForNow(tooltag.CodeRateLimitExceeded, web.RetryAfter(resp), "HTTP 429: it is limiting requests; see server.limiter in its settings.yml")
	case status >= 500:
		return nil, fail.ForNow(tooltag.CodeExecutionFailed, web.RetryAfter(resp), "HTTP %d", status)
	case status != http.StatusOK:
		return nil, fail.With(tooltag.CodeExecutionFailed, "HTTP %d: check that its entry in SearchURLs is the base URL, and does not redirect", status)
	}
	body, _, err := web.ReadBody(resp, maxSearchBytes)
	if err != nil {
		return nil, err
	}
	return parseHits(body, query.Page)
}

func searchURL(baseURL string, query Query) (*url.URL, error) {
	u, err := web.ParseURL(baseURL)
	if err != nil {
		return nil, err
	}
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/search")+"/search", ""

	// SearXNG also splits words at the four ASCII separator characters.
	words := strings.FieldsFunc(query.Text, func(r rune) bool { return r <= ' ' })
	for i, word := range words {
		if searxCommand.MatchString(word) {
			words[i] = `"` + word + `"`
		}
	}
	categories := map[string]string{"news": "news", "academic": "science", "documentation": "it"}
	form := u.Query()
	form.Set("q", strings.Join(words, " "))
	form.Set("format", "json")
	form.Set("pageno", strconv.Itoa(query.Page))
	form.Set("categories", cmp.Or(categories[query.SourceType], "general"))
	if query.DateRange != "any" {
		form.Set("time_range", query.DateRange)
	}
	u.RawQuery = form.Encode()
	return u, nil
}

func parseHits(body []byte, page int) ([]Hit, error) {
	var reply struct {
		Results []struct {
			URL, Title, Content, PublishedDate string
			Score                              float64
		}
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	if err := json.Unmarshal(body, &reply); err != nil || reply.Results == nil {
		return nil, fail.With(CodeInvalidContent, "its reply is not SearXNG's JSON")
	}
	// An instance whose engines are all shut out answers 200, which must not pass for "nothing found".
	if len(reply.Results) == 0 && len(reply.Unresponsive) > 0 && page == 1 {
		return nil, fail.ForNow(tooltag.CodeExecutionFailed, 0, "it found nothing, and these engines did not answer: %.300s", fmt.Sprint(reply.Unresponsive))
	}
	hits := make([]Hit, len(reply.Results))
	for i, r := range reply.Results {
		hits[i] = Hit{Title: r.Title, URL: r.URL, Snippet: r.Content, PublishedDate: r.PublishedDate, Score: r.Score}
	}
	return hits, nil
}
