//go:build unix

package yamltool_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

func command(t *testing.T, execution string) *tooltag.Registry {
	return load(t, &yamltool.Options{Dir: t.TempDir(), Getenv: func(name string) string { return map[string]string{"API_TOKEN": secret}[name] }},
		`parameters: {v: {type: string}, w: {type: string}, n: {type: number}, list: {type: array, explode: true}, dash: {type: string, allow_dash: true},
  mode: {type: string, enum: [-a, -b]}}
execution: {type: command, `+execution+"}")
}

func TestCommandArguments(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ template, args, want string }{
		{`'{v}'`, `{"v":"a b; $(id) 'c' {w} *"}`, `[a b; $(id) 'c' {w} *]`},
		{`'{v}', x`, `{"v":""}`, `[][x]`},
		{`a, '{v}', '--w={w}', [-n, '{n}'], b`, `{}`, `[a][b]`},
		{`[-n, '{n}'], '{list}'`, `{"n":3.0,"list":["a","b c"]}`, `[-n][3][a][b c]`},
		{`'{v}'`, `{"v":"--output=x"}`, refused},
		{`'{n}'`, `{"n":-1}`, refused},
		{`'{w}{v}'`, `{"w":"","v":"-x"}`, refused},
		{`'{v}-rf'`, `{"v":""}`, refused},
		{`'{list}'`, `{"list":["a","-x"]}`, refused},
		{`'{v}'`, `{"v":"a\u0000"}`, refused},
		{`--limit, '{n}', '{v}'`, `{"v":"a"}`, refused},
		{`-l, '{v}'`, `{}`, `[-l]`},
		{`--mode, '{mode}', --list, '{list}', '{v}'`, `{"v":"a","list":[]}`, `[a]`},
		{`--mode, '{mode}', --list, '{list}'`, `{"mode":"-a","list":["x"]}`, `[--mode][-a][--list][x]`},
		{`-x, '{list}', '{v}'`, `{"v":"a","list":[]}`, refused},
		{`-H, 'Name: {w}', '{v}'`, `{"v":"a"}`, refused},
		{`--by, '{w}', '--', '{v}'`, `{"v":"--output=x"}`, refused},
		{`--by, '{w}', '--', '{v}'`, `{"w":"a","v":"-x"}`, `[--by][a][--][-x]`},
		{`'{"a":"{v}"}'`, `{"v":"\",\"b"}`, `[{"a":"\",\"b"}]`},
		{`'--w={w}', '{mode}', '{dash}', '--', '{v}'`, `{"w":"-x","mode":"-a","dash":"-y","v":"-z"}`, `[--w=-x][-a][-y][--][-z]`},
		{`'{print $1}', '\{print}', '${HOME}', '{{.ID}}'`, `{}`, `[{print $1}][{print}][${HOME}][{{.ID}}]`},
	} {
		result := invoke(command(t, "command: printf, args: ['[%s]', "+c.template+"]"), c.args)
		if c.want == refused {
			assert.Equal(t, tooltag.CodeValidationFailed, failure(t, result).Code, c.template)
		} else {
			assert.Equal(t, c.want, result.Text())
		}
	}
}

func TestValueInAScriptIsRefusedAtLoading(t *testing.T) {
	for execution, loads := range map[string]bool{
		`command: /bin/bash, args: [-ec, 'echo {v}']`:            true,
		`command: env, args: [python3, -c, 'print("{v}")']`:      false,
		`command: pwsh, args: [-Command, Write-Output, '{v}']`:   false,
		`command: sh, args: [-c, 'echo "$1" {n}', sh, 'to {v}']`: true,
		`command: python3, args: [tool.py, -c, 'conf/{v}']`:      true,
		`command: grep, args: [-e, 'name={v}']`:                  true,
	} {
		_, err := yamltool.Load(files(head+parameters+"execution: {type: command, "+execution+"}"), nil)
		assert.Equal(t, loads, err == nil, "%s: %v", execution, err)
	}
}

func TestValueInAShellScriptIsOnePlainWord(t *testing.T) {
	r := command(t, `command: sh, args: [-ec, 'echo {v} "{v}"', '{w}']`)
	assert.Equal(t, "/a/b-1.txt /a/b-1.txt", invoke(r, args{"v": "/a/b-1.txt"}).Text())
	for _, v := range []any{nil, "", "a b", "a;b", "$X", "`a`", `a"`, "a'", "a\n", "-n", "*", "~", "X=1", "a>b", `a\`} {
		assert.Equal(t, tooltag.CodeValidationFailed, failure(t, invoke(r, args{"v": v, "w": "true"})).Code, v)
	}
}

func TestCommandSurroundings(t *testing.T) {
	t.Setenv("OTHER_KEY", "not for commands")
	r := command(t, `command: sh, args: [-c, 'echo "[$OTHER_KEY] $V ${W-unset} $KEY $(pwd)"; cat; echo careful >&2'], cwd: /,
  stdin: '{v}', env: {V: '{v}', W: '{w}', KEY: '{API_TOKEN}'}`)
	result := invoke(r, args{"v": "$(id)"})
	assert.Equal(t, "[] $(id) unset REDACTED /\n$(id)", result.Text())
	assert.Equal(t, "careful", result.Metadata.Extra["stderr"])
}

func TestCommandFailures(t *testing.T) {
	e := failure(t, invoke(command(t, `command: sh, args: [-c, 'echo partial; echo "bad $K" >&2; exit 3'], env: {K: '{API_TOKEN}'}`), nil))
	assert.Equal(t, tooltag.CodeExecutionFailed, e.Code)
	assert.Equal(t, "sh failed with exit status 3: bad REDACTED", e.Message)
	assert.Equal(t, map[string]any{"exitCode": 3, "stdout": "partial"}, e.Details)

	e = failure(t, invoke(command(t, `command: sh, args: [-c, 'printf "%s%04085d" "$K" 0 >&2; exit 1'], env: {K: '{API_TOKEN}'}`), nil))
	assert.NotContains(t, e.Message, "lue=&x", "the cut falls inside the secret")

	assert.Contains(t, failure(t, invoke(command(t, "command: tooltag-no-such-program"), nil)).Message, "not found")
	assert.Contains(t, failure(t, invoke(command(t, "command: 'yes'"), nil)).Message, "over the limit")
	assert.Contains(t, failure(t, invoke(command(t, "command: ./npm.cmd, args: ['{v}']"), args{"v": "a&b"})).Message, "batch file")
}

func TestTimeoutEndsTheProcessGroup(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	held, err := syscall.Open(fifo, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	require.NoError(t, err)
	require.NoError(t, syscall.SetNonblock(held, false))
	pipe := os.NewFile(uintptr(held), fifo)
	defer pipe.Close()

	r := command(t, `command: sh, args: [-c, 'trap "" TERM; sleep 600 > "$F" & wait'], env: {F: '{v}'}, timeout: 200ms`)
	e := failure(t, invoke(r, args{"v": fifo}))
	assert.Equal(t, tooltag.CodeTimeout, e.Code)
	assert.Equal(t, "sh did not finish within 200ms and was stopped", e.Message)
	_, err = io.ReadAll(pipe) // returns only once no grandchild holds it
	assert.NoError(t, err)
}

func TestCancelEndsTheProcessGroup(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	r := command(t, `command: sh, args: [-c, 'sleep 600 > "$F" & wait'], env: {F: '{v}'}, timeout: 10m`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan tooltag.ToolResult)
	go func() { done <- r.Invoke(ctx, "t", args{"v": fifo}) }()

	held, err := os.Open(fifo) // returns once the grandchild runs
	require.NoError(t, err)
	defer held.Close()
	cancel()
	assert.Equal(t, tooltag.CodeCanceled, failure(t, <-done).Code)
	_, err = io.ReadAll(held) // and this once it has ended
	assert.NoError(t, err)
}
