package calculator

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

// These limits bound the cost of one operation.
const (
	maxMagnitude = 4096 // bits: values on the way to a result stay within about 1e±1233
	maxExactBits = 8192 // a longer fraction is rounded to roundedBits
	roundedBits  = 256
	maxDecimals  = 60 // a result with more is rounded

	trustedDigits  = 15 // of a value that passed through float64
	smallestNormal = 0x1p-1022
)

// A number is a fraction that remembers whether it was ever rounded. It is never modified.
type number struct {
	*big.Rat
	rounded bool
}

func integer(n int64) number { return number{Rat: big.NewRat(n, 1)} }

func outOfRange() error {
	return fail.With(CodeOutOfRange, "a value is too large, or too close to zero: results must lie between 1e-307 and 1e308 in size")
}

func divisionByZero() error { return fail.With(CodeDivisionByZero, "division by zero") }

// bounded makes a number of r within the limits above.
func bounded(r *big.Rat, rounded bool) (number, error) {
	above, below := r.Num().BitLen(), r.Denom().BitLen()
	if max(above-below, below-above) > maxMagnitude {
		return number{}, outOfRange()
	}
	if above+below > maxExactBits {
		r, _ = new(big.Float).SetPrec(roundedBits).SetRat(r).Rat(nil)
		rounded = true
	}
	return number{r, rounded}, nil
}

func fromFloat(f float64) (number, error) {
	switch {
	case math.IsNaN(f):
		return number{}, fail.With(CodeUndefinedResult, "the result is not a real number")
	case math.IsInf(f, 0), f != 0 && math.Abs(f) < smallestNormal:
		return number{}, outOfRange()
	}
	return number{new(big.Rat).SetFloat64(f), true}, nil
}

func (x number) float() (float64, error) {
	f, _ := x.Float64()
	if math.IsInf(f, 0) || x.Sign() != 0 && math.Abs(f) < smallestNormal {
		return 0, outOfRange()
	}
	return f, nil
}

// settled drops the digits of a rounded number that are noise. Without it, a step function
// would turn that noise into a whole unit: floor(log10(1000)) would be 2.
func (x number) settled() number {
	if !x.rounded {
		return x
	}
	r, _ := new(big.Rat).SetString(new(big.Float).SetRat(x.Rat).Text('e', trustedDigits-1))
	return number{r, true}
}

func (x number) result() (Result, error) {
	f, err := x.float()
	if err != nil {
		return Result{}, err
	}
	if x.rounded {
		return Result{Result: json.Number(strconv.FormatFloat(f, 'g', trustedDigits, 64))}, nil
	}
	if decimals, ends := x.FloatPrec(); ends && decimals <= maxDecimals {
		return Result{Result: json.Number(x.FloatString(decimals)), Exact: true}, nil
	}
	text, err := json.Marshal(f)
	return Result{Result: json.Number(text)}, err
}

func (x number) negated() number { return number{new(big.Rat).Neg(x.Rat), x.rounded} }

func (x number) abs() number { return number{new(big.Rat).Abs(x.Rat), x.rounded} }

func add(x, y number) (number, error) {
	return bounded(new(big.Rat).Add(x.Rat, y.Rat), x.rounded || y.rounded)
}

func subtract(x, y number) (number, error) { return add(x, y.negated()) }

func multiply(x, y number) (number, error) {
	return bounded(new(big.Rat).Mul(x.Rat, y.Rat), x.rounded || y.rounded)
}

func divide(x, y number) (number, error) {
	if y.Sign() == 0 {
		return number{}, divisionByZero()
	}
	return bounded(new(big.Rat).Quo(x.Rat, y.Rat), x.rounded || y.rounded)
}

// remainder has the sign of x.
func remainder(x, y number) (number, error) {
	quotient, err := divide(x, y)
	if err != nil {
		return number{}, err
	}
	if quotient = quotient.settled(); quotient.rounded && quotient.IsInt() {
		if quotient.abs().Cmp(big.NewRat(1e14, 1)) > 0 {
			return number{}, fail.With(CodeOutOfRange, "the dividend was rounded, and is too large for its remainder to be known")
		}
		return number{new(big.Rat), true}, nil
	}
	whole, err := multiply(trunc(quotient), y)
	if err != nil {
		return number{}, err
	}
	return subtract(x, whole)
}

func floor(x number) number {
	x = x.settled()
	return number{new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())), x.rounded}
}

func ceil(x number) number { return floor(x.negated()).negated() }

func trunc(x number) number {
	if x.Sign() < 0 {
		return ceil(x)
	}
	return floor(x)
}

func power(x, y number) (number, error) {
	if x.Sign() == 0 && y.Sign() < 0 {
		return number{}, divisionByZero()
	}
	if !y.IsInt() || y.Num().BitLen() > 64 {
		return floatPower(x, y)
	}
	result, exponent := number{big.NewRat(1, 1), y.rounded}, y.abs().Num()
	for bit := exponent.BitLen() - 1; bit >= 0; bit-- {
		var err error
		if result, err = multiply(result, result); err == nil && exponent.Bit(bit) == 1 {
			result, err = multiply(result, x)
		}
		if err != nil {
			return number{}, err
		}
	}
	if y.Sign() < 0 {
		return divide(integer(1), result)
	}
	return result, nil
}

// floatPower works through the logarithm where x is too close to 1 for a float64 to hold the difference.
func floatPower(x, y number) (number, error) {
	if x.Sign() < 0 {
		if y.rounded || y.Denom().Bit(0) == 0 {
			return fromFloat(math.NaN())
		}
		result, err := floatPower(x.abs(), y)
		if err == nil && y.Num().Bit(0) == 1 {
			result = result.negated()
		}
		return result, err
	}
	base, err := x.float()
	if err != nil {
		return number{}, err
	}
	exponent, err := y.float()
	if err != nil {
		return number{}, err
	}
	result := math.Pow(base, exponent)
	if excess, near := nearOne(x); near {
		result = math.Exp(exponent * math.Log1p(excess))
	}
	if result == 0 && base != 0 {
		return number{}, outOfRange()
	}
	return fromFloat(result)
}

func nearOne(x number) (excess float64, near bool) {
	excess, _ = new(big.Rat).Sub(x.Rat, big.NewRat(1, 1)).Float64()
	return excess, math.Abs(excess) < 0.1
}
