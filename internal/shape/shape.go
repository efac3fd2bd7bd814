// Package shape describes what a tool takes or returns. A Go type is walked once into a Shape, from which both
// its schema and its binding follow; a schema known only at run time is read into one too.
package shape

import (
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
)

// Kind is a value's form on the wire, as far as binding it differs.
type Kind uint8

// The kinds from String to Quoted are JSON strings.
const (
	Any    Kind = iota // any JSON value
	Custom             // a type that decodes itself
	Bool
	Int
	Uint
	Float
	Number // json.Number, or a number of a run-time schema
	String
	Time
	Duration
	Bytes
	Text   // a text marshaler
	Quoted // Elem as JSON inside a string: the ",string" option, or an integer key
	List
	Map
	Struct
	Pointer
	Nullable
	Ref // a type that contains itself
)

// DurationPattern matches what time.ParseDuration reads.
const DurationPattern = `^[-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$`

// Shape is one use of a type, with the constraints of that use.
type Shape struct {
	Kind  Kind
	JSON  jsontree.Kind // the JSON types that it admits, null included
	Whole bool          // its numbers are integers
	Type  reflect.Type  // nil for a run-time schema

	Elem    *Shape // of List, Map, Pointer, Nullable and Quoted; of a Struct, its unlisted keys if it takes any
	Key     *Shape
	Fields  []*Field
	ByName  map[string]int // into Fields
	Implied bool           // a Struct that is closed only by implication
	Def     *Def

	promoters [][]int // embedded pointers that have a Validate method

	Constraints
	Annotations
}

// Constraints are what a value of the right type must also satisfy.
type Constraints struct {
	MinLen, MaxLen int // characters, items or keys
	Bounds         []Bound
	Above, Below   float64 // a number strictly between these is inside all Bounds
	MultipleOf     *jsontree.Value
	Enum           []*jsontree.Value
	Pattern        schemadoc.Matcher
	Unique         bool
	NonZero        bool
	Rules          []*Rule
	Validates      bool            // the type has a Validate method
	Check          schemadoc.Check // a second pass, for what the fields above cannot say
}

// Annotations are what only the schema shows. Those that assert something are enforced through Check.
type Annotations struct {
	Title, Description string
	Notes              []string // rules that a schema cannot express
	Keywords           []jsontree.Member
	Asserts            bool                     // Keywords hold more than the Constraints enforce
	Declared           *jsontree.Value          // from a JSONSchema method
	Extend             func(*jsonschema.Schema) // a JSONSchemaExtend method
}

// Bound is a limit on a number.
type Bound struct {
	Text             string
	Exact            jsontree.Decimal
	Float            float64
	Upper, Exclusive bool
}

// Field is one key of a Struct.
type Field struct {
	Name     string
	Where    string // Type.Field, for faults
	Index    []int  // as for reflect.Value.FieldByIndex
	Shape    *Shape
	Required bool
	Hidden   bool // only its default reaches it
	Default  []byte
	Cross    []*Rule // rules that look at other fields
}

// Def is a recursive type.
type Def struct {
	Name  string
	Shape *Shape
}

func newShape(kind Kind, json jsontree.Kind, t reflect.Type) *Shape {
	return &Shape{Kind: kind, JSON: json, Type: t, MaxLen: math.MaxInt, Above: math.Inf(-1), Below: math.Inf(1)}
}

// Core returns what a pointer or a Nullable holds. Constraints and annotations live there.
func (s *Shape) Core() *Shape {
	for s.Kind == Pointer || s.Kind == Nullable {
		s = s.Elem
	}
	return s
}

// Resolved returns Core, with a reference followed if its target is known yet.
func (s *Shape) Resolved() *Shape {
	if s = s.Core(); s.Kind == Ref && s.Def.Shape != nil {
		return s.Def.Shape.Core()
	}
	return s
}

// Want describes the values that s admits.
func (s *Shape) Want() string {
	switch core := s.Core(); {
	case core.Enum != nil:
		return issue.OneOf(core.Enum)
	case core.Kind == Time:
		return `a date-time with a zone, such as "2027-03-04T10:00:00Z"`
	case core.Kind == Duration:
		return `a duration with a unit, such as "90s" or "1h30m"`
	case core.Kind == Bytes:
		return "a base64 string"
	case core.Kind == Quoted:
		return "a string that holds " + core.Elem.Want()
	default:
		return issue.Kinds(s.JSON, core.Whole)
	}
}

// Names returns the keys that a model may send.
func (s *Shape) Names() []string {
	var names []string
	for _, f := range s.Fields {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	}
	return names
}

func (s *Shape) addField(f *Field) {
	if s.ByName == nil {
		s.ByName = map[string]int{}
	}
	if !f.Hidden {
		s.ByName[f.Name] = len(s.Fields)
	}
	s.Fields = append(s.Fields, f)
}

// addBound keeps the tightest limit on each side.
func (s *Shape) addBound(text string, upper, exclusive bool) {
	b := Bound{Text: text, Exact: jsontree.ParseDecimal(text), Upper: upper, Exclusive: exclusive}
	b.Float, _ = strconv.ParseFloat(text, 64)
	if i := slices.IndexFunc(s.Bounds, func(old Bound) bool { return old.Upper == upper }); i < 0 {
		s.Bounds = append(s.Bounds, b)
	} else if s.Bounds[i].Admits(b.Exact) {
		s.Bounds[i] = b
	}
	if upper {
		s.Below = min(s.Below, b.Float)
	} else {
		s.Above = max(s.Above, b.Float)
	}
}

// Admits reports whether a number is on the right side of b.
func (b Bound) Admits(d jsontree.Decimal) bool {
	side := d.Compare(b.Exact)
	if side == 0 {
		return !b.Exclusive
	}
	return side < 0 == b.Upper
}

// limitEnum keeps the values that both lists have.
func (s *Shape) limitEnum(values []*jsontree.Value) {
	if s.Enum != nil {
		values = slices.DeleteFunc(slices.Clone(values), func(v *jsontree.Value) bool { return !slices.ContainsFunc(s.Enum, v.Equal) })
	}
	s.Enum = append([]*jsontree.Value{}, values...)
}

// constrain takes over a JSON Schema keyword, and reports whether the binder can enforce it on s.
func (s *Shape) constrain(keyword string, v *jsontree.Value) bool {
	numeric := s.Kind >= Int && s.Kind <= Number
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		if numeric && v.Is(jsontree.Number) {
			s.addBound(v.Text, keyword == "maximum" || keyword == "exclusiveMaximum", keyword[0] == 'e')
			return true
		}
	case "multipleOf":
		if numeric && v.Is(jsontree.Number) && jsontree.ParseDecimal(v.Text).Sign() > 0 {
			s.MultipleOf = v
			return true
		}
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		n, err := strconv.Atoi(v.Text)
		if !v.Is(jsontree.Number) || err != nil || n < 0 || keyword[3:] != s.Unit() {
			return false
		}
		if keyword[:3] == "min" {
			s.MinLen = max(s.MinLen, n)
		} else {
			s.MaxLen = min(s.MaxLen, n)
		}
		return true
	case "uniqueItems":
		s.Unique = s.Unique || v.IsTrue()
		return s.Kind == List && v.Is(jsontree.Bool)
	case "const":
		return s.constrain("enum", jsontree.NewArray(v))
	case "enum":
		if s.Kind >= Bool && s.Kind <= Quoted && len(v.Items) > 0 {
			s.limitEnum(v.Items)
			return true
		}
	case "pattern":
		if s.Kind >= String && s.Kind <= Quoted && s.Pattern == nil && v.Is(jsontree.String) {
			s.Pattern, _ = schemadoc.CompilePattern(v.Text)
			return s.Pattern != nil
		}
	}
	return false
}

// Unit returns how the keywords for MinLen and MaxLen end, or "" if s has no length.
func (s *Shape) Unit() string {
	switch s.Kind {
	case String:
		return "Length"
	case List:
		return "Items"
	case Map:
		return "Properties"
	}
	return ""
}
