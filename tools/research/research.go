// Package research provides tools that search the web, read pages and weigh what they say:
// webSearch, readUrl, extractClaims, verifyClaim and synthesize.
//
// The tools cite only sources that they were given or fetched, and check each quotation against its source.
package research

import (
	"cmp"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/web"
)

// The error codes of the research tools, beside tooltag's own.
const (
	CodeNotConfigured   = fail.CodeNotConfigured  // Config lacks a Model or a search service
	CodeURLNotFound     = web.CodeURLNotFound     // HTTP 404 or 410
	CodeAccessDenied    = web.CodeAccessDenied    // HTTP 401 or 403
	CodeBlocked         = web.CodeBlocked         // by robots.txt, a rate limit, or the rules on addresses and redirects
	CodeInvalidContent  = web.CodeInvalidContent  // empty, too large, or not what it claims to be
	CodeUnsupportedType = web.CodeUnsupportedType // not HTML or text
)

const cacheBytes = 64 << 20

// Config sets up the research tools. A tool that needs something left unset says so when it is called.
type Config struct {
	// Model serves extractClaims, verifyClaim and synthesize.
	Model agent.Model
	// SearchURLs are the base URLs of SearXNG instances, tried in order. They may be private.
	SearchURLs []string
	// Searcher is another search service, used in place of SearchURLs.
	Searcher Searcher
	// AllowPrivate lets a model read pages at loopback, private and link-local addresses.
	AllowPrivate bool

	// UserAgent is sent with each request, and selects the rules of robots.txt. The default is "tooltag".
	UserAgent string
	// Timeout bounds reading one page, or asking one search instance. The default is 20 seconds.
	Timeout time.Duration
	// Interval is the least time between requests to one host. The default is half a second; negative means none.
	Interval time.Duration
	// CacheTTL is how long searches and pages are kept. The default is 10 minutes; negative means not at all.
	CacheTTL time.Duration
	// MaxPageBytes bounds a page after decompression. The default is 16 MiB.
	MaxPageBytes int
}

// Researcher is the service that holds the research tools. It is safe for concurrent use.
type Researcher struct {
	model    agent.Model
	searcher Searcher
	fetcher  *web.Fetcher
	cache    web.Cache
	timeout  time.Duration
}

// New returns the research tools, for [tooltag.Registry.Register].
func New(cfg Config) *Researcher {
	cfg.UserAgent = cmp.Or(cfg.UserAgent, "tooltag")
	cfg.Timeout = cmp.Or(max(cfg.Timeout, 0), 20*time.Second)
	cfg.Interval = cmp.Or(cfg.Interval, 500*time.Millisecond)
	if cfg.Searcher == nil {
		cfg.Searcher = newSearXNG(cfg)
	}
	allowed := web.IsPublic
	if cfg.AllowPrivate {
		allowed = nil
	}
	store := tooltag.NewMemoryStore(cacheBytes)
	return &Researcher{
		model:    cfg.Model,
		searcher: cfg.Searcher,
		cache:    web.Cache{Store: store, TTL: cmp.Or(cfg.CacheTTL, 10*time.Minute)},
		timeout:  cfg.Timeout,
		fetcher: &web.Fetcher{
			Client:    web.NewClient(allowed),
			UserAgent: cfg.UserAgent,
			Interval:  cfg.Interval,
			MaxBytes:  cmp.Or(max(cfg.MaxPageBytes, 0), 16<<20),
			Limiter:   tooltag.NewMemoryLimiter(),
			Robots:    web.Cache{Store: store, TTL: time.Hour},
		},
	}
}
