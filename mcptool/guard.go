package mcptool

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guard keeps web pages from calling a server through their visitor's browser, directly or by DNS rebinding.
type guard struct {
	hosts, origins map[string]bool
	next           http.Handler
}

func newGuard(opts ServerOptions, next http.Handler) *guard {
	g := &guard{hosts: map[string]bool{}, origins: map[string]bool{}, next: next}
	for _, host := range opts.AllowedHosts {
		g.hosts[hostName(host)] = true
	}
	for _, origin := range opts.AllowedOrigins {
		g.origins[strings.ToLower(strings.TrimSuffix(origin, "/"))] = true
	}
	return g
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := hostName(r.Host)
	knownHost := isLoopback(host) || g.hosts[host]
	if !knownHost && (len(g.hosts) > 0 || arrivedOnLoopback(r)) {
		http.Error(w, "this Host is not in the server's AllowedHosts", http.StatusForbidden)
		return
	}

	switch origin := r.Header.Get("Origin"); {
	case origin == "":
	case g.origins[strings.ToLower(origin)]:
		w.Header().Add("Vary", "Origin")
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", headerSession+", WWW-Authenticate")
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
			w.WriteHeader(http.StatusNoContent)
			return
		}
	// After a rebinding the origin matches the Host too, so a match counts only for a known host.
	case !knownHost || origin != "http://"+r.Host && origin != "https://"+r.Host:
		http.Error(w, "this Origin is not in the server's AllowedOrigins", http.StatusForbidden)
		return
	}
	g.next.ServeHTTP(w, r)
}

func hostName(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || addr.IsLoopback()
}

func arrivedOnLoopback(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback()
}
