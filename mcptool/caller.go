package mcptool

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type callerKey struct{}

// Token returns what the verifier said of the caller's bearer token, or nil if there was none. It works in handlers,
// middleware, policies and [ServerOptions.Visible].
func Token(ctx context.Context) *auth.TokenInfo {
	if extra, ok := ctx.Value(callerKey{}).(*mcp.RequestExtra); ok {
		return extra.TokenInfo
	}
	return nil
}

// Caller identifies the verified caller, or is empty if there is none. It fits a rate limit's Key and a cache's scope.
// It is the token's UserID, or a digest of a token that has none, so that two callers never share a key.
func Caller(ctx context.Context) string {
	extra, _ := ctx.Value(callerKey{}).(*mcp.RequestExtra)
	switch {
	case extra == nil || extra.TokenInfo == nil:
		return ""
	case extra.TokenInfo.UserID != "":
		return extra.TokenInfo.UserID
	}
	var token string // the last word: the scheme's case and spacing are the caller's to vary
	for word := range strings.FieldsSeq(extra.Header.Get("Authorization")) {
		token = word
	}
	return fmt.Sprintf("token:%x", sha256.Sum256([]byte(token)))
}

// StaticToken returns a verifier that accepts one fixed bearer token. If that is empty it accepts nothing.
func StaticToken(token string) auth.TokenVerifier {
	token = strings.TrimSpace(token) // one read from a file ends in a line break
	want := sha256.Sum256([]byte(token))
	return func(_ context.Context, given string, _ *http.Request) (*auth.TokenInfo, error) {
		got := sha256.Sum256([]byte(given))
		if token == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, nil
	}
}

// callerContext returns the context that the user's code runs in.
func (s *server) callerContext(sdk context.Context, extra *mcp.RequestExtra) (context.Context, func()) {
	if extra == nil {
		return sdk, func() {}
	}
	request, ok := s.requests.find(extra.Header)
	if !ok {
		return context.WithValue(sdk, callerKey{}, extra), func() {}
	}
	ctx, cancel := context.WithCancel(context.WithValue(request, callerKey{}, extra))
	stop := context.AfterFunc(sdk, cancel)
	return ctx, func() { stop(); cancel() }
}

const headerRequest = "Tooltag-Request"

// httpRequests leads from a message back to the HTTP request that carried it. In a session the SDK's context has the
// values of the first request, and outlives a disconnect. Only the headers come through, so one of them is the key.
type httpRequests struct {
	serial atomic.Uint64
	open   sync.Map // of context.Context
}

// add registers r, whose headers it changes, until remove is called.
func (h *httpRequests) add(r *http.Request) (remove func()) {
	key := strconv.FormatUint(h.serial.Add(1), 36)
	r.Header.Set(headerRequest, key)
	h.open.Store(key, r.Context())
	return func() { h.open.Delete(key) }
}

// find returns the context of the request that has these headers. It reports false if no request was ever added.
func (h *httpRequests) find(header http.Header) (context.Context, bool) {
	if h.serial.Load() == 0 {
		return nil, false
	}
	if ctx, ok := h.open.Load(header.Get(headerRequest)); ok {
		return ctx.(context.Context), true
	}
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	return gone, true
}
