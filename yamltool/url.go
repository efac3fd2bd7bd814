package yamltool

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/yamldoc"
)

var (
	httpScheme = regexp.MustCompile(`^(?i)https?://`)
	dnsLabel   = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
	// fixedDomain is what must follow a placeholder in a host: the rest of its label, then a name and not an address.
	fixedDomain   = regexp.MustCompile(`^[\w-]*(\.[\w-]+)+\.[A-Za-z][\w-]*\.?(:|$)`)
	schemeAndHost = regexp.MustCompile(`^\w+://[^/?]*`)
	longWord      = regexp.MustCompile(`[^/?&=]{16,}`)
	colonName     = regexp.MustCompile(`/(?::(\w+)|<(\w+)>|\$(\w+))`)
)

// address is a URL template in its parts, each of which escapes values in its own way.
type address struct {
	origin, path template
	query        []pair
	isGet        bool
}

// pair is one field of a query or a form. Its key and its literal text are escaped already.
type pair struct {
	key   string // with its "="; empty where the value is a whole form, made by url_encoded
	value template
}

func (r *reader) address(execution *yamldoc.Node, isGet bool) address {
	a := address{isGet: isGet}
	if n := r.need(execution, "url", "'https://api.example.com/items/{id}'"); n != nil {
		text := strings.TrimSpace(r.text(n, "url"))
		r.checkVisible(text, n.Line)
		t, _, _ := r.parseTemplate(text, n.Line, false).cut("#")
		t, query, _ := t.cut("?")
		if text != "" { // or it is no text, and has been reported
			a.origin, a.path = r.splitOrigin(t, n.Line)
		}
		a.query = r.inlinePairs(query, n.Line)
		for _, m := range colonName.FindAllStringSubmatch(text, -1) {
			if name := m[1] + m[2] + m[3]; r.isParameter(name) {
				r.fail(n.Line, "%s would be sent as it stands; write {%s}", m[0][1:], name)
			}
		}
	}
	if n := execution.Get("query_params"); r.isMap(n, "query_params") {
		a.query = append(a.query, r.pairs(n)...)
	}
	return a
}

func (r *reader) splitOrigin(t template, line int) (origin, path template) {
	if len(t) == 0 || t[0].in == nil && !httpScheme.MatchString(t[0].text) {
		r.fail(line, "the url must start with https:// or http://, or with an environment variable such as {BASE_URL}")
		return nil, nil
	}
	scheme := httpScheme.FindString(t[0].text)
	t[0].text = t[0].text[len(scheme):]
	host, path, hasPath := t.cut("/")
	if hasPath {
		path = append(template{{text: "/"}}, path...).mapLiterals(escapeLiteral)
	}
	r.checkHost(host, hasPath, line)
	origin = append(template{{text: scheme}}, host...)

	var sample strings.Builder
	if scheme == "" {
		sample.WriteString("https://")
	}
	for _, p := range slices.Concat(origin, path) {
		if sample.WriteString(p.text); p.in != nil {
			sample.WriteString("1")
			p.in.required = true
		}
		if strings.Contains(p.text, "%7B") != strings.Contains(p.text, "%7D") {
			r.fail(line, "the url has an unmatched brace; write a placeholder as {name}")
		}
	}
	if u, err := url.Parse(sample.String()); err != nil || u.Host == "" {
		r.fail(line, "the url is not valid; check its host and port, and write a %% sign as %%25")
	}
	return origin, path
}

func (r *reader) checkHost(host template, hasPath bool, line int) {
	for i, p := range host {
		if p.in != nil && p.in.source == fromEnvironment && hasPath && !secretName.MatchString(p.in.name) &&
			!slices.ContainsFunc(host[i:], func(p part) bool { return strings.Contains(p.text, "@") }) {
			p.in.secret = false // a service's address, which its replies are full of
		}
		if !p.in.isFree() {
			continue
		}
		var rest strings.Builder
		for _, q := range host[i+1:] {
			if rest.WriteString(q.text); q.in.isFree() {
				rest.Reset()
			} else if q.in != nil {
				rest.WriteString("fixed.name")
			}
		}
		if !fixedDomain.MatchString(rest.String()) {
			r.fail(line, "{%s} would let an argument choose the host; put it after a /, or before a fixed domain as in {%[1]s}.example.com, "+
				"or give it an enum, or use an environment variable such as {BASE_URL}", p.in.name)
		}
	}
}

// inlinePairs reads a=b&c={d}.
func (r *reader) inlinePairs(t template, line int) []pair {
	var pairs []pair
	for more := len(t) > 0; more; {
		var field template
		field, t, more = t.cut("&")
		if in := field.whole(); in != nil && in.mediaType == formType {
			pairs = append(pairs, pair{value: field})
			continue
		}
		key, value, hasValue := field.cut("=")
		var p pair
		for _, k := range key {
			if p.key += escapeLiteral(k.text); k.in != nil {
				r.fail(line, "{%s} would let an argument add fields; give it a fixed name, as in %[1]s={%[1]s}", k.in.name)
			}
		}
		if hasValue {
			p.key, p.value = p.key+"=", value.markDocument().mapLiterals(escapeLiteral)
		}
		if p.key != "" {
			pairs = append(pairs, p)
		}
		if len(pairs) > maxInputs {
			r.fail(line, "there may be %d fields; remove some", maxInputs)
			break
		}
	}
	return pairs
}

// pairs reads a map of fields. A list repeats its key.
func (r *reader) pairs(n *yamldoc.Node) []pair {
	var pairs []pair
	for _, e := range n.Entries {
		r.checkFixedKey(e)
		for _, item := range oneOrMore(e.Value) {
			if item.Kind == yamldoc.Map && !item.Flow {
				r.fail(item.Line, "a query or form field cannot nest; write each on its own, as in '%s[name]': value", e.Key)
			} else if item.Kind != yamldoc.Null {
				pairs = append(pairs, pair{queryEscape(e.Key) + "=", r.template(item, e.Key).mapLiterals(queryEscape)})
			}
		}
	}
	return pairs
}

// escapeLiteral escapes what a URL cannot hold and leaves the rest, escapes included. Given a path with even one such
// byte, net/url would decode the whole of it and write it again, which turns a value's %2F into a slash.
func escapeLiteral(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func queryEscape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (a *address) render(v *values) (string, error) {
	origin, err := a.origin.render(v, escapeHost)
	if err != nil {
		return "", err
	}
	if strings.Contains(origin, "@") {
		origin = v.hideUser(origin)
	}
	if a.origin[0].text == "" {
		origin = v.hideTokens(origin)
	}
	path, err := a.path.render(v, a.escapePath)
	if err != nil {
		return "", err
	}
	origin, query, _ := strings.Cut(origin, "?") // a variable may bring one
	if path != "" {
		origin = strings.TrimSuffix(origin, "/")
	}
	// Matimo drops an empty value. Only a read may do so, as a lost filter would widen a write.
	return appendQuery(appendQuery(origin+path, query), renderPairs(a.query, v, a.isGet)), nil
}

// hideUser treats the password in an address as a secret, or the user if there is none.
func (v *values) hideUser(origin string) string {
	u, err := url.Parse(origin)
	if err != nil || u.User == nil {
		return origin
	}
	user := u.User.Username()
	password, ok := u.User.Password()
	v.basic(user, password)
	if u.User = url.User(user); ok {
		u.User = url.UserPassword(user, v.hide(password))
	} else {
		u.User = url.User(v.hide(user))
	}
	return u.String()
}

// hideTokens treats the long words after the host as secrets, in an address from the environment. A webhook's has one.
func (v *values) hideTokens(address string) string {
	origin := schemeAndHost.FindString(address)
	return origin + longWord.ReplaceAllStringFunc(address[len(origin):], v.hide)
}

func appendQuery(address, query string) string {
	switch {
	case query == "":
		return address
	case strings.Contains(address, "?"):
		return address + "&" + query
	}
	return address + "?" + query
}

func renderPairs(pairs []pair, v *values, dropEmpty bool) string {
	var fields []string
	for _, p := range pairs {
		escape := func(_ *input, text string) (string, error) { return queryEscape(text), nil }
		if p.key == "" {
			escape = verbatim
		}
		texts, _ := p.value.renderEach(v, escape)
		for _, text := range texts {
			if text != "" || p.key != "" && (len(p.value) == 0 || !dropEmpty) {
				fields = append(fields, p.key+text)
			}
		}
	}
	return strings.Join(fields, "&")
}

func escapeHost(in *input, text string) (string, error) {
	if in.isFree() && !dnsLabel.MatchString(text) {
		return "", in.refuse("is one part of a host name, so it may hold only letters, digits and inner hyphens")
	}
	return escapeLiteral(text), nil
}

func (a *address) escapePath(in *input, text string) (string, error) {
	keepSlash := a.isGet || in.source == fromEnvironment
	if in.allowSlash != nil {
		keepSlash = *in.allowSlash
	}
	// Dots are refused behind an escaped slash too, and with a ";" after them, since some servers decode before they route.
	for segment := range strings.SplitSeq(strings.ReplaceAll(text, `\`, "/"), "/") {
		name, _, _ := strings.Cut(segment, ";")
		if name == "." || name == ".." || segment == "" && (in.allowSlash == nil || keepSlash || text == "") {
			return "", in.refuse(`goes in the URL's path, so it cannot be empty or have an empty, "." or ".." segment`)
		}
	}
	text = url.PathEscape(text)
	if keepSlash {
		return strings.ReplaceAll(text, "%2F", "/"), nil
	}
	return strings.ReplaceAll(text, ":", "%3A"), nil // in Google's APIs, id:verb is another endpoint
}
