package main

import "github.com/tooltag/tooltag/bench/workload"

// A target is a measured figure and the bound that it should keep.
type target struct {
	what       string
	got, bound float64
	unit       string
	atMost     bool
}

func (t target) met() bool {
	if t.atMost {
		return t.got <= t.bound
	}
	return t.got >= t.bound
}

func targets(r *results) []target {
	var all []target
	faster := func(what, lib string, bounds map[string]float64, peer, otherPeer string) {
		for _, w := range workload.Names() {
			if bound, ok := bounds[w]; ok {
				best := min(r.micros(call(w, peer)), r.micros(call(w, otherPeer)))
				all = append(all, target{what + ", " + w, best / r.micros(call(w, lib)), bound, "x", false})
			}
		}
	}
	faster("Register against the better of go-sdk and mcp-go", "register",
		map[string]float64{"tiny": 10, "typical": 10, "nested": 10, "text": 10, "rows": 3}, "gosdk", "mcpgo")
	faster("Func against eino + validator", "func",
		map[string]float64{"tiny": 0.9, "typical": 1.5, "nested": 2, "text": 0.9, "rows": 0.9}, "einovalidator", "einovalidator")
	faster("Raw against go-sdk", "raw",
		map[string]float64{"tiny": 2, "typical": 2, "nested": 2, "text": 2}, "gosdk", "gosdk")

	ratio := func(a, b string) float64 { return r.micros(a) / r.micros(b) }
	return append(all,
		target{"Allocations through Func, tiny", r.allocs(call("tiny", "func")), 4, "", true},
		target{"Allocations through Func, typical, less the email check's", r.allocs(call("typical", "func")) - r.allocs("EmailRule"), 8, "", true},
		target{"Two cores against one, tiny", ratio("Cores/workload=tiny/cores=1", "Cores/workload=tiny/cores=2"), 1.8, "x", false},
		target{"Two cores against one, typical", ratio("Cores/workload=typical/cores=1", "Cores/workload=typical/cores=2"), 1.8, "x", false},
		target{"Registering 1,000 tools of as many types", r.micros("Register/kind=types/tools=1000") / 1000, 100, " ms", true},
		target{"Registering 10,000 tools against 1,000", ratio("Register/kind=types/tools=10000", "Register/kind=types/tools=1000"), 12, "x", true},
		target{"A call among 10,000 tools against one among 10", ratio("CallAmong/tools=10000", "CallAmong/tools=10"), 1.2, "x", true},
	)
}
