package issue

import (
	"regexp"
	"strings"
)

var (
	// A URL in quotes, as net/http reports it, may hold spaces.
	urlPattern = regexp.MustCompile(`"[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^"\\\n]|\\.)*|[a-zA-Z][a-zA-Z0-9+.-]*://\S+`)
	// A host, with a port if any, that ends where a host should: what follows it is not a password.
	hostPattern = regexp.MustCompile(`^(?:\[[^\]@]*\]|[^:/?#@]*)(?::\d+)?(?:[/?#]|$)`)
)

// Scrub removes the credentials, query and fragment of each URL in an error's text, since they often hold secrets.
func Scrub(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPattern.ReplaceAllStringFunc(text, func(url string) string {
		scheme, rest, _ := strings.Cut(url, "://")
		if !hostPattern.MatchString(rest) {
			rest = rest[credentialsEnd(rest):]
		}
		if query := strings.IndexAny(rest, "?#"); query >= 0 {
			rest = rest[:query] + rest[max(query, len(strings.TrimRight(rest, `:,;)>'"`))):]
		}
		return scheme + "://" + Scrub(rest)
	})
}

// credentialsEnd finds where the host starts, in a URL whose password may hold an unescaped "/", "?" or "@".
func credentialsEnd(rest string) int {
	at := strings.IndexByte(rest, '@')
	if at < 0 {
		return 0
	}
	if query := strings.IndexAny(rest[at:], "?#"); query >= 0 {
		rest = rest[:at+query]
	}
	return strings.LastIndexByte(rest, '@') + 1
}
