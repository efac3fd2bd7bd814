// Package schemadoc reads a JSON Schema document: what it says about the structure of a value, which guides
// repair and defaults, and its full verdict, which a validator library gives.
package schemadoc

import (
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/naming"
)

// AnyKind is the set of all JSON types.
const AnyKind = jsontree.Object<<1 - 1

// Doc is a schema document.
type Doc struct {
	Root  *Node
	Nodes []*Node // every subschema that structure leads to, in document order
	// FromGo marks a schema rendered from a Go type. Its formats are enforced, and its objects mean what they say.
	FromGo bool
	// Scoped marks a document whose references depend on where evaluation starts.
	Scoped bool

	byPointer map[string]*Node
	compiler  *jsonschema.Compiler
}

// Read indexes a schema. It takes any JSON: a malformed keyword is for Compile to report.
func Read(schema *jsontree.Value, fromGo bool) *Doc {
	d := &Doc{Root: &Node{Value: schema}, FromGo: fromGo, byPointer: map[string]*Node{}}
	EachSchema(schema, func(sub *jsontree.Value) {
		d.Scoped = d.Scoped || sub.Get("$dynamicRef") != nil || sub.Get("$recursiveRef") != nil ||
			sub != schema && sub.Get("$id") != nil
	})
	d.Root = d.node(schema, "")
	for changed := true; changed; { // a reference into a cycle is read before its target is
		changed = false
		for _, n := range slices.Backward(d.Nodes) {
			changed = n.narrow() || changed
		}
	}
	for _, n := range d.Nodes {
		for _, p := range n.Properties {
			p.Default = p.Node.keyword("default", 0)
		}
	}
	return d
}

func (d *Doc) node(v *jsontree.Value, pointer string) *Node {
	if v == nil {
		return nil
	}
	if n := d.byPointer[pointer]; n != nil {
		return n
	}
	n := &Node{Value: v, Pointer: pointer, Kinds: AnyKind}
	d.byPointer[pointer], d.Nodes = n, append(d.Nodes, n)
	ref := v.Get("$ref")
	if ref != nil {
		if target := d.resolve(ref.Str()); target != nil {
			n.All = append(n.All, target)
		}
	}
	if ref == nil || !strings.Contains(d.Root.Value.Get("$schema").Str(), "draft-0") { // old drafts ignore a $ref's siblings
		n.readScalars()
		d.readCombinators(n)
		d.readObject(n)
		d.readArray(n)
	}
	return n
}

func (d *Doc) child(n *Node, keyword string) *Node {
	if v := n.Value.Get(keyword); v.Is(jsontree.Object | jsontree.Bool) {
		return d.node(v, n.Pointer+"/"+keyword)
	}
	return nil
}

func (d *Doc) children(n *Node, keyword string) []*Node {
	var nodes []*Node
	for i, v := range n.Value.Get(keyword).Elems() {
		nodes = append(nodes, d.node(v, n.Pointer+"/"+keyword+"/"+strconv.Itoa(i)))
	}
	return nodes
}

// resolve follows a reference that is a pointer into this document, and returns nil for any other.
func (d *Doc) resolve(ref string) *Node {
	base, fragment, _ := strings.Cut(ref, "#")
	local := ref != "" && (base == "" || base == strings.TrimSuffix(d.Root.Value.Get("$id").Str(), "#"))
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil || d.Scoped || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	v := d.Root.Value
	for token := range jsontext.Pointer(pointer).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(v.Elems()) {
			v = v.Items[i]
		} else {
			v = v.Get(token)
		}
	}
	return d.node(v, pointer)
}

// KindOf returns the JSON type that a schema calls name, or 0.
func KindOf(name string) jsontree.Kind {
	if name == "integer" {
		return jsontree.Number
	}
	if i := slices.Index([]string{"null", "boolean", "number", "string", "array", "object"}, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Types returns the values of the type keyword.
func (n *Node) Types() []*jsontree.Value {
	types := n.Value.Get("type")
	if types != nil && !types.Is(jsontree.Array) {
		return []*jsontree.Value{types}
	}
	return types.Elems()
}

func (n *Node) readScalars() {
	if types := n.Types(); types != nil || n.Value.IsFalse() {
		n.Kinds, n.Whole = 0, true
		for _, name := range types {
			n.Kinds |= KindOf(name.Str())
			n.Whole = n.Whole && name.Str() != "number"
		}
	}
	n.Enum, n.Format = n.Value.Get("enum").Elems(), n.Value.Get("format").Str()
	if only := n.Value.Get("const"); only != nil {
		n.Enum = []*jsontree.Value{only}
	}
	if n.Enum != nil {
		var listed jsontree.Kind
		for _, v := range n.Enum {
			listed |= v.Kind
		}
		n.Kinds &= listed
	}
	if pattern := n.Value.Get("pattern"); pattern.Is(jsontree.String) {
		n.Pattern, _ = CompilePattern(pattern.Text)
	}
}

func (d *Doc) readCombinators(n *Node) {
	n.All = append(n.All, d.children(n, "allOf")...)
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if choices := d.children(n, keyword); choices != nil {
			n.Choices = append(n.Choices, choices)
		}
	}
}

func (n *Node) has(keywords ...string) bool {
	return slices.ContainsFunc(n.Value.Members, func(m jsontree.Member) bool { return slices.Contains(keywords, m.Key) })
}

func (d *Doc) readObject(n *Node) {
	listed, required := n.Value.Get("properties").Fields(), n.Value.Get("required").Elems()
	if len(listed)+len(required) > 0 {
		n.byName, n.byFold = make(map[string]*Property, len(listed)), make(map[string]*Property, len(listed))
	}
	for _, m := range listed {
		n.add(m.Key, d.node(m.Value, jsontree.Pointer(n.Pointer+"/properties", m.Key)))
	}
	for _, m := range n.Value.Get("patternProperties").Fields() {
		if keys, err := CompilePattern(m.Key); err == nil {
			n.patterns = append(n.patterns, patterned{keys, d.node(m.Value, jsontree.Pointer(n.Pointer+"/patternProperties", m.Key))})
		}
	}
	speaks := n.has("additionalProperties", "patternProperties", "unevaluatedProperties", "not", "if", "dependentSchemas",
		"$dynamicRef", "$recursiveRef") || n.dependsOnUnlisted()
	d.child(n, "propertyNames") // so that an error can say what it wants
	n.extends = speaks || len(listed)+len(required) > 0 || len(n.All)+len(n.Choices) > 1
	switch {
	case n.Value.Get("additionalProperties").IsFalse():
		n.Closure = Closed
	case speaks || d.FromGo || n.has("$ref", "allOf", "anyOf", "oneOf"):
		n.Rest = d.child(n, "additionalProperties")
	case len(listed) > 0 || n.Pointer == "":
		n.Closure = Implied
	}
	for _, name := range required {
		if n.byName[name.Str()] == nil { // required though not listed, so not unknown either
			n.add(name.Str(), &Node{Value: jsontree.NewObject(), Kinds: AnyKind})
		}
		n.byName[name.Str()].Required = true
	}
}

// dependsOnUnlisted reports whether a dependency between keys may involve one that is not a listed property.
func (n *Node) dependsOnUnlisted() bool {
	unlisted := func(name *jsontree.Value) bool { return n.byName[name.Str()] == nil }
	for _, m := range slices.Concat(n.Value.Get("dependentRequired").Fields(), n.Value.Get("dependencies").Fields()) {
		if n.byName[m.Key] == nil || !m.Value.Is(jsontree.Array) || slices.ContainsFunc(m.Value.Items, unlisted) {
			return true
		}
	}
	return false
}

func (n *Node) add(name string, node *Node) {
	p := &Property{Name: name, Node: node}
	n.Properties, n.byName[name] = append(n.Properties, p), p
	folded := naming.Fold(name)
	if _, taken := n.byFold[folded]; taken {
		p = nil
	}
	n.byFold[folded] = p
}

func (d *Doc) readArray(n *Node) {
	n.Prefix, n.Items = d.children(n, "prefixItems"), d.child(n, "items")
	if tuple := d.children(n, "items"); tuple != nil {
		n.Prefix, n.Items = tuple, d.child(n, "additionalItems")
	}
}

// narrow limits Kinds to what the combinators admit, and reports whether that changed anything.
func (n *Node) narrow() bool {
	before, wasWhole := n.Kinds, n.Whole
	for _, part := range n.All {
		n.Kinds &= part.Kinds
		n.Whole = n.Whole || part.Whole
	}
	for _, choices := range n.Choices {
		kinds, whole := jsontree.Kind(0), true
		for _, choice := range choices {
			kinds |= choice.Kinds
			whole = whole && (choice.Whole || choice.Kinds&jsontree.Number == 0)
		}
		n.Kinds &= kinds
		n.Whole = n.Whole || whole
	}
	return n.Kinds != before || n.Whole != wasWhole
}

// keyword finds an annotation on n or on what it refers to.
func (n *Node) keyword(name string, hops int) *jsontree.Value {
	if v := n.Value.Get(name); v != nil || len(n.All) != 1 || hops > maxHops {
		return v
	}
	return n.All[0].keyword(name, hops+1)
}

// EachSchema visits v and every subschema in it, but no data such as a default or an enum.
func EachSchema(v *jsontree.Value, visit func(*jsontree.Value)) {
	for _, item := range v.Elems() {
		EachSchema(item, visit)
	}
	if !v.Is(jsontree.Object) {
		return
	}
	visit(v)
	for _, m := range v.Members {
		switch m.Key {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			for _, named := range m.Value.Fields() {
				EachSchema(named.Value, visit)
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			EachSchema(m.Value, visit)
		}
	}
}
