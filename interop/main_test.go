package interop_test

import (
	"context"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
)

// TestMain lets the test binary stand in for the servers that the tests start.
func TestMain(m *testing.M) {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "serve":
		err = mcptool.ServeStdio(context.Background(), sampleTools(), &mcptool.ServerOptions{PageSize: 2})
	case len(args) == 3 && args[0] == "bench":
		err = serveBenchmark(args[1], args[2])
	default:
		m.Run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

var revisions = []string{"2026-07-28", "2025-11-25"}

type none struct{}

type pair struct {
	A int `json:"a" param:"The first"`
	B int `json:"b" param:"The second" default:"1"`
}

type total struct {
	Sum int `json:"sum"`
}

type tree struct {
	Name     string `json:"name"`
	Children []tree `json:"children"`
}

func returning[Out any](name string, out Out, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func(name, "Returns a fixed value", func(context.Context, none) (Out, error) { return out, nil }, opts...)
}

func needingApproval(name, out string) *tooltag.Tool {
	return returning(name, out, tooltag.WithHints(tooltag.Hints{Approval: true}))
}

func mustRegister(r *tooltag.Registry, tools ...*tooltag.Tool) *tooltag.Registry {
	if err := r.Register(tools); err != nil {
		panic(err)
	}
	return r
}

var sampleNames = []string{"add", "erase", "forest", "nobody", "picture"}

// sampleTools are what other clients are shown.
func sampleTools() *tooltag.Registry {
	return mustRegister(tooltag.NewRegistry(),
		tooltag.Func("add", "Adds two numbers", func(_ context.Context, in pair) (total, error) { return total{in.A + in.B}, nil }),
		needingApproval("erase", "erased"),
		returning("forest", []tree{{Name: "oak", Children: []tree{{Name: "twig"}}}}),
		returning("nobody", (*total)(nil)),
		returning("picture", tooltag.Content{Data: []byte("png"), MIMEType: "image/png"}),
	)
}

func serve(t *testing.T, r *tooltag.Registry, opts *mcptool.ServerOptions) (url string) {
	srv := httptest.NewServer(mcptool.Handler(r, opts))
	t.Cleanup(func() {
		require.NoError(t, srv.Config.Shutdown(context.Background()))
		srv.Close()
	})
	return srv.URL + "/mcp"
}

// script returns the path of an official npm package's program. It skips the test if that cannot be run.
func script(t *testing.T, pkg string) string {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	path, err := filepath.Abs(filepath.Join("node_modules", "@modelcontextprotocol", pkg, "dist", "index.js"))
	require.NoError(t, err)
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		t.Skipf("@modelcontextprotocol/%s is not installed: run npm ci in interop", pkg)
	}
	return path
}
