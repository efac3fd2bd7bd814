package acceptance_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag"
)

func defined(def tooltag.Definition, properties ...string) *tooltag.Tool {
	def.InputSchema = []byte(`{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`)
	return tooltag.Raw(def, func(context.Context, tooltag.Call) (any, error) { return "ok", nil })
}

func described(name, description string, properties ...string) *tooltag.Tool {
	return defined(tooltag.Definition{Name: name, Description: description}, properties...)
}

func TestLint(t *testing.T) {
	tools := func(n int) (tools []*tooltag.Tool) {
		const names = "archive bill compile deploy export forecast greet hash import judge knit login measure notify order publish"
		for _, name := range strings.Fields(names)[:n] {
			tools = append(tools, described(name, "Does a thing"))
		}
		return tools
	}
	parameters := func(n int) []*tooltag.Tool {
		var properties []string
		for i := range n {
			properties = append(properties, fmt.Sprintf(`"p%d":{"type":"string","description":"A value"}`, i))
		}
		return list(described("t", "Does a thing", properties...))
	}
	one := func(description string, properties ...string) []*tooltag.Tool {
		return list(described("t", description, properties...))
	}

	for _, clean := range [][]*tooltag.Tool{
		tools(8), parameters(10), one(strings.Repeat("é", 500)),
		list(described("getUser", "Gets"), described("deleteUser", "Deletes")),
	} {
		assert.Empty(t, register(t, clean).Lint())
	}

	for _, c := range []struct {
		name     string
		tools    []*tooltag.Tool
		mentions string
	}{
		{"9 tools", tools(9), "8"},
		{"15 tools", tools(15), "8"},
		{"11 parameters", parameters(11), "10"},
		{"no description", one(""), "description"},
		{"long description", one(strings.Repeat("é", 501)), "500"},
		{"undescribed parameter", one("Does a thing", `"colour":{"type":"string"}`), "colour"},
		{"broken default", one("Does a thing", `"size":{"type":"integer","description":"A size","default":"big"}`), "size"},
		{"names that differ in style", list(described("getUser", "Gets"), described("get_user", "Gets")), "get"},
		{"names that differ by a letter", list(described("getUser", "Gets"), described("getUsers", "Lists")), "getUser"},
	} {
		registry := register(t, c.tools)
		warnings := registry.Lint()
		if assert.Len(t, warnings, 1, c.name) {
			assert.NotEmpty(t, warnings[0].Code, c.name)
			assert.Contains(t, warnings[0].Message, c.mentions, c.name)
			assert.Equal(t, len(c.tools) <= 2, warnings[0].Tool != "", c.name)
		}
		assert.Len(t, registry.Tools(), len(c.tools), "a warning removes no tool")
		succeeded(t, registry.Invoke(t.Context(), c.tools[0].Name(), nil))
	}

	sixteen := register(t, tools(16))
	require.Len(t, sixteen.Lint(), 2, "past both thresholds")
	assert.Contains(t, sixteen.Lint()[1].Message, "15")
	assert.Empty(t, sixteen.Filter(func(tool *tooltag.Tool) bool { return tool.Name() < "d" }).Lint(), "a view counts its own tools")
}

func TestIndex(t *testing.T) {
	index := register(t, list(
		defined(tooltag.Definition{Name: "readFile", Category: "Files", Description: "Reads a | b\nand c"},
			`"path":{"type":"string","description":"Either x | y\r\n# or z"}`),
		defined(tooltag.Definition{Name: "sendMail", Category: "Mail", Description: `Sends a \| b`}),
		defined(tooltag.Definition{Name: "dropFile", Category: "Files", Description: "Drops", Hints: tooltag.Hints{Approval: true}}),
	)).Index()

	// row returns the cells of the first table row that holds text, and the heading above it.
	row := func(text string) (cells []string, heading string) {
		for line := range strings.Lines(index) {
			if strings.HasPrefix(line, "#") {
				heading = line
			} else if strings.HasPrefix(line, "|") && strings.Contains(line, text) {
				return strings.Split(strings.Trim(strings.ReplaceAll(line, `\|`, "¦"), "|\n"), "|"), heading
			}
		}
		require.FailNow(t, "no row holds "+text, index)
		return nil, ""
	}
	read, readHeading := row("readFile")
	drop, dropHeading := row("dropFile")
	send, sendHeading := row("sendMail")
	assert.Contains(t, readHeading, "Files")
	assert.Contains(t, dropHeading, "Files")
	assert.Contains(t, sendHeading, "Mail")
	for _, cells := range [][]string{read, drop, send} {
		require.Len(t, cells, 3, index)
	}
	assert.Regexp(t, `Reads a ¦ b.+and c`, read[1])
	assert.NotEqual(t, read[2], drop[2], "approval")

	path, _ := row("Either x")
	assert.Regexp(t, `path.*string.*Either x ¦ y.+or z`, strings.Join(path, "|"))
	assert.NotContains(t, index, "\r")
}
