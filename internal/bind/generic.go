package bind

import (
	"encoding/json"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// generic reads any value within the limits. With build, it returns what encoding/json would with UseNumber.
func (b *binder) generic(build bool) any {
	switch b.next() {
	case jsontree.Object:
		return b.genericObject(build)
	case jsontree.Array:
		return b.genericArray(build)
	case jsontree.Number:
		if text, err := b.dec.Raw(); !b.failed(err) && b.withinLimits(text) && build {
			return json.Number(b.keep(text))
		}
	case jsontree.String:
		if content, ok := b.content(); ok && build {
			return b.keep(content)
		}
	case jsontree.Bool:
		if value, err := b.dec.Bool(); !b.failed(err) && build {
			return value
		}
	default:
		b.failed(b.dec.Null())
	}
	return nil
}

func (b *binder) genericArray(build bool) any {
	items, err := b.dec.ArrIter()
	built := []any{}
	for ok := b.descend(err); ok && b.halt == nil && items.Next(); {
		if item := b.generic(build); build {
			built = append(built, item)
		}
	}
	if b.ascend(items.Err()) && build {
		return built
	}
	return nil
}

func (b *binder) genericObject(build bool) any {
	members, err := b.dec.ObjIter()
	built := map[string]any{}
	for ok := b.descend(err); ok && b.halt == nil && members.Next(); {
		key, size := b.keep(members.Key()), len(built)
		if built[key] = b.generic(build); len(built) == size {
			b.failed(ErrSyntax) // a key sent twice
		}
	}
	if b.ascend(members.Err()) && build {
		return built
	}
	return nil
}
