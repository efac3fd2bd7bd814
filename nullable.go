package tooltag

import "github.com/tooltag/tooltag/internal/wire"

// Nullable is an optional argument that tells "leave it" (absent) from "clear it" (null).
type Nullable[T any] struct {
	Value T
	Set   bool // the key was sent
	Null  bool // and its value was null
}

// IsZero reports whether the key is absent, for the omitzero option.
func (n Nullable[T]) IsZero() bool { return !n.Set && !n.Null }

// MarshalJSON writes the value, or null if there is none.
func (n Nullable[T]) MarshalJSON() ([]byte, error) {
	if !n.Set || n.Null {
		return []byte("null"), nil
	}
	return wire.Marshal(n.Value)
}

// UnmarshalJSON reads a value or null.
func (n *Nullable[T]) UnmarshalJSON(data []byte) error {
	if *n = (Nullable[T]{Set: true, Null: string(data) == "null"}); n.Null {
		return nil
	}
	return wire.Unmarshal(data, &n.Value)
}
