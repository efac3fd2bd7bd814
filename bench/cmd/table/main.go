// Table times tooltag against its peers and prints the medians and the speed targets as Markdown.
//
// Run it from the bench folder:
//
//	go run ./cmd/table -rounds 10 -time 300ms -svg chart.svg
//
// Each round runs every benchmark once, so a drift in the machine's speed touches all libraries alike.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

type options struct {
	rounds                    int
	each                      time.Duration
	lib, svg, save, loadSaved string
}

func main() {
	var o options
	flag.IntVar(&o.rounds, "rounds", 10, "how many times to run each benchmark")
	flag.DurationVar(&o.each, "time", 300*time.Millisecond, "how long each run takes")
	flag.StringVar(&o.lib, "lib", ".*", "time only the libraries whose whole ID matches this `regexp`")
	flag.StringVar(&o.svg, "svg", "", "write a chart to this `file`")
	flag.StringVar(&o.save, "save", "", "write every run to this `file`, for benchstat or -load")
	flag.StringVar(&o.loadSaved, "load", "", "read the runs from this `file` and time nothing")
	flag.Parse()
	log.SetFlags(0)
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	runs, err := collect(o)
	if err != nil {
		return err
	}
	if o.save != "" {
		if err := os.WriteFile(o.save, runs, 0o644); err != nil {
			return err
		}
	}
	res, err := parse(runs)
	if err != nil {
		return err
	}
	fmt.Print(markdown(res))
	if o.svg == "" {
		return nil
	}
	return os.WriteFile(o.svg, []byte(chart(res)), 0o644)
}

// collect returns the runs in Go's benchmark format.
func collect(o options) ([]byte, error) {
	if o.loadSaved != "" {
		return os.ReadFile(o.loadSaved)
	}
	dir, err := os.MkdirTemp("", "table")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	const module = "github.com/tooltag/tooltag/bench"
	peers, width := filepath.Join(dir, "peers.exe"), filepath.Join(dir, "width.exe")
	for binary, pkg := range map[string]string{peers: module, width: module + "/width"} {
		if _, err := output("go", "test", "-c", "-o", binary, pkg); err != nil {
			return nil, err
		}
	}
	suites := []struct{ binary, pattern string }{
		{peers, "^BenchmarkCall$//^lib=(" + o.lib + ")$"},
		{width, "^Benchmark(Cores|CallAmong|EmailRule)$"},
		{width, "^BenchmarkRegister$/kind=types"},
	}
	var runs bytes.Buffer
	for round := range o.rounds {
		log.Printf("round %d of %d", round+1, o.rounds)
		for _, s := range suites {
			out, err := output(s.binary, "-test.run=^$", "-test.bench="+s.pattern, "-test.benchtime="+o.each.String())
			if err != nil {
				return nil, err
			}
			runs.Write(out)
		}
	}
	return runs.Bytes(), nil
}

func output(program string, args ...string) ([]byte, error) {
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, out)
	}
	return out, nil
}
