package acceptance_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

// Idle brings an Execute method to a struct made at run time.
type Idle struct{}

func (Idle) Execute() {}

type (
	payment struct {
		N int `json:"n"`
	}
	// words decodes itself, so the binder never sees its items.
	words []string
)

func (p payment) Positive() bool                 { return p.N > 0 }
func (w *words) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*[]string)(w)) }

type typedValues struct {
	t      reflect.Type
	values []string
}

func valuesOf[T any](values ...string) typedValues { return typedValues{reflect.TypeFor[T](), values} }

func ruleSubjects() []typedValues {
	texts := []string{
		`""`, `"a"`, `"A"`, `"ab"`, `"éé"`, `"abc"`, `"2"`, `"its"`, `"a b"`, `"a,b"`, `"true"`, `"a@b.co"`, `"https://example.com"`, `"NO"`,
		`"10.0.0.1"`, `"2027-03-04"`, `"#fff"`, `"6ba7b810-9dad-41d1-80b4-00c04fd430c8"`,
	}
	numbers := []string{"0", "1", "2", "3", "100", "578"}
	lists := []string{`[]`, `[""]`, `["a"]`, `["a","a"]`, `["ab","2"]`, `["a@b.co","abc","c"]`}
	payments := []string{`{"n":0}`, `{"n":1}`}
	return []typedValues{
		valuesOf[string](texts...), valuesOf[*string](texts...), valuesOf[int](append(numbers, "-1")...), valuesOf[*uint16](numbers...),
		valuesOf[float64](append(numbers, "1.5", "-0.0")...), valuesOf[bool]("true", "false"), valuesOf[*bool]("true", "false"),
		valuesOf[[]string](lists...), valuesOf[words](lists...), valuesOf[[2]int](`[0,0]`, `[1,2]`), valuesOf[[]byte](`""`, `"AAA="`, `"AQID"`),
		valuesOf[map[string]int](`{}`, `{"a":1}`, `{"ab":2,"abc":2}`), valuesOf[[]payment](`[]`, `[{"n":1},{"n":1}]`, `[{"n":0},{"n":1}]`),
		valuesOf[payment](payments...), valuesOf[*payment](payments...), valuesOf[any](`1`, `"a"`, `{}`), valuesOf[*big.Int]("0", "3"),
		valuesOf[time.Time](`"0001-01-01T00:00:00Z"`, `"2000-01-01T00:00:00Z"`, `"2999-01-01T00:00:00Z"`), valuesOf[net.IP](`"10.0.0.1"`),
	}
}

// compareWithValidator declares F with these rules beside Other and Kind, and reports how many calls it compared.
// Where validator panics, Register must refuse the rule.
func compareWithValidator(t *testing.T, reference *validator.Validate, subject reflect.Type, rules string, calls []string) int {
	t.Helper()
	declared := reflect.StructOf([]reflect.StructField{
		{Name: "Idle", Type: reflect.TypeFor[Idle](), Anonymous: true},
		{Name: "_", PkgPath: "test", Type: reflect.TypeFor[struct{}](), Tag: `tool:"Runs" name:"run"`},
		{Name: "F", Type: subject, Tag: reflect.StructTag(`param:"F" validate:` + strconv.Quote(rules))},
		{Name: "Other", Type: subject, Tag: `param:"Optional"`},
		{Name: "Kind", Type: reflect.TypeFor[string](), Tag: `param:"Optional"`},
	})
	registry := tooltag.NewRegistry(tooltag.ExactArguments())
	if registry.Register(reflect.Zero(declared).Interface()) != nil {
		return 0
	}
	for _, call := range calls {
		decoded := reflect.New(declared).Interface()
		require.NoError(t, json.Unmarshal([]byte(call), decoded))
		res, label := registry.Invoke(t.Context(), "run", call), fmt.Sprintf("%s `%s` on %s", subject, rules, call)
		want := tooltag.CodeInternalError
		func() {
			defer func() { _ = recover() }()
			if reference.Struct(decoded) == nil {
				want = ok
			} else {
				want = tooltag.CodeValidationFailed
			}
		}()
		// Some rules that panic in validator have a plain meaning in JSON Schema, which is kept.
		if got := codeOf(res); got == tooltag.CodeInternalError || want != tooltag.CodeInternalError && got != want {
			t.Errorf("%s: validator gives %s, but the tool %s", label, want, res.Text())
		}
	}
	return len(calls)
}

func TestRulesGiveValidatorsVerdict(t *testing.T) {
	reference, compared := validator.New(), 0
	for _, subject := range ruleSubjects() {
		var calls []string
		for _, value := range subject.values {
			calls = append(calls, `{"F":`+value+`}`)
		}
		for rules := range strings.SplitSeq("required;isdefault;min=2;max=2;len=2;gt=2;gte=2;lt=2;lte=2;eq=2;ne=2;eq=a;eq=true;eq=a0x2Cb;gt;lte;"+
			"oneof=1 2;oneof=a 'a b';oneof=it's a;oneofci=a b;noneof=1 2;unique;unique=N;alpha;alphanum;numeric;number;boolean;lowercase;"+
			"email;url;uuid4;ip;hostname;iscolor;country_code;latitude;port;json;datetime=2006-01-02;startswith=a,endswith=b;excludesall=0x2C;"+
			"len=0|email;isdefault|email;min=3|eq=1;validateFn=Positive;dive;dive,required;dive,min=2;min=1,dive,email|numeric;dive,validateFn=Positive;"+
			"dive,keys,min=2,endkeys,gt=1;dive,keys,alpha,len=1,endkeys", ";") {
			compared += compareWithValidator(t, reference, subject.t, rules, calls)
		}
	}
	assert.Greater(t, compared, 2200, "Register refuses rules that it used to take")
	t.Log(compared, "calls compared")
}

func TestRulesBetweenFieldsGiveValidatorsVerdict(t *testing.T) {
	reference, compared := validator.New(), 0
	for _, subject := range ruleSubjects() {
		var both, all []string
		members := func(key string) []string {
			return []string{``, `"` + key + `":` + subject.values[0] + `,`, `"` + key + `":` + subject.values[len(subject.values)-1] + `,`}
		}
		for _, own := range members("F") {
			for _, other := range members("Other") {
				all = append(all, `{`+own+other+`"Kind":""}`, `{`+own+other+`"Kind":"card"}`)
				if own != "" && other != "" {
					both = append(both, all[len(all)-1])
				}
			}
		}
		for _, effect := range []string{"required", "excluded"} {
			for _, condition := range []string{"if=Kind card", "unless=Kind card", "with=Other", "with_all=Other Kind", "without=Other Kind", "without_all=Other Kind"} {
				compared += compareWithValidator(t, reference, subject.t, effect+"_"+condition, all)
			}
		}
		for _, name := range []string{"eqfield", "nefield", "gtfield", "ltefield", "eqcsfield", "gtecsfield", "fieldcontains", "unique"} {
			compared += compareWithValidator(t, reference, subject.t, name+"=Other", both)
		}
	}
	assert.Greater(t, compared, 4300, "Register refuses rules that it used to take")
	t.Log(compared, "calls compared")
}
