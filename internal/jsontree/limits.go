package jsontree

// The limits on a call's arguments, which keep the work on them in proportion to their size.
const (
	MaxDepth    = 64
	MaxDigits   = 1000
	MaxExponent = 400
)

// LimitError names the limit that some arguments went past.
type LimitError string

// The limits that can be passed.
const (
	ErrDepth    LimitError = "the arguments are nested more than 64 levels deep"
	ErrDigits   LimitError = "a number has more than 1000 digits"
	ErrExponent LimitError = "a number has an exponent beyond 400"
)

func (e LimitError) Error() string { return string(e) }

// CheckNumber holds a JSON number to the limits.
func CheckNumber[T string | []byte](text T) error {
	digits := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == 'e' || c == 'E':
			return checkExponent(text[i+1:])
		case c >= '0':
			if digits++; digits > MaxDigits {
				return ErrDigits
			}
		}
	}
	return nil
}

func checkExponent[T string | []byte](text T) error {
	exponent := 0
	for i := range len(text) {
		if c := text[i]; c >= '0' {
			exponent = exponent*10 + int(c-'0')
		}
		if exponent > MaxExponent || i > MaxDigits {
			return ErrExponent
		}
	}
	return nil
}
