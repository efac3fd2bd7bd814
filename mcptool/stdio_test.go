package mcptool_test

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServeStdio(t *testing.T) {
	bothRevisions(t, func(t *testing.T, revision string) {
		var stderr syncBuffer
		cmd := selfCommand("server")
		cmd.Stderr = &stderr
		s := dial(t, &mcp.CommandTransport{Command: cmd}, revision, answering("accept", nil))
		assert.Equal(t, "printed", text(call(t, s, "print", `{}`)))
		assert.Equal(t, "erased", text(call(t, s, "erase", `{}`)))
		assert.Equal(t, `{"sum":3}`, text(call(t, s, "add", `{"a":2}`)))
		require.NoError(t, s.Close())
		assert.Equal(t, "from fmt {from a logger\n", stderr.String())
	})
}

// rawChild starts the server, shakes hands, and returns a function that sends a line and reads one.
func rawChild(t *testing.T) (ask func(string) string, stdin io.Closer, wait func() error) {
	cmd := selfCommand("server")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	answers := bufio.NewReader(out)
	ask = func(line string) string {
		if line != "" {
			_, err := io.WriteString(in, line+"\r\n")
			require.NoError(t, err)
		}
		answer, err := answers.ReadString('\n')
		require.NoError(t, err)
		return answer
	}
	assert.Contains(t, ask("\uFEFF"+initializeBody), "serverInfo")
	return ask, in, cmd.Wait
}

func TestStdioOutlivesBadLines(t *testing.T) {
	ask, stdin, wait := rawChild(t)
	assert.Contains(t, ask("hello"), `"id":null,"error":{"code":-32700`)
	assert.Contains(t, ask(`{"id":4,"method":"ping"}`), `"id":4,"error":{"code":-32600`)
	huge := `"method":"tools/call","params":{"id":9,"name":"` + strings.Repeat("x", 2<<20) + `"}`
	assert.Contains(t, ask(`{"jsonrpc":"2.0","id":5,`+huge+`}`), `"id":5,"error"`)
	assert.Contains(t, ask(`{`+huge+`,"jsonrpc":"2.0","id":"six"}`), `"id":"six","error"`)

	var answers []struct{ ID int }
	batch := `[` + pingBody + `,{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":2,"method":"tools/list"}]`
	require.NoError(t, json.Unmarshal([]byte(ask(batch)), &answers))
	assert.ElementsMatch(t, []struct{ ID int }{{1}, {2}}, answers)
	require.NoError(t, stdin.Close())
	assert.NoError(t, wait())
}

func TestStdioAnswersWhatWasPipedIn(t *testing.T) {
	// The grace is half a second, which a loaded machine may let pass once.
	assert.Eventually(t, func() bool {
		cmd := selfCommand("server")
		cmd.Stdin = strings.NewReader(initializeBody + "\n" + pingBody)
		out, err := cmd.Output()
		return err == nil && strings.Count(string(out), `"result"`) == 2
	}, patience, time.Millisecond)
}

func TestStdioServerExitsWhenItsClientDiesInMidCall(t *testing.T) {
	ask, stdin, wait := rawChild(t)
	assert.Contains(t, ask(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait","_meta":{"progressToken":1}}}`), "progress")
	require.NoError(t, stdin.Close())
	assert.NoError(t, wait())
}
