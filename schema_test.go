package tooltag_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math/big"
	"net/netip"
	"testing"
	"time"
	"uuid"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tooltest"
)

type (
	Colour   string
	Priority uint8
	Comment  struct {
		Text    string     `json:"text"`
		Replies []*Comment `json:"replies,omitempty"`
	}
	Outline map[string]Outline
	Even    int
	Span    struct {
		From int `json:"from"`
		To   int `json:"to"`
	}
	Paging struct {
		_     struct{} `tool:"Not passed on"`
		Limit int      `json:"limit" default:"10"`
		Name  string   `json:"name"`
	}
	Address struct {
		_    struct{} `param:"A postal address"`
		City string   `json:"city" param:"string: The city" validate:"min=1"`
	}
)

func (Colour) EnumValues() []Colour     { return []Colour{"red", "green"} }
func (Priority) EnumValues() []Priority { return []Priority{1, 2} }
func (Even) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", MultipleOf: "2", Description: "An even number"}
}

func (Span) JSONSchemaExtend(s *jsonschema.Schema) {
	from, _ := s.Properties.Get("from")
	from.Minimum, s.Required = "0", []string{"from"}
}

type Everything struct {
	Paging
	Name     string                     `json:"name" param:"Note: not a type word" pattern:"^[a-z]+$"`
	Owner    string                     `json:"owner" param:"string: Optional - whose"`
	Must     *int                       `json:"must" param:"number: Required - how many"`
	When     time.Time                  `json:"when" validate:"omitempty"`
	Wait     time.Duration              `json:"wait,omitzero" param:"How long" validate:"max=1m"`
	Blob     []byte                     `json:"blob,omitempty"`
	Addr     *netip.Addr                `json:"addr"`
	Big      *big.Int                   `json:"big"`
	Any      any                        `json:"any,omitempty"`
	Prefs    json.RawMessage            `json:"prefs,omitempty" param:"object: Preferences"`
	Small    *int8                      `json:"small" validate:"gt=0"`
	Count    *uint                      `json:"count"`
	Pair     *[2]float64                `json:"pair"`
	Quoted   int64                      `json:"quoted,string,omitempty"`
	Colours  []Colour                   `json:"colours" default:"[\"red\"]" validate:"unique,max=2"`
	Priority tooltag.Nullable[Priority] `json:"priority"`
	ByID     map[int]string             `json:"byId,omitempty" validate:"dive,min=1"`
	Labels   map[string]string          `json:"labels,omitempty" validate:"dive,keys,max=3,endkeys,email"`
	Ratio    float32                    `json:"ratio,omitempty" validate:"oneof=0.5 1"`
	Home     *Address                   `json:"home"`
	Thread   tooltag.Nullable[Comment]  `json:"thread"`
	Outline  Outline                    `json:"outline,omitempty"`
	Even     *Even                      `json:"even"`
	Span     *Span                      `json:"span"`
	Code     string                     `json:"code,omitempty" jsonschema:"title=Code,description=One\\, two,minLength=2,format=uuid,example=123e4567-e89b-12d3-a456-426614174000"`
	Sizes    []int                      `json:"sizes,omitempty" jsonschema:"minItems=1,enum=1,enum=2,default=2" jsonschema_description:"Sizes"`
	Plain    string                     `json:"plain,omitempty" jsonschema:"as the MCP SDK writes it, with a comma"`
	Hidden   string                     `json:"-"`
}

func TestSchemasFollowTheWireForm(t *testing.T) {
	tooltest.Snapshot(t, registered(t, []*tooltag.Tool{
		tooltag.Func("everything", "Has every kind of field", func(_ context.Context, in Everything) (Everything, error) { return in, nil }),
		tooltag.Func("recursive", "Takes and gives a cycle", func(_ context.Context, in *Comment) (*Comment, error) { return in, nil }),
		tooltag.Func("map", "Takes a map", func(context.Context, map[string]int) ([]tooltag.Content, error) { return nil, nil }),
	}), "testdata/schemas.json")
}

func TestEveryKindOfFieldBinds(t *testing.T) {
	got := tooltest.Args[Everything](t, `{"name":"ada","must":0,"when":"2027-03-04T10:00:00Z","wait":"30s","blob":"aGk=","addr":"::1",
		"big":123456789012345678901,"any":[9007199254740993],"prefs":{"a":1.0},"pair":[1,2e0],"quoted":"-7","priority":null,"byId":{"3":"x"},
		"ratio":0.50,"thread":{"text":"a","replies":[{"text":"b"}]},"outline":{"a":{"b":{}}},"even":4,"span":{"from":1}}`)
	huge, _ := new(big.Int).SetString("123456789012345678901", 10)
	assert.Equal(t, Everything{
		Limit: 10, Name: "ada", Must: new(0), When: time.Date(2027, 3, 4, 10, 0, 0, 0, time.UTC), Wait: 30 * time.Second,
		Blob: []byte("hi"), Addr: new(netip.IPv6Loopback()), Big: huge, Any: []any{json.Number("9007199254740993")}, Prefs: json.RawMessage(`{"a":1.0}`),
		Pair: &[2]float64{1, 2}, Quoted: -7, Colours: []Colour{"red"}, Priority: tooltag.Nullable[Priority]{Set: true, Null: true},
		ByID: map[int]string{3: "x"}, Ratio: 0.5, Outline: Outline{"a": {"b": {}}}, Even: new(Even(4)), Span: &Span{From: 1}, Sizes: []int{2},
		Thread: tooltag.Nullable[Comment]{Set: true, Value: Comment{Text: "a", Replies: []*Comment{{Text: "b"}}}},
	}, got)
}

// issues returns what a refused call is told, by path.
func issues(t *testing.T, registry *tooltag.Registry, args string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, issue := range tooltest.Fail(t, registry, registry.Tools()[0].Name(), args, tooltag.CodeValidationFailed).Issues {
		found[issue.Path] = issue.Message
	}
	return found
}

func TestAUUIDSaysItsFormat(t *testing.T) {
	type ref struct {
		ID uuid.UUID `json:"id"`
	}
	tool := tooltag.Func("echo", "Echoes", func(_ context.Context, in ref) (ref, error) { return in, nil })
	registry := tooltag.NewRegistry()
	require.NoError(t, registry.Register(tool))
	assert.Contains(t, string(tool.Definition().InputSchema), `"id":{"type":"string","format":"uuid"}`)

	const call = `{"id":"f81d4fae-7dec-11d0-a765-00a0c91e6bf6"}`
	assert.Equal(t, call, registry.Invoke(t.Context(), "echo", call).Text())
	assert.Contains(t, registry.Invoke(t.Context(), "echo", `{"id":"f81d"}`).Text(), `"path":"/id"`)
}

func TestEveryKindOfFieldIsChecked(t *testing.T) {
	got := issues(t, registered(t, echo[Everything]()), `{"name":"Ada","wait":"2m","blob":"*","addr":"here","prefs":[],"small":128,"count":-1,
		"pair":[1],"quoted":"1.5","colours":["red","red"],"priority":3,"byId":{"x":"a","1":""},"labels":{"long":"a@b.co","ok":"a"},
		"even":3,"span":{"from":-1},"code":"xx","sizes":[3]}`)
	assert.Equal(t, map[string]string{
		"/name":        `must match the pattern ^[a-z]+$, got "Ada"`,
		"/must":        "is required: expected an integer",
		"/wait":        `must be at most "1m" (max)`,
		"/blob":        `expected a base64 string, got "*"`,
		"/addr":        `is not valid: ParseAddr("here"): unable to parse IP`,
		"/prefs":       "expected an object, got an array",
		"/small":       "must be at most 127, got 128",
		"/count":       "must be at least 0, got -1",
		"/pair":        "must have at least 2 items, got 1",
		"/quoted":      `expected a string that holds an integer, got "1.5"`,
		"/colours":     "must not repeat an item, but items 0 and 1 are the same",
		"/priority":    "expected one of 1, 2, got 3",
		"/byId/x":      `as a key, expected a string that holds an integer, got "x"`,
		"/byId/1":      "must have at least 1 character, got 0",
		"/labels/long": "as a key, must have at most 3 characters, got 4",
		"/labels/ok":   "must be an email address (email)",
		"/even":        "expected a multiple of 2, got 3",
		"/span/from":   "must be at least 0, got -1",
		"/code":        `expected a string in the format uuid, got "xx"`,
		"/sizes/0":     "expected one of 1, 2, got 3",
	}, got)
}

type Booking struct {
	Start  *time.Time `json:"start"`
	End    time.Time  `json:"end,omitzero" validate:"gtfield=Start"`
	Kind   string     `json:"kind" default:"cash"`
	Card   string     `json:"card" validate:"required_if=Kind card"`
	Coupon string     `json:"coupon" validate:"excluded_with=Card"`
	Seats  int        `json:"seats" validate:"required,even"`
	Limit  struct {
		Seats int `json:"seats"`
	} `json:"limit,omitzero"`
	Extra tooltag.Nullable[int] `json:"extra" validate:"ltefield=Limit.Seats"`
}

func (b Booking) Validate() error {
	if b.Seats == 666 {
		return errors.New("that is too many")
	}
	return nil
}

func TestRulesBetweenFields(t *testing.T) {
	tool := echo[Booking](tooltag.Rule("even", func(value any) error {
		if value.(int)%2 != 0 {
			return errors.New("must be even")
		}
		return nil
	}))
	registry := registered(t, tool)
	for _, args := range []string{
		`{"seats":2}`, `{"seats":2,"end":"2020-01-01T00:00:00Z"}`, `{"seats":2,"start":"2020-01-01T00:00:00Z"}`,
		`{"seats":2,"kind":"card","card":"x"}`, `{"seats":2,"extra":5}`, `{"seats":2,"extra":null,"limit":{"seats":1}}`,
	} {
		assert.NoError(t, registry.Invoke(t.Context(), "echo", args).Err(), args)
	}
	assert.Equal(t, map[string]string{
		"/end":   `must be after "start" (gtfield)`,
		"/card":  `needs a value when "kind" is card (required_if)`,
		"/seats": "must be even",
		"/extra": `must be at most "limit.seats" (ltefield)`,
	}, issues(t, registry, `{"seats":3,"start":"2021-01-01T00:00:00Z","end":"2020-01-01T00:00:00Z","kind":"card","extra":5,"limit":{"seats":1}}`))
	assert.Equal(t, map[string]string{
		"/coupon": `must be left out when "card" is given (excluded_with)`,
		"/seats":  "must not be zero, empty or null (required)",
	}, issues(t, registry, `{"seats":0,"card":"x","coupon":"y"}`))
	assert.Equal(t, map[string]string{"": "that is too many"}, issues(t, registry, `{"seats":666}`))
	assert.Contains(t, string(tool.Definition().InputSchema), `Must be after \"start\" (gtfield).`)
	assert.Contains(t, string(tool.Definition().InputSchema), "Must pass the rule even.")
}

func TestRulesSkipAnOperandThatIsAbsentOrRefused(t *testing.T) {
	registry := registered(t, echo[struct {
		Country  string `json:"country,omitempty" validate:"len=2"`
		Postcode string `json:"postcode,omitempty" validate:"postcode_iso3166_alpha2_field=Country"`
		Place    string `json:"place" validate:"required_without_all=Country Postcode"`
	}]())
	assert.NoError(t, registry.Invoke(t.Context(), "echo", `{"postcode":"0150"}`).Err())
	assert.Equal(t, map[string]string{"/postcode": `must be a postcode of the country in "country" (postcode_iso3166_alpha2_field)`},
		issues(t, registry, `{"country":"NO","postcode":"x"}`))
	assert.Equal(t, map[string]string{"/country": "must have at most 2 characters, got 6"}, issues(t, registry, `{"country":"Norway"}`))
}

func TestARuleBetweenAKeyAndAField(t *testing.T) {
	registry := registered(t, echo[struct {
		From string
		To   map[string]int `validate:"dive,keys,nefield=From,endkeys"`
	}]())
	assert.NoError(t, registry.Invoke(t.Context(), "echo", `{"From":"a","To":{"b":1}}`).Err())
	assert.Contains(t, issues(t, registry, `{"From":"a","To":{"a":1}}`), "/To")
}

func TestRequiredGroupsOfInvopop(t *testing.T) {
	registry := registered(t, echo[struct {
		ID   int    `json:"id" jsonschema:"oneof_required=byID"`
		Name string `json:"name" jsonschema:"oneof_required=byName"`
	}]())
	assert.NoError(t, registry.Invoke(t.Context(), "echo", `{"id":1,"name":null}`).Err())
	assert.Contains(t, issues(t, registry, `{"id":1,"name":"x"}`)[""], "exactly one")
	assert.Contains(t, issues(t, registry, `{}`)[""], "/id is required")
}

type (
	Users struct {
		_ struct{} `tool:"Lists every user" method:"ListUsers" hints:"readonly" category:"People" returns:"Their names"`
		_ struct{} `tool:"Gets one user" method:"GetUserByID" arg:"id" param:"string: The user's ID" validate:"min=2"`
	}
	Directory struct {
		*Users
		_ struct{} `tool:"Fetches" method:"URLFetch" version:"2.0.0" title:"Fetch"`
	}
	GreetTool struct {
		_        struct{} `tool:"Greets a person"`
		Names    []string `json:"names" param:"string[]: Who to greet" default:"[\"you\"]"`
		Greeting string   `json:"greeting"`
		Log      *slog.Logger
	}
)

func (*Users) ListUsers() []string { return nil }
func (*Users) GetUserByID(_ context.Context, id string) (*Address, error) {
	return &Address{City: id}, nil
}
func (Directory) URLFetch(*Address) *tooltag.ToolError { return nil }
func (Directory) ListIDs(PingArgs)                     {}
func (Directory) Untagged(Address)                     {}
func (g *GreetTool) Execute() string {
	text := g.Greeting + " " + g.Names[0]
	g.Names[0], g.Greeting = "changed", "changed"
	return text
}

func names(registry *tooltag.Registry) (all []string) {
	for _, tool := range registry.Tools() {
		all = append(all, tool.Name())
	}
	return all
}

func TestServicesAndTheirNames(t *testing.T) {
	service := Directory{Users: &Users{}}
	registry := registered(t, service)
	assert.Equal(t, []string{"urlFetch", "listUsers", "getUserByID", "listIDs"}, names(registry))
	assert.Equal(t, []string{"a_url_fetch", "a_list_users", "a_get_user_by_id", "a_list_ids"},
		names(registered(t, service, tooltag.Prefix("a_"), tooltag.Naming(tooltag.SnakeCase))))
	assert.Equal(t, "[]", registry.Invoke(t.Context(), "listUsers", nil).Text())
	assert.JSONEq(t, `{"city":"42"}`, registry.Invoke(t.Context(), "getUserByID", `{"id":"42"}`).Text())
	assert.JSONEq(t, `{"success":true}`, registry.Invoke(t.Context(), "urlFetch", Address{City: "Oslo"}).Text())
	tooltest.Fail(t, registry, "getUserByID", `{"id":"4"}`, tooltag.CodeValidationFailed)
	tooltest.Snapshot(t, registry, "testdata/service.json")
}

func TestAStructToolRunsOnACopy(t *testing.T) {
	registry := registered(t, &GreetTool{Greeting: "Hello"})
	for range 2 {
		assert.Equal(t, "Hello you", tooltest.Call[string](t, registry, "greet", nil))
	}
	assert.Contains(t, issues(t, registry, `{"greeting":"Hi"}`)["/greeting"], "unknown key")
	assert.Equal(t, GreetTool{Names: []string{"Ada"}}, tooltest.Args[GreetTool](t, `{"names":"Ada"}`))
}

func TestAHiddenArgumentGetsOnlyItsDefault(t *testing.T) {
	type Args struct {
		Tenant string `json:"tenant" param:"-" default:"main"`
	}
	assert.Equal(t, "main", tooltest.Args[Args](t, `{}`).Tenant)
	assert.NotContains(t, string(echo[Args]().Definition().InputSchema), "tenant")
	assert.Contains(t, issues(t, registered(t, echo[Args]()), `{"tenant":"other"}`), "/tenant")
}

func TestAHiddenFieldInsideAnInterfaceIsNotShown(t *testing.T) {
	type envelope struct {
		Payload  any       `json:"payload"`
		Optional *envelope `json:"optional,omitempty"`
		Next     *envelope `json:"next"`
	}
	secret := secretResult{Token: "s3cret"}
	for name, tool := range map[string]*tooltag.Tool{
		"itself":      returning[any](&secret),
		"in a map":    returning(map[string]any{"a": 1, "b": []any{secret}}),
		"in a field":  returning(envelope{Optional: &envelope{Next: &envelope{Payload: map[int][]secretResult{1: {secret}}}}}),
		"in Nullable": returning([]tooltag.Nullable[any]{{Value: secret, Set: true}}),
		"passed on":   returning(tooltag.ToolResult{Success: true, Data: secret}),
		"from Raw": tooltag.Raw(tooltag.Definition{Name: "get"},
			func(context.Context, tooltag.Call) (any, error) { return map[string]any{"a": secret}, nil }),
	} {
		res := registered(t, tool).Invoke(t.Context(), "get", nil)
		require.ErrorIs(t, res.Err(), &tooltag.ToolError{Code: tooltag.CodeInvalidOutput}, name)
		assert.ErrorContains(t, res.Error.Cause, "secretResult.Token", name)
		assert.NotContains(t, res.Text(), "s3cret", name)
		assert.Nil(t, res.Data, name)
	}
	plain := returning[any](envelope{Payload: []any{time.Second, envelope{}, nil}})
	assert.NoError(t, registered(t, plain).Invoke(t.Context(), "get", nil).Err())
	viewed := returning[any](secret, tooltag.ModelOutput(func(secretResult) any { return "stored" }))
	assert.Equal(t, "stored", registered(t, viewed).Invoke(t.Context(), "get", nil).Text())
}

func TestAnUnsetNullableIsNotSentAsNull(t *testing.T) {
	type Patch struct {
		Name, Note tooltag.Nullable[string]
	}
	sent := Patch{Note: tooltag.Nullable[string]{Set: true, Null: true}}
	res := registered(t, echo[Patch]()).Invoke(t.Context(), "echo", sent)
	require.NoError(t, res.Err())
	assert.Equal(t, sent, res.Data)
}

type Link struct {
	Next tooltag.Nullable[*Link] `json:"next"`
}

func TestACycleThroughANullable(t *testing.T) {
	got := tooltest.Args[struct{ First tooltag.Nullable[*Link] }](t, `{"First":{"next":{"next":null}}}`)
	assert.True(t, got.First.Value.Next.Value.Next.Null)
}

type (
	Filter struct {
		Query string `json:"query,omitempty"`
	}
	Slug string
	// Window decodes itself, to fill in a default.
	Window struct {
		Days int `json:"days" validate:"max=30"`
	}
	Profile struct {
		Name  string `json:"name"`
		Admin bool   `json:"admin"`
	}
	Reflected struct {
		Name string `json:"name"`
	}
)

func (f Filter) Validate() error {
	if f.Query == "*" {
		return errors.New("is too wide")
	}
	return nil
}

func (s Slug) Validate() error { return Filter{string(s)}.Validate() }

func (w *Window) UnmarshalJSON(data []byte) error {
	type plain Window
	w.Days = 7
	return json.Unmarshal(data, (*plain)(w))
}

func (Window) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "object"} }

func (Profile) JSONSchema() *jsonschema.Schema {
	properties := jsonschema.NewProperties()
	properties.Set("name", &jsonschema.Schema{Type: "string"})
	return &jsonschema.Schema{Type: "object", Properties: properties}
}

func (Reflected) JSONSchema() *jsonschema.Schema {
	type plain Reflected
	return jsonschema.Reflect(plain{})
}

func TestChecksReachEveryPlaceOfAType(t *testing.T) {
	registry := registered(t, echo[struct {
		*Filter
		Paging     `jsonschema:"-"`
		BySlug     map[Slug]int             `json:"bySlug,omitempty"`
		ByPriority map[Priority]int         `json:"byPriority,omitempty"`
		Priorities []Priority               `json:"priorities,omitempty"`
		Window     *Window                  `json:"window"`
		Note       tooltag.Nullable[string] `json:"note" validate:"required_with=Window"`
	}]())
	for _, args := range []string{`{}`, `{"bySlug":{"a":1},"byPriority":{"2":1},"priorities":[1],"window":{},"note":null}`} {
		assert.NoError(t, registry.Invoke(t.Context(), "echo", args).Err(), args)
	}
	assert.Equal(t, map[string]string{"": "is too wide"}, issues(t, registry, `{"query":"*"}`))
	assert.Contains(t, issues(t, registry, `{"limit":1}`)["/limit"], "unknown key")
	assert.Equal(t, map[string]string{
		"/bySlug/*":     "as a key, is too wide",
		"/byPriority/3": "as a key, expected one of 1, 2, got 3",
		"/priorities/0": "expected one of 1, 2, got 3",
		"/window":       `must pass the rules of its parts: "days" (max=30)`,
		"/note":         `needs a value when "window" is given (required_with)`,
	}, issues(t, registry, `{"bySlug":{"*":1},"byPriority":{"3":1},"priorities":[3],"window":{"days":31}}`))
}

func TestHooksAtTheRoot(t *testing.T) {
	assert.Equal(t, Window{Days: 7}, tooltest.Args[Window](t, `{}`))
	assert.Contains(t, issues(t, registered(t, echo[Profile]()), `{"name":"Ada","admin":true}`)["/admin"], "unknown key")
	assert.JSONEq(t, `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"],"additionalProperties":false}`,
		string(echo[Reflected]().Definition().InputSchema))
}

func TestSlipsInAForeignSchemaAreMended(t *testing.T) {
	tool := tooltag.Raw(tooltag.Definition{Name: "raw", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"id":{"type":"string","required":true,"enum":null},
		"extra":{"type":"object","required":false,"properties":[]},
		"page":{"type":"object","default":{},"properties":{"size":{"default":10}}}}}`),
	}, func(_ context.Context, call tooltag.Call) (any, error) { return call.Arguments, nil })
	registry := registered(t, tool)
	assert.JSONEq(t, `{"type":"object","required":["id"],"properties":{"id":{"type":"string"},"extra":{"type":"object","properties":{}},
		"page":{"type":"object","default":{},"properties":{"size":{"default":10}}}}}`, string(tool.Definition().InputSchema))
	assert.Contains(t, issues(t, registry, `{}`), "/id")
	assert.JSONEq(t, `{"id":"a","page":{"size":10}}`, registry.Invoke(t.Context(), "raw", `{"id":"a"}`).Text())
}

func TestOpenAPIBoundsAreMended(t *testing.T) {
	registry := registered(t, tooltag.Raw(tooltag.Definition{Name: "raw", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"n":{"type":"number","minimum":0,"exclusiveMinimum":true,"maximum":1,"exclusiveMaximum":false}}}`)},
		func(context.Context, tooltag.Call) (any, error) { return "ran", nil }))
	assert.JSONEq(t, `{"type":"object","properties":{"n":{"type":"number","exclusiveMinimum":0,"maximum":1}}}`,
		string(registry.Tools()[0].Definition().InputSchema))
	assert.False(t, registry.Invoke(t.Context(), "raw", `{"n":0}`).Success)
	assert.True(t, registry.Invoke(t.Context(), "raw", `{"n":1}`).Success)
}
