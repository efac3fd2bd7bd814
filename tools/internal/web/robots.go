package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/temoto/robotstxt"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

const (
	maxRobotsBytes = 500 << 10 // the least that RFC 9309 allows

	// The library lets a rule with * or $ match anywhere in a path, so "Disallow: /$" would close
	// every folder. Rules and paths both start with this mark, which no URL holds, to anchor them.
	anchor = "/\x00"
)

var (
	robotsLine = regexp.MustCompile(`(?im)(?:^|\r|\x{FEFF})[ \t]*(user-agent|allow|disallow|crawl-delay)[ \t]*:[ \t]*([^\s#]*)`)
	delayValue = regexp.MustCompile(`^\d{1,6}(\.\d+)?$`)
	escapes    = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// checkRobots refuses u if its site's robots.txt does, and returns the delay that the site asks for.
func (f *Fetcher) checkRobots(ctx context.Context, u *url.URL) (time.Duration, error) {
	location := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/robots.txt"}
	if *u == *location {
		return 0, nil
	}
	rules, err := Cached(ctx, f.Robots, location.String(), func() (string, error) { return f.loadRobots(ctx, location) })
	if err != nil {
		return 0, err
	}
	robots, err := robotstxt.FromString(rules)
	if err != nil {
		return 0, fail.With(CodeBlocked, "the site's robots.txt cannot be understood: %.200s", err.Error())
	}
	group := robots.FindGroup(f.UserAgent)
	if !group.Test(anchor + comparablePath(u.RequestURI())) {
		return 0, fail.With(CodeBlocked, "the site's robots.txt does not allow this page to be read")
	}
	return group.CrawlDelay, nil
}

// loadRobots follows RFC 9309: a missing file allows everything, and one that cannot be reached nothing.
func (f *Fetcher) loadRobots(ctx context.Context, location *url.URL) (string, error) {
	resp, err := f.follow(ctx, location, func(*url.URL) error { return nil })
	if errors.Is(err, errTooManyRedirects{}) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if status := resp.StatusCode; status >= 500 || status == http.StatusTooManyRequests {
		return "", fail.ForNow(CodeBlocked, RetryAfter(resp), "the site's robots.txt is not available (HTTP %d), so no page may be read", status)
	}
	if resp.StatusCode/100 != 2 {
		return "", nil
	}
	body, _, err := ReadBody(resp, maxRobotsBytes)
	return usableRules(string(body)), err
}

// usableRules keeps the lines that mean something, since the library rejects a whole file for one that does not.
func usableRules(file string) string {
	var rules strings.Builder
	for _, line := range robotsLine.FindAllStringSubmatch(file, -1) {
		field, value := strings.ToLower(line[1]), line[2]
		switch {
		case field == "user-agent":
		case rules.Len() == 0, field == "crawl-delay" && !delayValue.MatchString(value):
			continue
		case field != "crawl-delay" && value != "":
			if !strings.ContainsAny(value[:1], "/*") {
				value = "/" + value
			}
			value = anchor + comparablePath(value)
		}
		fmt.Fprintf(&rules, "%s: %s\n", field, value)
	}
	return rules.String()
}

// comparablePath gives every spelling of a path one form. Escapes of reserved characters stay.
func comparablePath(path string) string {
	return strings.ToValidUTF8(escapes.ReplaceAllStringFunc(path, func(escape string) string {
		plain, _ := url.PathUnescape(escape)
		if plain[0] < 0x80 && url.QueryEscape(plain) != plain {
			return strings.ToUpper(escape)
		}
		return plain
	}), "\uFFFD")
}
