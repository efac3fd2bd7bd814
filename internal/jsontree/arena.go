package jsontree

import "sync"

// Arena is the memory of trees that live for one call. Taking it from a pool spares a small tree every allocation.
type Arena struct {
	values  slab[Value]
	members slab[Member]
	items   slab[*Value]

	// The children of the containers that the parser has open.
	openMembers []Member
	openItems   []*Value
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty arena.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the life of every tree that was parsed in a.
func (a *Arena) Release() {
	a.values.reset()
	a.members.reset()
	a.items.reset()
	if cap(a.openMembers)+cap(a.openItems) > slabSize {
		a.openMembers, a.openItems = nil, nil
	}
	clear(a.openMembers[:cap(a.openMembers)])
	clear(a.openItems[:cap(a.openItems)])
	a.openMembers, a.openItems = a.openMembers[:0], a.openItems[:0]
	arenas.Put(a)
}

const (
	slabSize = 256
	maxKept  = 16 // blocks that outlive a Release
)

// slab cuts small slices from blocks.
type slab[T any] struct {
	blocks [][]T // each as long as its used part
	at     int
}

func (s *slab[T]) take(n int) []T {
	if n > slabSize/4 {
		return make([]T, n)
	}
	if s.at < len(s.blocks) && len(s.blocks[s.at])+n > slabSize {
		s.at++
	}
	if s.at == len(s.blocks) {
		s.blocks = append(s.blocks, make([]T, 0, slabSize))
	}
	block := &s.blocks[s.at]
	start := len(*block)
	*block = (*block)[:start+n]
	return (*block)[start : start+n : start+n]
}

// close moves the end of a stack, from base on, into the slab.
func (s *slab[T]) close(stack *[]T, base int) []T {
	children := s.take(len(*stack) - base)
	copy(children, (*stack)[base:])
	*stack = (*stack)[:base]
	return children
}

func (s *slab[T]) reset() {
	if len(s.blocks) > maxKept {
		s.blocks = append([][]T(nil), s.blocks[:maxKept]...)
	}
	for i, block := range s.blocks[:min(s.at+1, len(s.blocks))] {
		clear(block)
		s.blocks[i] = block[:0]
	}
	s.at = 0
}

// ParseLenient is Arena.Parse for a tree that is kept.
func ParseLenient(text string) (v *Value, slips []string, err error) { return new(Arena).Parse(text) }
