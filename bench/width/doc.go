// Package width times what users call beyond the five workloads. It holds only benchmarks and imports no peer.
//
// Each benchmark checks its outcome before it is timed, so one pass also serves as a test:
//
//	go test ./width -bench . -benchtime 1x
//
// The GitHub and BFCL benchmarks read $TOOLTAG_CORPUS/data, and skip without it.
package width
