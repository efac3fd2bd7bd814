package yamltool_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/corpus"
	"github.com/tooltag/tooltag/yamltool"
)

// matimoFile is a second reading of a file, with none of the package's code, from which requests are predicted.
type matimoFile struct {
	Name       string
	Parameters map[string]struct {
		Type     string
		Required bool
		Default  any
		Enum     []any
	}
	Execution struct {
		Type, Method, URL string
		Headers           map[string]string
		Query             map[string]string `yaml:"query_params"`
		Body              any
		Encodings         []any `yaml:"parameter_encoding"`
	}
	Authentication struct{ Type string }
	Examples       []struct{ Params args }
}

var braces = regexp.MustCompile(`\{(\w+)\}`)

func environment(name string) string {
	if name != strings.ToUpper(name) || name == "API_KEY" || strings.HasPrefix(name, "MATIMO_") && name != "MATIMO_HUBSPOT_API_KEY" {
		return ""
	}
	return "env-" + name
}

// calls are the file's examples, one with only what it requires, and one with every parameter.
func (f *matimoFile) calls() []args {
	least, most := args{}, args{}
	for name, p := range f.Parameters {
		value := args{"string": "some-" + strings.ReplaceAll(name, "_", "-"), "number": 7, "boolean": true, "array": []any{"a", "b"}, "object": args{"k": "v"}}[p.Type]
		if p.Enum != nil {
			value = p.Enum[0]
		}
		if p.Required || strings.Contains(f.Execution.URL, "/{"+name+"}") {
			least[name] = value
		}
		if name != "raw" {
			most[name] = value
		}
	}
	calls := []args{least, most}
	for _, example := range f.Examples {
		calls = append(calls, example.Params)
	}
	return calls
}

// fill returns nil for a missing value.
func fill(template any, given args) any {
	switch t := template.(type) {
	case string:
		if m := braces.FindStringSubmatch(t); m != nil && m[0] == t {
			return given[m[1]]
		}
		return braces.ReplaceAllStringFunc(t, func(p string) string {
			if v, ok := given[p[1:len(p)-1]]; ok {
				return spell(v)
			}
			return environment(p[1 : len(p)-1])
		})
	case args:
		out := args{}
		for key, item := range t {
			if v := fill(item, given); v != nil {
				out[key] = v
			}
		}
		if len(out) == 0 {
			return nil
		}
		return out
	case []any:
		var out []any
		for _, item := range t {
			if list, ok := fill(item, given).([]any); ok {
				out = append(out, spell(list))
			} else if v := fill(item, given); v != nil {
				out = append(out, v)
			}
		}
		if out == nil {
			return nil
		}
		return out
	}
	return template
}

func spell(v any) string {
	list, ok := v.([]any)
	if !ok {
		return fmt.Sprint(v)
	}
	var texts []string
	for _, item := range list {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, ",")
}

func (f *matimoFile) check(t *testing.T, given args, got received) {
	for name, p := range f.Parameters {
		if given[name] == nil && p.Default != nil {
			given[name] = p.Default
		}
	}
	if f.Execution.Encodings != nil {
		message := fmt.Sprintf("To: %s\r\nSubject: %s\r\n", given["to"], given["subject"])
		kind := "plain"
		if given["cc"] != nil {
			message, kind = message+fmt.Sprintf("Cc: %s\r\nBcc: %s\r\n", given["cc"], given["bcc"]), "html"
		}
		given["raw"] = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil,
			"%sContent-Type: text/%s; charset=\"UTF-8\"\r\nContent-Transfer-Encoding: 7bit\r\nMIME-Version: 1.0\r\n\r\n%s", message, kind, given["body"]))
	}
	want, err := url.Parse(fill(f.Execution.URL, given).(string))
	require.NoError(t, err)
	fields := func(into url.Values, template args) url.Values {
		for key, text := range template {
			if v := fill(text, given); v != nil {
				into.Add(key, spell(v))
			}
		}
		return into
	}
	query := args{}
	for key, text := range f.Execution.Query {
		query[key] = text
	}
	assert.Equal(t, []any{f.Execution.Method, want.Host, want.Path, fields(want.Query(), query)}, []any{got.Method, got.Host, got.URL.Path, got.URL.Query()})
	for name, text := range f.Execution.Headers {
		assert.Equal(t, fill(text, given), got.Header.Get(name))
	}
	if f.Authentication.Type == "basic" {
		user, password, _ := got.BasicAuth()
		assert.Equal(t, "env-TWILIO_ACCOUNT_SID:env-TWILIO_AUTH_TOKEN", user+":"+password)
	}
	switch {
	case f.Execution.Body == nil:
		assert.Empty(t, got.body)
	case strings.Contains(f.Execution.Headers["Content-Type"], "form"):
		form, err := url.ParseQuery(got.body)
		require.NoError(t, err)
		assert.Equal(t, fields(url.Values{}, f.Execution.Body.(args)), form)
	default:
		body := fill(f.Execution.Body, given)
		if body == nil {
			body = args{}
		}
		assert.Equal(t, decoded(t, body), decoded(t, json.RawMessage(got.body)))
	}
}

func TestMatimoFiles(t *testing.T) {
	fsys := os.DirFS(corpus.Dir(t, "matimo"))
	s := newServer(t, nil)
	opts := &yamltool.Options{Client: s.client, Getenv: environment}
	tools, err := yamltool.Load(fsys, opts)
	assert.Len(t, tools, 34)
	require.Len(t, yamltool.Problems(err), 3, "%v", err)
	for _, p := range yamltool.Problems(err) {
		assert.ErrorIs(t, p, yamltool.ErrNoFunction)
	}

	echo := func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil }
	opts.Functions = map[string]yamltool.Function{"calculator": echo, "postgres-execute-sql": echo, "notion_create_page": echo}
	tools, err = yamltool.Load(fsys, opts)
	require.NoError(t, err)
	r := tooltag.NewRegistry(tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return true, nil }))
	require.NoError(t, r.Register(tools))

	var requests, examples int
	require.NoError(t, fs.WalkDir(fsys, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" || strings.HasPrefix(path, "provider") {
			return err
		}
		data, err := fs.ReadFile(fsys, path)
		require.NoError(t, err)
		var f matimoFile
		require.NoError(t, yaml.Unmarshal(data, &f))
		t.Run(f.Name, func(t *testing.T) {
			for _, call := range f.calls() {
				result := r.Invoke(t.Context(), f.Name, call)
				require.NoError(t, result.Err())
				switch f.Execution.Type {
				case "http":
					f.check(t, call, s.take()[0])
					requests++
				case "command":
					assert.Equal(t, call["input"], result.Text())
				default:
					assert.Equal(t, decoded(t, call), decoded(t, result.Data))
				}
			}
			tool, _ := r.Lookup(f.Name)
			assert.Len(t, tool.Definition().Examples, len(f.Examples))
			examples += len(f.Examples)
		})
		return nil
	}))
	t.Logf("%d tools, %d examples, %d requests", len(tools), examples, requests)
}

// Matimo's guide has two tools, in the dialect that only its documentation uses.
func TestMatimoGuide(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(corpus.Dir(t, "matimo"), "..", "..", "seeds", "*.txt"))
	require.NoError(t, err)
	var docs []string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, m := range regexp.MustCompile(`(?s)\n(name: (?:fetch-issue|echo)\n.*?)\n\n[A-Z]`).FindAllSubmatch(text, -1) {
			docs = append(docs, string(m[1]))
		}
	}
	if docs == nil {
		t.Skip("the guide is not in the corpus")
	}
	s := newServer(t, nil)
	s.env["MATIMO_GITHUB_TOKEN"] = secret
	tools, err := yamltool.Load(files(strings.Join(docs, "\n---\n")), s.options())
	require.NoError(t, err)
	r := tooltag.NewRegistry()
	require.NoError(t, r.Register(tools))

	assert.Equal(t, "hi there", r.Invoke(t.Context(), "echo", `{"message":"hi there"}`).Text())
	require.NoError(t, r.Invoke(t.Context(), "fetch-issue", `{"repo":"golang/go","number":1234567}`).Err())
	got := s.take()[0]
	assert.Equal(t, "api.github.com/repos/golang/go/issues/1234567", got.Host+got.RequestURI)
	assert.Equal(t, "Bearer "+secret, got.Header.Get("Authorization"))
}
