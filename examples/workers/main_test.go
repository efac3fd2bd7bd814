package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mainVariable = "WORKERS_EXAMPLE_MAIN"

// The test binary stands in for the program, so that the test needs no second build.
func TestMain(m *testing.M) {
	if os.Getenv(mainVariable) != "" {
		main()
		return
	}
	m.Run()
}

func requireRuns(t *testing.T, args ...string) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), mainVariable+"=1", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Regexp(t, `(?s)north answered [1-9]\d*, south [1-9].*APPROVAL_REQUIRED.*wrote off A-1.*none is lost.*"retryable":true`, string(out))
}

func TestWithTheEmbeddedBroker(t *testing.T) { requireRuns(t) }

func TestWithAGivenBroker(t *testing.T) {
	broker, err := startBroker()
	require.NoError(t, err)
	defer broker.Shutdown()
	requireRuns(t, broker.ClientURL())
	stats, err := broker.Varz(nil)
	require.NoError(t, err)
	assert.EqualValues(t, 3, stats.TotalConnections)
}
