package yamltool

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

// argument is one entry of args: a word, or a group of words that are passed or dropped together.
type argument struct {
	words       []template
	scripts     []int  // the words that a shell will read
	endsOptions bool   // it is a literal --
	afterOption *input // its first placeholder, if it may be the value of the option before it
}

func (r *reader) arguments(n *yamldoc.Node, program string) []argument {
	var args []argument
	var option string // the entry before, if that is one
	pastOptions := false
	earlier := []string{program}
	for _, item := range r.list(n, "args") {
		arg := argument{endsOptions: item.Text == "--"}
		for i, word := range oneOrMore(item) {
			text := r.text(word, "each argument")
			t := r.parseTemplate(text, word.Line, true)
			if r.checkScript(t, earlier, word.Line) {
				arg.scripts = append(arg.scripts, i)
			}
			arg.words, earlier = append(arg.words, t), append(earlier, text)
		}
		if option != "" && item.Kind == yamldoc.String && !strings.HasPrefix(item.Text, "-") {
			if i := slices.IndexFunc(arg.words[0], func(p part) bool { return p.in != nil }); i >= 0 {
				arg.afterOption = arg.words[0][i].in
			}
		}
		if in := arg.afterOption; in != nil && len(in.name) > 1 && naming.Fold(in.name) == naming.Fold(option) && arg.scripts == nil {
			// In --limit {limit}, the option is the value's key, and goes when the value does.
			last := &args[len(args)-1]
			last.words = append(last.words, arg.words...)
		} else {
			args = append(args, arg)
		}
		option, pastOptions = "", pastOptions || arg.endsOptions
		if !pastOptions && optionWord.MatchString(item.Text) {
			option = item.Text
		}
		if len(earlier) > maxInputs {
			r.fail(n.Line, "a command may have %d arguments; remove some", maxInputs)
			break
		}
	}
	return args
}

var optionWord = regexp.MustCompile(`^-[^={]+$`)

func escapeArgument(in *input, text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", in.refuse("goes to a command, so it cannot hold a NUL character")
	}
	return text, nil
}

func renderArguments(args []argument, v *values) ([]string, error) {
	var argv []string
	var orphaned *input // a missing value whose option was passed all the same
	pastOptions := false
	for _, arg := range args {
		words, err := arg.render(v, pastOptions)
		switch {
		case err != nil:
			return nil, err
		case len(words) == 0:
			orphaned = cmp.Or(arg.afterOption, orphaned)
			continue
		case orphaned != nil && !strings.HasPrefix(words[0], "-"):
			return nil, orphaned.refuse("must be given, or the option before it would take the next argument as its value")
		}
		// An orphaned option may take the -- as its value, and options would then go on.
		pastOptions = pastOptions || arg.endsOptions && orphaned == nil
		argv, orphaned = append(argv, words...), nil
	}
	return argv, nil
}

// render returns no words if a value is missing.
func (a argument) render(v *values, pastOptions bool) ([]string, error) {
	if slices.ContainsFunc(a.words, func(t template) bool { return t.isMissing(v) }) {
		return nil, nil
	}
	var words []string
	for i, t := range a.words {
		escape := escapeArgument
		if slices.Contains(a.scripts, i) {
			escape = escapeScript
		}
		texts, err := t.renderEach(v, escape)
		if err != nil || len(texts) == 0 { // an exploded list may have no items
			return nil, err
		}
		if in := t.leader(v); in.isFree() && !in.allowDash && !pastOptions &&
			slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, "-") }) {
			return nil, in.refuse(`must not make a command's argument start with "-", which would be read as an option`)
		}
		words = append(words, texts...)
	}
	return words, nil
}

// leader returns the input that decides how a word starts, or nil if the file does. An empty value leads, since it
// would bare the dash of {name}-suffix.
func (t template) leader(v *values) *input {
	for _, p := range t {
		if p.in == nil || p.in.isFree() || v.slots[p.in.slot] != nil && asText(v.slots[p.in.slot]) != "" {
			return p.in
		}
	}
	return nil
}
