package web

import (
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

// IsPublic reports whether an address is on the public internet: not loopback,
// private or link-local, and in no other range that IANA keeps for a special purpose.
func IsPublic(address netip.AddrPort) bool {
	return ssrf.New().SafeAddr(address.Addr().Unmap()) == nil
}

// NewClient returns a client that follows no redirect. If allowed is not nil, it is asked about
// each address just before the connection is made, when no later DNS answer can change it.
func NewClient(allowed func(netip.AddrPort) bool) *http.Client {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	transport := &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           32,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
	if allowed == nil {
		// Only here: a proxy would make the connection for us, to an address that we never see.
		transport.Proxy = http.ProxyFromEnvironment
	} else {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			if to, err := netip.ParseAddrPort(address); err != nil || !allowed(to) {
				return fail.With(CodeBlocked, "the URL leads to a loopback, private or link-local address, which is refused unless the host program sets AllowPrivate")
			}
			return nil
		}
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
