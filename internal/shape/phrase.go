package shape

import (
	"cmp"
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
	case s.Kind == Duration && relation(r.Name, s) != "", (r.Name == "ne" || r.Name == "eq") && s.Kind == String:
		return relation(r.Name, s) + strconv.Quote(r.Text())
	case relation(r.Name, s) != "":
		return phraseLimit(r, s)
	case forms[r.Name] != "":
		return "must be " + forms[r.Name]
	}
	switch text := strconv.Quote(r.Text()); r.Name {
	case "oneof", "oneofci":
		return "must be one of " + quoteAll(r.Words())
	case "noneof", "noneofci":
		return "must be none of " + quoteAll(r.Words())
	case "isdefault":
		return "must be zero or empty"
	case "unique":
		return phraseUnique(r, s, keys)
	case "postcode_iso3166_alpha2_field":
		return "must be a postcode of the country in " + keys[r.Text()]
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
	case "containsany":
		return "must contain one of the characters " + text
	case "excludesall":
		return "must contain none of the characters " + text
	}
	return ""
}

// forms says what passes the common rules whose names alone would leave a model guessing.
var forms = map[string]string{
	"email": "an email address", "url": "a URL with a scheme", "uri": "a URL with a scheme", "http_url": "an http or https URL",
	"uuid": "a UUID", "e164": `a phone number such as "+14155550123"`, "fqdn": `a domain name such as "example.com"`,
	"alpha": "ASCII letters only", "alphanum": "ASCII letters and digits only", "number": "digits only", "numeric": "a decimal number",
	"latitude": "from -90 to 90", "longitude": "from -180 to 180", "port": "from 1 to 65535",
	"hexcolor": `a colour such as "#1a2b3c"`, "semver": `a version such as "1.2.3"`, "timezone": `a time zone such as "Europe/Oslo"`,
	"iso3166_1_alpha2": `a country code such as "NO"`, "iso3166_1_alpha3": `a country code such as "NOR"`,
	"iso4217": `a currency code such as "EUR"`, "bcp47_language_tag": `a language tag such as "en-GB"`,
}

func quoteAll(words []string) string {
	for i, word := range words {
		words[i] = strconv.Quote(word)
	}
	return strings.Join(words, ", ")
}

// phraseLimit words a limit that no keyword holds. On all but a number, validator means the length.
func phraseLimit(r tag.Rule, s *Shape) string {
	unit := "items"
	switch kind := s.Type.Kind(); {
	case kind <= reflect.Float64:
		return relation(r.Name, s) + r.Text()
	case kind == reflect.String && !isLimit(r.Name):
		return ""
	case kind == reflect.String:
		unit = "characters"
	case s.Kind == Bytes:
		unit = "bytes"
	}
	return "the number of " + unit + " " + relation(r.Name, &Shape{Type: reflect.TypeFor[int]()}) + r.Text()
}

func phraseUnique(r tag.Rule, s *Shape, keys map[string]string) string {
	switch {
	case keys[r.Text()] != "":
		return "must differ from " + keys[r.Text()]
	case r.Param == "" || s.Kind != List:
		return "must not repeat a value"
	}
	item := s.Elem.Core().Type
	if item.Kind() != reflect.Struct {
		return ""
	}
	f, _ := item.FieldByName(r.Param)
	json, _ := tag.ParseJSON(f.Tag.Get("json"), false)
	return "must not have two items with the same " + strconv.Quote(cmp.Or(json.Name, r.Param))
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
