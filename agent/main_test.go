package agent_test

import (
	"flag"
	"testing"
)

// TestMain seeds the property tests. -rapid.seed on the command line overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
