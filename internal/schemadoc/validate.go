package schemadoc

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
)

const location = "tool:///schema.json"

// Check gives the full verdict on a value, with paths from that value. With exact, no object is closed by implication.
type Check func(v *jsontree.Value, exact bool) []issue.Issue

// noLoader keeps a $ref from reading a file or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema is never fetched; put it under $defs")
}

// Compile prepares the check of one subschema. It is not safe for concurrent use, but the Check is.
func (d *Doc) Compile(n *Node) (Check, error) {
	if d.compiler == nil {
		d.compiler = jsonschema.NewCompiler()
		d.compiler.UseLoader(noLoader{})
		d.compiler.AssertFormat()
		d.compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) { return CompilePattern(pattern) })
		if err := d.compiler.AddResource(location, d.assertions().Any()); err != nil {
			return nil, err
		}
		if _, err := d.compiled(d.Root); err == nil {
			d.guardUnions()
		}
	}
	schema, err := d.compiled(n)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	return func(v *jsontree.Value, exact bool) []issue.Issue {
		r := report{doc: d, root: v}
		if d.FromGo { // the binder has read them as absent
			n.eachObject(v, &Path{}, func(part Part, object *jsontree.Value) { part.DropNulls(object) })
		}
		if failure := (*jsonschema.ValidationError)(nil); errors.As(schema.Validate(v.Any()), &failure) {
			r.explain(failure)
			slices.SortStableFunc(r.issues, func(a, b issue.Issue) int { return cmp.Compare(a.Path, b.Path) })
		}
		if !exact && !d.FromGo {
			r.unknownKeys(n)
		}
		return slices.Compact(r.issues)
	}, nil
}

// compiled returns the library's one copy of a subschema.
func (d *Doc) compiled(n *Node) (*jsonschema.Schema, error) {
	return d.compiler.Compile(location + "#" + (&url.URL{Fragment: n.Pointer}).EscapedFragment())
}

// assertions copies the schema without its annotations, which foreign schemas often get wrong.
func (d *Doc) assertions() *jsontree.Value {
	schema := d.Root.Value.Clone()
	EachSchema(schema, func(sub *jsontree.Value) {
		sub.Members = slices.DeleteFunc(sub.Members, func(m jsontree.Member) bool {
			switch m.Key {
			case "title", "description", "examples", "default", "deprecated", "readOnly", "writeOnly", "$comment":
				return true
			}
			return m.Key == "format" && !d.FromGo || m.Key == "required" && m.Value.Is(jsontree.Null)
		})
	})
	return schema
}
