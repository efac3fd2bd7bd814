package main

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/bench"
	"github.com/tooltag/tooltag/bench/workload"
)

func markdown(r *results) string {
	var b strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | ")) }
	header := func(cells ...string) {
		b.WriteString("\n")
		row(cells...)
		b.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
	}
	byLibrary := func(title string, value func(benchmark string) float64) {
		header(append([]string{title}, workload.Names()...)...)
		for _, lib := range measured(r) {
			cells := []string{lib.Label}
			for _, w := range workload.Names() {
				cells = append(cells, figure(value(call(w, lib.ID))))
			}
			row(cells...)
		}
	}

	fmt.Fprintf(&b, "Medians of %d interleaved rounds. %s, %s, %s, %s cores.\n", r.rounds, runtime.Version(), r.platform, r.cpu, r.cores)
	byLibrary("µs a call", r.micros)
	byLibrary("Allocations a call", r.allocs)

	header("Library", "Version", "Refuses faults in")
	for _, lib := range measured(r) {
		var checks []string
		for _, check := range lib.Checks {
			checks = append(checks, string(check))
		}
		row(lib.Label, version(lib.Module), strings.Join(checks, "; "))
	}

	header("Target", "Wanted", "Measured", "Met")
	for _, t := range targets(r) {
		if math.IsNaN(t.got) {
			continue
		}
		wanted, met := "at least ", "**no**"
		if t.atMost {
			wanted = "at most "
		}
		if t.met() {
			met = "yes"
		}
		row(t.what, wanted+figure(t.bound)+t.unit, figure(t.got)+t.unit, met)
	}
	return b.String()
}

// measured lists the libraries that have a timing for every workload.
func measured(r *results) []bench.Library {
	return slices.DeleteFunc(bench.Libraries(), func(lib bench.Library) bool {
		return slices.ContainsFunc(workload.Names(), func(w string) bool { return math.IsNaN(r.micros(call(w, lib.ID))) })
	})
}

func version(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == module {
				return dep.Version
			}
		}
	}
	return ""
}
