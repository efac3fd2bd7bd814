package orchestration

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tooltag/tooltag/tools/internal/ask"
)

// ExpectedOutput is the form that an answer must have.
type ExpectedOutput struct {
	Format    string `json:"format,omitempty" param:"string: The answer's format; json and structured both mean JSON" enum:"text,json,markdown,structured"`
	Schema    string `json:"schema,omitempty" param:"string: A JSON Schema that the answer must fit" validate:"max=20000"`
	MaxLength int    `json:"maxLength,omitempty" param:"integer: Most characters in the answer" validate:"min=1"`
}

// An expectation is an ExpectedOutput that is ready to check answers.
type expectation struct {
	ExpectedOutput
	schema *jsonschema.Schema
}

var codeFence = regexp.MustCompile("(?s)^```(?:json)?\\s*\n(.*?)\\s*```$")

func (e ExpectedOutput) compile() (expectation, error) {
	if e.Schema == "" {
		return expectation{ExpectedOutput: e}, nil
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(e.Schema))
	if err != nil {
		return expectation{}, err
	}
	const name = "urn:expected-output"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default would read files
	if err := compiler.AddResource(name, document); err != nil {
		return expectation{}, err
	}
	schema, err := compiler.Compile(name)
	return expectation{e, schema}, err
}

func (e expectation) wantsJSON() bool {
	return e.Format == "json" || e.Format == "structured" || e.schema != nil
}

func (e expectation) format() string {
	if e.wantsJSON() && e.Format != "structured" {
		return "json"
	}
	return cmp.Or(e.Format, "text")
}

func (e expectation) describe(prompt *ask.Prompt) {
	switch {
	case e.schema != nil:
		prompt.Data("schema", e.Schema).Say("Answer with JSON that fits the schema above, and nothing else.")
	case e.wantsJSON():
		prompt.Say("Answer with JSON and nothing else.")
	case e.Format == "markdown":
		prompt.Say("Answer in Markdown.")
	case e.Format == "text":
		prompt.Say("Answer in plain text.")
	}
	if e.MaxLength > 0 {
		prompt.Say("Use at most %d characters.", e.MaxLength)
	}
}

// check returns the answer, less any code fence round JSON, and what is wrong with it.
func (e expectation) check(answer string) (string, error) {
	if e.wantsJSON() {
		answer = codeFence.ReplaceAllString(strings.TrimSpace(answer), "$1")
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
		if err != nil {
			return answer, errors.New("it is not valid JSON")
		}
		if e.schema != nil {
			if err := e.schema.Validate(value); err != nil {
				return answer, fmt.Errorf("it does not fit the schema: %.1000s", err.Error())
			}
		}
	}
	if length := utf8.RuneCountInString(answer); e.MaxLength > 0 && length > e.MaxLength {
		return answer, fmt.Errorf("it has %d characters, and the limit is %d", length, e.MaxLength)
	}
	return answer, nil
}
