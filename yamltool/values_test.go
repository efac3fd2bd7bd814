package yamltool_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"mime/quotedprintable"
	"net/http"
	"net/mail"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

func TestSubstitutionIsOnePass(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, `method: POST, url: 'https://api.test/{v}?q={v}', headers: {X-V: '{v}', X-Key: '{API_TOKEN}'}, body: {v: 'is {v}', w: '{w}'}`)
	got := s.sent(t, r, args{"v": "{API_TOKEN}", "w": "{v}"})
	assert.Equal(t, "/%7BAPI_TOKEN%7D?q=%7BAPI_TOKEN%7D", got.RequestURI)
	assert.Equal(t, "{API_TOKEN}", got.Header.Get("X-V"))
	assert.JSONEq(t, `{"v":"is {API_TOKEN}","w":"{v}"}`, got.body)
}

func TestValueCannotChangeHost(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, `method: GET, url: 'https://{v}.api.test/x'`)
	assert.Equal(t, "us-6.api.test", s.sent(t, r, args{"v": "us-6"}).Host)
	for _, v := range []string{"other.test/", "other.test#", "a.b", "a@b", "a:80", "", "-a", "é", "a\n", strings.Repeat("a", 64)} {
		s.refuses(t, r, args{"v": v})
	}
	for _, address := range []string{"{v}", "{v}/x", "https://{v}/x", "https://api.test{v}", "https://api.{v}", "https://{v}.test",
		"https://a.{v}.test/", "https://api.test:{n}/", "{BASE_URL}{v}", "http://{n}.0.0.1/", "https://{v}.api.test@{w}/"} {
		_, err := yamltool.Load(files(head+parameters+"execution: {type: http, method: GET, url: '"+address+"'}"), s.options())
		assert.ErrorContains(t, err, "choose the host", address)
	}
	r = load(t, s.options(), "parameters: {v: {type: string, enum: [a.test, b.test]}}\nexecution: {type: http, method: GET, url: 'https://{v}/'}")
	assert.Equal(t, "b.test", s.sent(t, r, args{"v": "b.test"}).Host)
}

func TestPathValueIsOneSegment(t *testing.T) {
	s := newServer(t, nil)
	get := s.httpTool(t, `method: GET, url: 'https://api.test/my café/{v}/x'`)
	del := s.httpTool(t, `method: DELETE, url: 'https://api.test/my café/{v}/x'`)
	optIn := load(t, s.options(), "parameters: {v: {type: string, allow_slash: true}}\nexecution: {type: http, method: PUT, url: 'https://api.test/{v}'}")
	optOut := load(t, s.options(), "parameters: {v: {type: string, allow_slash: false}}\nexecution: {type: http, method: GET, url: 'https://api.test/{v}'}")

	assert.Equal(t, "/my%20caf%C3%A9/a/b%3Fc%23d/x", s.sent(t, get, args{"v": "a/b?c#d"}).RequestURI)
	assert.Equal(t, "/my%20caf%C3%A9/a%2Fb%3Apurge%252e/x", s.sent(t, del, args{"v": "a/b:purge%2e"}).RequestURI)
	assert.Equal(t, "/a/b", s.sent(t, optIn, args{"v": "a/b"}).RequestURI)
	assert.Equal(t, "/https%3A%2F%2Fa.test%2F", s.sent(t, optOut, args{"v": "https://a.test/"}).RequestURI)
	for _, r := range []*tooltag.Registry{get, del, optIn} {
		for _, v := range []string{"", ".", "..", "../x", "a/../b", "a/.", "a//b", "/a", "a/", `..\x`, "..;/x"} {
			s.refuses(t, r, args{"v": v})
		}
		s.refuses(t, r, nil)
	}
}

func TestAnyValueArrivesAsItself(t *testing.T) {
	s := newServer(t, nil)
	asJSON := s.httpTool(t, `method: POST, url: 'https://api.test/a/{v}/z?q=<{v}>&end=1', query_params: {p: '{v}'}, body: '{"v": "<{v}>", "w": {v}}'`)
	asForm := s.httpTool(t, `method: POST, url: 'https://api.test/', headers: {Content-Type: application/x-www-form-urlencoded}, body: 'a={v}&b=1'`)
	pieces := rapid.SampledFrom([]string{"/", "..", ".", "?", "#", "&x=", "%", "%2F", "+", " ", `"`, `\`, "\r\n", "{w}", "{API_TOKEN}", "é", "a", ";", "\x00"})
	rapid.Check(t, func(t *rapid.T) {
		v := "a" + strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "v"), "a") + "a"
		got := s.sent(t, asJSON, args{"v": v})
		assert.Equal(t, "api.test", got.Host)
		assert.Equal(t, "/a/"+v+"/z", got.URL.Path)
		assert.Equal(t, 3, strings.Count(got.URL.EscapedPath(), "/"))
		assert.Equal(t, url.Values{"q": {"<" + v + ">"}, "end": {"1"}, "p": {v}}, got.URL.Query())
		want, _ := json.Marshal(args{"v": "<" + v + ">", "w": v})
		assert.JSONEq(t, string(want), got.body)

		form, err := url.ParseQuery(s.sent(t, asForm, args{"v": v}).body)
		require.NoError(t, err)
		assert.Equal(t, url.Values{"a": {v}, "b": {"1"}}, form)
	})
}

func TestValueStaysInsideAnEmbeddedString(t *testing.T) {
	const v = `a", "b": "\`
	const quoted = `"a\", \"b\": \"\\"`
	s := newServer(t, nil)
	for text, want := range map[string]string{
		`{"text":"{v}"}`:                       `{"text":` + quoted + `}`,
		`[{"a":"\""},"{v}"]`:                   `[{"a":"\""},` + quoted + `]`,
		`{ user(login: "{v}") { id } }`:        `{ user(login: ` + quoted + `) { id } }`,
		`mutation Add { add(t: "{v}") { id }}`: `mutation Add { add(t: ` + quoted + `) { id }}`,
		`query "{v}"`:                          `query "` + v + `"`,
		`[note] "{v}"`:                         `[note] "` + v + `"`,
	} {
		got := s.sent(t, s.httpTool(t, fmt.Sprintf(
			`method: POST, url: 'https://api.test/?a=%s', query_params: {b: '%[1]s'}, headers: {X-C: '%[1]s'}, body: {d: '%[1]s'}`, text)), args{"v": v})
		assert.Equal(t, url.Values{"a": {want}, "b": {want}}, got.URL.Query())
		assert.Equal(t, want, got.Header.Get("X-C"))
		assert.Equal(t, args{"d": want}, decoded(t, json.RawMessage(got.body)))
	}
	r := s.httpTool(t, `method: POST, url: 'https://api.test/', headers: {Content-Type: application/graphql}, body: '{ a(b: "{v}") }'`)
	assert.Equal(t, `{ a(b: `+quoted+`) }`, s.sent(t, r, args{"v": v}).body)
}

func TestValueCannotAddHeader(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, `method: GET, url: 'https://api.test/', headers: {X-V: '{v}', Cookie: 'id={w}'}`)
	for _, a := range []args{{"v": "a\r\nX-Admin: 1"}, {"v": "a\n"}, {"v": "\x00"}, {"w": "1; admin=1"}} {
		s.refuses(t, r, a)
	}
}

const mailTool = `
parameters:
  {to: {type: string}, subject: {type: string}, body: {type: string}, cc: {type: string}, bcc: {type: string}, isHtml: {type: boolean}, raw: {type: string}}
execution:
  type: http
  method: POST
  url: https://api.test/
  parameter_encoding: [{source: [to, subject, body, cc, bcc, isHtml], target: raw, encoding: mime_rfc2822_base64url}]
  body: '{raw}'
`

func TestValueCannotAddMailHeader(t *testing.T) {
	s := newServer(t, nil)
	r := load(t, s.options(), mailTool)
	for _, name := range []string{"to", "subject", "cc", "bcc", "raw"} {
		a := args{"to": "a@x.test", "subject": "Hi", "body": "Text"}
		a[name] = "a@x.test\r\nBcc: spy@x.test"
		s.refuses(t, r, a)
	}
	s.refuses(t, r, args{"to": "", "subject": "Hi", "body": "Text"})
}

func TestMailReadsBack(t *testing.T) {
	s := newServer(t, nil)
	r := load(t, s.options(), mailTool)
	for subject, body := range map[string]string{"Hi": "Bcc: x\r\n\r\ntext", "Café ☕": "Grüße", strings.Repeat("é long", 300): strings.Repeat("é=", 900)} {
		raw, err := base64.RawURLEncoding.DecodeString(s.sent(t, r, args{"to": "Zoë <z@x.test>", "subject": subject, "body": body, "isHtml": true}).body)
		require.NoError(t, err)
		for line := range strings.SplitSeq(string(raw), "\r\n") {
			assert.LessOrEqual(t, len(line), 998)
		}
		message, err := mail.ReadMessage(bytes.NewReader(raw))
		require.NoError(t, err)
		to, err := message.Header.AddressList("To")
		require.NoError(t, err)
		assert.Equal(t, []*mail.Address{{Name: "Zoë", Address: "z@x.test"}}, to)
		gotSubject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		require.NoError(t, err)
		assert.Equal(t, subject, gotSubject)
		assert.Equal(t, `text/html; charset="UTF-8"`, message.Header.Get("Content-Type"))
		assert.Empty(t, message.Header.Get("Bcc"))
		if message.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
			message.Body = quotedprintable.NewReader(message.Body)
		}
		gotBody, err := io.ReadAll(message.Body)
		require.NoError(t, err)
		assert.Equal(t, body, string(gotBody))
	}
}

func TestSecretNeverComesBack(t *testing.T) {
	const core = "s3cr3t"
	echoes := map[string]func(r *http.Request) string{
		"text": func(r *http.Request) string { return fmt.Sprint(r.Header, r.RequestURI) },
		"JSON": func(r *http.Request) string {
			b, _ := json.Marshal(args{secret: r.Header, "url": r.RequestURI})
			return string(b)
		},
		"JSON escapes": func(*http.Request) string { return `{"a":["\u0073` + strings.ReplaceAll(secret[1:], "/", `\/`) + `"]}` },
		"HTML":         func(*http.Request) string { return "<p>" + strings.ReplaceAll(secret, "&", "&amp;") },
		"at the cut":   func(*http.Request) string { return strings.Repeat("x", 1992) + secret },
	}
	for name, echo := range echoes {
		for _, status := range []int{200, 401, 500} {
			s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(status)
				fmt.Fprint(w, echo(r))
			})
			s.env["USER_NAME"] = "ada"
			var log strings.Builder
			r := tooltag.NewRegistry(tooltag.Logger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
			require.NoError(t, r.Register(s.httpTool(t, `method: GET, url: 'https://api.test/{API_TOKEN}?k={API_TOKEN}', headers: {X-Key: '{API_TOKEN}'}`,
				"authentication: {type: basic, username_env: USER_NAME, password_env: API_TOKEN}").Tools()))
			result := invoke(r, nil)
			all, err := json.Marshal([]any{result, result.Text(), r.Tools()[0].Definition(), log.String()})
			require.NoError(t, err)
			assert.Equal(t, status == 200, result.Success)
			assert.Contains(t, string(all), "REDACTED", name)
			assert.NotContains(t, string(all), core[1:], name)
			assert.NotContains(t, string(all), base64.StdEncoding.EncodeToString([]byte("ada:" + secret))[:12], name)
		}
	}
}

func TestSecretStaysOutOfNetworkErrors(t *testing.T) {
	s := newServer(t, nil)
	s.client = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) { return nil, errors.New("no route to " + r.URL.String()) })}
	e := failure(t, invoke(s.httpTool(t, `method: GET, url: 'https://api.test/bot{API_TOKEN}/x?k={API_TOKEN}'`), nil))
	assert.Equal(t, tooltag.CodeNetworkError, e.Code)
	assert.NotContains(t, fmt.Sprint(e, e.Cause), "s3cr3t")
}

func TestTokenInAnAddressIsASecret(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "no route ", r.RequestURI) })
	s.env["HOOK_URL"] = "https://api.test/hooks/abcdefgh12345678"
	for _, address := range []string{"{HOOK_URL}", "{HOOK_URL}/messages"} {
		opts := s.options()
		for _, opts.DryRun = range []bool{false, true} {
			text := invoke(load(t, opts, "execution: {type: http, method: POST, url: '"+address+"'}"), nil).Text()
			assert.Contains(t, text, "REDACTED")
			assert.NotContains(t, text, "abcdefgh")
		}
		assert.Contains(t, s.take()[0].RequestURI, "/hooks/abcdefgh12345678")
	}
}

func TestPathDefaultFillsNull(t *testing.T) {
	s := newServer(t, nil)
	r := load(t, s.options(), "parameters: {v: {type: string, default: a}}\nexecution: {type: http, method: DELETE, url: 'https://api.test/x/{v}'}")
	assert.Equal(t, "/x/a", s.sent(t, r, `{"v":null}`).RequestURI)
	assert.Equal(t, "/x/a", s.sent(t, r, `{}`).RequestURI)
}

func TestMaskingSparesOrdinaryData(t *testing.T) {
	const reply = `{"account":"AC123456789","self":"https://api.test/eu-west-1","big":12345678901234567890,"word":"abcd \u00e9"}`
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
	s.env = map[string]string{"SID": "AC123456789", "PASSWORD": "abc", "BASE_URL": "https://api.test/", "REGION": "eu-west-1"}
	r := s.httpTool(t, `method: GET, url: '{BASE_URL}/{REGION}'`, "public_env: [REGION]", "auth: {type: basic, username_env: SID, password_env: PASSWORD}")
	assert.Equal(t, json.RawMessage(reply), invoke(r, nil).Data)
	assert.Equal(t, "/eu-west-1", s.take()[0].RequestURI)
}

func TestShortSettingIsNotMasked(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"count":2,"pass":"hunter2"}`) })
	s.env = map[string]string{"API_VERSION": "2", "DB_PASS": "hunter2"}
	r := s.httpTool(t, `method: GET, url: 'https://api.test/v{API_VERSION}', headers: {X-P: '{DB_PASS}'}`)
	assert.JSONEq(t, `{"count":2,"pass":"REDACTED"}`, invoke(r, nil).Text())
}

func TestDeclaredCredential(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	const text = `parameters: {api_key: {type: string, required: true}}
execution: {type: http, method: GET, url: 'https://api.test/', query_params: {k: '{api_key}'}}
authentication: {type: api_key, location: query, name: k}`
	early := load(t, s.options(), text)
	assert.Equal(t, "mine", s.sent(t, early, args{"api_key": "mine"}).URL.Query().Get("k"))

	s.env["MATIMO_api_key"] = secret
	assert.Equal(t, secret, s.sent(t, load(t, s.options(), text), nil).URL.Query().Get("k"))
	assert.Equal(t, "/?k=REDACTED", invoke(early, args{"api_key": "mine"}).Text())
	assert.Equal(t, secret, s.take()[0].URL.Query().Get("k"), "a variable set after loading wins too")
}

func TestCredentialsDefaultStaysOutOfTheSchema(t *testing.T) {
	s := newServer(t, nil)
	s.env["apiKeyValue"] = secret
	r := load(t, s.options(), `parameters: {token: {type: string, required: true, default: typed-in}}
execution: {type: http, method: GET, url: 'https://api.test/', headers: {Authorization: 'Bearer {token}', K: '{apiKeyValue}'}}`)
	assert.NotContains(t, string(r.Tools()[0].Definition().InputSchema), "typed-in")
	got := s.sent(t, r, nil).Header
	assert.Equal(t, []string{"Bearer typed-in", secret}, []string{got.Get("Authorization"), got.Get("K")})
}

func TestArgumentCannotOverrideSecret(t *testing.T) {
	s := newServer(t, nil)
	s.env["author"], s.env["pageToken"] = "from-env", "from-env"
	const execution = "execution: {type: http, method: GET, url: 'https://api.test/?a={author}&p={pageToken}', headers: {Authorization: 'Bearer {API_TOKEN}'}}"
	for _, declared := range []string{"", ", API_TOKEN: {type: string, required: true}"} {
		r := load(t, s.options(), "parameters: {author: {type: string}, pageToken: {type: string}"+declared+"}\n"+execution)
		assert.NotContains(t, string(r.Tools()[0].Definition().InputSchema), "API_TOKEN")
		s.refuses(t, r, args{"API_TOKEN": "mine"})
		got := s.sent(t, r, nil)
		assert.Equal(t, "Bearer "+secret, got.Header.Get("Authorization"))
		assert.Equal(t, "/", got.RequestURI, "an ordinary parameter is never read from the environment")
	}

	r := s.httpTool(t, `method: POST, url: 'https://api.test/?key={v}'`, "auth: {type: api_key, location: query, name: key, secret_env_var: API_TOKEN}")
	assert.Equal(t, url.Values{"key": {secret}}, s.sent(t, r, args{"v": "mine"}).URL.Query())
	r = s.httpTool(t, `method: POST, url: 'https://api.test/', body: '{obj}'`, "auth: {type: api_key, location: body, name: key, secret_env_var: API_TOKEN}")
	assert.JSONEq(t, `{"key":"`+secret+`"}`, s.sent(t, r, args{"obj": args{"key": "mine"}}).body)
}

func TestRedirects(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		if _, err := fmt.Sscan(r.URL.Query().Get("status"), &status); err == nil {
			http.Redirect(w, r, strings.Replace(r.URL.Query().Get("to"), "KEY", url.QueryEscape(secret), 1), status)
		}
	})
	const rest = `url: 'https://api.test/?status={n}&to={v}&k={API_TOKEN}', headers: {X-Own: 'k {API_TOKEN}', Authorization: 'Bearer {API_TOKEN}', Accept: a/b}`
	get := s.httpTool(t, "method: GET, "+rest)
	for to, keeps := range map[string]bool{"/next": true, "https://API.test:443/": true, "https://other.test/": false,
		"https://sub.api.test/": false, "https://api.test:8443/": false, "http://api.test/": false} {
		require.NoError(t, invoke(get, args{"n": 302, "v": to}).Err())
		header := s.take()[1].Header
		assert.Equal(t, keeps, strings.Contains(fmt.Sprint(header), "s3cr3t"), to)
		assert.Equal(t, "a/b", header.Get("Accept"))
	}
	for name, c := range map[string]struct {
		r    *tooltag.Registry
		args args
	}{
		"secret in the query": {get, args{"n": 302, "v": "https://other.test/?k=KEY"}},
		"secret in the body":  {s.httpTool(t, "method: POST, body: {k: '{API_TOKEN}'}, "+rest), args{"n": 307, "v": "https://other.test/"}},
		"write becomes a GET": {s.httpTool(t, "method: DELETE, "+rest), args{"n": 301, "v": "/next"}},
	} {
		assert.Contains(t, failure(t, invoke(c.r, c.args)).Message, "not followed", name)
		assert.Len(t, s.take(), 1, name)
	}
}

func TestMissingValueDropsItsKey(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, `method: POST, url: 'https://api.test/?a={v}&b=1&flag', query_params: {c: 'is:{v}'}, headers: {X-A: '{v}', X-B: 'Tag {v}'},
  body: {a: '{v}', b: 'Hi {v}', c: {d: '{n}'}, e: ['{v}'], f: '{w}{v}', keep: 1}`)
	for _, a := range []string{`{"w":"x"}`, `{"w":"x","v":null}`} {
		got := s.sent(t, r, a)
		assert.Equal(t, "/?b=1&flag", got.RequestURI)
		assert.NotContains(t, got.Header, "X-A")
		assert.NotContains(t, got.Header, "X-B")
		assert.Equal(t, `{"f":"x","keep":1}`, got.body)
	}
	assert.Equal(t, "/?a=&b=1&flag&c=is%3A", s.sent(t, r, args{"v": ""}).RequestURI, "a write keeps an empty filter")
	assert.Equal(t, "/", s.sent(t, s.httpTool(t, `method: GET, url: 'https://api.test/?a={v}'`), args{"v": ""}).RequestURI)
}

// FuzzTemplate puts any template in every place that takes one. If the file loads, no value may move the request.
func FuzzTemplate(f *testing.F) {
	for _, text := range []string{"{v}", "a/{v}?b={w}&c#d", `{"a":{v},"b":"{w}"}`, `\{v}{{v}}`, "%zz{v}", "${v}", ".{v}.x.test/"} {
		f.Add(text, "../a&b=c")
		f.Add(text, "a")
	}
	f.Fuzz(func(t *testing.T, text, v string) {
		for _, execution := range []string{
			`{type: http, method: DELETE, url: %[2]q}`,
			`{type: http, method: POST, url: "https://api.test/", query_params: {q: %[1]q}, headers: {X: %[1]q}, body: %[1]q}`,
			`{type: http, method: POST, url: "https://api.test/", headers: {Content-Type: application/json}, body: %[1]q}`,
			`{type: command, command: x, args: [%[1]q], env: {X: %[1]q}}`,
		} {
			tools, err := yamltool.Load(files(head+parameters+"execution: "+fmt.Sprintf(execution, text, "https://api.test/"+text)),
				&yamltool.Options{DryRun: true, Getenv: func(string) string { return secret }})
			if err != nil {
				continue
			}
			r := tooltag.NewRegistry()
			require.NoError(t, r.Register(tools))
			result := invoke(r, args{"v": v})
			if !result.Success {
				require.Equal(t, tooltag.CodeValidationFailed, result.Error.Code, result.Text())
			} else if plan := result.Data.(yamltool.Plan); plan.URL != "" {
				u, err := url.Parse(plan.URL)
				require.NoError(t, err)
				require.Equal(t, "api.test", u.Host)
				require.Empty(t, u.Fragment)
				require.LessOrEqual(t, strings.Count(u.EscapedPath(), "/"), 1+strings.Count(text, "/"))
				require.LessOrEqual(t, strings.Count(u.RawQuery, "&"), strings.Count(text, "&"))
			}
		}
	})
}
