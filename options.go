package tooltag

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tooltag/tooltag/internal/shape"
)

// Option configures a registry, a service or one tool, according to where it is given. Hints, approval conditions,
// rate limits and middleware add up across those scopes; for the rest, the narrower scope wins.
type Option func(*scope)

// scope is the options given in one place. The zero value of a field means that they do not set it.
type scope struct {
	id     string // the same in every process
	home   *state // the registry whose limiter and store serve by default
	single bool   // it holds one tool, which its options must fit
	faults []error

	perTool     []toolOptions
	prefix      *string
	naming      *NameStyle
	description string
	examples    []any
	hints       Hints
	timeout     time.Duration
	rules       map[string]func(any) error
	conditions  []condition
	approver    func(context.Context, Call) (bool, error)
	views       []*viewOption
	limits      []Limit
	limiter     Limiter
	cache       *cacheOptions
	store       Store
	retry       *RetryPolicy
	middleware  []func(Handler) Handler
	exact       bool
	ignore      []string
	zone        *time.Location
	maxArgs     int
	maxOutput   int
	logger      *slog.Logger
}

type toolOptions struct {
	name string
	opts []Option
}

func newScope(opts []Option) *scope {
	s := &scope{}
	for _, opt := range opts {
		if opt != nil {
			opt(s)
		}
	}
	return s
}

// require notes a fault in an option's own arguments unless ok holds, and returns ok.
func (s *scope) require(ok bool, format string, args ...any) bool {
	if !ok {
		s.faults = append(s.faults, fmt.Errorf(format, args...))
	}
	return ok
}

// For applies options to one tool of what Register is given. The name may be written with or without the Prefix.
// An unknown name is a fault.
func For(name string, opts ...Option) Option {
	return func(s *scope) { s.perTool = append(s.perTool, toolOptions{name, opts}) }
}

// Prefix prepends s, as it is given, to each tool's name.
func Prefix(s string) Option { return func(sc *scope) { sc.prefix = &s } }

// NameStyle is how a Go name becomes a tool's name.
type NameStyle int

// The styles, shown on GetUserByID.
const (
	CamelCase NameStyle = iota // getUserByID
	SnakeCase                  // get_user_by_id
	KebabCase                  // get-user-by-id
)

// Naming sets the style of the names that derive from Go names. A name that is given is kept as it is.
func Naming(style NameStyle) Option {
	return func(s *scope) {
		if s.require(style >= CamelCase && style <= KebabCase, "Naming takes CamelCase, SnakeCase or KebabCase") {
			s.naming = &style
		}
	}
}

// Describe replaces one tool's description, for text that is too long for a tag or is not constant.
func Describe(text string) Option { return func(s *scope) { s.description = text } }

// Examples gives one tool example arguments, each in any form that Invoke takes. Register checks them.
func Examples(args ...any) Option {
	return func(s *scope) { s.examples = append(s.examples, args...) }
}

// WithHints adds hints. It cannot take one away.
func WithHints(h Hints) Option { return func(s *scope) { s.hints = s.hints.plus(h) } }

// Timeout bounds each attempt to run a handler. The call returns at the deadline even if the handler ignores
// its context.
func Timeout(d time.Duration) Option {
	return func(s *scope) {
		if s.require(d > 0, "Timeout takes a positive duration, not %s", d) {
			s.timeout = d
		}
	}
}

// Rule supplies a custom rule for validate tags. The check gets the field's value, less any pointer or Nullable,
// and the model reads its error.
func Rule(name string, check func(value any) error) Option {
	return func(s *scope) {
		if s.rules == nil {
			s.rules = map[string]func(any) error{}
		}
		s.require(check != nil, "Rule %q has no function", name)
		s.require(!shape.IsBuiltIn(name), "Rule %q cannot be redefined; choose another name", name)
		s.rules[name] = check
	}
}

// Handler answers a call.
type Handler func(context.Context, Call) ToolResult

// Use adds middleware, the first and the widest outermost. It sees the tool's registered name and the arguments as
// they were sent. A registry's middleware sees calls to unknown tools too.
func Use(middleware func(next Handler) Handler) Option {
	return func(s *scope) {
		if s.require(middleware != nil, "Use has no function") {
			s.middleware = append(s.middleware, middleware)
		}
	}
}

// ExactArguments turns repair off, and gives a run-time schema's objects their standard meaning, in which unlisted
// keys are allowed.
func ExactArguments() Option { return func(s *scope) { s.exact = true } }

// IgnoreKeys drops these keys wherever they would be refused as unknown.
func IgnoreKeys(keys ...string) Option {
	return func(s *scope) { s.ignore = append(s.ignore, keys...) }
}

// TimeZone reads a date or a time that names no zone in loc. Without it, such a time is refused.
func TimeZone(loc *time.Location) Option {
	return func(s *scope) {
		s.require(loc != nil, "TimeZone has no location")
		s.zone = loc
	}
}

// MaxArgumentBytes sets the size past which a call is refused unread. The default is 8 MiB.
func MaxArgumentBytes(n int) Option {
	return func(s *scope) {
		s.require(n > 0, "MaxArgumentBytes takes a positive size, not %d", n)
		s.maxArgs = n
	}
}

// MaxOutputBytes sets the most text that the model reads of one result. The default is 100 KiB.
func MaxOutputBytes(n int) Option {
	return func(s *scope) {
		s.require(n > 0, "MaxOutputBytes takes a positive size, not %d", n)
		s.maxOutput = n
	}
}

// Logger gets a debug line for each call, with no argument values, and an error line for each panic.
func Logger(logger *slog.Logger) Option { return func(s *scope) { s.logger = logger } }
