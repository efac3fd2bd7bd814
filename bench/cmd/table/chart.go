package main

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/tooltag/tooltag/bench/workload"
)

// chart draws a panel for each workload. Bars show calls a second on a linear scale, and are labelled with the time.
func chart(r *results) string {
	const labels, panel, longestBar, top, pitch = 180, 170, 105.0, 62, 22
	libs, names := measured(r), workload.Names()
	width, height := labels+panel*len(names), top+pitch*len(libs)+10

	var b strings.Builder
	text := func(x, y int, attributes, s string) {
		fmt.Fprintf(&b, `<text x="%d" y="%d"%s>%s</text>`+"\n", x, y, attributes, html.EscapeString(s))
	}
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#1f2328">`+"\n", width, height)
	b.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	text(10, 22, ` font-size="14"`, "Calls a second, scaled to the fastest in each workload (longer is better), and the time of one call")
	for row, lib := range libs {
		text(labels-10, top+row*pitch+12, ` text-anchor="end"`, lib.Label)
	}
	for column, w := range names {
		x := labels + column*panel
		text(x, top-10, ` font-weight="bold"`, w)
		fastest := math.Inf(1)
		for _, lib := range libs {
			fastest = min(fastest, r.micros(call(w, lib.ID)))
		}
		for row, lib := range libs {
			micros, colour := r.micros(call(w, lib.ID)), "#9aa4af"
			if lib.Module == "" {
				colour = "#0969da"
			}
			y, length := top+row*pitch, max(1, longestBar*fastest/micros)
			fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/>`+"\n", x, y, length, colour)
			text(x+int(length)+5, y+12, "", figure(micros)+" µs")
		}
	}
	return b.String() + "</svg>\n"
}
