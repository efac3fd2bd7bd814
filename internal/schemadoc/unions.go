package schemadoc

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// wrongTag is the verdict on an object whose discriminating key names another alternative.
type wrongTag struct {
	key    string
	listed []*jsontree.Value
}

func (wrongTag) Error() string { return "another alternative is meant" }

// guardUnions makes each alternative of a tagged union look at its tag first. The library goes on into an object's
// other keys after one has failed, which doubles the work at each level of a union that contains itself. A format
// is the one check of ours after which it stops.
func (d *Doc) guardUnions() {
	if !slices.ContainsFunc(d.Nodes, func(n *Node) bool { return n.Value.Get("$ref") != nil }) {
		return
	}
	for _, n := range d.Nodes {
		for _, choices := range n.Choices {
			tagsOf, uses := map[*jsonschema.Schema]map[string][]*jsontree.Value{}, map[string]int{}
			for _, choice := range choices {
				if s, err := d.compiled(choice); err == nil && s.Format == nil {
					tagsOf[s] = tags(s, 0)
					for key := range tagsOf[s] {
						uses[key]++
					}
				}
			}
			for s, listed := range tagsOf {
				if maps.DeleteFunc(listed, func(key string, _ []*jsontree.Value) bool { return uses[key] < 2 }); len(listed) > 0 {
					s.Format = &jsonschema.Format{Name: "tag", Validate: tagCheck(listed)}
				}
			}
		}
	}
}

// tags returns the keys of s that take only listed values, with the strings among those.
func tags(s *jsonschema.Schema, hops int) map[string][]*jsontree.Value {
	found := map[string][]*jsontree.Value{}
	for _, part := range append(slices.Clip(s.AllOf), s.Ref) {
		if part != nil && hops < 3 {
			maps.Copy(found, tags(part, hops+1))
		}
	}
	for key, p := range s.Properties {
		var values []any
		if p.Const != nil {
			values = []any{*p.Const}
		} else if p.Enum != nil {
			values = p.Enum.Values
		}
		for _, value := range values {
			if text, ok := value.(string); ok {
				found[key] = append(found[key], jsontree.NewString(text))
			}
		}
	}
	return found
}

func tagCheck(listed map[string][]*jsontree.Value) func(any) error {
	keys := slices.Sorted(maps.Keys(listed))
	return func(v any) error {
		object, _ := v.(map[string]any)
		for _, key := range keys {
			if sent, ok := object[key].(string); ok && !slices.ContainsFunc(listed[key], func(e *jsontree.Value) bool { return e.Text == sent }) {
				return wrongTag{key, listed[key]}
			}
		}
		return nil
	}
}
