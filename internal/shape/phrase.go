package shape

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tooltag/tooltag/internal/tag"
)

// publishRule shows one of validator's rules in the schema, and reports whether that says all of it.
func publishRule(s *Shape, r tag.Rule) bool {
	if s.Kind != String && s.Kind != Text {
		return false
	}
	keyword, value, whole := "format", "", true
	switch r.Name {
	case "email", "uuid", "hostname", "ipv4", "ipv6":
		value = r.Name
	case "url", "uri":
		value = "uri"
	case "http_url", "https_url":
		value, whole = "uri", false
	case "uuid3", "uuid4", "uuid5", "uuid7", "uuid_rfc4122":
		value, whole = "uuid", false
	case "datetime":
		value = map[string]string{time.DateOnly: "date", time.RFC3339: "date-time"}[r.Text()]
	default:
		text := regexp.QuoteMeta(r.Text())
		keyword, whole = "pattern", false
		value = map[string]string{
			"alpha": "^[a-zA-Z]+$", "alphanum": "^[a-zA-Z0-9]+$", "startswith": "^" + text, "endswith": text + "$", "contains": text,
		}[r.Name]
	}
	if value != "" {
		s.publish(keyword, value)
	}
	return whole && value != ""
}

// phrase words a rule for a description and for an error. Keys maps the Go names in it to their JSON keys.
func phrase(alternatives []tag.Rule, s *Shape, keys map[string]string) string {
	var phrases []string
	for _, r := range alternatives {
		text := phraseOne(r, s, keys)
		if text == "" {
			text = "must pass the rule " + r.String()
		} else {
			text += " (" + r.Name + ")"
		}
		phrases = append(phrases, text)
	}
	return strings.Join(phrases, ", or ")
}

func phraseOne(r tag.Rule, s *Shape, keys map[string]string) string {
	switch {
	case isConditional(r.Name):
		return phraseCondition(r, keys)
	case strings.HasPrefix(r.Name, "field"):
		return map[string]string{"fieldcontains": "must contain ", "fieldexcludes": "must not contain "}[r.Name] + keys[r.Text()]
	case isComparison(r.Name):
		return relation(strings.TrimSuffix(strings.TrimSuffix(r.Name, "field"), "cs"), s) + keys[r.Text()]
	case s.Kind == Time && isLimit(r.Name):
		return relation(r.Name, s) + "now"
	case s.Kind == Duration && relation(r.Name, s) != "", r.Name == "ne" && s.Kind != List && s.Kind != Map:
		return relation(r.Name, s) + strconv.Quote(r.Text())
	}
	switch text := strconv.Quote(r.Text()); r.Name {
	case "email":
		return "must be an email address"
	case "url", "uri":
		return "must be a URL with a scheme"
	case "http_url":
		return "must be an http or https URL"
	case "uuid":
		return "must be a UUID"
	case "e164":
		return `must be a phone number such as "+14155550123"`
	case "datetime":
		return "must be a date or time written like " + strconv.Quote(time.Date(2027, 3, 24, 16, 30, 0, 0, time.UTC).Format(r.Text()))
	case "startswith":
		return "must start with " + text
	case "endswith":
		return "must end with " + text
	case "contains":
		return "must contain " + text
	case "excludes":
		return "must not contain " + text
	}
	return ""
}

func relation(name string, s *Shape) string {
	column := 0
	if s.Kind == Time {
		column = 1
	} else if s.Type.Kind() == reflect.String { // validator orders strings by their length
		column = 2
	}
	atLeast := [3]string{"must be at least ", "must not be before ", "must be at least as long as "}
	atMost := [3]string{"must be at most ", "must not be after ", "must be no longer than "}
	equal := [3]string{"must equal ", "must equal ", "must equal "}
	return map[string][3]string{
		"gt":  {"must be greater than ", "must be after ", "must be longer than "},
		"lt":  {"must be less than ", "must be before ", "must be shorter than "},
		"gte": atLeast, "min": atLeast, "lte": atMost, "max": atMost, "eq": equal, "len": equal,
		"ne": {"must differ from ", "must differ from ", "must differ from "},
	}[name][column]
}

func phraseCondition(r tag.Rule, keys map[string]string) string {
	effect, condition, _ := strings.Cut(r.Name, "_")
	var clauses []string
	words := r.Words()
	for i := 0; i < len(words); i++ {
		switch key := keys[words[i]]; {
		case strings.HasPrefix(condition, "without"):
			clauses = append(clauses, key+" is not given")
		case strings.HasPrefix(condition, "with"):
			clauses = append(clauses, key+" is given")
		case i+1 < len(words):
			i++
			clauses = append(clauses, key+" is "+words[i])
		}
	}
	text, joint := "needs a value ", " or "
	if effect == "excluded" {
		text = "must be left out "
	}
	if condition == "if" || effect == "skip" || strings.HasSuffix(condition, "_all") {
		joint = " and "
	}
	if condition == "unless" && effect != "skip" {
		return text + "unless " + strings.Join(clauses, joint)
	}
	return text + "when " + strings.Join(clauses, joint)
}
