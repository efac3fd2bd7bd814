// Package issue is the one vocabulary in which every kind of tool tells a model what is wrong with a call.
package issue

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
)

// Max is the most issues that an error lists.
const Max = 20

// Issue is one problem with one argument.
type Issue struct {
	Path, Message string
}

// Clip shortens text that a model sent to about limit bytes, so that an error never echoes a long value.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Step returns the part of a JSON pointer that leads into key.
func Step(key string) string { return jsontree.Pointer("", Clip(key, 100)) }

// Show describes a value that a model sent.
func Show(v *jsontree.Value) string {
	switch v.Kind {
	case jsontree.String:
		return jsontree.Quote(Clip(v.Text, 40))
	case jsontree.Array, jsontree.Object:
		return Kinds(v.Kind, false)
	}
	return Clip(v.Text, 40)
}

// Kinds names a set of JSON types. With whole, its numbers are integers.
func Kinds(kinds jsontree.Kind, whole bool) string {
	names := []string{"null", "a boolean", "a number", "a string", "an array", "an object"}
	if whole {
		names[2] = "an integer"
	}
	var listed []string
	for i := range names {
		if bit := (i + 1) % len(names); kinds&(1<<bit) != 0 { // null reads best last
			listed = append(listed, names[bit])
		}
	}
	if len(listed) == len(names) {
		return "a value"
	}
	return strings.Join(listed, " or ")
}

// OneOf names the values of an enum.
func OneOf(values []*jsontree.Value) string {
	if len(values) == 1 {
		return Clip(values[0].String(), 100)
	}
	return "one of " + list(len(values), func(i int) string { return Clip(values[i].String(), 100) })
}

func list(n int, item func(int) string) string {
	const most = 25
	var items []string
	for i := range min(n, most) {
		items = append(items, item(i))
	}
	if n > most {
		items = append(items, fmt.Sprintf("and %d more", n-most))
	}
	return strings.Join(items, ", ")
}

// Expected says that a value is not what want describes.
func Expected(want string, got *jsontree.Value) string {
	return "expected " + want + ", got " + Show(got)
}

// Missing says that a required key is absent.
func Missing(want string) string { return "is required: expected " + want }

// UnknownKey says that an object has no such key.
func UnknownKey(key string, known []string) string {
	if len(known) == 0 {
		return "unknown key; this object takes none"
	}
	return "unknown key" + Suggest(key, known)
}

// Suggest ends a message with the names nearest to wrong or, if none is near, with the known ones.
func Suggest(wrong string, known []string) string {
	if nearest := naming.Nearest(wrong, known); len(nearest) > 0 {
		for i, name := range nearest {
			nearest[i] = strconv.Quote(name)
		}
		return "; did you mean " + strings.Join(nearest, " or ") + "?"
	}
	if len(known) == 0 {
		return ""
	}
	return "; the choices are " + list(len(known), func(i int) string { return strconv.Quote(known[i]) })
}

// Bound says that a number is on the wrong side of a limit.
func Bound(upper, exclusive bool, limit, got string) string {
	relation := "at least"
	switch {
	case upper && exclusive:
		relation = "less than"
	case upper:
		relation = "at most"
	case exclusive:
		relation = "greater than"
	}
	return "must be " + relation + " " + limit + ", got " + Clip(got, 40)
}

// Count says that a string, array or object has too few or too many of its parts.
func Count(kind jsontree.Kind, limit, got int) string {
	relation, unit := "least", "character"
	if got > limit {
		relation = "most"
	}
	switch kind {
	case jsontree.Array:
		unit = "item"
	case jsontree.Object:
		unit = "key"
	}
	if limit != 1 {
		unit += "s"
	}
	return fmt.Sprintf("must have at %s %d %s, got %d", relation, limit, unit, got)
}

// Pattern says that a string does not match.
func Pattern(pattern, got string) string {
	return "must match the pattern " + Clip(pattern, 200) + ", got " + Show(jsontree.NewString(got))
}

// Repeated says that two items of an array are the same.
func Repeated(first, second int) string {
	return fmt.Sprintf("must not repeat an item, but items %d and %d are the same", first, second)
}

// AsKey opens a message about a key, whose path is that of its value.
const AsKey = "as a key, "
