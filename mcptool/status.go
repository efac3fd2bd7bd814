package mcptool

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A statusError is an HTTP status that refuses a message.
type statusError struct {
	status      int
	body        string
	retryAfter  time.Duration
	sessionLost bool
	rpc         error // in the body, if any
}

func newStatusError(req *http.Request, res *http.Response) *statusError {
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, 16<<10))
	e := &statusError{status: res.StatusCode, rpc: errorIn(body)}
	if !strings.Contains(res.Header.Get("Content-Type"), "html") && len(body) < 1<<10 {
		e.body = strings.TrimSpace(strings.ToValidUTF8(string(body), "\uFFFD"))
	}
	if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 31); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(res.Header.Get("Retry-After")); err == nil {
		e.retryAfter = max(0, time.Until(at))
	}
	// The protocol says 404 for a session that is gone. Servers made from the TypeScript SDK's examples say 400.
	text := strings.ToLower(e.body)
	e.sessionLost = req.Header.Get(headerSession) != "" && (e.status == http.StatusNotFound ||
		e.status == http.StatusBadRequest && (strings.Contains(text, "session id") || strings.Contains(text, "not initialized")))
	return e
}

func (e *statusError) notRun() bool {
	return e.sessionLost || slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests,
	}, e.status)
}

func (e *statusError) Unwrap() error { return e.rpc }

func (e *statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	if e.body != "" {
		text += ": " + e.body
	}
	return text
}
