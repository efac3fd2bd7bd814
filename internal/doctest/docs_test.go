package doctest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tooltag/tooltag"

var (
	goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	link    = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	noise   = regexp.MustCompile("(?m)`[^`]*`|\"(?:[^\"\\\\\n]|\\\\.)*\"|//.*$")
	version = regexp.MustCompile(`(-sdk)?(-go|\.go)?(/v\d+)?$`)
)

// importable lists what a block that is not a whole file may use without importing it.
func importable() []string {
	paths := strings.Fields(`bufio bytes context embed encoding/json errors fmt io io/fs log log/slog net/http os os/signal
		database/sql slices strings syscall testing time github.com/stretchr/testify/assert github.com/stretchr/testify/require
		github.com/invopop/jsonschema github.com/modelcontextprotocol/go-sdk/mcp github.com/modelcontextprotocol/go-sdk/auth
		github.com/openai/openai-go/v4 github.com/anthropics/anthropic-sdk-go/v2 google.golang.org/genai
		github.com/nats-io/nats.go github.com/redis/go-redis/v9 charm.land/fantasy
		github.com/cloudwego/eino/compose github.com/cloudwego/eino/flow/agent/react go.opentelemetry.io/otel`)
	for own := range strings.FieldsSeq(`. tooltest dialect agent agent/scripted mcptool yamltool tools/calculator tools/evaluation tools/research
		tools/orchestration contrib/openaitool contrib/anthropictool contrib/geminitool contrib/einotool contrib/fantasytool
		contrib/oteltool contrib/redistool contrib/natstool`) {
		paths = append(paths, path.Join(module, own))
	}
	return paths
}

func withImports(block string) string {
	source, code := "package page\n", noise.ReplaceAllString(block, "")
	for _, imported := range importable() {
		name := strings.TrimPrefix(path.Base(version.ReplaceAllString(imported, "")), "go-")
		if regexp.MustCompile(`(^|[^.\w])` + name + `\.[A-Z]`).MatchString(code) {
			source += fmt.Sprintf("import %q\n", imported)
		}
	}
	return source + block
}

func pages(t *testing.T) []string {
	found, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	return append(found, "../../README.md")
}

// A block is a whole file, or declarations that share a package with the others of its page.
func TestTheCodeInTheDocsCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds every module")
	}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	work, err := os.ReadFile(filepath.Join(root, "go.work"))
	if os.IsNotExist(err) {
		t.Skip("the docs use modules that only a checkout has")
	}
	require.NoError(t, err)
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	write("go.mod", "module docs\n\ngo 1.27.0\n")
	write("go.work", strings.ReplaceAll(string(work), "\t.", "\t"+filepath.ToSlash(root)+"/.")+"\nuse .\n")
	if sums, err := os.ReadFile(filepath.Join(root, "go.work.sum")); err == nil {
		write("go.work.sum", string(sums))
	}
	for _, page := range pages(t) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		name := strings.TrimSuffix(filepath.Base(page), ".md")
		for i, block := range goBlock.FindAllStringSubmatch(string(text), -1) {
			if strings.HasPrefix(block[1], "package ") {
				write(fmt.Sprintf("%s%d/main.go", name, i), block[1])
			} else {
				write(fmt.Sprintf("%s/block%d.go", name, i), withImports(block[1]))
			}
		}
	}
	vet := exec.CommandContext(t.Context(), "go", "vet", "./...")
	vet.Dir, vet.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"))
	output, err := vet.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, match := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(string(text), ""), -1) {
			if !strings.ContainsAny(match[1], " `") && strings.ContainsAny(match[1], "./") {
				_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
				assert.NoError(t, err, page)
			}
		}
	}
}
