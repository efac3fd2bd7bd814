package main

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
)

type metric struct{ benchmark, unit string }

// results holds every run of every benchmark.
type results struct {
	samples       map[metric][]float64
	rounds        int
	platform, cpu string
	cores         string
}

func parse(runs []byte) (*results, error) {
	res := &results{samples: map[metric][]float64{}, cores: "1"}
	reader := benchfmt.NewReader(bytes.NewReader(runs), "runs")
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			return nil, record
		case *benchfmt.Result:
			res.add(record)
		}
	}
	if len(res.samples) == 0 {
		return nil, errors.New("no benchmark results")
	}
	return res, reader.Err()
}

func (r *results) add(run *benchfmt.Result) {
	base, parts := run.Name.Parts()
	name := string(base)
	for _, part := range parts {
		if cores, ok := strings.CutPrefix(string(part), "-"); ok {
			r.cores = cores
		} else {
			name += string(part)
		}
	}
	for _, v := range run.Values {
		m := metric{name, v.Unit}
		r.samples[m] = append(r.samples[m], v.Value)
		r.rounds = max(r.rounds, len(r.samples[m]))
	}
	r.platform, r.cpu = run.GetConfig("goos")+"/"+run.GetConfig("goarch"), run.GetConfig("cpu")
}

// median is NaN for a benchmark that did not run, and so is every figure derived from it.
func (r *results) median(benchmark, unit string) float64 {
	values := r.samples[metric{benchmark, unit}]
	if len(values) == 0 {
		return math.NaN()
	}
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), 0.95).Center
}

func (r *results) micros(benchmark string) float64 { return r.median(benchmark, "sec/op") * 1e6 }

func (r *results) allocs(benchmark string) float64 { return r.median(benchmark, "allocs/op") }

func call(workload, lib string) string { return "Call/workload=" + workload + "/lib=" + lib }

// figure writes three significant digits, or all the whole ones.
func figure(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
