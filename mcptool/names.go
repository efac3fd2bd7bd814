package mcptool

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const maxNameLength = 64

// names gives a server's tools names that every provider accepts. A name is never given to another tool, even after
// its own has gone, since a model or an option may still mean the first.
type names struct {
	room  int // what a prefix leaves of maxNameLength
	local map[string]string
	taken map[string]bool
}

func newNames(prefixLength int) *names {
	return &names{room: maxNameLength - prefixLength, local: map[string]string{}, taken: map[string]bool{}}
}

// assign names the tools that have no name yet, whatever their order. A good name stays as it is. Any other is tidied,
// and gets a digest of the original if it is then too long or not the only one.
func (n *names) assign(remote []string) {
	wanted := map[string]int{}
	for _, name := range remote {
		if n.local[name] == "" {
			wanted[tidy(name)]++
		}
	}
	for _, name := range remote {
		local := tidy(name)
		if n.local[name] != "" {
			continue
		}
		if len(local) > n.room || n.taken[local] || local != name && wanted[local] > 1 {
			stem := local[:max(1, min(len(local), n.room-len("_12345678")))]
			for sum := sha256.Sum256([]byte(name)); ; sum = sha256.Sum256(sum[:]) {
				if local = fmt.Sprintf("%s_%x", stem, sum[:4]); !n.taken[local] && wanted[local] == 0 {
					break
				}
			}
		}
		n.local[name], n.taken[local] = local, true
	}
}

func tidy(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' { // a digit or a hyphen
		return "_" + name
	}
	return name
}
