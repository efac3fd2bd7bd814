package yamltool

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tooltag/tooltag/internal/naming"
	"github.com/tooltag/tooltag/internal/tag"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

// section is one kind of map in a tool file.
type section struct {
	place   string   // completes "it belongs ..."
	keys    []string // those that have an effect
	notes   []string // those that are only for people
	guesses []string // pairs of a key that people try and the key that they want
}

var (
	toolSection = section{
		place: "at the top level",
		keys: strings.Fields(`name description version title category tags hints parameters execution authentication auth
			output_schema error_handling rate_limiting requires_approval examples deprecated deprecation_message public_env`),
		notes: strings.Fields("type risk status author license"),
		guesses: strings.Fields(`params parameters  arguments parameters  inputs parameters  input_schema parameters  desc description
			approval requires_approval  needs_approval requires_approval  confirm requires_approval  rate_limit rate_limiting  output output_schema`),
	}
	parameterSection = section{
		place: "under a parameter",
		keys: slices.Concat(ruleKeys, strings.Fields(`type description required default enum items properties validation
			allow_slash allow_dash explode`)),
		notes:   strings.Fields("example examples format title"),
		guesses: strings.Fields("desc description  optional required  values enum  choices enum  options enum  regex pattern"),
	}
	validationSection = section{place: "under validation", keys: ruleKeys, guesses: []string{"regex", "pattern"}}
	httpSection       = section{
		place:   "under execution, with type: http",
		keys:    strings.Fields("type method url headers query_params body parameter_encoding timeout timeout_ms auth authentication"),
		guesses: strings.Fields("query query_params  params query_params  query_parameters query_params  endpoint url  data body  json body  payload body  form body"),
	}
	commandSection = section{
		place:   "under execution, with type: command",
		keys:    strings.Fields("type command args stdin env cwd shell timeout timeout_ms"),
		guesses: strings.Fields("cmd command  run command  arguments args  environment env  dir cwd  workdir cwd  input stdin"),
	}
	functionSection = section{place: "under execution", keys: strings.Fields("type timeout timeout_ms"), notes: []string{"code"}}
	authSection     = section{
		place:   "under authentication",
		keys:    strings.Fields("type location name secret_env_var username_env password_env required"),
		notes:   strings.Fields("provider scopes scheme"),
		guesses: strings.Fields("env secret_env_var  env_var secret_env_var  token_env secret_env_var  token secret_env_var  secret secret_env_var  key secret_env_var  username username_env  password password_env  in location  header name"),
	}
	retrySection = section{
		place:   "under error_handling",
		keys:    strings.Fields("retry backoff_type initial_delay_ms max_delay_ms retryable_status_codes retry_on_status"),
		guesses: strings.Fields("retries retry  max_retries retry  attempts retry  backoff backoff_type"),
	}
	rateSection = section{
		place:   "under rate_limiting",
		keys:    strings.Fields("enabled requests_per_minute requests_per_second burst_size quota_per_hour"),
		guesses: strings.Fields("burst burst_size  per_minute requests_per_minute  rpm requests_per_minute  requests_per_hour quota_per_hour"),
	}
	encodingSection = section{place: "under parameter_encoding", keys: strings.Fields("source target encoding"), notes: []string{"options"}}
	exampleSection  = section{
		place:   "under an example",
		keys:    []string{"params"},
		notes:   strings.Fields("name expected_result"),
		guesses: strings.Fields("parameters params  args params  arguments params  input params"),
	}

	ruleKeys = strings.Fields("min max minimum maximum minLength maxLength minItems maxItems pattern")
)

// checkKeys reports whether n is a map, and each key that s does not know. A near miss or a key of another section
// would lose a setting, so it is an error. Any other key is a warning, as Matimo files carry many.
func (r *reader) checkKeys(n *yamldoc.Node, name string, s section) bool {
	if !r.isMap(n, name) {
		return false
	}
	for _, e := range n.Entries {
		if slices.Contains(s.keys, e.Key) || slices.Contains(s.notes, e.Key) || isRemark(e.Key) || r.full() {
			continue
		}
		if meant := s.meant(e.Key); meant != "" && (!e.Value.Anchored || n.Get(meant) == nil) {
			r.fail(e.Line, "unknown key %q; did you mean %q?", e.Key, meant)
			r.misspelt = append(r.misspelt, meant)
		} else if e.Value.Anchored {
			continue // it is there to be referred to
		} else if place := placeOf(e.Key); place != "" {
			r.fail(e.Line, "%q has no effect here; it belongs %s, so check its indentation", e.Key, place)
			r.misspelt = append(r.misspelt, e.Key)
		} else if e.Value.Get("type") != nil && (s.place == toolSection.place || s.place == parameterSection.place) {
			r.fail(e.Line, "%q looks like a parameter; indent it one level under parameters, or start its name with x- if it is a remark", e.Key)
		} else {
			r.warn(e.Line, "unknown key %q is ignored; remove it, or start its name with x-", e.Key)
		}
	}
	return true
}

func isRemark(key string) bool {
	return key == "note" || key == "notes" || key == "description" || strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "$")
}

func (s section) meant(key string) string {
	for i := 0; i < len(s.guesses); i += 2 {
		if naming.Fold(s.guesses[i]) == naming.Fold(key) {
			return s.guesses[i+1]
		}
	}
	return nearest(key, s.keys)
}

func placeOf(key string) string {
	if strings.HasPrefix(key, "timeout") {
		return functionSection.place
	}
	for _, s := range []section{toolSection, httpSection, commandSection, parameterSection, authSection, retrySection, rateSection} {
		if slices.Contains(s.keys, key) {
			return s.place
		}
	}
	return ""
}

// nearest returns the candidate that word is a slip of the keyboard for, or "". It is stricter than a suggestion needs
// to be, because a match makes a file fail.
func nearest(word string, candidates []string) string {
	if slices.Contains(candidates, word) {
		return word
	}
	word = naming.Fold(word)
	var best string
	for _, candidate := range candidates {
		switch c := naming.Fold(candidate); {
		case c == word:
			return candidate
		case tag.IsSlip(word, c), best == "" && len(c) > 7 && len(word) <= len(c)+2 && levenshtein.ComputeDistance(word, c) == 2:
			best = candidate
		}
	}
	return best
}
