package main

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/bench/workload"
)

func sampleResults(t *testing.T) *results {
	var runs strings.Builder
	runs.WriteString("goos: linux\ngoarch: amd64\ncpu: Test CPU\n")
	for lib, rounds := range map[string][]int{"register": {900, 1000, 50_000}, "gosdk": {20_000}, "mcpgo": {8000}} {
		for _, w := range workload.Names() {
			for _, ns := range rounds {
				fmt.Fprintf(&runs, "Benchmark%s-2 100 %d ns/op 64 B/op 3 allocs/op\n", call(w, lib), ns)
			}
		}
	}
	res, err := parse([]byte(runs.String()))
	require.NoError(t, err)
	return res
}

func TestMarkdown(t *testing.T) {
	got := markdown(sampleResults(t))
	assert.Contains(t, got, "Medians of 3 interleaved rounds.")
	assert.Contains(t, got, "linux/amd64, Test CPU, 2 cores")
	assert.Contains(t, got, "| tooltag Register | 1 | 1 | 1 | 1 | 1 |")
	assert.Contains(t, got, "go-sdk and mcp-go, tiny | at least 10x | 8x | **no** |")
	assert.Contains(t, got, "go-sdk and mcp-go, rows | at least 3x | 8x | yes |")
	assert.NotContains(t, got, "eino", "what did not run is left out")
	assert.NotContains(t, got, "NaN")
}

func TestChart(t *testing.T) {
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(chart(sampleResults(t))), &svg))
	require.Len(t, svg.Rects, 1+3*5)
	assert.Equal(t, "105.0", svg.Rects[1].Width)
	assert.Equal(t, "13.1", svg.Rects[3].Width)
}

func TestNoResultsIsAnError(t *testing.T) {
	_, err := parse([]byte("PASS\n"))
	assert.Error(t, err)
}
