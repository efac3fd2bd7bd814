package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

const (
	maxRedirects = 5
	maxURLBytes  = 8 << 10
	acceptPages  = "text/html, application/xhtml+xml, text/*;q=0.9, application/json;q=0.9, */*;q=0.1"
)

// A Fetcher gets pages politely.
type Fetcher struct {
	Client    *http.Client // from NewClient
	UserAgent string
	Interval  time.Duration // between pages of one host
	MaxBytes  int
	Limiter   tooltag.Limiter
	Robots    Cache
}

// A Resource is a body and where it came from.
type Resource struct {
	URL    *url.URL // after redirects
	Header http.Header
	Body   []byte
}

// ParseURL accepts an absolute http or https URL, and drops its fragment.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return nil, errors.New("must be a whole URL that starts with http:// or https://")
	case len(text) > maxURLBytes:
		return nil, errors.New("must be at most 8 KiB long")
	}
	u = u.ResolveReference(&url.URL{}) // removes dot segments, which would slip past robots.txt
	u.Host = strings.ToLower(u.Host)
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

// Host returns the host name of u in the form in which names are compared.
func Host(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

// Fetch gets u. The address, robots.txt and the pace of the host are checked for each redirect too.
func (f *Fetcher) Fetch(ctx context.Context, u *url.URL) (Resource, error) {
	paced := map[string]bool{} // a redirect within a host is part of one visit
	resp, err := f.follow(ctx, u, func(u *url.URL) error {
		crawlDelay, err := f.checkRobots(ctx, u)
		if err != nil || paced[Host(u)] {
			return err
		}
		paced[Host(u)] = true
		wait, err := Pace(ctx, f.Limiter, Host(u), max(f.Interval, crawlDelay))
		if wait > 0 {
			return fail.ForNow(CodeBlocked, wait, "%s was read too recently; try again later", Host(u))
		}
		return err
	})
	if err != nil {
		return Resource{}, err
	}
	defer resp.Body.Close()
	if err := statusError(resp); err != nil {
		return Resource{}, err
	}
	tooLarge := fail.With(CodeInvalidContent, "the page is larger than the limit of %d bytes", f.MaxBytes)
	if resp.ContentLength > int64(f.MaxBytes) {
		return Resource{}, tooLarge
	}
	body, whole, err := ReadBody(resp, f.MaxBytes)
	if err != nil {
		return Resource{}, err
	}
	if !whole {
		return Resource{}, tooLarge
	}
	return Resource{resp.Request.URL, resp.Header, body}, nil
}

// follow requests u and the URLs that it redirects to, each only if admit returns nil.
func (f *Fetcher) follow(ctx context.Context, u *url.URL, admit func(*url.URL) error) (*http.Response, error) {
	for range maxRedirects + 1 {
		if u.User != nil {
			return nil, fail.With(CodeBlocked, "a URL with a user name or password is refused")
		}
		if err := admit(u); err != nil {
			return nil, err
		}
		resp, err := Get(ctx, f.Client, u, f.UserAgent, acceptPages)
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		if err != nil || resp.StatusCode/100 != 3 {
			return resp, nil
		}
		resp.Body.Close()
		if u, err = ParseURL(next.String()); err != nil {
			return nil, fail.With(CodeBlocked, "the page redirects to a target that %v", err)
		}
	}
	return nil, errTooManyRedirects{}
}

type errTooManyRedirects struct{}

func (e errTooManyRedirects) Error() string { return e.Unwrap().Error() }

func (errTooManyRedirects) Unwrap() error {
	return fail.With(CodeBlocked, "the page redirects more than %d times", maxRedirects)
}

func statusError(resp *http.Response) error {
	var err *tooltag.ToolError
	switch status := resp.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound, status == http.StatusGone:
		err = fail.With(CodeURLNotFound, "there is no page at this URL (HTTP %d)", status)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusUnavailableForLegalReasons:
		err = fail.With(CodeAccessDenied, "the site refused access (HTTP %d)", status)
	case status == http.StatusTooManyRequests:
		err = fail.ForNow(CodeBlocked, RetryAfter(resp), "the site is limiting requests (HTTP %d)", status)
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		err = TimedOut()
	case status >= 500:
		err = fail.ForNow(tooltag.CodeExecutionFailed, RetryAfter(resp), "the site failed (HTTP %d)", status)
	default:
		err = fail.With(tooltag.CodeExecutionFailed, "the site answered HTTP %d", status)
	}
	err.Details = map[string]any{"status": resp.StatusCode}
	return err
}
