package acceptance_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// A program is a running copy of testdata/driver, compiled with generated services. Go cannot make methods at run
// time, so this is the only way to put many types through Register.
type program struct {
	requests *json.Encoder
	replies  *json.Decoder
}

type programReply struct {
	Fault         string          // from Register
	Input, Output json.RawMessage // the schemas
	Code          tooltag.Code
	Text          string
	Received      json.RawMessage // the method's argument, as encoding/json writes it
	Decodes       bool            // encoding/json can read the arguments too
	SameDecode    bool            // and makes the same value of them
}

// structTag writes a tag literal from keys and values.
func structTag(pairs ...string) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		parts = append(parts, pairs[i]+":"+strconv.Quote(pairs[i+1]))
	}
	return strconv.Quote(strings.Join(parts, " "))
}

// startProgram makes one service for each struct type in argumentTypes. They may use the shared declarations.
func startProgram(t *testing.T, shared string, argumentTypes []string) *program {
	var source, services strings.Builder
	source.WriteString("package main\n" + shared)
	for i, argumentType := range argumentTypes {
		fmt.Fprintf(&source, "\ntype Args%[1]d %[2]s\ntype Service%[1]d struct{}\nfunc (*Service%[1]d) Echo(in Args%[1]d) Args%[1]d { return in }\n", i, argumentType)
		fmt.Fprintf(&services, "&Service%d{},\n", i)
	}
	driver, err := os.ReadFile("testdata/driver/main.go")
	require.NoError(t, err)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"main.go":     string(driver),
		"services.go": source.String() + "var services = []any{\n" + services.String() + "}\n",
		"go.mod":      "module generated\ngo 1.27.0\n",
		"go.work":     fmt.Sprintf("go 1.27.0\nuse .\nuse %q\n", root),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	build := exec.Command("go", "build", "-o", "driver.exe", ".")
	build.Dir = dir
	build.Env = append(build.Environ(), "GOWORK="+filepath.Join(dir, "go.work"), "GOFLAGS=-buildvcs=false")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)

	cmd := exec.Command(filepath.Join(dir, "driver.exe"))
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		assert.NoError(t, stdin.Close())
		assert.NoError(t, cmd.Wait())
	})
	return &program{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

// register must come before the service's first call.
func (p *program) register(t require.TestingT, service int) programReply {
	reply := p.call(t, service, "")
	require.Empty(t, reply.Fault)
	return reply
}

func (p *program) call(t require.TestingT, service int, arguments string) (reply programReply) {
	require.NoError(t, p.requests.Encode(map[string]any{"Service": service, "Arguments": arguments}))
	require.NoError(t, p.replies.Decode(&reply))
	return reply
}
