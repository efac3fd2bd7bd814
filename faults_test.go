package tooltag_test

import (
	"context"
	"encoding/json"
	"math/big"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// echo makes a tool that returns its arguments.
func echo[In any](opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func("echo", "Echoes", func(_ context.Context, in In) (any, error) { return in, nil }, opts...)
}

func returning[Out any](out Out, opts ...tooltag.Option) *tooltag.Tool {
	return tooltag.Func("get", "Gets", func(context.Context, struct{}) (Out, error) { return out, nil }, opts...)
}

func registered(t *testing.T, v any, opts ...tooltag.Option) *tooltag.Registry {
	t.Helper()
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(v, opts...))
	return registry
}

type (
	PingArgs struct {
		_ struct{} `tool:"Pings"`
	}
	untagged    struct{}
	byPointer   struct{}
	sharedArgs  struct{}
	twoArgs     struct{}
	errorFirst  struct{}
	OtherPinger struct{}
	nilEmbedded struct{ *byPointer }
	Pinger      interface{ Ping(PingArgs) }
	byInterface struct{ Pinger }
	badExample  struct {
		Limit int `json:"limit" jsonschema:"example=0" validate:"min=1"`
	}
	ambiguous struct {
		byPointer //nolint:unused // found by reflection
		OtherPinger
	}
	misnamed struct {
		_ struct{} `tool:"Lists" method:"ListUser"`
	}
	unnamedParameter struct {
		_ struct{} `tool:"Gets" method:"Get"`
	}
	noMethod struct {
		_ struct{} `tool:"Lists"`
	}
	namedField struct {
		Tool struct{} `tool:"Lists"`
	}
	presetTool struct {
		_    struct{} `tool:"Greets"`
		Name string   `json:"name" param:"Who"`
	}
	lockedTool struct {
		_  struct{} `tool:"Counts"`
		mu sync.Mutex
	}
	badHint struct {
		_ struct{} `tool:"Pings" hints:"read-only" timeout:"30" name:"my tool"`
	}
	secretResult struct {
		Token string `json:"token" param:"-"`
	}
	selfDecoding  struct{}
	twoValidators struct {
		Filter
		Booking
	}
)

func (untagged) Ping(struct{})                   {}
func (*byPointer) Ping(PingArgs)                 {}
func (OtherPinger) Ping(PingArgs)                {}
func (sharedArgs) One(PingArgs)                  {}
func (sharedArgs) Two(PingArgs)                  {}
func (twoArgs) Ping(PingArgs, int)               {}
func (errorFirst) Ping(PingArgs) (error, int)    { return nil, 0 } //nolint:staticcheck // the mistake under test
func (misnamed) ListUsers()                      {}
func (unnamedParameter) Get(string)              {}
func (presetTool) Execute()                      {}
func (l *lockedTool) Execute()                   { l.mu.Lock(); defer l.mu.Unlock() }
func (*selfDecoding) UnmarshalJSON([]byte) error { return nil }

func TestFaultsInDeclarationsLeadToTheFix(t *testing.T) {
	raw := func(schema string) *tooltag.Tool {
		return tooltag.Raw(tooltag.Definition{Name: "raw", InputSchema: json.RawMessage(schema)},
			func(context.Context, tooltag.Call) (any, error) { return nil, nil })
	}
	for name, c := range map[string]struct {
		declared any
		want     []string
	}{
		"nil":                    {nil, []string{"nil"}},
		"nil pointer":            {(*byPointer)(nil), []string{"nil"}},
		"a bare function":        {func() {}, []string{"tooltag.Func"}},
		"no tags":                {untagged{}, []string{"untagged: no tools found", `tool:"What it does"`}},
		"registered by value":    {byPointer{}, []string{"byPointer.Ping", "&byPointer{}"}},
		"one type, two methods":  {sharedArgs{}, []string{"sharedArgs.Two", "One also takes PingArgs", "method tags"}},
		"two arguments":          {twoArgs{}, []string{"twoArgs.Ping", "one struct"}},
		"error first":            {errorFirst{}, []string{"errorFirst.Ping", "in that order"}},
		"nil embedded service":   {&nilEmbedded{}, []string{"nilEmbedded.byPointer", "set it before"}},
		"nil in an interface":    {byInterface{(*byPointer)(nil)}, []string{"byInterface.Pinger", "set it before"}},
		"example in a tag":       {echo[badExample](), []string{"badExample.Limit", "the example 0 breaks"}},
		"ambiguous method":       {&ambiguous{}, []string{"ambiguous.byPointer", "Ping is ambiguous"}},
		"misspelt method":        {misnamed{}, []string{"misnamed._", `did you mean "ListUsers"`}},
		"plain parameter":        {unnamedParameter{}, []string{"unnamedParameter.Get", `arg:"name"`}},
		"no method, no Execute":  {noMethod{}, []string{"noMethod._", `method:"Name"`}},
		"tag on a named field":   {namedField{}, []string{"namedField.Tool", "blank field"}},
		"preset parameter":       {presetTool{Name: "Ada"}, []string{"presetTool.Name", "default tag"}},
		"lock by value":          {&lockedTool{}, []string{"lockedTool.mu", "by pointer"}},
		"hint and timeout":       {echo[badHint](), []string{`unknown hint "read-only"`, "readonly", `"30s"`}},
		"hidden field in result": {returning(secretResult{}), []string{"secretResult.Token", `json:"-"`}},
		"result with a channel":  {returning(make(chan int)), []string{"get's result", "JSON cannot carry chan int"}},
		"arguments not a struct": {echo[[]string](), []string{"put it in a struct"}},
		"self-decoding root":     {echo[selfDecoding](), []string{"decodes itself"}},
		"two embedded Validates": {echo[twoValidators](), []string{"twoValidators.Filter", "would never run"}},
		"bad name":               {echo[struct{}](tooltag.Prefix("crm.")), []string{`"crm.echo"`, "letters, digits"}},
		"duplicate name":         {[]*tooltag.Tool{echo[struct{}](), echo[struct{}]()}, []string{"duplicate", "Prefix"}},
		"cache on a write":       {echo[struct{}](tooltag.Cache(time.Minute, nil)), []string{"readonly hint"}},
		"retry on a write":       {echo[struct{}](tooltag.Retry(tooltag.RetryPolicy{})), []string{"idempotent hint"}},
		"empty rate limit":       {echo[struct{}](tooltag.RateLimit(tooltag.Limit{Burst: 3})), []string{"PerSecond or PerMinute"}},
		"wrong approval type":    {echo[struct{}](tooltag.NeedsApproval(func(context.Context, PingArgs) bool { return true })), []string{"NeedsApproval", "PingArgs"}},
		"wrong output type":      {returning(1, tooltag.ModelOutput(func(string) any { return nil })), []string{"ModelOutput takes string"}},
		"bad example":            {echo[struct{ N int }](tooltag.Examples(`{"N":"x"}`)), []string{"example 1", "/N expected an integer"}},
		"schema is not JSON":     {raw(`{"type":`), []string{"input schema"}},
		"schema of an array":     {raw(`{"type":"array"}`), []string{`"type":"object"`}},
		"unknown schema type":    {raw(`{"properties":{"a":{"type":"dict"}}}`), []string{"/properties/a/type"}},
		"reference to a file":    {raw(`{"properties":{"a":{"$ref":"file:///absent.json"}}}`), []string{"never fetched"}},
	} {
		t.Run(name, func(t *testing.T) {
			registry := tooltag.NewRegistry()
			err := registry.Register(c.declared)
			for _, want := range c.want {
				assert.ErrorContains(t, err, want)
			}
			assert.Empty(t, registry.Tools())
		})
	}
}

// withField registers a struct tool with one field F of T and this tag, beside an integer Other.
func withField[T any](tag string) error {
	t := reflect.StructOf([]reflect.StructField{
		{Name: "Runner", Type: reflect.TypeFor[Runner](), Anonymous: true},
		{Name: "_", PkgPath: "test", Type: reflect.TypeFor[struct{}](), Tag: `tool:"Runs" name:"run"`},
		{Name: "F", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(tag)},
		{Name: "Other", Type: reflect.TypeFor[int](), Tag: `json:"other" param:"Another"`},
	})
	return tooltag.NewRegistry().Register(reflect.Zero(t).Interface())
}

type Runner struct{}

func (Runner) Execute() {}

func TestFaultsInTagsLeadToTheFix(t *testing.T) {
	for _, c := range []struct {
		register  func(string) error
		tag, want string
	}{
		{withField[string], `pattern:"\d+"`, `write a backslash as \\`},
		{withField[string], `json:"f",validate:"min=1"`, "only spaces between"},
		{withField[string], `json:f`, `key:"value"`},
		{withField[string], `enum:"a" enum:"b"`, "stands twice"},
		{withField[string], `validte:"min=1"`, `did you mean "validate"`},
		{withField[string], `json:"f, omitempty"`, "with no space"},
		{withField[string], `pattern:"("`, "not a Go regular expression"},
		{withField[int], `pattern:"^1"`, "fits only strings"},
		{withField[string], `validate:"emial"`, `unknown rule "emial"`},
		{withField[string], `validate:"min=1, max=3"`, "no spaces"},
		{withField[string], `validate:"min=abc"`, "whole number"},
		{withField[string], `validate:"min=5,max=2"`, "no value fits"},
		{withField[int], `validate:"min=1.5"`, "needs an integer"},
		{withField[int], `validate:"email"`, "does not fit int"},
		{withField[bool], `validate:"min=1"`, "does not fit bool"},
		{withField[[]string], `validate:"email"`, "put dive before"},
		{withField[string], `validate:"dive,min=1"`, "only a list or a map"},
		{withField[time.Duration], `validate:"max=30"`, "max=30s"},
		{withField[time.Time], `validate:"gt=2020-01-01"`, "Validate method"},
		{withField[any], `validate:"min=1"`, "does not fit"},
		{withField[map[string][]int], `validate:"unique"`, "does not fit"},
		{withField[int], `validate:"gtfield=other"`, "use the Go name"},
		{withField[string], `validate:"gtfield=Other"`, "one type"},
		{withField[string], `validate:"required_if=Other"`, "required_if=Kind card"},
		{withField[string], `validate:"required_if=Other many"`, "does not fit"},
		{withField[string], `validate:"required_when=Other"`, "unknown"},
		{withField[int], `default:"ten"`, `expected an integer, got "ten"`},
		{withField[int], `default:"0" validate:"min=1"`, "must be at least 1"},
		{withField[[]string], `default:"a,b"`, "expected an array"},
		{withField[time.Duration], `default:"30"`, `such as "90s"`},
		{withField[string], `default:"up" enum:"asc,desc"`, `one of "asc", "desc"`},
		{withField[int], `enum:"1,two"`, `"two" does not fit int`},
		{withField[int8], `enum:"1,300"`, "300 does not fit int8"},
		{withField[string], `enum:"a,b,"`, "empty value"},
		{withField[string], `jsonschema:"minimun=3"`, `"minimun=3"`},
		{withField[int], `jsonschema:"minLength=3"`, "does not fit"},
		{withField[string], `jsonschema:"pattern=^a{1,3}$"`, "a comma inside a value"},
		{withField[string], `jsonschema:"enum=a,b"`, "repeat enum="},
		{withField[string], `validate:"required_if=F x Other many"`, "does not fit"},
		{withField[string], `validate:"omitempty|email"`, "put a comma"},
		{withField[string], `validate:"datetime"`, "needs a layout"},
		{withField[string], `validate:"validateFn=Check"`, "that string lacks"},
		{withField[*big.Int], `validate:"gt=0"`, "Validate method"},
		{withField[[]string], `validate:"numeric"`, "put dive before"},
		{withField[time.Time], `jsonschema:"format=date"`, "use a string"},
		{withField[time.Duration], `jsonschema:"format=duration"`, "use a string"},
		{withField[int], `min:"1"`, `write validate:"min=1"`},
		{withField[string], `maxLength:"9"`, `write validate:"max=9"`},
		{withField[int], `validate:"minimum=1"`, "write min=1"},
		{withField[string], `enum:"a|b|c"`, "put commas"},
		{withField[string], `required:"false"`, "add omitempty"},
		{withField[func()], ``, `json:"-"`},
		{withField[map[float64]int], ``, "float64 keys"},
		{withField[complex128], ``, "JSON cannot carry"},
	} {
		t.Run(c.tag, func(t *testing.T) {
			err := c.register(`param:"The field" ` + c.tag)
			assert.ErrorContains(t, err, "struct.F: ")
			assert.ErrorContains(t, err, c.want)
		})
	}
	assert.ErrorContains(t, withField[int](`param:"string: A count"`), "int is an integer in JSON")
	assert.ErrorContains(t, withField[float64](`param:"integer: A count"`), "correct the type word")
	assert.ErrorContains(t, withField[[]int](`param:"string[]: Counts"`), "correct the type word")
	assert.NoError(t, withField[[][]int](`param:"number[][]: Counts" bson:"f" choice:"a" choice:"b"`))
	assert.NoError(t, withField[int](`param:"A count" minimum:"1" required:"true" validate:"min=1"`), "another library reads those")
	assert.NoError(t, withField[float64](`param:"A share" default:".5" enum:"+1,.5"`))
	assert.ErrorContains(t, withField[int](`param:"A count" json:"other"`), `struct.Other: struct.F has the key "other" too`)
}

func TestRegisterReportsEveryFaultAtOnce(t *testing.T) {
	type Args struct {
		A bool   `validate:"min=1"`
		B int    `default:"x"`
		C string `validate:"nosuch"`
		D chan int
	}
	registry := tooltag.NewRegistry()
	err := registry.Register([]*tooltag.Tool{returning(1), echo[Args]()}, tooltag.For("gett"))
	for _, want := range []string{"Args.A", "Args.B", "Args.C", "Args.D", `For("gett") names no tool here; did you mean "get"?`} {
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, registry.Tools())
}
