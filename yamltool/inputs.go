package yamltool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/redact"
)

// source is where an input's value comes from. It is fixed at loading, so an argument cannot stand in for a secret.
type source uint8

const (
	fromArgument source = iota
	fromEnvironment
	fromEncoding
)

// input is whatever a placeholder can name.
type input struct {
	name      string
	slot      int // in values
	source    source
	secret    bool
	mediaType string // of what an encoding makes

	// Of a declared parameter.
	line               int
	schema             *jsontree.Value
	required, used     bool
	credential         bool            // its environment variable, once set, takes its place
	fallback           *jsontree.Value // a credential's default, which the schema does not show
	explode, allowDash bool
	allowSlash         *bool
}

// kind returns a parameter's type, and "" for anything else.
func (in *input) kind() string {
	if in == nil {
		return ""
	}
	return in.schema.Get("type").Str()
}

// isFree reports whether a model can give the input any text at all.
func (in *input) isFree() bool {
	if in == nil || in.source == fromEnvironment {
		return false
	}
	return in.schema.Get("enum") == nil
}

// refuse is the error for a value that cannot go where the file puts it.
func (in *input) refuse(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if in.source == fromEnvironment {
		return &tooltag.ToolError{Code: tooltag.CodeAuthFailed, Message: "the environment variable " + in.name + " " + message}
	}
	return &tooltag.ToolError{
		Code:    tooltag.CodeValidationFailed,
		Message: in.name + " " + message,
		Issues:  []tooltag.Issue{{Path: jsontree.Pointer("", in.name), Message: message}},
	}
}

// inputs are those of one tool.
type inputs struct {
	all     []*input
	byName  map[string]*input
	encoded map[string]*input // targets of encodings, which hide parameters of the same name
	public  []string          // environment variables that hold no secret
	unsure  bool              // the parameters did not read, so an unknown placeholder is no further fault
}

func (s *inputs) declare(in *input) *input {
	in.slot = len(s.all)
	s.all, s.byName[in.name] = append(s.all, in), in
	return in
}

var (
	secretName = regexp.MustCompile(`(?i)(token|key|secret|password|credentials?|auth|authorization|bearer)($|[_.\d-]|(?-i:[A-Z][a-z]))`)
	// sensitiveName is wider, as it only decides what is masked.
	sensitiveName = regexp.MustCompile(`(?i)token|key|secret|pass|pw|cred|auth|bearer|cookie|session|sig|salt|private|code|pin|otp|pat($|_)`)
	upperName     = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

// lookup reads a placeholder's variable, first under Matimo's prefix.
func (o *Options) lookup(name string) string {
	if value := o.variable("MATIMO_" + name); value != "" {
		return value
	}
	return o.variable(name)
}

// variable drops the line end that a secret read from a file tends to have.
func (o *Options) variable(name string) string { return strings.TrimSpace(o.Getenv(name)) }

// values are the inputs of one call.
type values struct {
	slots   []*jsontree.Value // nil where there is none
	secrets redact.Secrets
	dryRun  bool
	unset   []string // in a dry run
}

func (s *inputs) bind(call tooltag.Call, opts *Options) (*values, error) {
	args, err := jsontree.Parse(call.Arguments)
	if err != nil {
		return nil, fmt.Errorf("reading the arguments: %w", err)
	}
	v := &values{slots: make([]*jsontree.Value, len(s.all)), dryRun: opts.DryRun}
	for _, m := range args.Members {
		if in := s.byName[m.Key]; in != nil && in.source == fromArgument && m.Value.Kind != jsontree.Null {
			if in.kind() == "integer" {
				m.Value.Text = asText(m.Value) // servers refuse 3.0 for an integer
			}
			if v.slots[in.slot] = m.Value; in.secret {
				v.slots[in.slot] = jsontree.NewString(v.hide(asText(m.Value)))
			}
		}
	}
	for _, in := range s.all {
		if in.fallback != nil && v.slots[in.slot] == nil {
			v.slots[in.slot] = jsontree.NewString(v.hide(asText(in.fallback)))
		}
		if in.source != fromEnvironment && (!in.credential || opts.lookup(in.name) == "") {
			continue
		}
		text, err := v.require(in.name, opts.lookup(in.name))
		if err != nil {
			return nil, err
		}
		if in.credential || in.secret && !isSetting(in.name, text) {
			text = v.hide(text)
		}
		v.slots[in.slot] = jsontree.NewString(text)
	}
	return v, nil
}

// isSetting spots a variable such as API_VERSION=2, whose masking would rewrite every 2 in a reply.
func isSetting(name, value string) bool {
	return len(value) < redact.MinEmbedded && !sensitiveName.MatchString(name)
}

// require checks that a variable is set. A dry run notes that it is not, and goes on.
func (v *values) require(name, text string) (string, error) {
	switch {
	case text != "":
		return text, nil
	case !v.dryRun:
		return "", &tooltag.ToolError{Code: tooltag.CodeAuthFailed, Message: "the environment variable " + name + " is not set"}
	case !slices.Contains(v.unset, name):
		v.unset = append(v.unset, name)
	}
	return redact.Mask, nil
}

// hide keeps a secret out of results. A dry run never handles the real one.
func (v *values) hide(secret string) string {
	if v.dryRun {
		return redact.Mask
	}
	v.secrets.Add(secret)
	if scheme, token, ok := strings.Cut(secret, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		v.secrets.Add(token)
	}
	return secret
}

// asText spells a value inside text: a list with commas, an object as JSON, a whole number in plain digits.
func asText(v *jsontree.Value) string {
	switch v.Kind {
	case jsontree.Object:
		return v.String()
	case jsontree.Array:
		texts := make([]string, len(v.Items))
		for i, item := range v.Items {
			texts[i] = asText(item)
		}
		return strings.Join(texts, ",")
	case jsontree.Number:
		if d := jsontree.ParseDecimal(v.Text); d.IsInteger() {
			return d.Integer()
		}
	}
	return v.Text
}
