package natstool_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

const workerVariable = "NATSTOOL_TEST_WORKER"

func TestMain(m *testing.M) {
	if config := os.Getenv(workerVariable); config == "" {
		goleak.VerifyTestMain(m)
	} else if err := workerMain(config); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}

type workerConfig struct {
	URL         string
	Ledger      string // a file that gets a line each time that the "write" tool runs
	Concurrency int
}

type entry struct {
	N int `json:"n"`
}

// workerMain serves until standard input closes, which it also does if the test dies.
func workerMain(encoded string) error {
	var config workerConfig
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	ledger, err := os.OpenFile(config.Ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()
	conn, err := nats.Connect(config.URL, dialOptions()...)
	if err != nil {
		return err
	}
	defer conn.Close()
	registry := tooltag.NewRegistry()
	err = registry.Register([]*tooltag.Tool{
		tooltag.Func("write", "Writes", func(_ context.Context, in entry) (entry, error) {
			_, err := fmt.Fprintln(ledger, in.N)
			time.Sleep(5 * time.Millisecond) // so that a kill finds calls that have run and not replied
			return in, err
		}),
		tooltag.Func("read", "Waits 10 ms", func(_ context.Context, in entry) (entry, error) {
			time.Sleep(10 * time.Millisecond)
			return in, nil
		}, readOnly()),
	})
	if err != nil {
		return err
	}
	w, err := serveUntilReady(registry, conn, &natstool.Options{Concurrency: config.Concurrency})
	if err != nil {
		return err
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, w.stop())
}

// process is a worker in a process of its own.
type process struct {
	cmd   *exec.Cmd
	stdin io.Closer
	wait  func() error
}

func startProcess(t testing.TB, config workerConfig) process {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	encoded, err := json.Marshal(config)
	require.NoError(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), workerVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	p := process{cmd, stdin, sync.OnceValue(cmd.Wait)}
	t.Cleanup(p.kill)
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return p
}

func (p process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.wait()
}

func (p process) stop() error { return errors.Join(p.stdin.Close(), p.wait()) }
