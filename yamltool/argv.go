package yamltool

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tooltag/tooltag/internal/yamldoc"
)

// argument is one entry of args: a word, or a group of words that are passed or dropped together.
type argument struct {
	words       []template
	pastOptions bool // it follows a literal --
}

func (r *reader) arguments(n *yamldoc.Node, program string) []argument {
	var args []argument
	pastOptions := false
	earlier := []string{program}
	for _, item := range r.list(n, "args") {
		arg := argument{pastOptions: pastOptions}
		for _, word := range oneOrMore(item) {
			text := r.text(word, "each argument")
			t := r.parseTemplate(text, word.Line, true)
			r.checkScript(t, earlier, word.Line)
			arg.words, earlier = append(arg.words, t), append(earlier, text)
			pastOptions = pastOptions || text == "--" && item.Kind != yamldoc.List
		}
		if args = append(args, arg); len(earlier) > maxInputs {
			r.fail(n.Line, "a command may have %d arguments; remove some", maxInputs)
			break
		}
	}
	return args
}

var (
	interpreter = regexp.MustCompile(`^((ba|da|z|k|a|fi|t?c)?sh|python[\d.]*|py|node|bun|perl|ruby|php|lua|osascript|rscript)$`)
	scriptFlag  = regexp.MustCompile(`^(-[A-Za-z]{0,3}[ceE]|-[pr]|--eval|--print|--command)$`)
	shellFlag   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// Windows shells read everything after their flag as one script.
	windowsScript = regexp.MustCompile(`(?i)(^|[\\/\x00])((cmd(\.exe)?\x00(.*\x00)?/[ck]|(powershell|pwsh)(\.exe)?\x00(.*\x00)?-c(ommand)?)(\x00|$))`)
)

// checkScript refuses text from a model inside a script, as in sh -c 'echo {x}', where it would be code. A script
// that is one placeholder and nothing else is plainly meant.
func (r *reader) checkScript(t template, earlier []string, line int) {
	i := slices.IndexFunc(t, func(p part) bool {
		kind := p.in.kind()
		return p.in.isFree() && kind != "number" && kind != "integer" && kind != "boolean"
	})
	if i < 0 {
		return
	}
	if t.whole() == nil && followsScriptFlag(earlier) || windowsScript.MatchString(strings.Join(earlier, "\x00")) {
		r.fail(line, `{%s} is inside a script, where its value would run as code; set env: {VALUE: '{%[1]s}'} and read "$VALUE" in the script`, t[i].in.name)
	}
}

func followsScriptFlag(words []string) bool {
	flag := words[len(words)-1]
	for _, word := range slices.Backward(words[:len(words)-1]) {
		name := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
		switch {
		case interpreter.MatchString(name) && strings.HasSuffix(name, "sh"):
			return shellFlag.MatchString(flag)
		case interpreter.MatchString(name):
			return scriptFlag.MatchString(flag)
		case strings.Contains(word, ".") && !strings.HasPrefix(word, "-"):
			return false // a script file, whose own flags these are
		}
	}
	return false
}

func escapeArgument(in *input, text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", in.refuse("goes to a command, so it cannot hold a NUL character")
	}
	return text, nil
}

// isUnsafeBatch reports arguments that Windows would read as code: it runs a batch file, such as npm's, with a shell.
func isUnsafeBatch(program string, args []string) bool {
	ext := strings.ToLower(path.Ext(program))
	return (ext == ".bat" || ext == ".cmd") && strings.ContainsAny(strings.Join(args, ""), "\"%!&|<>^\r\n")
}

func renderArguments(args []argument, v *values) ([]string, error) {
	var argv []string
	var orphaned *input // a missing value whose option was passed all the same
	for i, arg := range args {
		if missing := slices.IndexFunc(arg.words, func(t template) bool { return t.isMissing(v) }); missing >= 0 {
			if in := arg.words[0].whole(); in != nil && len(arg.words) == 1 && i > 0 && !arg.pastOptions && args[i-1].isOption() {
				orphaned = in
			}
			continue
		}
		words, err := arg.render(v)
		if err != nil {
			return nil, err
		}
		if orphaned != nil && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
			return nil, orphaned.refuse("must be given, or the option before it would take the next argument as its value")
		}
		argv, orphaned = append(argv, words...), nil
	}
	return argv, nil
}

func (a argument) isOption() bool {
	if len(a.words) != 1 || len(a.words[0]) != 1 {
		return false
	}
	text := a.words[0][0].text
	return strings.HasPrefix(text, "-") && !strings.Contains(text, "=")
}

func (a argument) render(v *values) ([]string, error) {
	var words []string
	for _, t := range a.words {
		texts, err := t.renderEach(v, escapeArgument)
		if err != nil {
			return nil, err
		}
		if len(texts) == 0 { // an exploded list with no items
			return nil, nil
		}
		if in := t.leader(v); in.isFree() && !in.allowDash && !a.pastOptions &&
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
