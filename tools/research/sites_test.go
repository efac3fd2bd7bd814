package research

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// This test is internal because no local server can have a registered domain.
func TestSites(t *testing.T) {
	for want, urls := range map[int][]string{
		1: {"https://example.co.uk/a", "https://www.example.co.uk/b", "http://blog.example.co.uk.:8080/"},
		2: {"https://one.github.io/", "https://two.github.io/"},
		4: {"http://127.0.0.1/a", "http://127.0.0.1/b", "http://wiki/a", "http://wiki/b"},
	} {
		var evidence []Evidence
		for _, u := range urls {
			evidence = append(evidence, Evidence{URL: u})
		}
		assert.Equal(t, want, sites(evidence), urls)
	}
}
