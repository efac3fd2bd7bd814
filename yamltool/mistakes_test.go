package yamltool_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/yamltool"
)

const sound = `name: get-weather
description: Gets the weather
parameters:
  city:
    type: string
    required: true
  days:
    type: integer
    default: 3
execution:
  type: http
  method: GET
  url: https://api.test/cities/{city}
  query_params:
    days: '{days}'
  headers:
    Accept: application/json
  timeout: 5000
authentication:
  type: bearer
  secret_env_var: API_TOKEN
`

const soundCommand = "  type: command\n  command: ls\n  args: ['{city}', '{days}']\n"

// Each mistake is one edit of a sound file, and must give one message, at the right line, that holds the fix.
func TestMistakesLeadToTheirFix(t *testing.T) {
	httpKeys := sound[strings.Index(sound, "  type: http"):strings.Index(sound, "  timeout")]
	parameterKeys := sound[strings.Index(sound, "  city:"):strings.Index(sound, "execution:")]
	asCommand := func(old, mistake string) string { return strings.Replace(soundCommand, old, mistake, 1) }
	for _, c := range []struct {
		name, old, mistake string
		line               int
		fix                string
	}{
		{"tab", "    required", "\trequired", 6, "indent with ordinary spaces"},
		{"no-break space", "    required", "\u00a0   required", 6, "indent with ordinary spaces"},
		{"no-break space after colon", "name: ", "name:\u00a0", 1, "replace the no-break space"},
		{"no-break space in header", "application/json", "Bearer\u00a0{API_TOKEN}", 17, "type it again"},
		{"code fence", sound, "```yaml\n" + sound + "```\n", 1, "remove the lines of ```"},
		{"odd parameter name", "  days:\n", "  $top: {type: number}\n  days:\n", 7, "rename it"},
		{"ragged indentation", "  timeout", " timeout", 18, "must line up"},
		{"colon in text", "Gets the weather", "Note: gets the weather", 2, "put the value in quotes"},
		{"apostrophe", "Gets the weather", "'Gets today's weather'", 2, "as ''"},
		{"open quote", "GET", `"GET`, 12, "close the quote"},
		{"backslash", "required: true", `pattern: "\d+"`, 6, "use single quotes"},
		{"no space after colon", "method: GET", "method:GET", 12, "put a space after the colon"},
		{"no space, first key", "type: http", "type:http", 11, "put a space after the colon"},
		{"equals sign", "method: GET", "method = GET", 12, `"key: value"`},
		{"not UTF-8", "the weather", "la m\xe9t\xe9o", 2, "save the file as UTF-8"},
		{"unknown anchor", "application/json", "*json", 17, "define the anchor"},
		{"bare placeholder", "'{days}'", "{days}", 15, "put it in quotes: '{days}'"},
		{"bare placeholder first", "https://api.test/cities/{city}", "{BASE_URL}/{city}", 13, "put the whole value in quotes"},
		{"repeated key", "  timeout: 5000", "  method: POST", 18, "also set on line 12"},
		{"misspelt key", "description", "descriptin", 2, `did you mean "description"`},
		{"misspelt execution", "execution", "executon", 10, `did you mean "execution"`},
		{"misspelt parameters", "parameters", "params", 3, `did you mean "parameters"`},
		{"misspelt required", "required", "rquired", 6, `did you mean "required"`},
		{"misspelt approval", "parameters:", "require_approval: true\nparameters:", 3, `did you mean "requires_approval"`},
		{"camel case", "query_params", "queryParams", 14, `did you mean "query_params"`},
		{"approval too deep", "  timeout: 5000", "  requires_approval: true", 18, "belongs at the top level"},
		{"timeout too shallow", "  timeout", "timeout", 18, "belongs under execution"},
		{"key level with parameters", "    required", "  required", 6, "indent it under its parameter"},
		{"no name", "name: get-weather\n", "", 1, "name is missing; add it"},
		{"space in name", "get-weather", "get weather", 1, "as in get-weather"},
		{"no method", "  method: GET\n", "", 11, "method: GET"},
		{"unknown method", "GET", "FETCH", 12, "use one of GET, POST"},
		{"unknown execution", "type: http", "type: script", 11, "use one of http, command, function"},
		{"unknown type", "integer", "int", 8, "use one of string, number, integer"},
		{"no type", "    type: string\n", "", 4, "add type: string"},
		{"parameters as a list", parameterKeys, "  - name: city\n", 4, "must be a map by name"},
		{"parameters as a schema", parameterKeys, "  type: object\n  properties: {city: {type: string}}\n", 4, "directly under parameters"},
		{"default of another type", "default: 3", "default: three", 9, "must be a number"},
		{"default out of range", "default: 3", "default: 3\n    max: 2", 9, "breaks its own maximum"},
		{"leading zero", "default: 3", "default: 010", 9, "drop the leading zero"},
		{"enum as text", "required: true", "enum: a, b", 6, "write [a, b]"},
		{"bad pattern", "required: true", "pattern: '(a'", 6, "write a regular expression"},
		{"only a query", "https://api.test/cities/{city}", "'?a={city}'", 13, "must start with https://"},
		{"rule of another type", "default: 3", "maxLength: 3", 9, "use min or max"},
		{"misspelt placeholder", "{city}", "{ctiy}", 13, "did you mean {city}"},
		{"undeclared placeholder", "{city}", "{town}", 13, "declare it under parameters"},
		{"double braces", "{city}", "{{city}}", 13, "write {city}"},
		{"route syntax", "{city}", ":city", 13, "write {city}"},
		{"unclosed placeholder", "{city}", "{city", 13, "unmatched brace"},
		{"curly quotes", "'{days}'", "‘{days}’", 15, "straight quotes"},
		{"shell variable", "application/json", "Bearer ${API_TOKEN}", 17, "write just {API_TOKEN}"},
		{"bare shell variable", "application/json", "Bearer $API_TOKEN", 17, "write {API_TOKEN}"},
		{"no scheme", "https://", "", 13, "must start with https://"},
		{"headers as a list", "    Accept", "    - Accept", 17, `no leading "-"`},
		{"timeout in words", "5000", "5 seconds", 18, "as in 30s"},
		{"secret in place of its name", "API_TOKEN", "sk-live-123", 21, "not the secret itself"},
		{"key with no header", "bearer", "api_key", 20, "name: X-API-Key"},
		{"command line", httpKeys, asCommand("ls", "ls -l"), 12, "command: ls and args: ['-l']"},
		{"args as text", httpKeys, asCommand("['{city}', '{days}']", "-l"), 13, "must be a list"},
		{"placeholder as program", httpKeys, asCommand("ls", "'{city}'"), 12, "pass the placeholder in args"},
		{"value in a script", httpKeys, asCommand("ls\n  args: ['", "python3\n  args: [-c, 'ls "), 13, "env: {VALUE: '{city}'}"},
		{"list of tools", sound, "tools:\n  - name: a\n    execution: {type: http}", 2, "a line of ---"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Contains(t, sound, c.old)
			tools, err := yamltool.Load(files(strings.Replace(sound, c.old, c.mistake, 1)), nil)
			assert.Empty(t, tools)
			problems := yamltool.Problems(err)
			require.Len(t, problems, 1, "%v", err)
			assert.Equal(t, "t.yaml", problems[0].File)
			assert.Equal(t, c.line, problems[0].Line, problems[0].Message)
			assert.Contains(t, problems[0].Message, c.fix)
			assert.NotContains(t, problems[0].Message, "sk-live")
		})
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct{ old, doubtful, want string }{
		{"", "", ""},
		{"parameters:", "owner: me\nx-team: a\nnotes: b\nparameters:", `t.yaml:3: unknown key "owner" is ignored; remove it, or start its name with x-`},
		{"'{days}'", "3", "t.yaml:7: the parameter days is never sent; use {days} under execution, or remove it"},
		{"5000", "30", "t.yaml:18: the timeout is 30ms; for seconds, write 30s"},
		{"  secret_env_var: API_TOKEN\n", "", "t.yaml:20: authentication names no secret, so none is sent; add secret_env_var: MY_TOKEN"},
		{"parameters:", "examples: [{params: {days: 1}}]\nparameters:", "t.yaml:3: this example is left out; make it fit the parameters (see required)"},
	} {
		var got string
		tools, err := yamltool.Load(files(strings.Replace(sound, c.old, c.doubtful, 1)), &yamltool.Options{Warn: func(p *yamltool.Problem) { got += p.Error() }})
		require.NoError(t, err)
		assert.Len(t, tools, 1)
		assert.Equal(t, c.want, got)
	}
}
