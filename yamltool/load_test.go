package yamltool_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

func names(tools []*tooltag.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name())
	}
	return names
}

func TestFirstFormatStillOpens(t *testing.T) {
	tools, err := yamltool.LoadFile(os.DirFS("testdata"), "v1.yaml", &yamltool.Options{
		DryRun: true, Dir: "base", Getenv: func(name string) string { return map[string]string{"REGION": "eu", "SHOP_KEY": "k"}[name] },
		Functions: map[string]yamltool.Function{"add": func(context.Context, tooltag.Call) (any, error) { panic("a dry run ran") }},
	})
	require.NoError(t, err)
	r := tooltag.NewRegistry()
	require.NoError(t, r.Register(tools))

	def := tools[0].Definition()
	assert.Equal(t, []any{"Update an order", "Changes a café order\n\nDeprecated. Use replace-order.", "1.10", "orders", tooltag.Hints{Idempotent: true, Approval: true}},
		[]any{def.Title, def.Description, def.Version, def.Category, def.Hints})
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["shop","id"],"properties":{
		"shop":{"type":"string","description":"Some text","pattern":"^[a-z]+$"},
		"id":{"type":"string","description":"Some text"},
		"note":{"type":"string","description":"Some text","minLength":1,"maxLength":80},
		"size":{"type":"integer","minimum":1,"maximum":3,"default":2},
		"milk":{"type":"string","enum":["yes","no","007"],"default":"no"},
		"extras":{"type":"array","items":{"type":"string"},"maxItems":3},
		"address":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}}}`, string(def.InputSchema))
	require.Len(t, def.Examples, 1)
	assert.JSONEq(t, `{"shop":"north","id":"7","size":1}`, string(def.Examples[0]))

	plan := func(name, args string) any {
		result := r.Dispatch(t.Context(), tooltag.Call{Name: name, Arguments: []byte(args), Decision: tooltag.Approved})
		require.NoError(t, result.Err())
		return result.Data
	}
	assert.Equal(t, yamltool.Plan{
		Method: "PATCH", URL: "https://north.example.com/eu/orders/a/b?v=2&extra=x&extra=y", Body: `{"packed":"{\"size\":1,\"milk\":\"no\"}"}`,
		Headers: map[string]string{"Content-Type": "application/json", "X-Key": "REDACTED", "X-Version": "2027-01-04"},
	}, plan("update-order", `{"shop":"north","id":"a/b","size":"1","extras":["x","y"]}`))
	assert.Equal(t, yamltool.Plan{Command: []string{"wc", "-l"}, Dir: filepath.Join("base", "data"), Env: map[string]string{"LC_ALL": "C"}, Body: "a"},
		plan("count-lines", `{"text":"a","mode":"-l"}`))
	assert.Equal(t, yamltool.Plan{Arguments: []byte(`{"a":1}`)}, plan("add", `{"a":1}`))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := strings.Replace(sound, "Gets the weather", "|\n  Météo à Zürich\n  and more\nversion: '1.0'", 1)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edit("\n", "\r\n"))
	require.NoError(t, err)
	behaviour := func(text string) []any {
		tools, err := yamltool.Load(files(text), &yamltool.Options{DryRun: true, Warn: func(p *yamltool.Problem) { t.Error(p) }})
		require.NoError(t, err)
		r := tooltag.NewRegistry()
		require.NoError(t, r.Register(tools))
		result := r.Invoke(t.Context(), "get-weather", `{"city":"Köln"}`)
		require.NoError(t, result.Err())
		return []any{tools[0].Definition(), result.Data}
	}
	for name, text := range map[string]string{
		"CRLF":             edit("\n", "\r\n"),
		"CR":               edit("\n", "\r"),
		"byte-order mark":  "\uFEFF" + clean,
		"mark and comment": "\uFEFF# a tool\n" + clean,
		"UTF-16":           utf16,
		"version number":   edit("'1.0'", "1.0"),
		"comments":         "# top\n\n" + edit("GET\n", "GET # why\n\n# more\n"),
		"document marks":   "---\n" + clean + "...\n---\n",
		"directive":        "%YAML 1.2\n---\n" + clean,
		"no last line end": strings.TrimSpace(clean),
		"other spellings":  edit("GET", "get", "true", "Yes", "5000", "5s", "default: 3", "default: '3'", "string", "String"),
		"empty keys":       clean + "tags:\nexamples:\nerror_handling:\n",
		"anchors":          "shared: &s {type: string}\nformat: &f application/json\n" + edit("type: string", "<<: *s", "application/json", "*f"),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, behaviour(clean), behaviour(text)) })
	}
}

func TestWhatIsATool(t *testing.T) {
	fsys := fstest.MapFS{}
	for name, text := range map[string]string{
		"a/definition.yaml":     strings.Replace(sound, "get-weather", "a", 1),
		"b.YML":                 strings.Replace(sound, "get-weather", "b", 1) + "---\n" + strings.Replace(sound, "get-weather", "c", 1),
		"d/tool.json":           "{\n\t\"name\": \"d\", \"description\": \"D \\ud83d\\ude00\", \"execution\": {\"type\": \"command\", \"command\": \"\\/bin\\/ls\"}}",
		"e/again.yaml":          strings.Replace(sound, "get-weather", "a", 1),
		"f/broken.yaml":         "a: [",
		"g/definition.yaml":     "",
		"h.yaml":                head + "execution: {type: function, code: ./h.ts}",
		"i.yaml":                "name: i\ndescription: Unfinished\nversion: 1.0.0",
		"other/definition.yaml": "name: p\ntype: provider\ndescription: OAuth\nprovider: {name: p}",
		"other/Chart.yaml":      "name: chart\ndescription: A chart\nversion: 1.0.0\ntype: application",
		"other/ci.yml":          "name: CI\non: push\njobs: {a: {steps: [{name: x, run: y}]}}",
		"other/stack.yaml":      "Description: A stack\nParameters: {A: {Type: String}}\nResources: {B: !Ref A, B: 2}",
		"other/empty.yaml":      "# nothing\n",
		"other/package.json":    "{",
		".git/x.yaml":           "[",
		"a/._definition.yaml":   "\x00",
		"node_modules/x.yaml":   "[",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	tools, err := yamltool.Load(fsys, nil)
	assert.Equal(t, []string{"a", "b", "c", "d"}, names(tools))
	var reported []string
	for _, p := range yamltool.Problems(err) {
		reported = append(reported, p.File)
	}
	assert.Equal(t, []string{"e/again.yaml", "f/broken.yaml", "g/definition.yaml", "h.yaml", "i.yaml"}, reported)
	assert.ErrorContains(t, err, "already used at a/definition.yaml:1")
	assert.ErrorIs(t, err, yamltool.ErrNoFunction)

	_, err = yamltool.LoadFile(fsys, "other/definition.yaml", nil)
	assert.ErrorContains(t, err, "holds no tool")
	_, err = yamltool.Load(os.DirFS(filepath.Join(t.TempDir(), "missing")), nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestSymbolicLinks(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "..data"), files(sound)))
	if err := os.Symlink("..data", filepath.Join(dir, "tools")); err != nil {
		t.Skip("cannot make a symbolic link:", err)
	}
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "..data", "loop")))
	tools, err := yamltool.Load(os.DirFS(dir), nil)
	require.NoError(t, err)
	assert.Len(t, tools, 1)
}

func TestOversizedFilesAreRefused(t *testing.T) {
	bomb, mergeBomb := "x-0: &a0 [x]\n", "x-0: &a0 {k: v}\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		mergeBomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		bomb:      "aliases written out",
		mergeBomb: "aliases written out",
		"x-a: &a " + strings.Repeat("x", 100_000) + "\nx-b: [" + strings.Repeat("*a, ", 50) + "]\n": "aliases written out",
		"x-a: &a [*a]\n": "refers to itself",
		"x-a: " + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "\n": "levels deep",
		strings.Repeat("# padding\n", 110_000):                             "over 1 MiB",
	} {
		tools, err := yamltool.Load(files(text+sound), nil)
		assert.Empty(t, tools)
		assert.ErrorContains(t, err, want)
	}
}

// checkLoads checks that whatever loads also registers and runs, so that every fault comes with its file and line.
func checkLoads(t *testing.T, text string) {
	tools, _ := yamltool.Load(files(text), &yamltool.Options{DryRun: true})
	for _, tool := range tools {
		r := tooltag.NewRegistry()
		require.NoError(t, r.Register(tool), text)
		for _, example := range append(tool.Definition().Examples, []byte(`{"text":"a"}`)) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a rate limit may not wait
			result := r.Dispatch(ctx, tooltag.Call{Name: tool.Name(), Arguments: example, Decision: tooltag.Approved})
			cancel()
			require.NotContains(t, result.Text(), string(tooltag.CodeInternalError), text)
		}
	}
}

func TestAnyValueUnderAnyKey(t *testing.T) {
	if os.Getenv("TOOLTAG_LONG") == "" {
		t.Skip("TOOLTAG_LONG is not set")
	}
	fixture, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(t, err)
	for text := range strings.SplitSeq(string(fixture), "---") {
		var root yaml.Node
		require.NoError(t, yaml.Unmarshal([]byte(text), &root))
		var visit func(n *yaml.Node)
		visit = func(n *yaml.Node) {
			for i, child := range n.Content {
				if n.Kind == yaml.MappingNode && i%2 == 0 {
					continue
				}
				for _, odd := range []string{"~", "''", "0", "0.5", "'{id}'", "[]", "[[a], ~]", "{}", "{a: ~}"} {
					var doc yaml.Node
					require.NoError(t, yaml.Unmarshal([]byte(odd), &doc))
					n.Content[i] = doc.Content[0]
					changed, err := yaml.Marshal(&root)
					require.NoError(t, err)
					checkLoads(t, string(changed))
				}
				n.Content[i] = child
				visit(child)
			}
		}
		visit(&root)
	}
}

func FuzzLoad(f *testing.F) {
	fixture, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(f, err)
	for _, text := range []string{string(fixture), sound, head + mailTool} {
		f.Add(text)
	}
	f.Fuzz(checkLoads)
}

func TestPatternMayBeJavaScripts(t *testing.T) {
	r := load(t, &yamltool.Options{DryRun: true}, `parameters: {v: {type: string, default: a, validation: {pattern: '^(?!admin)[\u0061-z]+$'}}}
execution: {type: command, command: ls, args: ['{v}']}`)
	require.NoError(t, invoke(r, args{"v": "ada"}).Err())
	assert.Equal(t, tooltag.CodeValidationFailed, failure(t, invoke(r, args{"v": "admin"})).Code)
}
