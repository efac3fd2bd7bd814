// Package corpus finds the outside data that some tests read.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the folder of the named data set, or skips the test when TOOLTAG_CORPUS is not set.
func Dir(tb testing.TB, name string) string {
	tb.Helper()
	root := os.Getenv("TOOLTAG_CORPUS")
	if root == "" {
		tb.Skip("TOOLTAG_CORPUS is not set")
	}
	return filepath.Join(root, "data", name)
}
