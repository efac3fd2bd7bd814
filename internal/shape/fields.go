package shape

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/tag"
)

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

// hidden reports whether a tag keeps the field from the model.
func (c candidate) hidden() bool { return c.tags["param"] == "-" || c.tags["jsonschema"] == "-" }

func (c candidate) parent() []int { return c.index[:len(c.index)-1] }

// fields fills a Struct with the keys that encoding/json would give it.
func (w *walker) fields(s *Shape, paramsOnly bool) {
	outer := w.where
	defer func() { w.where = outer }()
	c := collector{walker: w, paramsOnly: paramsOnly, shape: s}
	c.collect(s.Type, nil, false, outer)
	if w.where = outer; w.mode != Output {
		w.embeddedValidators(s, c.embedded)
	}
	for _, found := range dominant(c.found) {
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
	embedded   []candidate // the structs that brought some of found, outermost first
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
		err = cmp.Or(found.tags.Misspelt(tag.FieldKeys()...), found.tags.StrayRule())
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
		c.hidden = cmp.Or(c.hidden, found.where)
		c.faultf(`param:"-" keeps the field from the model, but a result would show it; hide it with json:"-", or return another type`)
	case embedded && found.json.Name == "" && (!found.hidden() || c.mode == Output):
		before, place := len(c.found), len(c.embedded)
		if c.collect(inner, found.index, found.indirect || inner != f.Type, found.where); len(c.found) == before {
			return
		}
		c.embedded = slices.Insert(c.embedded, place, found)
		if c.where = found.where; inner != f.Type && !f.IsExported() && c.mode != Output {
			c.faultf("an embedded pointer to an unexported struct cannot be filled; embed it by value")
		}
	case !f.IsExported() && (!embedded || c.mode != Output):
		if c.mode != Output && !found.hidden() && (found.tags.Has("param") || found.json.Name != "" && !c.paramsOnly) {
			c.faultf("the field is not exported, so no argument can reach it; start its name with a capital")
		}
	case !c.paramsOnly || found.tags.Has("param"):
		found.name = cmp.Or(found.json.Name, f.Name)
		twin := slices.IndexFunc(c.found, func(other candidate) bool {
			return other.json.Name == found.json.Name && other.name == found.name && slices.Equal(other.parent(), found.parent())
		})
		if twin >= 0 && c.mode != Output {
			c.faultf("%s has the key %q too, so no argument would reach either; rename one", c.found[twin].where, found.name)
		}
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
	f.Hidden = c.hidden()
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
