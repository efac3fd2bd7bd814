package research_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/tools/research"
)

func manual(size int) string {
	var page strings.Builder
	page.WriteString(`<html><head><title>Manual</title></head><body><nav><a href="/">Home</a></nav><main><h1>Manual</h1>`)
	for i := 0; page.Len() < size; i++ {
		fmt.Fprintf(&page, `<section><h2>Part %d</h2>%s<p>See <a href="/part/%[1]d">the <em>next</em> part</a> and <code>run()</code>.</p>%[2]s
<ul><li>One point</li><li>Another</li></ul><pre><code class="language-go">x := run(%[1]d)</code></pre>
<table><tr><th>Key</th><th>Value</th></tr><tr><td>size</td><td>%[1]d</td></tr></table></section>`, i, prose)
	}
	return page.String() + "</main></body></html>"
}

// BenchmarkReadURL fetches and converts a whole page over loopback, with no cache.
func BenchmarkReadURL(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"100KB", 100e3}, {"1MB", 1e6}, {"10MB", 10e6}} {
		b.Run(size.name, func(b *testing.B) {
			call := args{"url": serve(b, routes{"/": html(manual(size.bytes))}).URL}
			registry := local(b, research.Config{CacheTTL: -1, Timeout: time.Minute})
			b.SetBytes(int64(size.bytes))
			b.ReportAllocs()
			peak := watchHeap()
			for b.Loop() {
				require.NoError(b, registry.Invoke(b.Context(), "readUrl", call).Err())
			}
			b.ReportMetric(peak()/1e6, "peak-heap-MB")
		})
	}
}

// watchHeap samples the heap until the function that it returns is called for the peak.
func watchHeap() func() float64 {
	runtime.GC()
	result := make(chan uint64)
	go func() {
		var peak uint64
		for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			metrics.Read(sample)
			peak = max(peak, sample[0].Value.Uint64())
			select {
			case result <- peak:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return float64(<-result) }
}
