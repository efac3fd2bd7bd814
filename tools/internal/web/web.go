// Package web makes HTTP requests on a model's behalf: guarded, paced and bounded.
package web

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/fail"
)

// The error codes of readUrl, beside the core's.
const (
	CodeURLNotFound     tooltag.Code = "URL_NOT_FOUND"
	CodeAccessDenied    tooltag.Code = "ACCESS_DENIED"
	CodeBlocked         tooltag.Code = "BLOCKED"
	CodeInvalidContent  tooltag.Code = "INVALID_CONTENT"
	CodeUnsupportedType tooltag.Code = "UNSUPPORTED_TYPE"
)

// Get makes one request. The client follows no redirect.
func Get(ctx context.Context, client *http.Client, u *url.URL, userAgent, accept string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, networkError(err)
	}
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", accept)
	resp, err := client.Do(req)
	if err != nil {
		return nil, networkError(err)
	}
	return resp, nil
}

// ReadBody returns up to limit bytes of the body, counted after decompression, and whether that is all of it.
func ReadBody(resp *http.Response, limit int) (body []byte, whole bool, err error) {
	// The transport undoes gzip, the only coding that it asks for, and removes the header.
	if coding := resp.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return nil, false, fail.With(CodeInvalidContent, "the server sent the content encoding %.20q, which was not asked for", coding)
	}
	body, err = io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	if err != nil {
		return nil, false, networkError(err)
	}
	return body[:min(len(body), limit)], len(body) <= limit, nil
}

// networkError leaves out the URL, which may hold a secret of the host's.
func networkError(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if refusal, ok := errors.AsType[*tooltag.ToolError](err); ok {
		return refusal
	}
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := fail.ForNow(tooltag.CodeNetworkError, 0, "the request failed: %.200s", err.Error())
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		failure = fail.With(tooltag.CodeNetworkError, "there is no host named %.200q", lookup.Name)
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		failure = TimedOut()
	}
	failure.Cause = err
	return failure
}

// TimedOut is the error for a reply that took too long.
func TimedOut() *tooltag.ToolError {
	return fail.ForNow(tooltag.CodeTimeout, 0, "the server's reply could not be read in the time allowed")
}

// RetryAfter reads the header of that name, and returns 0 without it.
func RetryAfter(resp *http.Response) time.Duration {
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// Pace waits until interval has passed since the last turn under key. If ctx would end
// first, it returns at once with the time that it would have had to wait.
func Pace(ctx context.Context, limiter tooltag.Limiter, key string, interval time.Duration) (tooLong time.Duration, err error) {
	for interval > 0 {
		wait, err := limiter.Take(ctx, []tooltag.Bucket{{Key: key, PerSecond: 1 / interval.Seconds(), Burst: 1}})
		if err != nil || wait == 0 {
			return 0, err
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return wait, nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return 0, nil
}

// A Cache keeps what was loaded for a time, within a bound on memory.
type Cache struct {
	Store tooltag.Store
	TTL   time.Duration // nothing is kept unless it is positive
}

// Cached returns the value under key, from the cache or else from load. Errors are not kept.
func Cached[T any](ctx context.Context, c Cache, key string, load func() (T, error)) (value T, err error) {
	if c.TTL <= 0 {
		return load()
	}
	stored, generation, err := c.Store.Get(ctx, "", key)
	if err != nil {
		return value, err
	}
	if stored != nil {
		err = gob.NewDecoder(bytes.NewReader(stored)).Decode(&value)
		return value, err
	}
	if value, err = load(); err != nil {
		return value, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return value, err
	}
	return value, c.Store.Set(ctx, "", key, generation, encoded.Bytes(), c.TTL)
}
