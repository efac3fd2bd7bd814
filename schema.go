package tooltag

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"

	"github.com/tooltag/tooltag/internal/bind"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/render"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/shape"
)

// input is a tool's arguments, compiled: the shape that binds them and the schema that describes them.
type input struct {
	shape.Walked
	schema      json.RawMessage
	doc         func() *schemadoc.Doc // a Go tool needs it only to repair or to complete a call
	independent bool                  // adding a default cannot make valid arguments invalid
	badDefaults []string              // of a run-time schema: where they stand
}

// compiler walks each Go type once for a registry.
type compiler struct {
	validator func() *validator.Validate
	types     sync.Map // typeKey to *input
	results   shape.Inspector
}

type typeKey struct {
	t    reflect.Type
	mode shape.Mode
}

func newCompiler() *compiler { return &compiler{validator: sync.OnceValue(shape.NewValidator)} }

// compile gives a declaration its schemas. A panic in a hook of the user's becomes a fault.
func (d *declaration) compile(c *compiler) {
	d.compileOnce.Do(func() {
		d.input, d.inspector = &input{}, &c.results
		defer func() {
			if p := recover(); p != nil {
				d.input = &input{}
				d.faultf("describing its types panicked: %v; EnumValues and schema hooks must work on a zero value", p)
			}
		}()
		d.base.Version = cmp.Or(d.base.Version, "1.0.0")
		if d.in == nil {
			d.compileRaw()
			return
		}
		d.input = c.typeOf(d.in, d.mode, d.where)
		d.base.InputSchema, d.faults = d.input.schema, append(d.faults, d.input.Faults...)
		if hasSchema(d.out) {
			out := c.typeOf(d.out, shape.Output, d.where+"'s result")
			d.base.OutputSchema, d.faults = describe(out.schema, d.returns), append(d.faults, out.Faults...)
			d.plainResult = !out.Special && out.Shape.JSON&jsontree.String == 0
			if !out.Open {
				d.inspector = nil
			}
		} else if d.returns != "" && d.out != nil && d.out.Kind() == reflect.Interface {
			d.base.OutputSchema = describe([]byte("{}"), d.returns)
		}
	})
}

func hasSchema(result reflect.Type) bool {
	if result != nil && (result.Kind() == reflect.Pointer || result == reflect.TypeFor[[]Content]()) {
		result = result.Elem()
	}
	return result != nil && result.Kind() != reflect.Interface && result != reflect.TypeFor[Content]() && result != reflect.TypeFor[ToolResult]()
}

func describe(schema json.RawMessage, description string) json.RawMessage {
	if description == "" {
		return schema
	}
	tree, _ := jsontree.Parse(schema)
	return tree.Set("description", jsontree.NewString(description)).Append(nil)
}

func (c *compiler) typeOf(t reflect.Type, mode shape.Mode, where string) *input {
	key := typeKey{t, mode}
	if known, ok := c.types.Load(key); ok {
		return known.(*input)
	}
	in := &input{Walked: shape.Walk(t, mode, where, c.validator())}
	if mode == shape.Output {
		in.schema = render.Output(in.Shape)
	} else {
		in.publish(t, where)
	}
	if in.Faults == nil { // faults name the tool that met them
		c.types.Store(key, in)
	}
	return in
}

func (in *input) publish(t reflect.Type, where string) {
	var err error
	switch root := in.Shape.Resolved(); {
	case root.Kind == shape.Struct, root.Kind == shape.Map, root.Kind == shape.Custom && root.Declared.Get("type").Str() == "object":
		in.schema, err = render.Input(in.Shape)
	case root.Kind == shape.Custom:
		err = fmt.Errorf("%s decodes itself, so its parameters cannot be listed; make it a field of a struct, "+
			"or give it a JSONSchema method that describes an object", t)
	default:
		err = fmt.Errorf(`a tool's arguments are an object, and %s is not one; put it in a struct or, for a method, name it with arg:"name"`, t)
	}
	if err != nil {
		in.Faults = append(in.Faults, faultf(where, "%w", err))
	}
	in.doc = sync.OnceValue(func() *schemadoc.Doc {
		tree, _ := jsontree.Parse(in.schema)
		return schemadoc.Read(tree, true)
	})
}

// check reports the rules that the tool's options must supply and do not, and the defaults and examples that break
// the rules.
func (in *input) check(options *bind.Options) (faults []error) {
	for _, use := range in.Unknown {
		if options.Rules[use.Name] == nil {
			faults = append(faults, faultf(use.Where, "unknown rule %q; correct its name, or supply it with tooltag.Rule", use.Name))
		}
	}
	for _, sample := range in.Samples {
		err := guard(func() error {
			_, err := bind.Explain(sample.Shape, sample.JSON, reflect.New(sample.Shape.Type).Elem(), options)
			return err
		})
		if err != nil {
			faults = append(faults, faultf(sample.Where, "the %s %s breaks the field's own rules (%w); correct one or the other", sample.Role, sample.JSON, err))
		}
	}
	return faults
}

func (d *declaration) compileRaw() {
	if len(d.base.InputSchema) == 0 {
		d.base.InputSchema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if d.base.OutputSchema != nil && !json.Valid(d.base.OutputSchema) {
		d.faultf("the output schema is not JSON; correct it, or leave it out")
	}
	tree, err := jsontree.Parse(d.base.InputSchema)
	if err != nil {
		d.faultf("the input schema is not JSON: %w", err)
		return
	}
	in, err := readSchema(tree)
	if err != nil { // what is mended is published too, since providers would refuse the original
		shape.Tidy(tree)
		if in, err = readSchema(tree); err != nil {
			d.faultf("the input schema cannot be used: %w", err)
			return
		}
		d.base.InputSchema = tree.Append(nil)
	}
	d.input, in.schema = in, d.base.InputSchema
}

func readSchema(tree *jsontree.Value) (*input, error) {
	doc := schemadoc.Read(tree, false)
	reader := shape.NewSchemaReader(doc)
	in := &input{doc: func() *schemadoc.Doc { return doc }}
	if in.Shape = reader.Shape(doc.Root); reader.Err != nil {
		return nil, reader.Err
	}
	if !tree.Is(jsontree.Object) || doc.Root.Kinds&jsontree.Object == 0 {
		return nil, errors.New(`a tool's arguments are an object; give the root "type":"object"`)
	}
	in.settleDefaults(doc, reader)
	in.independent = !reader.Entangled
	return in, reader.Err
}

// maxDefault keeps defaults that hold defaults from multiplying.
const maxDefault = 16 << 10

// settleDefaults drops the defaults that break their own schemas. An object that is a default gets the defaults of
// its keys, as it does in a Go tool.
func (in *input) settleDefaults(doc *schemadoc.Doc, reader *shape.SchemaReader) {
	fits := func(p *schemadoc.Property, value []byte) bool {
		_, err := bind.Try(reader.Shape(p.Node), value, reflect.Value{}, &bind.Options{Exact: true})
		return err == nil
	}
	var containers []*schemadoc.Property
	for _, n := range doc.Nodes {
		for _, p := range n.Properties {
			if p.Default != nil && !fits(p, p.Default.Append(nil)) {
				p.Default = nil
				in.badDefaults = append(in.badDefaults, strings.ReplaceAll(p.Node.Pointer, "/properties/", "/"))
			} else if p.Default.Is(jsontree.Object | jsontree.Array) {
				containers = append(containers, p)
			}
		}
	}
	for _, p := range slices.Backward(containers) { // the inner ones first
		if whole := p.Default.Clone(); (&schemadoc.Doc{Root: p.Node}).Complete(whole, true) {
			if text := whole.Append(nil); len(text) <= maxDefault && fits(p, text) {
				p.Default = whole
			}
		}
	}
}
