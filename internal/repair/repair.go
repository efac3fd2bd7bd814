// Package repair mends arguments that a binder refused. It is guided by the schema alone, and changes only what has
// exactly one reading.
package repair

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// Options are what a tool and its options say about repair.
type Options struct {
	Tool     string
	ReadOnly bool // a lost filter does no harm
	Exact    bool // only IgnoreKeys and Zone, which the user asked for, apply
	Ignore   []string
	Zone     *time.Location
}

// maxListed keeps the list of changes from growing with the input.
const maxListed = 1000

type repairer struct {
	*Options
	doc     *schemadoc.Doc
	arena   *jsontree.Arena
	path    schemadoc.Path
	changes []string
	dirty   bool
}

// Arguments returns the mended text and a line for each change. The text may still be invalid for the schema.
// The error is jsontree.ErrTruncated, a jsontree.LimitError, or says what is malformed.
func Arguments(data []byte, doc *schemadoc.Doc, options *Options) (mended []byte, changes []string, err error) {
	r := repairer{Options: options, doc: doc, arena: jsontree.NewArena()}
	defer r.arena.Release()
	root, err := r.object(string(data), 0)
	if err != nil {
		return nil, nil, err
	}
	if r.Exact && r.changes != nil {
		return nil, nil, errors.New("this tool takes exact JSON only, but the text needs this repair: " + r.changes[0])
	}
	r.value(doc.Root, root)
	if !r.dirty {
		return data, nil, nil
	}
	return root.Append(make([]byte, 0, len(data)+16)), r.changes, nil
}

func (r *repairer) note(change string) {
	r.dirty = true
	if len(r.changes) < maxListed {
		r.changes = append(r.changes, change)
	} else if len(r.changes) == maxListed {
		r.changes = append(r.changes, "further changes are not listed")
	}
}

// noteAt lists a change at the current value or, with a key, at that member of it. The change may end in a quotation.
func (r *repairer) noteAt(key, change string, quoted ...string) {
	if len(r.changes) > maxListed {
		return
	}
	if key != "" {
		key = issue.Step(key)
	}
	for _, text := range quoted {
		change += jsontree.Quote(issue.Clip(text, 100))
	}
	r.note(r.path.String() + key + ": " + change)
}

// maxLayers bounds the encodings and wrappers round one object.
const maxLayers = 4

// object finds the arguments in text, under whatever they came wrapped in.
func (r *repairer) object(text string, layers int) (*jsontree.Value, error) {
	if strings.TrimSpace(text) == "" {
		return r.unwrap(jsontree.NewNull(), layers)
	}
	v, slips, err := r.arena.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, slip := range slips {
		r.note("accepted " + slip)
	}
	return r.unwrap(v, layers)
}

func (r *repairer) unwrap(v *jsontree.Value, layers int) (*jsontree.Value, error) {
	switch {
	case v.Kind == jsontree.Null:
		if !r.ReadOnly && !r.parameterless() {
			return nil, errors.New("the arguments are empty; send a JSON object, which may be {}")
		}
		r.note("read empty arguments as {}")
		return jsontree.NewObject(), nil
	case v.Kind == jsontree.String && layers < maxLayers && isEncoded(v.Text):
		r.note("decoded arguments that were encoded as a string")
		return r.object(v.Text, layers+1)
	case v.Kind != jsontree.Object:
		return nil, errors.New("the arguments must be one JSON object")
	}
	key := r.wrapper(v)
	if key == "" || layers >= maxLayers || r.Exact {
		return v, nil
	}
	for _, m := range v.Members {
		if r.ignores(v, m.Key) {
			r.noteAt(m.Key, "dropped an ignored key")
		}
	}
	r.note(`took the arguments out of "` + key + `"`)
	return r.unwrap(v.Get(key), layers+1)
}

func isEncoded(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text == "null" || strings.ContainsRune("{\"`", rune(text[0]))
}

func (r *repairer) parameterless() bool {
	root := r.doc.Root
	return len(root.Properties) == 0 && root.Closure != schemadoc.Open && root.Value.Get("patternProperties") == nil
}

// wrapper returns the key under which an object holds the real arguments, or "".
func (r *repairer) wrapper(v *jsontree.Value) string {
	members := v.Members
	if r.Ignore != nil {
		members = slices.DeleteFunc(slices.Clone(members), func(m jsontree.Member) bool { return r.ignores(v, m.Key) })
	}
	if len(members) == 2 {
		named := slices.IndexFunc(members, func(m jsontree.Member) bool {
			return m.Key == "name" && m.Value.Is(jsontree.String) && naming.Fold(strings.TrimPrefix(m.Value.Text, "functions.")) == naming.Fold(r.Tool)
		})
		if named >= 0 {
			members = members[1-named : 2-named]
		}
	}
	if len(members) != 1 || !slices.Contains([]string{"arguments", "args", "input", "parameters", "params"}, members[0].Key) {
		return ""
	}
	key, inner := members[0].Key, members[0].Value
	if r.declares(v, key) || !inner.Is(jsontree.Object) && !strings.HasPrefix(strings.TrimSpace(inner.Str()), "{") {
		return ""
	}
	return key
}

// declares reports whether the schema lists a key of the root object, in any spelling.
func (r *repairer) declares(root *jsontree.Value, key string) bool {
	return slices.ContainsFunc(r.doc.Root.Parts(nil, root), func(p schemadoc.Part) bool { return p.Property(key) != nil || p.Meant(key) != nil })
}

func (r *repairer) ignores(root *jsontree.Value, key string) bool {
	return slices.Contains(r.Ignore, key) && !r.declares(root, key)
}
