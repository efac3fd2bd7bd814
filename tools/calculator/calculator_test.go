package calculator_test

import (
	"context"
	"fmt"
	"log"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/calculator"
	"github.com/tooltag/tooltag/tools/internal/testkit"
)

func Example() {
	registry := tooltag.NewRegistry()
	if err := registry.Register(calculator.New()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.Invoke(context.Background(), "calculator", `{"expression":"7/2"}`).Text())
	// Output: {"result":3.5,"exact":true}
}

func TestValues(t *testing.T) {
	registry := testkit.Registry(t, calculator.New())
	for exact, cases := range map[bool]map[string]string{
		true: {
			"7/2": "3.5", "0.1+0.2": "0.3", "1+2*3": "7", "(1+2)*3": "9", "8-3-2": "3", "8/4/2": "1",
			"-2^2": "-4", "2^3^2": "512", "2**-2": "0.25", "--3": "3", "0^0": "1", "010": "10", ".5e1": "5",
			"9223372036854775807+1": "9223372036854775808", "2^100": "1267650600228229401496703205376",
			"7%3": "1", "-7 % 3": "-1", "7 % -3": "1", "mod(5.5, 2)": "1.5", "1/3*3": "1",
			"5!": "120", "200!/198!": "39800", "2^3!": "64", "sqrt(2.25)": "1.5", "SQRT (16)": "4",
			"round(2.5)": "3", "round(-2.5)": "-3", "round(1.005, 2)": "1.01", "round(1250, -2)": "1300",
			"floor(-1.5)": "-2", "ceil(-1.5)": "-1", "trunc(-1.5)": "-1", "abs(-3)": "3",
			"min(3, 1, 2)": "1", "max(3, 1, 2)": "3", "pow(2, 10)": "1024", "6 × 7 ÷ 2 − 1": "20", "\t1 +\r\n1\u00a0": "2",
		},
		false: {
			"1/3": "0.3333333333333333", "sqrt(2)": "1.4142135623731", "sqrt(2)^2": "2", "2*π": "6.28318530717959",
			"log10(1000)": "3", "floor(log10(1000))": "3", "log(8, 2)": "3", "log2(1024)": "10", "ln(e)": "1", "log(e^2)": "2",
			"sin(pi)": "0", "cos(pi)": "-1", "cos(pi/2)": "0", "sin(pi/6)": "0.5", "tan(pi/4)": "1", "sin(-pi/2)": "-1",
			"asin(1)*2": "3.14159265358979", "acos(1)": "0", "atan(1)*4": "3.14159265358979", "atan2(0, -1)": "3.14159265358979",
			"sinh(0)": "0", "cosh(0)": "1", "tanh(0)": "0", "exp(1)": "2.71828182845905", "cbrt(-27)": "-3",
			"(-8)^(1/3)": "-2", "4^0.5": "2", "1.0001^10000": "2.71814592682522", "(1+1e-30)^1e30": "2.71828182845905",
			"ln(1+1e-20)": "1e-20", "mod(sqrt(2)^2, 2)": "0",
		},
	} {
		for expression, want := range cases {
			got := testkit.Succeeds[calculator.Result](t, registry, "calculator", testkit.Args{"expression": expression})
			assert.Equal(t, want, got.Result.String(), expression)
			assert.Equal(t, exact, got.Exact, expression)
		}
	}
}

func TestErrors(t *testing.T) {
	registry := testkit.Registry(t, calculator.New())
	for code, expressions := range map[tooltag.Code][]string{
		calculator.CodeDivisionByZero:  {"1/0", "0/0", "1/(0.3-0.1-0.2)", "5 % 0", "0^-1", "log(5, 1)", "1/sin(pi)"},
		calculator.CodeUndefinedResult: {"sqrt(-1)", "ln(0)", "asin(2)", "(-8)^0.5", "2.5!", "(-1)!", "tan(pi/2)", "round(1, 0.5)"},
		calculator.CodeOutOfRange: {
			"1e308*10", "9^9^9", "9^9^9^9", "1e999999999999", "1e-400", "0.5^1e30", "exp(1000)", "exp(-1000)",
			"171!", "99999999999999999999!", "sin(1e30)", "3^100000 % 7", "mod(pi*1e30, 7)",
		},
		calculator.CodeInvalidExpression: {
			" ", "1+", "(1", "1)", "1 2", "1,000", "2x", "0x10", "5!!", "os.Exit(1)", "sqrt 4", "sqrt()", "sqrt(1, 2)", "1 < 2",
			`"a"`, "200 + 10% - 5", "15% of 80", "50%", strings.Repeat("(", 900) + "1" + strings.Repeat(")", 900),
		},
		tooltag.CodeValidationFailed: {"", strings.Repeat("1+", 1000) + "1"},
	} {
		for _, expression := range expressions {
			t.Run(fmt.Sprintf("%.30s", expression), func(t *testing.T) {
				testkit.Fails(t, registry, "calculator", testkit.Args{"expression": expression}, code)
			})
		}
	}
}

func TestIntegersAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b"), rapid.Int64().Draw(t, "c")
		got, err := calculator.New().Calculate(t.Context(), calculator.Args{Expression: fmt.Sprintf("%d - %d * %d", a, b, c)})
		require.NoError(t, err)
		want := new(big.Int).Mul(big.NewInt(b), big.NewInt(c))
		require.Equal(t, want.Sub(big.NewInt(a), want).String(), got.Result.String())
	})
}

func TestAnyInputGivesANumberOrACode(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Fields("0 1 9 0.5 1e300 1e-300 pi e + - * / ^ % ! ( ) ) , sqrt( ln( tan( round( mod( floor("))
	rapid.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "")
		got, err := calculator.New().Calculate(t.Context(), calculator.Args{Expression: expression})
		if err == nil {
			_, err = got.Result.Float64()
			require.NoError(t, err)
		} else {
			require.ErrorAs(t, err, new(*tooltag.ToolError))
		}
	})
}
