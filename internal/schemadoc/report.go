package schemadoc

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
)

// report puts the library's errors into tooltag's words.
type report struct {
	doc    *Doc
	root   *jsontree.Value
	issues []issue.Issue
}

func (r *report) full() bool { return len(r.issues) > issue.Max }

func (r *report) add(path, message string) {
	if !r.full() {
		r.issues = append(r.issues, issue.Issue{Path: path, Message: message})
	}
}

func (r *report) unknownKeys(n *Node) {
	var path Path
	n.eachObject(r.root, &path, func(part Part, object *jsontree.Value) {
		for _, m := range object.Members {
			if part.Closure == Implied && part.Alone && part.Property(m.Key) == nil && !r.full() {
				r.add(path.String()+issue.Step(m.Key), issue.UnknownKey(m.Key, part.Names()))
			}
		}
	})
}

// locate finds the value and the subschema that an error is about.
func (r *report) locate(e *jsonschema.ValidationError) (path string, v *jsontree.Value, n *Node) {
	v = r.root
	for _, token := range e.InstanceLocation {
		path += issue.Step(token)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(v.Elems()) {
			v = v.Items[i]
		} else {
			v = cmp.Or(v.Get(token), v)
		}
	}
	_, fragment, _ := strings.Cut(e.SchemaURL, "#")
	pointer, _ := url.PathUnescape(fragment)
	return path, v, cmp.Or(r.doc.byPointer[pointer], &Node{Kinds: AnyKind})
}

func (r *report) explain(e *jsonschema.ValidationError) {
	if r.full() {
		return
	}
	path, v, n := r.locate(e)
	missing := func(names []string) {
		for _, name := range names {
			r.add(path+issue.Step(name), issue.Missing(cmp.Or(n.Member(name), &Node{Kinds: AnyKind}).Want()))
		}
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			r.explain(cause)
		}
	case *kind.AnyOf, *kind.OneOf:
		r.explainChoice(e, path, v, n)
	case *kind.Required:
		missing(k.Missing)
	case *kind.DependentRequired:
		missing(k.Missing)
	case *kind.Dependency:
		missing(k.Missing)
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
		for _, key := range k.Properties[:min(len(k.Properties), issue.Max+1)] {
			r.add(path+issue.Step(key), issue.UnknownKey(key, n.Names()))
		}
	case *kind.Format:
		if tag := (wrongTag{}); errors.As(k.Err, &tag) {
			r.add(path+issue.Step(tag.key), issue.Expected(issue.OneOf(tag.listed), v.Get(tag.key)))
		} else {
			r.add(path, message(k, v, n))
		}
	case *kind.PropertyNames:
		key := report{doc: r.doc, root: jsontree.NewString(k.Property)}
		for _, cause := range e.Causes {
			key.explain(cause)
		}
		for _, found := range key.issues {
			r.add(path+issue.Step(k.Property), issue.AsKey+found.Message)
		}
		if key.issues == nil {
			r.add(path+issue.Step(k.Property), "is not an allowed key")
		}
	default:
		r.add(path, message(k, v, n))
	}
}

// explainChoice reports on the alternative that was meant or, if that is unclear, on what each one wants.
func (r *report) explainChoice(e *jsonschema.ValidationError, path string, v *jsontree.Value, n *Node) {
	if len(e.Causes) == 0 {
		r.add(path, "fits more than one of the allowed forms, and must fit exactly one")
		return
	}
	if !n.Admits(v) {
		r.add(path, issue.Expected(n.Want(), v))
		return
	}
	if len(n.Choices) == 1 && len(n.Choices[0]) == len(e.Causes) {
		if i := slices.Index(n.Choices[0], choose(n.Choices[0], v, 0)); i >= 0 {
			r.explain(e.Causes[i])
			return
		}
	}
	var reasons []string
	for _, cause := range e.Causes[:min(len(e.Causes), 5)] {
		sub := report{doc: r.doc, root: r.root}
		if sub.explain(cause); sub.issues != nil {
			reasons = append(reasons, strings.TrimSpace(strings.TrimPrefix(sub.issues[0].Path, path)+" "+sub.issues[0].Message))
		}
	}
	r.add(path, issue.Clip("fits none of the allowed forms: "+strings.Join(reasons, "; or "), 500))
}

func message(failure jsonschema.ErrorKind, v *jsontree.Value, n *Node) string {
	switch k := failure.(type) {
	case *kind.Type:
		if n.Value != nil && !n.Admits(v) {
			return issue.Expected(n.Want(), v)
		}
		var kinds jsontree.Kind
		for _, name := range k.Want {
			kinds |= KindOf(name)
		}
		return issue.Expected(issue.Kinds(kinds, !slices.Contains(k.Want, "number")), v)
	case *kind.Enum, *kind.Const:
		if n.Enum != nil {
			return issue.Expected(n.Want(), v)
		}
		return issue.Expected("one of the values that the schema lists", v)
	case *kind.Format:
		return issue.Expected("a string in the format "+k.Want, v)
	case *kind.Pattern:
		return issue.Pattern(k.Want, k.Got)
	case *kind.MinLength:
		return issue.Count(jsontree.String, k.Want, k.Got)
	case *kind.MaxLength:
		return issue.Count(jsontree.String, k.Want, k.Got)
	case *kind.MinItems:
		return issue.Count(jsontree.Array, k.Want, k.Got)
	case *kind.MaxItems:
		return issue.Count(jsontree.Array, k.Want, k.Got)
	case *kind.AdditionalItems:
		return issue.Count(jsontree.Array, len(v.Items)-k.Count, len(v.Items))
	case *kind.MinProperties:
		return issue.Count(jsontree.Object, k.Want, k.Got)
	case *kind.MaxProperties:
		return issue.Count(jsontree.Object, k.Want, k.Got)
	case *kind.UniqueItems:
		return issue.Repeated(k.Duplicates[0], k.Duplicates[1])
	case *kind.Minimum:
		return issue.Bound(false, false, decimal(k.Want), v.Text)
	case *kind.Maximum:
		return issue.Bound(true, false, decimal(k.Want), v.Text)
	case *kind.ExclusiveMinimum:
		return issue.Bound(false, true, decimal(k.Want), v.Text)
	case *kind.ExclusiveMaximum:
		return issue.Bound(true, true, decimal(k.Want), v.Text)
	case *kind.MultipleOf:
		return issue.Expected("a multiple of "+decimal(k.Want), v)
	case *kind.FalseSchema:
		return "is not allowed here"
	case *kind.Not:
		return "has a form that the schema rules out"
	}
	return fmt.Sprintf("does not satisfy the schema's %q", strings.Join(failure.KeywordPath(), "/"))
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
