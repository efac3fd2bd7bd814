package yamltool_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

// BenchmarkLoad1000 reads 1,000 files of 1.5 KB from disk, each with its own schema, and registers them.
func BenchmarkLoad1000(b *testing.B) {
	fixture, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(b, err)
	first, _, _ := strings.Cut(string(fixture), "---")
	fsys := fstest.MapFS{}
	for i := range 1000 {
		text := strings.NewReplacer("update-order", fmt.Sprint("tool-", i), "Some text", fmt.Sprint("Text ", i)).Replace(first)
		fsys[fmt.Sprintf("tool-%d/definition.yaml", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := b.TempDir()
	require.NoError(b, os.CopyFS(dir, fsys))
	b.ReportAllocs()
	for b.Loop() {
		tools, err := yamltool.Load(os.DirFS(dir), nil)
		require.NoError(b, err)
		require.Len(b, tools, 1000)
		require.NoError(b, tooltag.NewRegistry().Register(tools))
	}
}

// BenchmarkCall sets a YAML tool against the same request written by hand, over loopback and with no network.
func BenchmarkCall(b *testing.B) {
	const token = "0123456789abcdefghij"
	reply := []byte(`{"city":"Paris","days":[` + strings.Repeat(`{"low":3.5,"high":11,"sky":"cloudy"},`, 20) + `{}]}`)
	handler := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	}
	local := httptest.NewServer(http.HandlerFunc(handler))
	defer local.Close()
	for _, via := range []struct {
		name   string
		client *http.Client
	}{{"loopback", clientOf(local)}, {"memory", answering(handler).client}} {
		b.Run(via.name+"/net-http", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, "https://api.test/cities/Paris?days=3", nil)
				req.Header.Set("Accept", "application/json")
				req.Header.Set("Authorization", "Bearer "+token)
				resp, err := via.client.Do(req)
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.ReadAll(resp.Body)
				resp.Body.Close()
			}
		})
		b.Run(via.name+"/yamltool", func(b *testing.B) {
			tools, err := yamltool.Load(files(sound), &yamltool.Options{Client: via.client, Getenv: func(string) string { return token }})
			require.NoError(b, err)
			r := tooltag.NewRegistry()
			require.NoError(b, r.Register(tools))
			b.ReportAllocs()
			for b.Loop() {
				if result := r.Invoke(b.Context(), "get-weather", `{"city":"Paris","days":3}`); !result.Success {
					b.Fatal(result.Err())
				}
			}
		})
	}
}
