// Package bind checks JSON against a shape and fills a Go value with it, in one strict pass over the tokens.
package bind

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/schemadoc"
	"github.com/tooltag/tooltag/internal/shape"
)

// Options are what a tool's options change about binding.
type Options struct {
	Exact bool                             // no object is closed by implication
	Rules map[string]func(value any) error // custom validate rules
}

// Errors that end a pass early.
var (
	ErrSyntax  = errors.New("not valid JSON")
	errRefused = errors.New("refused")
)

// Refusal lists what is wrong with well-formed arguments.
type Refusal struct {
	Issues []issue.Issue // at most issue.Max
	More   bool          // there are others
	Cause  error         // the first error of a Validate method or a custom rule
}

func (r *Refusal) Error() string {
	texts := make([]string, len(r.Issues))
	for i, found := range r.Issues {
		texts[i] = strings.TrimSpace(found.Path + " " + found.Message)
	}
	return strings.Join(texts, "; ")
}

type binder struct {
	dec        jx.Decoder
	options    *Options
	explain    bool
	halt       error // why the pass is over
	issues     []issue.Issue
	cause      error
	depth      int
	incomplete bool

	size    int             // of the input
	scratch *[]byte         // the string being unescaped, if the input has escapes
	arena   strings.Builder // short strings are cut from this, to share one allocation
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Try fills target, which may be the zero Value to only check. It stops at the first problem, and spends nothing on
// saying what it was, unless that is a jsontree.LimitError. Incomplete reports that the arguments hold a null that
// means absent, or lack a key with a default.
func Try(s *shape.Shape, data []byte, target reflect.Value, options *Options) (incomplete bool, err error) {
	return run(s, data, target, options, false)
}

// Explain is Try, but its error is ErrSyntax, a jsontree.LimitError or a *Refusal with every problem.
func Explain(s *shape.Shape, data []byte, target reflect.Value, options *Options) (incomplete bool, err error) {
	return run(s, data, target, options, true)
}

func run(s *shape.Shape, data []byte, target reflect.Value, options *Options, explain bool) (bool, error) {
	if !utf8.Valid(data) {
		return false, ErrSyntax
	}
	b := binder{options: options, explain: explain, size: len(data)}
	if bytes.IndexByte(data, '\\') >= 0 {
		b.scratch = scratches.Get().(*[]byte)
	}
	b.dec.ResetBytes(data)
	b.value(s, target)
	if b.halt == nil && b.dec.Skip() != io.EOF { //nolint:errorlint // a wrapped EOF is the end of an unfinished value
		b.halt = ErrSyntax
	}
	incomplete, err := b.incomplete, b.halt
	if b.issues != nil && (err == nil || errors.Is(err, errRefused)) {
		err = &Refusal{Issues: b.issues[:min(len(b.issues), issue.Max)], More: len(b.issues) > issue.Max, Cause: b.cause}
	}
	if b.scratch != nil && cap(*b.scratch) <= 1<<20 {
		scratches.Put(b.scratch)
	}
	return incomplete, err
}

// failed records a decoder's error, and reports whether there was one.
func (b *binder) failed(err error) bool {
	if err != nil && b.halt == nil {
		b.halt = ErrSyntax
	}
	return err != nil
}

// refuse notes a problem at the current value. Its message is built only if someone will read it.
func (b *binder) refuse(message func() string) {
	switch {
	case b.halt != nil:
	case b.explain:
		b.add(issue.Issue{Message: message()})
	default:
		b.halt = errRefused
	}
}

func (b *binder) add(found issue.Issue) {
	if b.issues = append(b.issues, found); len(b.issues) > issue.Max || !b.explain {
		b.halt = errRefused
	}
}

// under puts the issues from first on below a key. Paths grow on the way out, so a valid call builds none.
func (b *binder) under(first int, key string) {
	for i := first; i < len(b.issues); i++ {
		b.issues[i].Path = issue.Step(key) + b.issues[i].Path
	}
}

func (b *binder) underItem(first, index int) {
	if len(b.issues) > first {
		b.under(first, strconv.Itoa(index))
	}
}

// within binds data in place of the decoder's own input.
func (b *binder) within(data []byte, bind func()) {
	outer := b.dec
	b.dec.ResetBytes(data)
	bind()
	b.dec = outer
}

var kinds = [...]jsontree.Kind{
	jx.String: jsontree.String, jx.Number: jsontree.Number, jx.Null: jsontree.Null,
	jx.Bool: jsontree.Bool, jx.Array: jsontree.Array, jx.Object: jsontree.Object,
}

func (b *binder) next() jsontree.Kind { return kinds[b.dec.Next()] }

// value binds the next value.
func (b *binder) value(s *shape.Shape, v reflect.Value) { b.valueOfKind(s, v, b.next()) }

func (b *binder) valueOfKind(s *shape.Shape, v reflect.Value, kind jsontree.Kind) {
	switch {
	case kind&s.JSON == 0:
		b.mismatch(s, kind)
	case kind == jsontree.Null && s.Kind != shape.Any && s.Kind != shape.Custom:
		b.null(s, v)
	case s.Check != nil || s.Rules != nil || s.NonZero || s.Validates:
		b.guarded(s, v, kind)
	default:
		b.decode(s, v, kind)
	}
}

func (b *binder) decode(s *shape.Shape, v reflect.Value, kind jsontree.Kind) {
	switch s.Kind {
	case shape.Int, shape.Uint, shape.Float, shape.Number:
		b.number(s, v)
	case shape.String, shape.Time, shape.Duration, shape.Bytes, shape.Text, shape.Quoted:
		if content, ok := b.content(); ok {
			b.text(s, v, content)
		}
	case shape.Struct:
		b.object(s, v)
	case shape.List:
		b.list(s, v)
	case shape.Map:
		b.dictionary(s, v)
	case shape.Bool:
		b.boolean(s, v)
	case shape.Pointer:
		v.Set(reflect.New(s.Elem.Type))
		b.valueOfKind(s.Elem, v.Elem(), kind)
	case shape.Nullable:
		if v.IsValid() {
			v.Field(nullableSet).SetBool(true)
			v = v.Field(nullableValue)
		}
		b.valueOfKind(s.Elem, v, kind)
	case shape.Ref:
		b.valueOfKind(s.Def.Shape, v, kind)
	case shape.Custom:
		b.custom(v)
	case shape.Any:
		if decoded := b.generic(v.IsValid()); decoded != nil {
			v.Set(reflect.ValueOf(decoded))
		}
	}
}

// The fields of a tooltag.Nullable.
const (
	nullableValue = iota
	nullableSet
	nullableNull
)

func (b *binder) null(s *shape.Shape, v reflect.Value) {
	if b.failed(b.dec.Null()) || !v.IsValid() {
		return
	}
	if s.Kind == shape.Pointer && s.Elem.Kind == shape.Nullable {
		v.Set(reflect.New(s.Elem.Type))
		s, v = s.Elem, v.Elem()
	}
	if s.Kind == shape.Nullable {
		v.Field(nullableSet).SetBool(true)
		v.Field(nullableNull).SetBool(true)
	}
}

// raw returns the next value as it is written, once it is known to be within the limits.
func (b *binder) raw() []byte {
	start := b.dec
	if b.generic(false); b.halt != nil {
		return nil
	}
	data, _ := start.Raw()
	return data
}

// mismatch refuses a value of the wrong type, and steps over it.
func (b *binder) mismatch(s *shape.Shape, kind jsontree.Kind) {
	if kind == 0 {
		b.failed(ErrSyntax)
	} else if !b.explain {
		b.halt = errRefused
	} else if data := b.raw(); data != nil {
		got := &jsontree.Value{Kind: kind, Text: string(data[:min(len(data), 64)])}
		if kind == jsontree.String {
			got.Text, _ = jx.DecodeBytes(data).Str()
		}
		b.add(issue.Issue{Message: issue.Expected(s.Want(), got)})
	}
}

// guarded binds a value, and then runs the checks that need all of it.
func (b *binder) guarded(s *shape.Shape, v reflect.Value, kind jsontree.Kind) {
	start, first := b.dec, len(b.issues)
	if b.decode(s, v, kind); b.halt != nil {
		return
	}
	if s.Check != nil {
		b.secondPass(s.Check, &start, first)
	}
	if v.IsValid() && b.halt == nil {
		b.judge(s, v, first)
	}
}

func (b *binder) secondPass(check schemadoc.Check, start *jx.Decoder, first int) {
	data, _ := start.Raw()
	arena := jsontree.NewArena()
	defer arena.Release()
	tree, _, err := arena.Parse(string(data))
	if b.failed(err) {
		return
	}
	b.incomplete = true // the check does not say
	reported := b.issues[first:]
	for _, found := range check(tree, b.options.Exact) {
		if !covers(reported, found.Path) {
			b.add(found)
		}
	}
}

// covers reports whether the value at path already has an issue.
func covers(issues []issue.Issue, path string) bool {
	for _, found := range issues {
		if found.Path == path {
			return true
		}
	}
	return false
}
