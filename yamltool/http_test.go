package yamltool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

func TestBodies(t *testing.T) {
	const form = "headers: {content-type: application/x-www-form-urlencoded}, "
	s := newServer(t, nil)
	for _, c := range []struct{ execution, args, mediaType, want string }{
		{`body: {v: '{v}', n: '{n}', l: '{list}', o: '{obj}'}`, `{"v":"","n":3.0,"list":[],"obj":{"id":12345678901234567890,"x":null}}`,
			"application/json", `{"v":"","n":3,"l":[],"o":{"id":12345678901234567890,"x":null}}`},
		{`body: {a: 1.50, b: true, c: null, d: {}, e: [], f: 2027-01-04, g: '7', h: 0x10, i: [null], j: 'n={n}'}`, `{"n":1e3}`,
			"application/json", `{"a":1.50,"b":true,"f":"2027-01-04","g":"7","h":16,"i":[null],"j":"n=1000"}`},
		{`body: {tags: ['{list}']}`, `{"list":["a","b"]}`, "application/json", `{"tags":["a,b"]}`},
		{`body: {v: '{v}'}`, `{}`, "application/json", `{}`},
		{`body: '{list}'`, `{}`, "application/json", `[]`},
		{`body: '{list}'`, `{"list":[1]}`, "application/json", `[1]`},
		{`body: '{"n": {n}, "s": "{n}", "v": {v}, "e": {}}'`, `{"n":4}`, "application/json", `{"n":4,"s":"4","e":{}}`},
		{`body: 'Dear {v}, \{w} {{x}}'`, `{"v":"\"A\""}`, "text/plain; charset=utf-8", `Dear "A", {w} {{x}}`},
		{`headers: {Content-Type: text/xml}, body: '<a>{v}</a>'`, `{"v":"</a>&"}`, "text/xml", `<a>&lt;/a&gt;&amp;</a>`},
		{form + `body: {To: '{v}', N: '{n}', W: '{w}', Fixed: a&b}`, `{"v":"+1 5","n":2}`, "application/x-www-form-urlencoded", `To=%2B1%205&N=2&Fixed=a%26b`},
		{form + `body: '{obj}'`, `{"obj":{"a&":"b="}}`, "application/x-www-form-urlencoded", `a%26=b%3D`},
		{`parameter_encoding: [{source: [v, n, w], target: p, encoding: json_compact}], body: {p: '{p}'}`, `{"v":"a","n":1}`,
			"application/json", `{"p":"{\"v\":\"a\",\"n\":1}"}`},
		{form + `parameter_encoding: [{source: [v, n, w], target: p, encoding: url_encoded}], body: '{p}'`, `{"v":"a &","n":1}`,
			"application/x-www-form-urlencoded", `v=a+%26&n=1`},
	} {
		got := s.sent(t, s.httpTool(t, "method: post, url: 'https://api.test/', "+c.execution), c.args)
		assert.Equal(t, c.want, got.body)
		assert.Equal(t, c.mediaType, got.Header.Get("Content-Type"), c.execution)
	}
}

func TestListsInQueries(t *testing.T) {
	s := newServer(t, nil)
	r := load(t, s.options(), `parameters: {a: {type: array}, b: {type: array, explode: true}}
execution: {type: http, method: POST, url: 'https://api.test/', query_params: {a: '{a}', b: '{b}', c: [1, 2]}, body: [0, '{b}']}`)
	got := s.sent(t, r, `{"a":["x","y"],"b":["x",2]}`)
	assert.Equal(t, "a=x%2Cy&b=x&b=2&c=1&c=2", got.URL.RawQuery)
	assert.Equal(t, `[0,"x",2]`, got.body)
}

func TestBaseAddressWithAQuery(t *testing.T) {
	s := newServer(t, nil)
	s.env["BASE_URL"] = "https://api.test/v1/?a=1"
	assert.Equal(t, "/v1/x?a=1&b=2", s.sent(t, s.httpTool(t, `method: GET, url: '{BASE_URL}/x?b=2'`), nil).RequestURI)
}

func TestKeyCannotGoInAList(t *testing.T) {
	_, err := yamltool.Load(files(head+`execution: {type: http, method: POST, url: 'https://api.test/', body: [1],
  auth: {type: api_key, location: body, name: k, secret_env_var: T}}`), nil)
	assert.ErrorContains(t, err, "needs a JSON object or a form")
}

func TestEncodedQueryAndBody(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, `method: POST, url: 'https://api.test/?a=1&{form}', body: '{doc}',
  parameter_encoding: [{source: [v, w], target: form, encoding: url_encoded}, {source: [n], target: doc, encoding: json_compact}]`)
	got := s.sent(t, r, args{"v": "x&y=", "n": 2})
	assert.Equal(t, []string{"/?a=1&v=x%26y%3D", "application/json", `{"n":2}`}, []string{got.RequestURI, got.Header.Get("Content-Type"), got.body})
	assert.Equal(t, "/?a=1", s.sent(t, r, nil).RequestURI)
}

func TestAuthentication(t *testing.T) {
	s := newServer(t, nil)
	for block, want := range map[string]string{
		"type: bearer, secret_env_var: T":                               "Authorization:[Bearer tok-1]",
		"type: oauth2, provider: google, secret_env_var: T":             "Authorization:[Bearer tok-1]",
		"type: api_key, name: x-key, secret_env_var: T":                 "X-Key:[tok-1]",
		"type: api_key, location: query, name: k, secret_env_var: T":    "/?k=tok-1",
		"type: api_key, location: body, name: k, secret_env_var: T":     `{"k":"tok-1"}`,
		"type: basic, username_env: U, password_env: T":                 "Authorization:[Basic YWRhOnRvay0x]",
		"type: basic, secret_env_var: BOTH":                             "Authorization:[Basic YWRhOnRvay0x]",
		"type: bearer, secret_env_var: UNSET, required: false, name: A": "map[Accept-Encoding",
	} {
		for _, r := range []*tooltag.Registry{
			s.httpTool(t, "method: POST, url: 'https://api.test/', auth: {"+block+"}"),
			s.httpTool(t, "method: POST, url: 'https://api.test/'", "authentication: {"+block+"}"),
		} {
			s.env = map[string]string{"T": "tok-1\n", "U": "ada", "BOTH": "ada:tok-1"}
			got := s.sent(t, r, nil)
			assert.Contains(t, fmt.Sprint(got.Header, got.RequestURI, got.body), want)
			if s.env = nil; !strings.Contains(block, "UNSET") {
				e := failure(t, invoke(r, nil))
				assert.Equal(t, tooltag.CodeAuthFailed, e.Code)
				assert.Regexp(t, "variable (T|U|BOTH) is not set", e.Message)
				assert.Empty(t, s.take())
			}
		}
	}
	s.env = map[string]string{"MATIMO_KEY": "prefixed", "KEY": "plain"}
	assert.Equal(t, "prefixed", s.sent(t, s.httpTool(t, "method: GET, url: 'https://api.test/', headers: {K: '{KEY}'}"), nil).Header.Get("K"))
}

// answering is a client with no network, for tests that use a fake clock.
func answering(handler http.HandlerFunc) *server {
	return &server{client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		handler(w, r)
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		return w.Result(), nil
	})}}
}

func TestFailedReplies(t *testing.T) {
	for _, c := range []struct {
		method, body, retryAfter string
		status                   int
		code                     tooltag.Code
		message                  string
		retryable                bool
		wait                     time.Duration
	}{
		{"GET", "{\n \"message\": \"Bad token\"\n}", "", 401, tooltag.CodeAuthFailed, `HTTP 401 Unauthorized: {"message":"Bad token"}`, false, 0},
		{"GET", "", "", 403, tooltag.CodeAuthFailed, "HTTP 403 Forbidden", false, 0},
		{"GET", "no such id", "", 404, tooltag.CodeExecutionFailed, "HTTP 404 Not Found: no such id", false, 0},
		{"POST", "", "7", 429, tooltag.CodeRateLimitExceeded, "HTTP 429 Too Many Requests", true, 7 * time.Second},
		{"GET", "<html><style>p{}</style><p>Back\n soon</p>", "Mon, 04 Jan 2027 10:01:00 GMT", 503, tooltag.CodeExecutionFailed,
			"HTTP 503 Service Unavailable: Back soon", true, time.Minute},
		{"POST", "", "", 502, tooltag.CodeExecutionFailed, "HTTP 502 Bad Gateway; the server may have carried it out", false, 0},
		{"GET", strings.Repeat("long ", 1<<15), "", 400, tooltag.CodeExecutionFailed, "HTTP 400 Bad Request: " + strings.Repeat("long ", 400) + "…", false, 0},
	} {
		s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.Header().Set("Date", "Mon, 04 Jan 2027 10:00:00 GMT")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		e := failure(t, invoke(s.httpTool(t, "url: 'https://api.test/', method: "+c.method), nil))
		assert.Equal(t, []any{c.code, c.message, c.retryable, c.wait}, []any{e.Code, e.Message, e.Retryable, e.RetryAfter})
	}
}

func TestLongFailureKeepsItsReason(t *testing.T) {
	trace := `"trace":"` + strings.Repeat("x", 5000) + `"`
	for _, body := range []string{`{` + trace + `,"message":"No such list"}`, `{` + trace + `,"error":{` + trace + `,"message":"No such list"}}`} {
		s := answering(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusBadRequest) })
		assert.Contains(t, failure(t, invoke(s.httpTool(t, "url: 'https://api.test/', method: GET"), nil)).Message, "No such list")
	}
}

func TestRepliesFitTheOutputSchema(t *testing.T) {
	const declared = "{type: object, required: [id], properties: {id: {type: string, description: The ID}, tags: {type: array, items: {type: string}}}}"
	for _, c := range []struct {
		mediaType, body string
		want            any
	}{
		{"application/json", `{"id":null,"tags":[1]}`, json.RawMessage(`{"id":null,"tags":[1]}`)},
		{"text/plain", "\uFEFF[1]", json.RawMessage(`[1]`)},
		{"text/plain", "42", "42"},
		{"application/json", "{cut", "{cut"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"application/json", "", json.RawMessage(`{"success":true,"statusCode":200}`)},
		{"image/png", "\x89PNG", tooltag.Content{MIMEType: "image/png", Data: []byte("\x89PNG")}},
	} {
		s := answering(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			fmt.Fprint(w, c.body)
		})
		for _, output := range []string{declared, "{type: object, properties: {success: {type: boolean}, data: " + declared + "}}"} {
			r := s.httpTool(t, "method: GET, url: 'https://api.test/'", "output_schema: "+output)
			result := invoke(r, nil)
			assert.Equal(t, c.want, result.Data)

			published := r.Tools()[0].Definition().OutputSchema
			var doc struct {
				Properties map[string]struct{ Description string }
			}
			require.NoError(t, json.Unmarshal(published, &doc))
			assert.Equal(t, "The ID (usually string)", doc.Properties["id"].Description)
			compiler := jsonschema.NewCompiler()
			require.NoError(t, compiler.AddResource("output.json", decoded(t, published)))
			assert.NoError(t, compiler.MustCompile("output.json").Validate(decoded(t, result.Data)))
		}
	}
}

func decoded(t *testing.T, v any) (plain any) {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &plain))
	return plain
}

func TestReplyIsBoundedInSize(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	const execution = "method: GET, url: 'https://api.test/'"
	assert.Contains(t, failure(t, invoke(s.httpTool(t, execution), nil)).Message, "limit of 10485760 bytes")
	assert.Contains(t, failure(t, invoke(s.httpTool(t, execution, "output_schema: {max_response_size: 99}"), nil)).Message, "limit of 99 bytes")
}

func TestReplyIsBoundedInTime(t *testing.T) {
	for timeout, want := range map[string]time.Duration{"": 30 * time.Second, "timeout: 1500": 1500 * time.Millisecond, "timeout_ms: 2m": 2 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			s := answering(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			start := time.Now()
			e := failure(t, invoke(s.httpTool(t, "method: POST, url: 'https://api.test/', "+timeout), nil))
			assert.Equal(t, tooltag.CodeTimeout, e.Code)
			assert.False(t, e.Retryable)
			assert.Equal(t, want, time.Since(start))
		})
	}
}

func TestRetryNeverRepeatsAWriteThatMayHaveRun(t *testing.T) {
	for _, c := range []struct {
		method, statuses string
		want             int
	}{{"GET", "", 3}, {"PUT", "", 3}, {"DELETE", "", 3}, {"POST", "", 1}, {"PATCH", "", 1},
		{"POST", "retry_on_status: [500]", 1}, {"GET", "retryable_status_codes: [503]", 1}} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			s := answering(func(w http.ResponseWriter, _ *http.Request) {
				attempts++
				w.WriteHeader(http.StatusInternalServerError)
			})
			r := s.httpTool(t, "url: 'https://api.test/', method: "+c.method, "error_handling: {retry: 2, backoff_type: fixed, "+c.statuses+"}")
			assert.False(t, invoke(r, nil).Success)
			assert.Equal(t, c.want, attempts, c)
			assert.Equal(t, c.method == "GET", r.Tools()[0].Hints().ReadOnly)
		})
	}
}

func TestRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := answering(func(http.ResponseWriter, *http.Request) {})
		for block, want := range map[string]int{"requests_per_minute: 1, burst_size: 2": 2, "quota_per_hour: 3": 3, "enabled: false, quota_per_hour: 3": 5} {
			r, passed := s.httpTool(t, "method: GET, url: 'https://api.test/'", "rate_limiting: {"+block+"}"), 0
			for range 5 {
				if invoke(r, nil).Success {
					passed++
				}
			}
			assert.Equal(t, want, passed, block)
		}
	})
}

func TestApproval(t *testing.T) {
	s := newServer(t, nil)
	r := s.httpTool(t, "method: DELETE, url: 'https://api.test/{v}'", "requires_approval: yes")
	pending := invoke(r, args{"v": "a"}).Pending
	require.NotNil(t, pending)
	assert.Empty(t, s.take())
	pending.Decision = tooltag.Approved
	require.NoError(t, r.Dispatch(t.Context(), *pending).Err())
	assert.Len(t, s.take(), 1)

	r = load(t, &yamltool.Options{Functions: map[string]yamltool.Function{"t": func(context.Context, tooltag.Call) (any, error) { return "ran", nil }}},
		"parameters: {sql: {type: string}}\nexecution: {type: function}")
	assert.Equal(t, "ran", invoke(r, args{"sql": "select created_at, last_update from t"}).Text())
	assert.Equal(t, tooltag.CodeApprovalRequired, failure(t, invoke(r, args{"sql": "select 1;drop table t"})).Code)
}

func TestDryRun(t *testing.T) {
	s := newServer(t, nil)
	opts := s.options()
	opts.DryRun = true
	r := load(t, opts, parameters+`execution: {type: http, method: POST, url: 'https://ada:pw@api.test/{v}?k={API_TOKEN}', body: {k: '{OTHER_KEY}'},
  headers: {X-Api-Key: typed-in}, auth: {type: basic, secret_env_var: API_TOKEN}}`)
	assert.Equal(t, yamltool.Plan{
		Method: "POST", URL: "https://ada:REDACTED@api.test/a?k=REDACTED", Body: `{"k":"REDACTED"}`, Unset: []string{"OTHER_KEY"},
		Headers: map[string]string{"Authorization": "Basic REDACTED", "Content-Type": "application/json", "X-Api-Key": "REDACTED"},
	}, invoke(r, args{"v": "a"}).Data)
	assert.Empty(t, s.take())
}
