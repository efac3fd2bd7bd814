package repair

import (
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// timestamp mends a time that has a space for its T or, where the tool has a zone, names none.
// A run-time schema's formats are not enforced, so no value of one needs mending.
func (r *repairer) timestamp(n *schemadoc.Node, v *jsontree.Value) {
	if !r.doc.FromGo || n.Format != "date-time" {
		return
	}
	text := strings.Replace(v.Text, " ", "T", 1)
	if _, err := time.Parse(time.RFC3339, text); err == nil {
		if text != v.Text && !r.Exact {
			*v = *jsontree.NewString(text)
			r.noteAt("", "read the space in a time as T")
		}
		return
	}
	if r.Zone == nil {
		return
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			if moment, ok := inZone(clock, r.Zone); ok {
				*v = *jsontree.NewString(moment.Format(time.RFC3339Nano))
				r.noteAt("", "read a time with no zone in "+r.Zone.String())
			}
		}
	}
}

// inZone finds the moment at which clocks in zone read as clock does. When they change, there may be none or two.
func inZone(clock time.Time, zone *time.Location) (moment time.Time, ok bool) {
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := clock.Add(near).In(zone).Zone()
		candidate := clock.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := candidate.Zone(); actual != offset {
			continue
		}
		if ok && !candidate.Equal(moment) {
			return moment, false
		}
		moment, ok = candidate, true
	}
	if _, offset := moment.Zone(); offset%60 != 0 { // RFC 3339 cannot write the offsets of old local times
		moment = moment.UTC()
	}
	return moment, ok
}
