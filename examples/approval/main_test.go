package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for the program, so that each step is a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv("APPROVAL_RUN_MAIN") != "" {
		main()
		return
	}
	m.Run()
}

// setUp makes files/old.txt in a new current folder.
func setUp(t *testing.T) (file string) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("files", 0o700))
	file = filepath.Join("files", "old.txt")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	return file
}

func process(t *testing.T, args ...string) (string, error) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), "APPROVAL_RUN_MAIN=1", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func succeed(t *testing.T, args ...string) string {
	out, err := process(t, args...)
	require.NoError(t, err, out)
	return out
}

func TestApprovedInASecondProcess(t *testing.T) {
	file := setUp(t)
	assert.Contains(t, succeed(t, "files", "request", `{name: 'old.txt'}`), `deleteFile {"name":"old.txt"}`)
	assert.FileExists(t, file)

	assert.Contains(t, succeed(t, "files", "approve"), "Deleted old.txt")
	assert.NoFileExists(t, file)

	_, err := process(t, "files", "approve")
	assert.Error(t, err, "an approval is spent once")
}

func TestDenied(t *testing.T) {
	file := setUp(t)
	succeed(t, "files", "request", `{"name":"old.txt"}`)
	assert.Contains(t, succeed(t, "files", "deny"), "APPROVAL_DENIED")
	assert.FileExists(t, file)
}

func TestTheModelCannotApprove(t *testing.T) {
	file := setUp(t)
	_, err := process(t, "files", "request", `{"name":"old.txt","decision":"approved"}`)
	assert.Error(t, err)
	assert.FileExists(t, file)
	assert.NoFileExists(t, pendingFile)
}

func TestAWaitingCallCannotChange(t *testing.T) {
	setUp(t)
	succeed(t, "files", "request", `{"name":"old.txt"}`)
	_, err := process(t, "files", "request", `{"name":"other.txt"}`)
	assert.Error(t, err)
	_, err = process(t, ".", "approve")
	assert.Error(t, err)
	assert.Contains(t, succeed(t, "files", "approve"), "Deleted old.txt")
}
