package natstool

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// maxMissed is how many surveys in a row a worker can miss before it counts as gone.
const maxMissed = 3

// fleet is what a caller knows of a service's workers.
type fleet struct {
	members  map[string]*member   // by worker
	catalogs map[string][]listing // by digest
}

// member is one worker. One that has left stays until it has missed its surveys, so that a late answer to an earlier
// survey cannot bring it back.
type member struct {
	presence
	serving string // the digest of its latest catalog that has been fetched
	missed  int
}

// observe records what a worker says, and reports whether that is news.
func (f *fleet) observe(p presence) bool {
	m := f.members[p.worker]
	if m == nil {
		m = &member{}
		f.members[p.worker] = m
	}
	m.missed = 0
	if p.since <= m.since {
		return false
	}
	m.presence = p
	return true
}

// age starts a survey, and reports whether a worker has now missed too many.
func (f *fleet) age() bool {
	count := len(f.members)
	maps.DeleteFunc(f.members, func(_ string, m *member) bool {
		m.missed++
		return m.missed > maxMissed
	})
	return len(f.members) < count
}

// offer is one revision of a tool, and the workers that have it.
type offer struct {
	listing
	workers int
	since   int64 // when the first of them offered it
}

// offers returns the revisions of each tool, the preferred one first, and whether any worker is serving. It forgets
// the catalogs that no worker has.
//
// The preferred revision is that of the most workers, so that during a deploy neither the first new worker nor the
// last old one gets every call. A tie goes to the higher version, then to the newcomer.
func (f *fleet) offers() (tools [][]offer, serving bool) {
	type use struct {
		workers int
		since   int64
	}
	uses := map[string]use{}
	for _, m := range f.members {
		if _, fetched := f.catalogs[m.catalog]; fetched || m.catalog == "" {
			m.serving = m.catalog
		}
		if u, ok := uses[m.serving]; ok {
			uses[m.serving] = use{u.workers + 1, min(u.since, m.since)}
		} else if m.serving != "" {
			uses[m.serving] = use{1, m.since}
		}
	}
	maps.DeleteFunc(f.catalogs, func(digest string, _ []listing) bool { return uses[digest].workers == 0 })

	place := map[string]int{}
	for _, digest := range slices.Sorted(maps.Keys(uses)) {
		u := uses[digest]
		for _, l := range f.catalogs[digest] {
			at, ok := place[l.Definition.Name]
			if !ok {
				at, place[l.Definition.Name] = len(tools), len(tools)
				tools = append(tools, nil)
			}
			if i := slices.IndexFunc(tools[at], func(o offer) bool { return o.Revision == l.Revision }); i >= 0 {
				o := &tools[at][i]
				o.workers, o.since = o.workers+u.workers, min(o.since, u.since)
			} else {
				tools[at] = append(tools[at], offer{l, u.workers, u.since})
			}
		}
	}
	version := func(o offer) string { return "v" + strings.TrimPrefix(o.Definition.Version, "v") }
	for _, revisions := range tools {
		slices.SortStableFunc(revisions, func(a, b offer) int {
			return cmp.Or(cmp.Compare(b.workers, a.workers), semver.Compare(version(b), version(a)), cmp.Compare(b.since, a.since))
		})
	}
	return tools, len(uses) > 0
}
