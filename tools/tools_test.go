package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/dialect"
	"github.com/tooltag/tooltag/tools/calculator"
	"github.com/tooltag/tooltag/tools/evaluation"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/orchestration"
	"github.com/tooltag/tooltag/tools/research"
)

func TestAllToolsInOneRegistry(t *testing.T) {
	model := scripted.New()
	writer, err := agent.New(agent.Config{Name: "writer", Role: "Writes reports", Model: model})
	require.NoError(t, err)
	registry := testkit.Registry(t,
		calculator.New(),
		evaluation.New(evaluation.Config{Model: model}),
		research.New(research.Config{Model: model}),
		orchestration.New(orchestration.Config{Model: model, Agents: []*agent.Agent{writer}}),
	)

	want := map[string][]string{
		"math":          {"calculator"},
		"evaluation":    {"directScore", "pairwiseCompare", "generateRubric", "extractCriteria"},
		"research":      {"webSearch", "readUrl", "extractClaims", "verifyClaim", "synthesize"},
		"orchestration": {"delegateToAgent", "parallelExecution", "waitForCompletion", "synthesizeResults", "handleError"},
	}
	got := map[string][]string{}
	for _, tool := range registry.Tools() {
		category := tool.Definition().Category
		got[category] = append(got[category], tool.Name())
	}
	require.Len(t, registry.Tools(), 15)
	for category, names := range want {
		assert.ElementsMatch(t, names, got[category])
	}

	warnings := registry.Lint()
	require.Len(t, warnings, 1, "%v", warnings)
	assert.Empty(t, warnings[0].Tool)
	assert.Contains(t, warnings[0].Message, "15")

	for _, d := range []dialect.Dialect{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic, dialect.Gemini, dialect.Bedrock, dialect.Ollama} {
		exported, warnings, err := dialect.Export(registry, d)
		require.NoError(t, err)
		assert.Empty(t, warnings, "%v", d)
		for _, tool := range registry.Tools() {
			assert.Contains(t, string(exported), `"name":"`+tool.Name()+`"`, "%v", d)
		}
	}
}
