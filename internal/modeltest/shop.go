package modeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tooltag/tooltag"
)

// Picture is the image that the shop's photo tool returns: a PNG's signature.
const Picture = "\x89PNG\r\n\x1a\n"

// A Shop is the agents' tools. It notes each call that reaches a handler.
type Shop struct {
	_ struct{} `tool:"Shows the shop" method:"Photo" hints:"readonly"`
	_ struct{} `tool:"Returns nothing" method:"Silence" hints:"readonly"`
	_ struct{} `tool:"Returns a schema" method:"Catalogue" hints:"readonly"`
	_ struct{} `tool:"Empties the cart" method:"Clear"`

	mu  sync.Mutex
	ran []string
}

type stockArgs struct {
	_     struct{} `tool:"Counts an item" hints:"readonly,strict"`
	Item  string   `json:"item" validate:"min=2"`
	Aisle int      `json:"aisle" default:"1" validate:"min=1,max=9"`
}

type orderArgs struct {
	_  struct{} `tool:"Places an order"`
	ID uint64   `json:"id"`
}

type refundArgs struct {
	_  struct{} `tool:"Refunds an order" hints:"approval"`
	ID uint64   `json:"id"`
}

// Stock has rules, a default and a strict schema.
func (s *Shop) Stock(in stockArgs) (string, error) {
	s.note("stock %s %d", in.Item, in.Aisle)
	if in.Item == "ghost" {
		return "", errors.New("no such item")
	}
	return "plenty of " + in.Item, nil
}

// Order writes, and takes and returns an integer that float64 cannot hold.
func (s *Shop) Order(in orderArgs) map[string]uint64 {
	s.note("order %d", in.ID)
	return map[string]uint64{"next": in.ID + 2}
}

// Refund needs approval.
func (s *Shop) Refund(in refundArgs) string {
	s.note("refund %d", in.ID)
	return "refunded"
}

// Clear would run on {}, which is what an SDK may make of broken arguments.
func (s *Shop) Clear() { s.note("clear") }

// Photo returns an image.
func (s *Shop) Photo(context.Context) tooltag.Content {
	return tooltag.Content{MIMEType: "image/png", Data: []byte(Picture)}
}

// Silence returns empty content, which providers refuse.
func (s *Shop) Silence() string { return "" }

// Catalogue returns a "$ref" key, which Gemini would take for media.
func (s *Shop) Catalogue() map[string]string { return map[string]string{"$ref": "#/$defs/Item"} }

func (s *Shop) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ran = append(s.ran, fmt.Sprintf(format, args...))
}

// Ran lists the calls that reached a handler.
func (s *Shop) Ran() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ran)
}
