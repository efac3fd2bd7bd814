package tag

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Param is a parsed param tag.
type Param struct {
	Type        string // empty if the tag names none
	Lists       int    // the number of [] after Type
	Description string
}

// ParseParam reads "type: description". Other text before a colon belongs to the description.
func ParseParam(text string) Param {
	head, description, found := strings.Cut(text, ":")
	p := Param{Type: strings.TrimSpace(head), Description: strings.TrimSpace(description)}
	for strings.HasSuffix(p.Type, "[]") {
		p.Type = strings.TrimSuffix(p.Type, "[]")
		p.Lists++
	}
	switch p.Type {
	case "string", "number", "integer", "boolean", "object", "array", "any":
		if found {
			return p
		}
	}
	return Param{Description: strings.TrimSpace(text)}
}

// SaysOptional reports whether a description opens with the word "Optional".
func SaysOptional(description string) bool {
	rest, ok := strings.CutPrefix(description, "Optional")
	return ok && (rest == "" || !unicode.IsLetter(rune(rest[0])))
}

// SaysRequired reports whether a description opens with "Required -".
func SaysRequired(description string) bool { return strings.HasPrefix(description, "Required -") }

// JSON is a parsed json tag.
type JSON struct {
	Name              string
	Skip, Omit, Quote bool // "-"; omitempty or omitzero; string
}

// ParseJSON reads a json tag as encoding/json does. It refuses what that package would ignore but its successor,
// which encodes results, would obey.
func ParseJSON(text string, embedded bool) (JSON, error) {
	if text == "-" {
		return JSON{Skip: true}, nil
	}
	name, options, _ := strings.Cut(text, ",")
	j := JSON{Name: name}
	if strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	}) {
		return j, fmt.Errorf("encoding/json does not take the name %q; use letters, digits and plain punctuation", name)
	}
	for option := range strings.SplitSeq(options, ",") {
		switch {
		case option == "omitempty" || option == "omitzero":
			j.Omit = true
		case option == "string":
			j.Quote = true
		case (option == "inline" || option == "embed") && embedded && name == "":
		case option == "inline" || option == "embed" || option == "unknown" || strings.HasPrefix(option, "format:"):
			return j, fmt.Errorf("encoding/json does not read the option %q; remove it", option)
		case IsSlip(option, "omitempty") || IsSlip(option, "omitzero"):
			return j, fmt.Errorf("unknown json option %q; write omitempty or omitzero, with no space", option)
		}
	}
	return j, nil
}

// Rule is one validate rule, such as min=2.
type Rule struct {
	Name, Param string // Param is as written, with 0x2C for a comma
}

func (r Rule) String() string {
	if r.Param == "" {
		return r.Name
	}
	return r.Name + "=" + r.Param
}

// Text returns the parameter with its escapes undone.
func (r Rule) Text() string {
	return strings.ReplaceAll(strings.ReplaceAll(r.Param, "0x2C", ","), "0x7C", "|")
}

var word = regexp.MustCompile(`'[^']*'|\S+`)

// Words splits the parameter as validator does: at spaces, but not inside single quotes, which it drops.
func (r Rule) Words() []string {
	words := word.FindAllString(r.Text(), -1)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "'", "")
	}
	return words
}

// ParseRules reads a validate tag. Each element holds the alternatives that "|" joins.
func ParseRules(text string) ([][]Rule, error) {
	if text == "" || text == "-" {
		return nil, nil
	}
	var rules [][]Rule
	for part := range strings.SplitSeq(text, ",") {
		var alternatives []Rule
		for one := range strings.SplitSeq(part, "|") {
			name, param, _ := strings.Cut(one, "=")
			if name == "" || strings.Contains(name, " ") {
				return nil, errors.New("the validate tag does not parse; write rule=value, with commas and no spaces between rules")
			}
			alternatives = append(alternatives, Rule{name, param})
		}
		rules = append(rules, alternatives)
	}
	return rules, nil
}
