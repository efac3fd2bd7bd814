package mcptool_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

func assertEnds(t *testing.T, pid int) {
	t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	assert.Eventually(t, func() bool {
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	}, patience, 5*time.Millisecond)
}

func TestChildGetsNoSecrets(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-secret")
	server := self("server")
	server.Env["MODE"] = "test"
	r, _ := connect(t, server)
	env := invoke[[]string](t, r, "environ", nil)
	assert.Subset(t, env, []string{"MODE=test", "PATH=" + os.Getenv("PATH")})
	assert.NotContains(t, strings.Join(env, " "), "sk-secret")
}

func TestChildsListChanges(t *testing.T) {
	r, _ := connect(t, self("server"))
	invoke[string](t, r, "grow", nil)
	awaitTool(t, r, "sprout")
	assert.Equal(t, "green", invoke[string](t, r, "sprout", nil))
}

func TestChildsApprovalGoesToTheApprover(t *testing.T) {
	r, _ := connect(t, self("server"), tooltag.Approver(func(context.Context, tooltag.Call) (bool, error) { return true, nil }))
	assert.Equal(t, "erased", invoke[string](t, r, "erase", nil))
}

func TestChildThatCannotStart(t *testing.T) {
	r := tooltag.NewRegistry()
	_, err := mcptool.Connect(t.Context(), r, self("broken"))
	assert.ErrorContains(t, err, "exit status 3")
	assert.ErrorContains(t, err, "noise\nDATABASE_URL is not set")
	assert.Less(t, len(err.Error()), 5000)

	_, err = mcptool.Connect(t.Context(), r, mcptool.Stdio{Command: "tooltag-no-such-program"})
	assert.ErrorIs(t, err, exec.ErrNotFound)

	mute := self("mute")
	mute.Timeout = 50 * time.Millisecond
	_, err = mcptool.Connect(t.Context(), r, mute)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Empty(t, r.Tools())
}

func TestOldChildWithABanner(t *testing.T) {
	r, _ := connect(t, self("ancient"))
	assert.Equal(t, "hi", invoke[string](t, r, "hello", nil))
}

func TestCloseEndsCallsChildAndGrandchildren(t *testing.T) {
	r, closer := connect(t, self("server"))
	pid, grandchild := invoke[int](t, r, "pid", nil), invoke[int](t, r, "spawn", nil)
	result := startWait(t, t.Context(), r)
	require.NoError(t, closer.Close())
	assert.Contains(t, failure(t, receive(t, result)).Message, "closed")
	assert.Empty(t, r.Tools())
	assertEnds(t, pid)
	assertEnds(t, grandchild)
}

func TestChildKilledInMidCall(t *testing.T) {
	r, _ := connect(t, self("server"), tooltag.Logger(new(syncBuffer).logger()))
	pid, grandchild := invoke[int](t, r, "pid", nil), invoke[int](t, r, "spawn", nil)
	result := startWait(t, t.Context(), r)
	process, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.NoError(t, process.Kill())

	e := failure(t, receive(t, result))
	assert.Equal(t, tooltag.CodeNetworkError, e.Code)
	assert.Contains(t, e.Message, "may have run")
	assert.False(t, e.Retryable)
	assertEnds(t, grandchild)

	pids := make([]string, 8)
	var wg sync.WaitGroup
	for i := range pids {
		wg.Go(func() { pids[i] = r.Invoke(t.Context(), "pid", nil).Text() })
	}
	wg.Wait()
	restarted := invoke[int](t, r, "pid", nil)
	assert.NotEqual(t, pid, restarted)
	for _, got := range pids {
		assert.Equal(t, strconv.Itoa(restarted), got, "callers share one restart")
	}
}

func TestClientKilledInMidCall(t *testing.T) {
	client := selfCommand("client")
	stdout, err := client.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, client.Start())
	var server int
	_, err = fmt.Fscan(stdout, &server)
	require.NoError(t, err)
	require.NoError(t, client.Process.Kill())
	require.Error(t, client.Wait())
	assertEnds(t, server)
}

func TestWriteThatCrashesTheChildIsNotRepeated(t *testing.T) {
	r, _ := connect(t, self("server"), tooltag.Retry(tooltag.RetryPolicy{Attempts: 3}), tooltag.Logger(new(syncBuffer).logger()))
	file := filepath.Join(t.TempDir(), "runs")
	res := r.Invoke(t.Context(), "crash", textArgs{file})
	assert.Contains(t, res.Text(), "exit status 7")
	assert.NotContains(t, res.Text(), "hunter2", "standard error is for the host")
	assert.ErrorContains(t, failure(t, res).Cause, "hunter2")
	assert.Equal(t, total{3}, invoke[total](t, r, "add", `{"a":2}`))
	runs, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "ran;", string(runs))
}
