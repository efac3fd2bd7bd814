package redact_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag/internal/redact"
)

func TestShortSecretIsMaskedOnlyAsAWord(t *testing.T) {
	var s redact.Secrets
	s.Add("ab")
	assert.Equal(t, "REDACTED cab k=REDACTED abab", s.Text("ab cab k=ab abab"))
	assert.Equal(t, `k%3DREDACTED \nREDACTED`, s.Text(`k%3Dab \nab`))
}

func TestNumberIsMaskedAsAString(t *testing.T) {
	var s redact.Secrets
	s.Add("12345678")
	assert.Equal(t, `{"pin": "REDACTED", "n":[ 1 ,"REDACTED"]}`, string(s.JSON([]byte(`{"pin": 12345678, "n":[ 1 ,"12345678"]}`))))
}

func TestJSONKeepsAllButTheSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// It ends in a letter, as a last backslash and one after it also spell an escape.
		secret := rapid.StringMatching(`s[a-z/+=&<"\\ é]{8,20}z`).Draw(t, "secret")
		other := rapid.StringMatching(`[A-Z\n"\\]{0,5}`).Draw(t, "other")
		document := func(raw, escaped string) []byte {
			data, err := json.MarshalIndent([]any{map[string]string{raw: other + raw + other}, 1.5, "?k=" + escaped}, "", " ")
			require.NoError(t, err)
			return data
		}
		var s redact.Secrets
		s.Add(secret)
		assert.JSONEq(t, string(document(redact.Mask, redact.Mask)), string(s.JSON(document(secret, url.QueryEscape(secret)))))
	})
}

func TestUnlistedEscapesDoNotBareASecret(t *testing.T) {
	var s redact.Secrets
	s.Add("q7Zp0aLk3mXv91Tb+Q==")
	assert.Equal(t, `REDACTED=2BQ=3D=3D`, s.Text(`q7Zp0aLk3mXv91Tb=2BQ=3D=3D`))
}

func TestAnyMixOfEscapesIsMasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z/+=&%!<\\ é]{8,20}`).Draw(t, "secret")
		var echo string
		for _, r := range secret {
			ways := []string{string(r)}
			if r < 'a' || r > 'z' {
				escaped := url.QueryEscape(string(r))
				ways = append(ways, escaped, strings.ToLower(escaped), fmt.Sprintf(`\u%04x`, r), fmt.Sprintf("&#%d;", r), html.EscapeString(string(r)))
			}
			echo += rapid.SampledFrom(ways).Draw(t, "way")
		}
		var s redact.Secrets
		s.Add(secret)
		assert.Equal(t, "(REDACTED)", s.Text("("+echo+")"))
		quoted, err := json.Marshal(echo)
		require.NoError(t, err)
		assert.Equal(t, `"REDACTED"`, string(s.JSON(quoted)))
	})
}
