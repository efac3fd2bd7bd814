// Package truncate shortens what a model reads, and says what was left out.
package truncate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// Text returns text in at most limit bytes, cut between elements or characters. JSON stays JSON.
func Text(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil && limit >= len(`"…"`) {
		return string(fit(nil, compact.Bytes(), limit, 0))
	}
	keep := max(limit-len(mark(len(text), "bytes")), 0)
	for keep > 0 && !utf8.RuneStart(text[keep]) {
		keep--
	}
	return shortest(limit, text[:keep]+mark(len(text)-keep, "bytes"), "…", "")
}

// MarkRoom is enough room for a Mark.
const MarkRoom = 48

// Mark says, in at most limit bytes, that n bytes were left out.
func Mark(n, limit int) string { return shortest(limit, mark(n, "bytes"), "…", "") }

func mark(n int, unit string) string { return fmt.Sprintf("… [truncated: %d %s left out]", n, unit) }

// shortest returns the first choice that fits, or the last.
func shortest(limit int, choices ...string) string {
	for _, choice := range choices {
		if len(choice) <= limit {
			return choice
		}
	}
	return choices[len(choices)-1]
}

const (
	// roomy is the least room in which a part of a value is worth showing.
	roomy    = 64
	maxDepth = 32
)

// fit appends a compact JSON value in at most limit bytes.
func fit(dst, value []byte, limit, depth int) []byte {
	switch {
	case len(value) <= limit:
		return append(dst, value...)
	case limit < roomy || depth > maxDepth:
	case value[0] == '"':
		return fitString(dst, value, limit)
	case value[0] == '[':
		return fitArray(dst, value, limit, depth)
	case value[0] == '{':
		return fitObject(dst, value, limit, depth)
	}
	return append(dst, shortest(limit, jsontree.Quote(mark(len(value), "bytes")), `"…"`)...)
}

func fitString(dst, value []byte, limit int) []byte {
	room, keep := limit-len(mark(len(value), "bytes"))-1, 1
	for {
		_, size := utf8.DecodeRune(value[keep:])
		if rest := value[keep:]; rest[0] == '\\' {
			if size = 2; rest[1] == 'u' {
				if size = 6; rest[2]|0x20 == 'd' && rest[3] >= '8' && bytes.HasPrefix(rest[6:], []byte(`\u`)) {
					size = 12 // a surrogate pair
				}
			}
		}
		if keep+size > room {
			return append(append(append(dst, value[:keep]...), mark(len(value)-keep-1, "bytes")...), '"')
		}
		keep += size
	}
}

// fitArray keeps whole items from the front. Only a first item that is too large by itself is cut.
func fitArray(dst, value []byte, limit, depth int) []byte {
	room := limit - len(mark(len(value), "items")) - len(`[""]`)
	dst = append(dst, '[')
	kept, left := 0, 0
	_ = jx.DecodeBytes(value).Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		if left > 0 || len(item) >= room && (kept > 0 || room <= roomy) {
			left++
			return err
		}
		before := len(dst)
		dst = append(fit(dst, item, room-1, depth+1), ',')
		room, kept = room-(len(dst)-before), kept+1
		return err
	})
	if left == 0 {
		return append(dst[:len(dst)-1], ']')
	}
	return append(jsontree.AppendString(dst, mark(left, "items")), ']')
}

// fitObject shares the room among the members, so that a small one such as a cursor outlives a large one before it.
func fitObject(dst, value []byte, limit, depth int) []byte {
	type member struct {
		key, value []byte
		room       int
	}
	var members []*member
	room, left := limit-len(mark(len(value), "keys"))-len(`{"…":""}`), 0
	_ = jx.DecodeBytes(value).Obj(func(d *jx.Decoder, key string) error {
		raw, err := d.Raw()
		m := &member{key: jsontree.AppendString(nil, key), value: raw, room: min(len(raw), roomy)}
		if cost := len(m.key) + m.room + len(":,"); left == 0 && cost <= room {
			members, room = append(members, m), room-cost
		} else {
			left++
		}
		return err
	})
	bySize := slices.SortedStableFunc(slices.Values(members), func(a, b *member) int { return cmp.Compare(len(a.value), len(b.value)) })
	for i, m := range bySize {
		extra := min(len(m.value)-m.room, room/(len(bySize)-i))
		m.room, room = m.room+extra, room-extra
	}
	dst = append(dst, '{')
	for _, m := range members {
		dst = append(fit(append(append(dst, m.key...), ':'), m.value, m.room, depth+1), ',')
	}
	if left == 0 {
		return append(dst[:len(dst)-1], '}')
	}
	return append(jsontree.AppendString(append(dst, `"…":`...), mark(left, "keys")), '}')
}
