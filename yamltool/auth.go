package yamltool

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	pastedSecret = regexp.MustCompile(`[a-z]\w*\d\w*[A-Z]\w{8}|[A-Za-z0-9]{28}`)
)

// auth is an authentication block that names its variables. One that does not only describes the file's own headers.
type auth struct {
	kind, location, name   string
	secret, user, password string // names of variables
	required               bool
}

// authBlock finds the block in either of its places, under either of its names.
func (r *reader) authBlock(root, execution *yamldoc.Node) *yamldoc.Node {
	inner, outer := r.either(execution, "auth", "authentication"), r.either(root, "authentication", "auth")
	for _, n := range []*yamldoc.Node{inner, outer} {
		r.checkKeys(n, "authentication", authSection)
	}
	namesVariable := func(n *yamldoc.Node) bool { return cmp.Or(n.Get("secret_env_var"), n.Get("username_env")) != nil }
	if namesVariable(inner) && namesVariable(outer) {
		r.fail(outer.Line, "authentication is set both here and under execution; remove one")
	}
	if namesVariable(outer) {
		return outer
	}
	return cmp.Or(inner, outer)
}

func (r *reader) auth(n *yamldoc.Node) *auth {
	if !n.Is(yamldoc.Map) {
		return nil
	}
	a := &auth{
		kind:     r.choice(n.Get("type"), "authentication type", "bearer", "api_key", "basic", "oauth2", "custom", "none"),
		location: cmp.Or(r.choice(n.Get("location"), "location", "header", "query", "body"), "header"),
		name:     r.text(n.Get("name"), "name"),
		secret:   r.variableName(n, "secret_env_var"),
		user:     r.variableName(n, "username_env"),
		password: r.variableName(n, "password_env"),
		required: r.flag(n.Get("required"), "required", true),
	}
	switch {
	case a.kind == "none":
		return nil
	case a.secret == "" && a.user == "" && a.password == "":
		if a.kind != "custom" && !r.hasSecret() {
			r.warn(n.Line, "authentication names no secret, so none is sent; add secret_env_var: MY_TOKEN")
		}
		return nil
	case n.Get("type") == nil || a.kind == "custom":
		r.fail(n.Line, "authentication does not say how to send its secret; use type: bearer, api_key, basic or oauth2")
	case a.kind == "basic" && a.secret == "" && a.user == "":
		r.fail(n.Line, "basic authentication has no user; add username_env")
	case a.kind != "basic" && a.kind != "" && a.secret == "":
		r.fail(n.Line, "username_env and password_env need type: basic; for %s, use secret_env_var", a.kind)
	case a.name == "" && (a.kind == "api_key" || a.location != "header"):
		r.fail(n.Line, "authentication needs the name of its header or field; add it, as in name: X-API-Key")
	case a.location == "header":
		a.name = r.headerName(cmp.Or(a.name, "Authorization"), n.Line)
	}
	return a
}

func (r *reader) hasSecret() bool {
	return slices.ContainsFunc(r.all, func(in *input) bool { return in.secret })
}

// variableName does not echo a bad name, which may be the secret itself.
func (r *reader) variableName(n *yamldoc.Node, key string) string {
	name := r.text(n.Get(key), key)
	if name != "" && (!variableName.MatchString(name) || pastedSecret.MatchString(name)) {
		r.fail(n.Get(key).Line, "%s takes the bare name of an environment variable, as in MY_TOKEN: no $, no braces and not the secret itself", key)
	}
	return name
}

// claimCredentials finds the declared parameters that carry a credential, such as {token} in "Bearer {token}". Matimo
// fills those from the environment, so one that is set there is no longer the model's to give.
func (r *reader) claimCredentials(execution, authBlock *yamldoc.Node) {
	var credentials strings.Builder
	name := authBlock.Get("name")
	for _, place := range []string{"headers", "query_params", "body"} {
		for _, e := range execution.Get(place).Fields() {
			if place == "headers" && isCredentialHeader(e.Key) || name != nil && strings.EqualFold(name.Text, e.Key) {
				credentials.WriteString(e.Value.Text)
			}
		}
	}
	for _, in := range r.all {
		if !secretName.MatchString(in.name) {
			continue
		}
		in.secret = strings.Contains(credentials.String(), "{"+in.name+"}")
		if in.secret && in.schema.Get("default") != nil {
			in.fallback, in.required = in.schema.Get("default"), false
			in.schema.Delete("default")
		}
		in.credential = in.secret || upperName.MatchString(in.name)
		if in.credential && r.opts.lookup(in.name) != "" {
			in.source, in.secret = fromEnvironment, true
		}
	}
}

func isCredentialHeader(name string) bool {
	name = naming.Fold(name)
	return strings.HasSuffix(name, "authorization") || strings.HasSuffix(name, "apikey") || strings.HasSuffix(name, "authtoken")
}

// credential returns the header or field to send, or nil if there is none.
func (a *auth) credential(v *values, opts *Options) (*jsontree.Member, error) {
	if a == nil {
		return nil, nil
	}
	var texts []string
	for _, name := range []string{a.user, a.password, a.secret} {
		if name == "" {
			continue
		}
		if !a.required && opts.variable(name) == "" {
			return nil, nil
		}
		text, err := v.require(name, opts.variable(name))
		if err != nil {
			return nil, err
		}
		if a.location == "header" && a.kind != "basic" {
			if _, err := escapeHeader(&input{name: name, source: fromEnvironment}, text); err != nil {
				return nil, err
			}
		}
		texts = append(texts, text)
	}
	text := strings.Join(texts, ":")
	if a.kind == "basic" {
		user, password, _ := strings.Cut(text, ":")
		// An account's name is ordinary data in replies, unless it is the key itself.
		if v.hide(password); password == "" || secretName.MatchString(a.user) || len(password) < len("xx") {
			v.hide(user)
		}
		text = "Basic " + v.basic(user, password)
	} else if text = v.hide(text); a.kind != "api_key" && a.name == "Authorization" && !strings.HasPrefix(text, "Bearer ") {
		text = "Bearer " + text
	}
	return &jsontree.Member{Key: a.name, Value: jsontree.NewString(text)}, nil
}

// basic encodes a user and a password, and hides the outcome.
func (v *values) basic(user, password string) string {
	return v.hide(base64.StdEncoding.EncodeToString([]byte(user + ":" + password)))
}
