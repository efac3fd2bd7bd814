package rewrite

import (
	"cmp"
	"encoding/json/jsontext"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// A resolver finds what references point at, however they are written: by pointer, anchor or $id.
type resolver struct {
	doc     *document
	byURI   map[string]*node
	bases   map[*node]*url.URL
	names   map[*node]string // of the targets found so far
	linked  map[*node]bool
	pending []*node
}

// resolve fills d from a schema, making a definition of everything that the schema refers to.
func (d *document) resolve(root *node) {
	referring := false
	walk(root, func(n *node) { referring = referring || has(n, "$ref", "$dynamicRef", "$recursiveRef") })
	if referring {
		base := &url.URL{Scheme: "tool", Path: "/"}
		r := resolver{
			doc: d, byURI: map[string]*node{base.String(): root}, bases: map[*node]*url.URL{},
			names: map[*node]string{}, linked: map[*node]bool{}, pending: []*node{root},
		}
		r.index(root, base)
		for i := 0; i < len(r.pending); i++ {
			r.link(r.pending[i])
		}
		for target, name := range r.names {
			d.defs[name] = target.Clone()
			tidy(d.defs[name])
			d.sizes[name] = len(d.defs[name].Append(nil))
		}
	}
	tidy(root)
	d.root = root
}

func (r *resolver) index(n *node, base *url.URL) {
	if id := cmp.Or(n.Get("$id").Str(), n.Get("id").Str()); id != "" {
		if uri, err := base.Parse(id); err == nil {
			r.byURI[uri.String()] = n
			base = withFragment(uri, "")
		}
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := n.Get(keyword).Str(); anchor != "" {
			r.byURI[withFragment(base, anchor).String()] = n
		}
	}
	r.bases[n] = base
	for _, child := range children(n) {
		r.index(child, base)
	}
}

// link points the references in and below n at named definitions.
func (r *resolver) link(n *node) {
	if r.linked[n] {
		return
	}
	r.linked[n] = true
	// A dynamic reference is read as the place where it starts to look.
	if ref := cmp.Or(n.Get("$ref"), n.Get("$dynamicRef"), n.Get("$recursiveRef")); ref != nil {
		if target := r.find(ref.Str(), r.bases[n]); target != nil {
			n.Set("$ref", jsontree.NewString(defsPrefix+r.name(target, ref.Str())))
		} else {
			n.Delete("$ref")
			remark(n, "(as defined by "+ref.Str()+")")
			r.doc.lose("its reference to " + ref.Str() + " is outside the schema, so it is only named")
		}
	}
	for keyword, child := range children(n) {
		if keyword != "$defs" && keyword != "definitions" {
			r.link(child)
		}
	}
}

func (r *resolver) find(ref string, base *url.URL) *node {
	uri, err := base.Parse(ref)
	if err != nil {
		return nil
	}
	if !strings.HasPrefix(uri.Fragment, "/") {
		return r.byURI[uri.String()]
	}
	resource := withFragment(uri, "")
	n := r.byURI[resource.String()]
	for token := range jsontext.Pointer(uri.Fragment).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(n.Elems()) {
			n = n.Items[i]
		} else {
			n = n.Get(token)
		}
	}
	if !n.Is(jsontree.Object | jsontree.Bool) {
		return nil
	}
	if r.bases[n] == nil { // below a keyword of no draft, such as OpenAPI's "components"
		r.index(n, resource)
	}
	return n
}

// name returns the name of target's definition, which needs no escaping in a reference.
func (r *resolver) name(target *node, ref string) string {
	if name, ok := r.names[target]; ok {
		return name
	}
	stem := strings.Map(func(c rune) rune {
		if !isKeyRune(c) {
			return -1
		}
		return c
	}, path.Base(ref))
	stem = cmp.Or(stem, "Arguments")
	name := stem
	for i := len(r.names); r.doc.defs[name] != nil; i++ {
		name = stem + strconv.Itoa(i)
	}
	r.names[target], r.doc.defs[name] = name, target
	r.pending = append(r.pending, target)
	return name
}

func withFragment(uri *url.URL, fragment string) *url.URL {
	c := *uri
	c.Fragment, c.RawFragment = fragment, ""
	return &c
}
