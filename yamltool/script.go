package yamltool

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	interpreter = regexp.MustCompile(`^((ba|da|z|k|a|fi|t?c)?sh|python[\d.]*|py|node|bun|perl|ruby|php|lua|osascript|rscript)$`)
	scriptFlag  = regexp.MustCompile(`^(-[A-Za-z]{0,3}[ceE]|-[pr]|--eval|--print|--command)$`)
	shellFlag   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	plainWord   = regexp.MustCompile(`^[\w/.][\w@+:,./-]*$`)
	// Windows shells read everything after their flag as one script.
	windowsScript = regexp.MustCompile(`(?i)(^|[\\/\x00])((cmd(\.exe)?\x00(.*\x00)?/[ck]|(powershell|pwsh)(\.exe)?\x00(.*\x00)?-c(ommand)?)(\x00|$))`)
)

// checkScript looks for text from a model inside a script, as in sh -c 'echo {x}', where it would be code. It reports
// whether t is such a script for a Unix shell, where a plain word is safe, and refuses any other. A script that is one
// placeholder and nothing else is plainly meant.
func (r *reader) checkScript(t template, earlier []string, line int) (isShell bool) {
	i := slices.IndexFunc(t, func(p part) bool { return p.in.isFreeText() })
	if i < 0 {
		return false
	}
	const fix = `set env: {VALUE: '{%[1]s}'} and read "$VALUE" in the script`
	isScript, isShell := followsScriptFlag(earlier)
	switch isScript = isScript && t.whole() == nil; {
	case isScript && !isShell || windowsScript.MatchString(strings.Join(earlier, "\x00")):
		r.fail(line, "{%s} is inside a script, where its value would run as code; "+fix, t[i].in.name)
	case isScript:
		r.warn(line, "{%s} is inside a script, so a call may give it only a plain word; for any text, "+fix, t[i].in.name)
		for _, p := range t {
			if p.in != nil {
				p.in.required = true // a gap would change what the script does
			}
		}
		return true
	}
	return false
}

func (in *input) isFreeText() bool {
	kind := in.kind()
	return in.isFree() && kind != "number" && kind != "integer" && kind != "boolean"
}

func followsScriptFlag(words []string) (follows, isShell bool) {
	flag := words[len(words)-1]
	for _, word := range slices.Backward(words[:len(words)-1]) {
		name := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
		switch {
		case interpreter.MatchString(name) && strings.HasSuffix(name, "sh"):
			return shellFlag.MatchString(flag), true
		case interpreter.MatchString(name):
			return scriptFlag.MatchString(flag), false
		case strings.Contains(word, ".") && !strings.HasPrefix(word, "-"):
			return false, false // a script file, whose own flags these are
		}
	}
	return false, false
}

func escapeScript(in *input, text string) (string, error) {
	if in.isFreeText() && !plainWord.MatchString(text) {
		return "", in.refuse("goes in a shell's script, so it must be one plain word or path, with no spaces, quotes or leading dash")
	}
	return escapeArgument(in, text)
}

// isUnsafeBatch reports arguments that Windows would read as code: it runs a batch file, such as npm's, with a shell.
func isUnsafeBatch(program string, args []string) bool {
	ext := strings.ToLower(path.Ext(program))
	return (ext == ".bat" || ext == ".cmd") && strings.ContainsAny(strings.Join(args, ""), "\"%!&|<>^\r\n")
}
