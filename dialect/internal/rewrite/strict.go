package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
)

// A grammar is one provider's strict mode, in which the model can write only what the schema spells out.
type grammar struct {
	subset
	refs       bool // it follows references, so it takes cycles
	requireAll bool // it wants every property required, so null must stand for one that is left out
}

// apply rewrites a schema for the grammar, or says why the model could not make every call under it.
func (g grammar) apply(schema []byte) (*document, error) {
	d := parse(schema)
	d.inlineAcyclic()
	if d.flattenRoot() {
		return nil, errors.New("its arguments are a choice between several objects")
	}
	if !has(d.root, "additionalProperties") {
		d.root.Set("additionalProperties", jsontree.NewBool(false))
	}
	c := closer{grammar: g, doc: d, nulls: newNulls(d)}
	var err error
	d.each(func(name string, schema *node) {
		if err == nil {
			if err = c.close(schema, name); err == nil {
				g.restrict(schema)
			}
		}
	})
	if err == nil && c.nulls.ambiguous() {
		err = errors.New("it has alternative objects that are too alike to tell which one a null was sent for")
	}
	return d, err
}

// A closer gives every value in a schema a type, and every object a fixed set of keys.
type closer struct {
	grammar
	doc   *document
	nulls nulls
}

func refuse(path, problem string) error {
	return fmt.Errorf("%s %s", cmp.Or(path, "the argument object"), problem)
}

func (c closer) close(n *node, path string) error {
	c.simplify(n)
	if has(n, "$ref") {
		n.Delete("type") // the definition has its own
		if !c.refs || slices.ContainsFunc(n.Members, func(m jsontree.Member) bool { return m.Key != "$ref" && isConstraint(m.Key) }) {
			return refuse(path, "is recursive, or too large to write out")
		}
		return nil
	}
	if has(n, "anyOf") && !onlyRefines(n) {
		return c.closeUnion(n, path)
	}
	if !has(n, "type") && has(n, "properties") {
		setTypes(n, []string{"object"})
	} else if !has(n, "type") && has(n, "items") {
		setTypes(n, []string{"array"})
	}
	dropIdle(n)
	if hasType(n, "object") {
		if err := c.closeObject(n, path); err != nil {
			return err
		}
	}
	describe(n, "anyOf", "oneOf", "allOf")
	if !has(n, "type") {
		return refuse(path, "takes a value of any type")
	}
	if hasType(n, "array") {
		return c.close(member(n, "items"), path+"/*")
	}
	return nil
}

// onlyRefines reports whether n has a shape of its own, to which its anyOf only adds rules.
func onlyRefines(n *node) bool {
	if has(n, "properties") {
		return !addsKeys(n)
	}
	return has(n, "type") && !slices.ContainsFunc(n.Get("anyOf").Elems(), func(branch *node) bool {
		return has(branch, "type", "properties", "items", "enum", "const", "$ref", "allOf", "anyOf", "oneOf")
	})
}

// closeUnion moves the rules beside an anyOf into each of its branches, since no grammar takes them beside it.
func (c closer) closeUnion(n *node, path string) error {
	shared := jsontree.NewObject()
	n.Members = slices.DeleteFunc(n.Members, func(m jsontree.Member) bool {
		if m.Key == "anyOf" || !isConstraint(m.Key) {
			return false
		}
		shared.Set(m.Key, m.Value)
		return true
	})
	size := len(shared.Append(nil))
	for _, branch := range n.Get("anyOf").Elems() {
		if c.doc.room -= size; c.doc.room < 0 {
			return refuse(path, "is too large to write out")
		}
		own := *branch
		*branch = *shared.Clone()
		push(branch, "allOf", &own)
		if err := c.close(branch, path); err != nil {
			return err
		}
	}
	return nil
}

func (c closer) closeObject(n *node, path string) error {
	others := cmp.Or(n.Get("additionalProperties"), n.Delete("unevaluatedProperties"))
	properties := member(n, "properties").Members
	if has(n, "patternProperties") || !others.IsFalse() && (others != nil || len(properties) == 0) {
		return refuse(path, "is a map, whose keys are not known in advance")
	}
	if addsKeys(n) {
		return refuse(path, "has rules on keys that it does not list")
	}
	required := requiredKeys(n)
	for _, p := range properties {
		at := jsontree.Pointer(path, p.Key)
		needsNull := c.requireAll && !required[p.Key]
		taken := needsNull && c.nulls.admitted(p.Value, map[string]bool{}) // before closing narrows it
		if err := c.close(p.Value, at); err != nil {
			return err
		}
		if taken {
			return refuse(at, "may be left out or be null, and strict mode could send only null")
		}
		if needsNull {
			c.nulls.add(p.Value)
		}
	}
	if c.requireAll {
		n.Set("required", keyList(n))
	}
	n.Set("additionalProperties", jsontree.NewBool(false))
	return nil
}

const scalars = jsontree.Null | jsontree.Bool | jsontree.Number | jsontree.String

// strictKeeps reports whether every strict mode reads a keyword.
func strictKeeps(keyword string, value *node) bool {
	switch keyword {
	case "additionalProperties":
		return true
	case "enum":
		return allAre(scalars, value.Items...)
	case "const":
		return value.Is(scalars)
	case "format":
		switch value.Str() {
		case "date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid":
			return true
		}
	}
	return false
}
