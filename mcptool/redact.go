package mcptool

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var urlPattern = regexp.MustCompile(`(https?://)(?:[^\s"/]*@)?([^\s"/?#]+)[^\s"]*`)

// redactor returns a function that takes a server's credentials out of a message. Any part of a URL but its host may
// be one, and a server may echo a header.
func redactor(u *url.URL, headers map[string]string) func(string) string {
	password, _ := u.User.Password()
	secrets := []string{password}
	for _, value := range headers {
		secrets = append(secrets, strings.Fields(value)...)
	}
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) > len("Bearer") { // masking shorter words would only garble the message
			pairs = append(pairs, secret, "***")
		}
	}
	mask := strings.NewReplacer(pairs...)
	return func(text string) string { return mask.Replace(urlPattern.ReplaceAllString(text, "$1$2")) }
}
