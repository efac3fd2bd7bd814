//go:build unix

package child_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag/internal/child"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func run(t *testing.T, cmd *exec.Cmd) error {
	t.Helper()
	p, err := child.Start(t.Context(), cmd)
	require.NoError(t, err)
	return p.Wait()
}

func TestEnvironmentIsSmall(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("HOME", "/home/ada")
	var out strings.Builder
	cmd := exec.Command("env")
	cmd.Stdout = &out
	require.NoError(t, run(t, cmd))
	assert.Contains(t, out.String(), "HOME=/home/ada\n")
	assert.NotContains(t, out.String(), "secret")

	env := child.Environ(map[string]string{"HOME": "/other", "MODE": "a=b"})
	assert.Subset(t, env, []string{"HOME=/other", "MODE=a=b"})
	assert.NotContains(t, env, "HOME=/home/ada")
}

func TestExitStatusAndOutput(t *testing.T) {
	var out strings.Builder
	var tail child.Tail
	cmd := exec.Command("sh", "-c", "cat; echo why >&2; exit 3")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("input"), &out, &tail
	var exit *exec.ExitError
	require.ErrorAs(t, run(t, cmd), &exit)
	assert.Equal(t, 3, exit.ExitCode())
	assert.Equal(t, "input", out.String())
	assert.Equal(t, "why", tail.String())
}

func TestMissingProgram(t *testing.T) {
	cmd := exec.Command("tooltag-no-such-program")
	cmd.Stderr = new(child.Tail)
	_, err := child.Start(t.Context(), cmd)
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

func TestGrandchildrenEnd(t *testing.T) {
	const stubborn = "trap '' TERM; sleep 600 & echo ready; wait"
	for name, c := range map[string]struct {
		script string
		end    func(*child.Process, context.CancelFunc)
		want   error
	}{
		"on exit":   {"sleep 600 & echo ready", func(*child.Process, context.CancelFunc) {}, nil},
		"on cancel": {stubborn, func(_ *child.Process, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"on stop":   {stubborn, func(p *child.Process, _ context.CancelFunc) { p.Stop(time.Millisecond) }, context.Canceled},
		"gracefully": {"trap 'exit 0' TERM; sleep 600 & echo ready; wait",
			func(p *child.Process, _ context.CancelFunc) { p.Stop(time.Hour) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			read, write, err := os.Pipe()
			require.NoError(t, err)
			defer read.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := exec.Command("sh", "-c", c.script)
			cmd.Stdout = write
			p, err := child.Start(ctx, cmd)
			require.NoError(t, err)
			write.Close()
			_, err = bufio.NewReader(read).ReadString('\n')
			require.NoError(t, err)

			c.end(p, cancel)
			assert.Equal(t, c.want, p.Wait())
			// The pipe ends only when every process that holds it has ended.
			require.NoError(t, read.SetReadDeadline(time.Now().Add(time.Minute)))
			_, err = io.ReadAll(read)
			assert.NoError(t, err)
		})
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestWriterErrorEndsTheProgram(t *testing.T) {
	full := errors.New("full")
	cmd := exec.Command("yes")
	cmd.Stdout = failingWriter{full}
	assert.ErrorIs(t, run(t, cmd), full)
}

func TestTailKeepsTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tail child.Tail
		var all strings.Builder
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 3000), 1, 6).Draw(t, "lines") {
			_, err := io.WriteString(io.MultiWriter(&tail, &all), strings.Repeat("xy", n)+"\n")
			require.NoError(t, err)
		}
		got, cut := strings.CutPrefix(tail.String(), "...")
		assert.Equal(t, all.Len() > 4096, cut)
		assert.NotEmpty(t, got)
		assert.LessOrEqual(t, len(got), 4096)
		assert.True(t, strings.HasSuffix(all.String(), got+"\n"))
	})
}
