package shape

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/tag"
)

// FieldTags returns the tag keys that describe a field.
func FieldTags() []string {
	return []string{"json", "param", "default", "enum", "pattern", "validate", "jsonschema", "jsonschema_description"}
}

// candidate is a struct field that may become a key, if no other hides it.
type candidate struct {
	name, where string
	index       []int
	owner, typ  reflect.Type
	raw         reflect.StructTag
	tags        tag.Set
	json        tag.JSON
	indirect    bool // it is reached through an embedded pointer
}

// fields fills a Struct with the keys that encoding/json would give it.
func (w *walker) fields(s *Shape, paramsOnly bool) {
	outer := w.where
	defer func() { w.where = outer }()
	c := collector{walker: w, paramsOnly: paramsOnly, shape: s}
	c.collect(s.Type, nil, false, outer)
	visible := dominant(c.found)
	for _, found := range visible {
		w.where = found.where
		w.field(s, found)
	}
}

type collector struct {
	*walker
	paramsOnly bool
	shape      *Shape
	embedding  []reflect.Type
	found      []candidate
}

func (c *collector) collect(t reflect.Type, index []int, indirect bool, outer string) {
	if slices.Contains(c.embedding, t) {
		return
	}
	c.embedding = append(c.embedding, t)
	defer func() { c.embedding = c.embedding[:len(c.embedding)-1] }()
	for i := range t.NumField() {
		f := t.Field(i)
		c.where = cmp.Or(t.Name(), outer) + "." + f.Name
		if f.Name == PlainField {
			c.where = outer
		}
		found := candidate{where: c.where, index: append(slices.Clone(index), i), owner: t, typ: f.Type, raw: f.Tag, indirect: indirect}
		if c.readTags(f, &found) {
			c.place(f, found)
		}
	}
}

// PlainField names the one field of the struct that stands for a method's plain parameter.
const PlainField = "Plain_"

// readTags parses a field's tags, and reports whether the field may matter to JSON.
func (c *collector) readTags(f reflect.StructField, found *candidate) bool {
	var err error
	if found.tags, err = tag.Parse(f.Tag); err == nil && f.Name != "_" {
		found.json, err = tag.ParseJSON(found.tags["json"], f.Anonymous)
	}
	if err == nil && f.Name != "_" && c.mode != Output {
		err = found.tags.Misspelt(FieldTags()...)
	}
	if err != nil {
		c.faultf("%v", err)
	}
	if f.Name == "_" {
		if len(found.index) == 1 && !found.tags.Has("arg") && !found.tags.Has("method") {
			c.shape.Description = cmp.Or(c.shape.Description, tag.ParseParam(found.tags["param"]).Description)
		}
		return false
	}
	return !found.json.Skip
}

func (c *collector) place(f reflect.StructField, found candidate) {
	inner := f.Type
	if inner.Kind() == reflect.Pointer {
		inner = inner.Elem()
	}
	embedded := f.Anonymous && inner.Kind() == reflect.Struct
	switch {
	case found.tags["param"] == "-" && c.mode == Output && (f.IsExported() || embedded):
		c.faultf(`param:"-" keeps the field from the model, but a result would show it; hide it with json:"-", or return another type`)
	case embedded && found.json.Name == "" && found.tags["param"] != "-":
		before := len(c.found)
		c.collect(inner, found.index, found.indirect || inner != f.Type, found.where)
		if c.where = found.where; inner != f.Type && !f.IsExported() && len(c.found) > before && c.mode != Output {
			c.faultf("an embedded pointer to an unexported struct cannot be filled; embed it by value")
		}
	case !f.IsExported() && (!embedded || c.mode != Output):
		if c.mode != Output && found.tags["param"] != "-" && (found.tags.Has("param") || found.json.Name != "" && !c.paramsOnly) {
			c.faultf("the field is not exported, so no argument can reach it; start its name with a capital")
		}
	case !c.paramsOnly || found.tags.Has("param"):
		found.name = cmp.Or(found.json.Name, f.Name)
		c.found = append(c.found, found)
	}
}

// dominant keeps, of the fields that share a name, the shallowest or else the tagged one; a tie keeps none.
func dominant(found []candidate) []candidate {
	rank := func(c candidate) int {
		if c.json.Name != "" {
			return 2 * len(c.index)
		}
		return 2*len(c.index) + 1
	}
	best, ties := map[string]int{}, map[string]bool{}
	for _, c := range found {
		if old, seen := best[c.name]; !seen || rank(c) <= old {
			best[c.name], ties[c.name] = rank(c), seen && rank(c) == old
		}
	}
	return slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return ties[c.name] || rank(c) != best[c.name] })
}

func (w *walker) field(parent *Shape, c candidate) {
	f := &Field{Name: c.name, Where: c.where, Index: c.index}
	f.Hidden = c.tags["param"] == "-" || c.tags["jsonschema"] == "-"
	if f.Hidden && (w.mode == Output || !c.tags.Has("default")) {
		w.Special = true
		return
	}
	f.Shape = w.walk(c.typ)
	if c.json.Quote {
		if f.Shape.Kind == Pointer {
			f.Shape.Elem = w.quoted(f.Shape.Elem)
			f.Shape.JSON = f.Shape.Elem.JSON | f.Shape.JSON&jsontree.Null
		} else {
			f.Shape = w.quoted(f.Shape)
		}
	}
	if w.mode == Output {
		w.outputField(f, c)
	} else {
		w.inputField(parent, f, c)
	}
	parent.addField(f)
}

func (w *walker) outputField(f *Field, c candidate) {
	f.Required = !c.json.Omit && !c.indirect
	if c.json.Omit && f.Shape.Kind == Pointer {
		f.Shape = f.Shape.Elem // a nil one is left out, never null
	}
	w.describeField(f.Shape, c)
}
