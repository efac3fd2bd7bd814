package calculator

import (
	"math"
	"math/big"
	"slices"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

// A function takes between least and most arguments.
type function struct {
	least, most int
	apply       func(args []number) (number, error)
}

func lookUp(name string) (function, bool) {
	switch name {
	case "abs":
		return total(number.abs), true
	case "floor":
		return total(floor), true
	case "ceil":
		return total(ceil), true
	case "trunc":
		return total(trunc), true
	case "round":
		return function{1, 2, round}, true
	case "min":
		return extreme(slices.MinFunc[[]number]), true
	case "max":
		return extreme(slices.MaxFunc[[]number]), true
	case "mod":
		return binary(remainder), true
	case "pow":
		return binary(power), true
	case "factorial":
		return unary(factorial), true
	case "sqrt":
		return unary(sqrt), true
	case "cbrt":
		return unary(inFloat(math.Cbrt)), true
	case "exp":
		return unary(exp), true
	case "ln":
		return unary(ln), true
	case "log":
		return function{1, 2, log}, true
	case "log2":
		return unary(func(x number) (number, error) { return log([]number{x, integer(2)}) }), true
	case "log10":
		return unary(func(x number) (number, error) { return log([]number{x, integer(10)}) }), true
	case "sin":
		return unary(sin), true
	case "cos":
		return unary(cos), true
	case "tan":
		return unary(tan), true
	case "asin":
		return unary(inFloat(math.Asin)), true
	case "acos":
		return unary(inFloat(math.Acos)), true
	case "atan":
		return unary(inFloat(math.Atan)), true
	case "atan2":
		return binary(atan2), true
	case "sinh":
		return unary(inFloat(math.Sinh)), true
	case "cosh":
		return unary(inFloat(math.Cosh)), true
	case "tanh":
		return unary(inFloat(math.Tanh)), true
	}
	return function{}, false
}

func total(f func(number) number) function {
	return unary(func(x number) (number, error) { return f(x), nil })
}

func unary(f func(number) (number, error)) function {
	return function{1, 1, func(args []number) (number, error) { return f(args[0]) }}
}

func binary(f func(x, y number) (number, error)) function {
	return function{2, 2, func(args []number) (number, error) { return f(args[0], args[1]) }}
}

func extreme(pick func([]number, func(x, y number) int) number) function {
	return function{1, math.MaxInt, func(args []number) (number, error) {
		return pick(args, func(x, y number) int { return x.Cmp(y.Rat) }), nil
	}}
}

func inFloat(f func(float64) float64) func(number) (number, error) {
	return func(x number) (number, error) {
		value, err := x.float()
		if err != nil {
			return number{}, err
		}
		return fromFloat(f(value))
	}
}

// round takes halves away from zero.
func round(args []number) (number, error) {
	x, digits := args[0].settled(), integer(0)
	if len(args) == 2 {
		digits = args[1]
	}
	if !digits.IsInt() {
		return number{}, fail.With(CodeUndefinedResult, "round takes a whole number of digits")
	}
	scale, err := power(integer(10), digits)
	if err != nil {
		return number{}, err
	}
	scaled := new(big.Rat).Mul(x.Rat, scale.Rat)
	scaled.Add(scaled, big.NewRat(int64(x.Sign()), 2))
	return divide(number{trunc(number{Rat: scaled}).Rat, x.rounded}, scale)
}

func factorial(x number) (number, error) {
	x = x.settled()
	if !x.IsInt() || x.Sign() < 0 {
		return number{}, fail.With(CodeUndefinedResult, "a factorial takes a whole number that is not negative")
	}
	if x.Cmp(big.NewRat(1000, 1)) > 0 {
		return number{}, outOfRange()
	}
	return bounded(new(big.Rat).SetInt(new(big.Int).MulRange(1, x.Num().Int64())), x.rounded)
}

func sqrt(x number) (number, error) {
	if x.Sign() < 0 {
		return number{}, fail.With(CodeUndefinedResult, "a negative number has no real square root")
	}
	root := new(big.Rat).SetFrac(new(big.Int).Sqrt(x.Num()), new(big.Int).Sqrt(x.Denom()))
	if new(big.Rat).Mul(root, root).Cmp(x.Rat) == 0 {
		return number{root, x.rounded}, nil
	}
	precise := new(big.Float).SetPrec(roundedBits).SetRat(x.Rat)
	root, _ = precise.Sqrt(precise).Rat(nil)
	return number{root, true}, nil
}

func exp(x number) (number, error) {
	result, err := inFloat(math.Exp)(x)
	if err == nil && result.Sign() == 0 {
		return number{}, outOfRange()
	}
	return result, err
}

func ln(x number) (number, error) {
	if x.Sign() <= 0 {
		return number{}, fail.With(CodeUndefinedResult, "only a number above zero has a logarithm")
	}
	if excess, near := nearOne(x); near {
		return fromFloat(math.Log1p(excess))
	}
	return inFloat(math.Log)(x)
}

func log(args []number) (number, error) {
	natural, err := ln(args[0])
	if err != nil || len(args) == 1 {
		return natural, err
	}
	base, err := ln(args[1])
	if err != nil {
		return number{}, err
	}
	return divide(natural, base)
}

func pi() number {
	r, _ := new(big.Rat).SetString("3.14159265358979323846264338327950288419716939937510582097494459")
	return number{r, true}
}

// sin removes whole half turns as fractions first, so that sin(pi) is 0 and a large angle keeps its digits.
func sin(x number) (number, error) {
	if x.abs().Cmp(big.NewRat(1e18, 1)) > 0 {
		return number{}, fail.With(CodeOutOfRange, "an angle must be at most 1e18 in size")
	}
	turns := new(big.Rat).Quo(x.Rat, pi().Rat)
	whole := floor(number{Rat: new(big.Rat).Add(turns, big.NewRat(1, 2))})
	rest := turns.Sub(turns, whole.Rat)
	result, err := inFloat(math.Sin)(number{Rat: rest.Mul(rest, pi().Rat)})
	if err == nil && whole.Num().Bit(0) == 1 {
		result = result.negated()
	}
	return result, err
}

func cos(x number) (number, error) {
	quarterTurn := new(big.Rat).Mul(pi().Rat, big.NewRat(1, 2))
	return sin(number{Rat: quarterTurn.Add(quarterTurn, x.Rat)})
}

func tan(x number) (number, error) {
	rise, err := sin(x)
	if err != nil {
		return number{}, err
	}
	run, err := cos(x)
	if err != nil {
		return number{}, err
	}
	if run.Sign() == 0 {
		return number{}, fail.With(CodeUndefinedResult, "a right angle has no tangent")
	}
	return divide(rise, run)
}

func atan2(y, x number) (number, error) {
	run, err := x.float()
	if err != nil {
		return number{}, err
	}
	return inFloat(func(rise float64) float64 { return math.Atan2(rise, run) })(y)
}
