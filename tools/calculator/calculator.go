// Package calculator provides a tool that evaluates arithmetic expressions.
//
// Arithmetic is done on exact fractions, so 0.1+0.2 is 0.3 and 2^64 keeps every digit.
// Roots, logarithms and trigonometry are good to about 15 digits, and the result says so.
package calculator

import (
	"context"
	"encoding/json"

	"github.com/tooltag/tooltag"
)

// The error codes of the calculator tool.
const (
	CodeInvalidExpression tooltag.Code = "INVALID_EXPRESSION" // it does not parse, or names something unknown
	CodeDivisionByZero    tooltag.Code = "DIVISION_BY_ZERO"
	CodeUndefinedResult   tooltag.Code = "UNDEFINED_RESULT" // no real number is the answer, as with sqrt(-1)
	CodeOutOfRange        tooltag.Code = "OUT_OF_RANGE"     // a value is too large, or too close to zero
)

// Calculator is the service that holds the calculator tool.
type Calculator struct{}

// New returns the calculator, for [tooltag.Registry.Register].
func New() *Calculator { return &Calculator{} }

// Args are the arguments of the calculator tool.
type Args struct {
	_          struct{} `tool:"Evaluates an arithmetic expression. Operators: + - * / ^ (power) % (remainder) ! (factorial) and parentheses. Constants: pi, e. Functions: abs, sqrt, cbrt, pow, exp, ln, log (natural, or log(x, base)), log10, log2, sin, cos, tan, asin, acos, atan, atan2 (all in radians), sinh, cosh, tanh, floor, ceil, trunc, round (or round(x, digits)), min, max, mod, factorial." name:"calculator" category:"math" hints:"readonly,idempotent"`
	Expression string   `json:"expression" param:"string: The expression, such as (17.5 * 3) / sqrt(2)" validate:"min=1,max=2000"`
}

// Result is the value of an expression.
type Result struct {
	Result json.Number `json:"result" param:"number: The value"`
	Exact  bool        `json:"exact" param:"boolean: False if the value may have been rounded"`
}

// Calculate evaluates the expression.
func (*Calculator) Calculate(ctx context.Context, in Args) (Result, error) {
	value, err := evaluate(ctx, in.Expression)
	if err != nil {
		return Result{}, err
	}
	return value.result()
}
