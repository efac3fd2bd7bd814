// Package jsontree holds JSON as a tree that keeps member order and the exact text of numbers.
package jsontree

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"slices"
	"strings"
)

// Kind is a JSON type. The kinds are bits, so that a set of them is a Kind too.
type Kind uint8

// The JSON types. The zero Kind is that of a missing value.
const (
	Null Kind = 1 << iota
	Bool
	Number
	String
	Array
	Object
)

// Value is one JSON value. The reading methods accept a nil Value, which stands for a missing one.
type Value struct {
	Kind    Kind
	Text    string   // a string's content, or any other scalar as it is written
	Items   []*Value // of an array
	Members []Member // of an object, in order
	Source  string   // if set, a string as it was written, which Append then repeats
}

// Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value *Value
}

// NewString returns a JSON string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewNumber returns the number that text spells. The caller vouches for its syntax.
func NewNumber(text string) *Value { return &Value{Kind: Number, Text: text} }

// NewBool returns true or false.
func NewBool(b bool) *Value {
	if b {
		return &Value{Kind: Bool, Text: "true"}
	}
	return &Value{Kind: Bool, Text: "false"}
}

// NewNull returns null.
func NewNull() *Value { return &Value{Kind: Null, Text: "null"} }

// NewArray returns an array of items.
func NewArray(items ...*Value) *Value { return &Value{Kind: Array, Items: items} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{Kind: Object} }

// Is reports whether v is present and of one of the given kinds.
func (v *Value) Is(kinds Kind) bool { return v != nil && v.Kind&kinds != 0 }

// IsTrue reports whether v is the value true.
func (v *Value) IsTrue() bool { return v.Is(Bool) && v.Text == "true" }

// IsFalse reports whether v is the value false.
func (v *Value) IsFalse() bool { return v.Is(Bool) && v.Text == "false" }

// Str returns the content of a string, and "" for anything else.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// Elems returns the items of an array, and nil for anything else.
func (v *Value) Elems() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Fields returns the members of an object, and nil for anything else.
func (v *Value) Fields() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Get returns the value of an object's key, or nil.
func (v *Value) Get(key string) *Value {
	for _, m := range v.Fields() {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// Set gives a key its value, in place if the key exists and otherwise last. It returns v.
func (v *Value) Set(key string, value *Value) *Value {
	for i := range v.Members {
		if v.Members[i].Key == key {
			v.Members[i].Value = value
			return v
		}
	}
	v.Members = append(v.Members, Member{key, value})
	return v
}

// Delete removes a key, and returns the value that it had, or nil.
func (v *Value) Delete(key string) *Value {
	old := v.Get(key)
	if old != nil {
		v.Members = slices.DeleteFunc(v.Members, func(m Member) bool { return m.Key == key })
	}
	return old
}

// Clone returns a deep copy.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	c := *v
	c.Items, c.Members = slices.Clone(v.Items), slices.Clone(v.Members)
	for i, item := range c.Items {
		c.Items[i] = item.Clone()
	}
	for i, m := range c.Members {
		c.Members[i].Value = m.Value.Clone()
	}
	return &c
}

// Append writes v as compact JSON.
func (v *Value) Append(dst []byte) []byte { return v.write(dst, false) }

// AppendCanonical writes v so that two values give the same bytes exactly when JSON Schema calls them equal.
// The bytes are an identity, not JSON.
func (v *Value) AppendCanonical(dst []byte) []byte { return v.write(dst, true) }

// String returns v as compact JSON.
func (v *Value) String() string { return string(v.Append(nil)) }

// MarshalJSON returns v as compact JSON.
func (v *Value) MarshalJSON() ([]byte, error) { return v.Append(nil), nil }

// Equal reports whether two values are the same, whatever their key order and the spelling of their numbers.
func (v *Value) Equal(other *Value) bool {
	switch {
	case v.Kind != other.Kind || len(v.Members) != len(other.Members):
		return false
	case v.Kind == Number:
		return v.Text == other.Text || ParseDecimal(v.Text) == ParseDecimal(other.Text)
	case v.Kind == Object:
		return slices.EqualFunc(sorted(v.Members), sorted(other.Members), func(a, b Member) bool { return a.Key == b.Key && a.Value.Equal(b.Value) })
	}
	return v.Text == other.Text && slices.EqualFunc(v.Items, other.Items, (*Value).Equal)
}

func (v *Value) write(dst []byte, canonical bool) []byte {
	switch v.Kind {
	case String:
		if v.Source != "" && !canonical {
			return append(dst, v.Source...)
		}
		return appendText(dst, v.Text, canonical)
	case Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.write(dst, canonical)
		}
		return append(dst, ']')
	case Object:
		members := v.Members
		if canonical {
			members = sorted(members)
		}
		dst = append(dst, '{')
		for i, m := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = m.Value.write(append(appendText(dst, m.Key, canonical), ':'), canonical)
		}
		return append(dst, '}')
	case Number:
		if canonical {
			return ParseDecimal(v.Text).appendCanonical(dst)
		}
	}
	return append(dst, v.Text...)
}

// appendText gives a canonical string its length, which is quicker than escaping it.
func appendText(dst []byte, s string, canonical bool) []byte {
	if canonical {
		return append(binary.AppendUvarint(append(dst, '"'), uint64(len(s))), s...)
	}
	return AppendString(dst, s)
}

func sorted(members []Member) []Member {
	byKey := func(a, b Member) int { return strings.Compare(a.Key, b.Key) }
	if !slices.IsSortedFunc(members, byKey) {
		members = slices.Clone(members)
		slices.SortFunc(members, byKey)
	}
	return members
}

// AppendString writes s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the only error reports the replacement
	return dst
}

// Quote returns s as a JSON string.
func Quote(s string) string { return string(AppendString(nil, s)) }

// Pointer returns the JSON pointer of a key below parent.
func Pointer(parent, key string) string { return string(jsontext.Pointer(parent).AppendToken(key)) }
