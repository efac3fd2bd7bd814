package calculator

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

const maxDepth = 200

var (
	numberToken = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?`)
	nameToken   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*`)
	typeset     = strings.NewReplacer("×", "*", "·", "*", "÷", "/", "−", "-", "π", "pi", "**", "^")
)

// A parser evaluates as it reads, by this grammar:
//
//	sum     = product { ("+" | "-") product }
//	product = signed { ("*" | "/" | "%") signed }
//	signed  = ("+" | "-") signed | operand ["!"] ["^" signed]
//	operand = number | constant | name "(" sum { "," sum } ")" | "(" sum ")"
type parser struct {
	ctx   context.Context
	rest  string
	depth int
}

func evaluate(ctx context.Context, expression string) (number, error) {
	p := &parser{ctx: ctx, rest: typeset.Replace(expression)}
	value, err := p.sum()
	if err == nil && p.peek() != "" {
		err = p.expected("an operator")
	}
	return value, err
}

// peek skips spaces and returns the next character, or "" at the end.
func (p *parser) peek() string {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	_, size := utf8.DecodeRuneInString(p.rest)
	return p.rest[:size]
}

func (p *parser) take(symbol string) bool {
	if p.peek() != symbol {
		return false
	}
	p.rest = p.rest[len(symbol):]
	return true
}

func (p *parser) expected(what string) error {
	where := fmt.Sprintf("at %.20q", p.rest)
	switch p.peek() {
	case "":
		where = "at the end"
	case ",":
		where += "; write numbers with a decimal point and no thousands separators"
	}
	return fail.With(CodeInvalidExpression, "expected %s %s", what, where)
}

func (p *parser) sum() (number, error) {
	return p.chain(p.product, map[string]operator{"+": add, "-": subtract})
}

func (p *parser) product() (number, error) {
	return p.chain(p.signed, map[string]operator{"*": multiply, "/": divide, "%": remainder})
}

type operator func(x, y number) (number, error)

// chain reads operands joined by operators of one precedence, from left to right.
func (p *parser) chain(operand func() (number, error), operators map[string]operator) (number, error) {
	left, err := operand()
	for err == nil {
		symbol := p.peek()
		apply, ok := operators[symbol]
		if !ok {
			break
		}
		p.take(symbol)
		var right number
		if right, err = operand(); err == nil {
			left, err = apply(left, right)
		}
	}
	return left, err
}

func (p *parser) signed() (number, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		return number{}, fail.With(CodeInvalidExpression, "the expression is nested more than %d deep", maxDepth)
	}
	if err := p.ctx.Err(); err != nil {
		return number{}, err
	}
	if p.take("+") {
		return p.signed()
	}
	if p.take("-") {
		value, err := p.signed()
		if err != nil {
			return number{}, err
		}
		return value.negated(), nil
	}
	value, err := p.operand()
	if err == nil && p.atPercentage() {
		err = fail.With(CodeInvalidExpression, "%% is the remainder; write a percentage as 15/100")
	}
	if err == nil && p.take("!") {
		value, err = factorial(value)
	}
	if err != nil || !p.take("^") {
		return value, err
	}
	exponent, err := p.signed()
	if err != nil {
		return number{}, err
	}
	return power(value, exponent)
}

// atPercentage catches "10% - 5", which would otherwise be read as the remainder of 10 and -5.
func (p *parser) atPercentage() bool {
	after, ok := strings.CutPrefix(p.rest, "%")
	after = strings.TrimSpace(after)
	return ok && (after == "" || strings.ContainsAny(after[:1], "+-*/)") || strings.HasPrefix(after, "of"))
}

func (p *parser) operand() (number, error) {
	if p.take("(") {
		value, err := p.sum()
		if err == nil && !p.take(")") {
			err = p.expected(`an operator or ")"`)
		}
		return value, err
	}
	if match := numberToken.FindStringSubmatch(p.rest); match != nil {
		p.rest = p.rest[len(match[0]):]
		return literal(match[0], match[1])
	}
	name := nameToken.FindString(p.rest)
	p.rest = p.rest[len(name):]
	switch name = strings.ToLower(name); name {
	case "":
		return number{}, p.expected("a number")
	case "pi":
		return pi(), nil
	case "e":
		return fromFloat(math.E)
	}
	return p.call(name)
}

func literal(text, exponent string) (number, error) {
	// Reading 1e999999 would take long, only to find it too large.
	if size, _ := strconv.ParseFloat(exponent, 64); math.Abs(size) > maxMagnitude {
		return number{}, outOfRange()
	}
	value, _ := new(big.Rat).SetString(text)
	return bounded(value, false)
}

func (p *parser) call(name string) (number, error) {
	f, ok := lookUp(name)
	if !ok {
		return number{}, fail.With(CodeInvalidExpression, "%.40q is not a function or constant; the tool's description lists them", name)
	}
	if !p.take("(") {
		return number{}, p.expected(`"(" after ` + name)
	}
	var args []number
	for len(args) == 0 || p.take(",") {
		arg, err := p.sum()
		if err != nil {
			return number{}, err
		}
		args = append(args, arg)
	}
	if !p.take(")") {
		return number{}, p.expected(`an operator or ")"`)
	}
	if len(args) < f.least || len(args) > f.most {
		return number{}, fail.With(CodeInvalidExpression, "%s cannot take %d arguments", name, len(args))
	}
	return f.apply(args)
}
