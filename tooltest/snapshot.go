package tooltest

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tooltag/tooltag"
)

var update = flag.Bool("tooltest.update", false, "rewrite tooltest's schema snapshots")

// Snapshot compares the registry's definitions with the file at path, so that a change to what models read shows in
// review. Run the tests with -tooltest.update to write the file.
func Snapshot(tb testing.TB, registry *tooltag.Registry, path string) {
	tb.Helper()
	var text strings.Builder
	definitions := []tooltag.Definition{}
	for _, t := range registry.Tools() {
		definitions = append(definitions, t.Definition())
	}
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(definitions)
	if err == nil && *update {
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, []byte(text.String()), 0o644)
		}
	}
	var saved []byte
	if err == nil {
		saved, err = os.ReadFile(path)
	}
	if err != nil {
		tb.Fatalf("%v\nrun the tests with -tooltest.update to write the snapshot", err)
		return
	}
	// Git may check the file out with CRLF.
	want, got := strings.Split(strings.ReplaceAll(string(saved), "\r\n", "\n")+"(end)", "\n"), strings.Split(text.String()+"(end)", "\n")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			tb.Fatalf("the definitions differ from %s at line %d\n- %s\n+ %s\nif that is meant, run the tests with -tooltest.update", path, i+1, want[i], got[i])
			return
		}
	}
}
