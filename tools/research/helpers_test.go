package research_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/research"
)

type args = testkit.Args

// local returns the tools, set to read loopback servers without pausing.
func local(t testing.TB, cfg research.Config) *tooltag.Registry {
	cfg.AllowPrivate = true
	if cfg.Interval == 0 {
		cfg.Interval = -1
	}
	return testkit.Registry(t, research.New(cfg))
}

// A site is a loopback server that remembers what it was asked.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	asked []*url.URL
}

type routes map[string]http.HandlerFunc

func serve(t testing.TB, routes routes) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, r.URL)
		s.mu.Unlock()
		if handler, ok := routes[r.URL.Path]; ok {
			handler(w, r)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []*url.URL {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func content(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func html(body string) http.HandlerFunc { return content("text/html", body) }

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// searxng answers as searx/webapp.py does, with ten of urls on each page.
func searxng(urls ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(r.FormValue("pageno"))
		switch {
		case r.FormValue("format") != "json":
			html("<html>results</html>")(w, r)
			return
		case r.FormValue("q") == "", err != nil, page < 1,
			!slices.Contains([]string{"", "day", "week", "month", "year"}, r.FormValue("time_range")):
			http.Error(w, `{"error": "Invalid value"}`, http.StatusBadRequest)
			return
		case slices.ContainsFunc(strings.Fields(r.FormValue("q")), func(word string) bool { return strings.HasPrefix(word, "!!") }):
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
			return
		}
		results := []args{}
		for i := (page - 1) * 10; i < min(page*10, len(urls)); i++ {
			results = append(results, args{
				"url": urls[i], "title": "Title " + strconv.Itoa(i), "content": "Snippet", "engine": "brave", "engines": []string{"brave"},
				"score": 4 / float64(i+1), "positions": []int{i + 1}, "category": "general", "template": "default.html",
				"parsed_url": []string{"https", "host", "/", "", "", ""}, "thumbnail": "", "img_src": "", "publishedDate": nil,
			})
		}
		if len(results) > 0 {
			results[0]["publishedDate"] = "2026-03-04T00:00:00"
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(args{
			"query": r.FormValue("q"), "results": results, "answers": []args{}, "corrections": []string{},
			"infoboxes": []args{}, "suggestions": []string{}, "unresponsive_engines": [][]string{},
		})
	}
}
