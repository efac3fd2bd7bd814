package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent/scripted"
)

func TestOffline(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, nil, "", ""))
	assert.Regexp(t, `(?s)scripted model.*Running offline.*Researcher: It was first lit.*The year is verified.*Judge: 4.6 out of 5`, out.String())
	assert.NotContains(t, out.String(), `"error"`)
}

func TestWhatIsSetIsUsed(t *testing.T) {
	web := startLocalWeb()
	defer web.Close()
	model := scripted.New(
		scripted.Call("webSearch", object{"query": "q"}),
		scripted.Call("readUrl", object{"url": web.URL + "/history"}),
		scripted.Text("My answer."),
		scripted.Text("My verdict."),
	)
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, model, web.URL, "My question?"))
	assert.Regexp(t, `(?s)My question.*A history of Skerry Point.*BLOCKED.*My answer.*My verdict`, out.String())
	assert.NotContains(t, out.String(), "offline")
}
