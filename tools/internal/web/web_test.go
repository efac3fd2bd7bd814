package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/web"
)

// These addresses are only ever given to a pure function. No test may request one.
func TestIsPublic(t *testing.T) {
	for public, addresses := range map[bool][]string{
		true: {"1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:1.1.1.1"},
		false: {
			"127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "169.254.169.254",
			"100.100.100.200", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fe80::1%eth0", "fd00:ec2::254", "ff02::1",
			"::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::",
		},
	} {
		for _, address := range addresses {
			assert.Equal(t, public, web.IsPublic(netip.AddrPortFrom(netip.MustParseAddr(address), 8080)), address)
		}
	}
}

// One loopback server stands for the internet, and another for the private network.
func TestEachRedirectIsChecked(t *testing.T) {
	var reached atomic.Bool
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer private.Close()
	for _, redirected := range []string{"/page", "/robots.txt"} {
		public := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == redirected {
				http.Redirect(w, r, private.URL, http.StatusFound)
			}
		}))
		defer public.Close()
		fetcher := web.Fetcher{
			Client:   web.NewClient(func(to netip.AddrPort) bool { return to.String() == public.Listener.Addr().String() }),
			MaxBytes: 100,
		}
		u, err := web.ParseURL(public.URL + "/page")
		require.NoError(t, err)
		_, err = fetcher.Fetch(t.Context(), u)
		var refusal *tooltag.ToolError
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, web.CodeBlocked, refusal.Code)
		assert.Contains(t, refusal.Message, "AllowPrivate")
	}
	assert.False(t, reached.Load())
}

func TestAGuardedClientUsesNoProxy(t *testing.T) {
	assert.Nil(t, web.NewClient(web.IsPublic).Transport.(*http.Transport).Proxy)
}

func TestPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, start := tooltag.NewMemoryLimiter(), time.Now()
		var turns []string
		for _, host := range []string{"a", "b", "a", "a"} {
			_, err := web.Pace(t.Context(), limiter, host, time.Second)
			require.NoError(t, err)
			turns = append(turns, fmt.Sprint(host, " ", time.Since(start).Round(time.Millisecond)))
		}
		assert.Equal(t, []string{"a 0s", "b 0s", "a 1s", "a 2s"}, turns)
	})
}
