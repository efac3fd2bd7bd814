package jsontree

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is a JSON number, exactly: 0.digits times ten to the power point.
type Decimal struct {
	digits   string // no zero at either end; empty for zero
	point    int
	negative bool
}

// ParseDecimal reads text, which must be a JSON number.
func ParseDecimal(text string) Decimal {
	var d Decimal
	text, d.negative = strings.CutPrefix(text, "-")
	if e := strings.IndexFunc(text, func(c rune) bool { return c > '9' }); e >= 0 {
		exponent, _ := strconv.ParseInt(text[e+1:], 10, 30) // saturates, far past any limit
		text, d.point = text[:e], int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	d.point += len(digits) - len(fraction)
	if d.digits = strings.TrimRight(digits, "0"); d.digits == "" {
		return Decimal{}
	}
	return d
}

// IsInteger reports whether d has no fraction, as 3, 3.0 and 3e2 have none.
func (d Decimal) IsInteger() bool { return d.point >= len(d.digits) }

// IsInteger reports whether the JSON number text has no fraction.
func IsInteger(text string) bool { return IsPlainInteger(text) || ParseDecimal(text).IsInteger() }

// IsPlainInteger reports whether the JSON number text is written with no point and no exponent.
func IsPlainInteger[T string | []byte](text T) bool {
	for i := range len(text) {
		if c := text[i]; c == '.' || c > '9' {
			return false
		}
	}
	return true
}

// Integer spells a whole number in plain digits.
func (d Decimal) Integer() string {
	switch text := d.digits + strings.Repeat("0", d.point-len(d.digits)); {
	case text == "":
		return "0"
	case d.negative:
		return "-" + text
	default:
		return text
	}
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	switch {
	case d.digits == "":
		return 0
	case d.negative:
		return -1
	}
	return 1
}

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Compare(other Decimal) int {
	if d.Sign() != other.Sign() {
		return cmp.Compare(d.Sign(), other.Sign())
	}
	return d.Sign() * cmp.Or(cmp.Compare(d.point, other.point), strings.Compare(d.digits, other.digits))
}

// IsMultipleOf reports whether d is a whole multiple of step, which must not be zero.
func (d Decimal) IsMultipleOf(step Decimal) bool {
	a, okA := new(big.Rat).SetString(string(d.appendCanonical(nil)))
	b, okB := new(big.Rat).SetString(string(step.appendCanonical(nil)))
	return okA && okB && a.Quo(a, b).IsInt()
}

func (d Decimal) appendCanonical(dst []byte) []byte {
	if d.digits == "" {
		return append(dst, '0')
	}
	if d.negative {
		dst = append(dst, '-')
	}
	dst = append(append(dst, d.digits...), 'e')
	return strconv.AppendInt(dst, int64(d.point-len(d.digits)), 10)
}
