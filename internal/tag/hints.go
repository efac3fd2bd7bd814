package tag

import "slices"

// Hints has the fields of tooltag.Hints, to which it converts.
type Hints struct {
	ReadOnly, Idempotent, Destructive, Parallel, Strict, Approval bool
}

// HintWords returns the hints as tags and YAML files spell them.
func HintWords() []string {
	return []string{"readonly", "idempotent", "destructive", "parallel", "strict", "approval"}
}

// Add sets the hint that word names, and reports whether there is one.
func (h *Hints) Add(word string) bool {
	i := slices.Index(HintWords(), word)
	if i >= 0 {
		*[]*bool{&h.ReadOnly, &h.Idempotent, &h.Destructive, &h.Parallel, &h.Strict, &h.Approval}[i] = true
	}
	return i >= 0
}
