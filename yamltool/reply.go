package yamltool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"html"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/redact"
)

const (
	maxErrorBody = 64 << 10 // what is read of a failure's reply
	maxExcerpt   = 2000     // and what is shown of it
)

var markup = regexp.MustCompile(`(?is)<(script|style)\b.*?</(script|style)>|<[^>]*>`)

// reasonKeys are where services say what went wrong, the most telling last.
var reasonKeys = []string{"errors", "error", "detail", "error_description", "message"}

// readReply returns a successful reply as JSON, text or media.
func readReply(resp *http.Response, body []byte, secrets *redact.Secrets) any {
	if len(bytes.TrimSpace(body)) == 0 {
		return json.RawMessage(fmt.Sprintf(`{"success":true,"statusCode":%d}`, resp.StatusCode))
	}
	mediaType, body := decodeText(resp, body)
	if isJSON(mediaType, body) {
		return json.RawMessage(secrets.JSON(body))
	}
	text := secrets.Text(string(body))
	isMedia := strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml" || strings.HasPrefix(mediaType, "audio/") || mediaType == "application/pdf"
	if isMedia || !strings.HasPrefix(mediaType, "text/") && !utf8.ValidString(text) {
		return tooltag.Content{MIMEType: cmp.Or(mediaType, "application/octet-stream"), Data: []byte(text)}
	}
	return text
}

// decodeText turns a body that names its character set into UTF-8.
func decodeText(resp *http.Response, body []byte) (mediaType string, _ []byte) {
	mediaType, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if charset := params["charset"]; charset != "" && !strings.EqualFold(charset, "utf-8") {
		if enc, err := htmlindex.Get(charset); err == nil {
			body, _ = enc.NewDecoder().Bytes(body) // decoders replace what they cannot read
		}
	}
	return mediaType, bytes.TrimPrefix(body, []byte("\uFEFF"))
}

// isJSON goes by the body, as many servers label JSON as text. A bare 42 or true needs the label.
func isJSON(mediaType string, body []byte) bool {
	v := jsontext.Value(body)
	return (strings.HasSuffix(mediaType, "json") || v.Kind() == '{' || v.Kind() == '[') && v.IsValid()
}

func (h *httpTool) statusError(resp *http.Response, secrets *redact.Secrets) error {
	status := resp.StatusCode
	failure := &tooltag.ToolError{
		Code:       tooltag.CodeExecutionFailed,
		Message:    strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))),
		RetryAfter: retryAfter(resp.Header),
		Details:    map[string]any{"statusCode": status},
	}
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		failure.Code = tooltag.CodeAuthFailed
	case http.StatusTooManyRequests:
		failure.Code = tooltag.CodeRateLimitExceeded
	}
	passing := status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500 && status != http.StatusNotImplemented
	if h.retryOn != nil {
		passing = slices.Contains(h.retryOn, status)
	}
	failure.Retryable = passing && (h.repeatable || status == http.StatusTooManyRequests)
	if status >= 500 && !h.repeatable {
		failure.Message += mayHaveRun
	}
	if text := excerpt(resp, secrets); text != "" {
		failure.Message += ": " + text
	}
	return failure
}

// excerpt is the start of a failure's body, without its layout. Secrets are masked before anything is cut or joined.
func excerpt(resp *http.Response, secrets *redact.Secrets) string {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	partial := err != nil || len(body) == maxErrorBody
	mediaType, body := decodeText(resp, body)
	if isJSON(mediaType, body) {
		compact := jsontext.Value(secrets.JSON(body))
		_ = compact.Compact() // it is valid
		body = reasonsFirst(compact)
	}
	text := secrets.Text(string(body))
	if partial { // it may end in part of a secret
		text = text[:max(strings.LastIndexAny(text, " \n\"<>"), 0)]
	}
	if mediaType == "text/html" {
		text = secrets.Text(strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(text, " "))), " "))
	}
	return strings.ToValidUTF8(issue.Clip(strings.TrimSpace(text), maxExcerpt), "\uFFFD")
}

// reasonsFirst reorders an object that is too long to show, so that an echoed request or a trace does not crowd out
// the reason for the failure.
func reasonsFirst(body []byte) []byte {
	if len(body) <= maxExcerpt {
		return body
	}
	v, err := jsontree.Parse(body)
	if err != nil {
		return body
	}
	rank := func(m jsontree.Member) int { return -slices.Index(reasonKeys, strings.ToLower(m.Key)) }
	for _, object := range []*jsontree.Value{v, v.Get("error")} {
		slices.SortStableFunc(object.Fields(), func(a, b jsontree.Member) int { return rank(a) - rank(b) })
	}
	return v.Append(nil)
}

// retryAfter reads seconds or a date. A date is set against the server's own clock, where it gives that.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), 0)
}
