package research_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/tools/internal/testkit"
	"github.com/tooltag/tooltag/tools/research"
)

func TestExtractClaims(t *testing.T) {
	claims := func(context string) agent.ModelFunc {
		return scripted.Answer(research.Claims{Claims: []research.Claim{
			{Context: "That is lovely", Claim: "The growth is lovely", Type: "opinion", Confidence: 1},
			{Context: context, Claim: "Sales rose by 5%", Type: "statistical", Confidence: 0.9},
		}})
	}
	model := scripted.New(claims("Sales rose 50%"), claims("Sales rose 5%"))
	got := testkit.Succeeds[research.Claims](t, local(t, research.Config{Model: model}), "extractClaims",
		args{"text": "Sales rose 5%. That is lovely.", "claimTypes": []string{"statistical"}})
	assert.Equal(t, []research.Claim{{Context: "Sales rose 5%", Claim: "Sales rose by 5%", Type: "statistical", Confidence: 0.9}}, got.Claims)
	assert.Contains(t, testkit.LastWord(model.Requests()[1]), "does not contain")
}

// library serves pages about a tower, and a search that finds those named.
func library(t *testing.T, paths ...string) (base string, searchURLs []string) {
	filler := strings.Repeat("<p>Nothing of note is said in this paragraph, which only fills the page.", 600)
	pages := serve(t, routes{
		"/a": html("<p>The tower is <b>330 metres</b> tall."), "/copy": html("<p>The tower is <b>330 metres</b> tall."),
		"/b": html(filler + "<p>Its height is 330 metres." + filler), "/c": html("<p>It stands 300 metres high."),
	})
	for i := range paths {
		paths[i] = pages.URL + paths[i]
	}
	return pages.URL, []string{serve(t, routes{"/search": searxng(paths...)}).URL}
}

func quote(source int, text, stance string) args {
	return args{"source": source, "quote": text, "stance": stance}
}

func weighing(reasoning string, evidence ...args) agent.ModelFunc {
	return scripted.Answer(args{"evidence": append([]args{}, evidence...), "reasoning": reasoning, "confidence": 0.8})
}

const claim = "The tower is 330 metres tall"

func TestVerifyClaim(t *testing.T) {
	base, searchURLs := library(t, "/a", "/gone", "/copy", "/b", "/c")
	a, b, c := quote(1, "The tower is 330 metres tall.", "supports"), quote(2, "Its height is 330 metres", "supports"), quote(3, "300 metres high", "contradicts")
	verify := func(model agent.Model, call args) research.Verification {
		return testkit.Succeeds[research.Verification](t, local(t, research.Config{Model: model, SearchURLs: searchURLs}), "verifyClaim", call)
	}

	model := scripted.New(weighing("r", a, b))
	got := verify(model, args{"claim": claim})
	assert.Equal(t, research.Verified, got.Status)
	assert.Equal(t, 0.8, got.Confidence)
	assert.Equal(t, []string{base + "/a", base + "/b", base + "/c"}, got.SourcesRead)
	assert.Equal(t, []research.SkippedSource{{URL: base + "/gone", Code: research.CodeURLNotFound}}, got.SourcesSkipped)
	assert.Equal(t, base+"/b", got.SupportingSources[1].URL)
	assert.Less(t, len(model.Requests()[0].Messages[0].Text), 15000, "a long page is cut to what bears on the claim")

	assert.Equal(t, research.Disputed, verify(weighing("r", a, b, c), args{"claim": claim}).Status)
	assert.Equal(t, research.Refuted, verify(weighing("r", c), args{"claim": claim, "minSources": 1}).Status)
	assert.Equal(t, research.Unverified, verify(weighing("r", a, a), args{"claim": claim}).Status, "one page counts once")
	assert.NotContains(t, verify(weighing("r"), args{"claim": claim, "originalSource": base + "/b/#top"}).SourcesRead, base+"/b")

	for complaint, invented := range map[string]agent.ModelFunc{
		"there is no source 9":      weighing("r", quote(9, "330 metres", "supports")),
		"source 3 does not contain": weighing("r", quote(3, "330 metres", "supports")),
		"in none of the sources":    weighing("See https://made.example/up."),
		"no source contains":        weighing(`One says "it is the tallest of all".`),
	} {
		model := scripted.New(invented, weighing("r", a, b))
		assert.Equal(t, research.Verified, verify(model, args{"claim": claim}).Status)
		assert.Contains(t, testkit.LastWord(model.Requests()[1]), complaint)
	}
}

func TestVerifyClaimWithoutSources(t *testing.T) {
	_, nothing := library(t)
	got := testkit.Succeeds[research.Verification](t, local(t, research.Config{Model: scripted.New(), SearchURLs: nothing}), "verifyClaim", args{"claim": claim})
	assert.Equal(t, research.Unverified, got.Status)

	_, loopback := library(t, "/a")
	guarded := testkit.Registry(t, research.New(research.Config{Model: scripted.New(), SearchURLs: loopback}))
	err := testkit.Fails(t, guarded, "verifyClaim", args{"claim": claim}, tooltag.CodeExecutionFailed)
	assert.Contains(t, err.Result().Text(), research.CodeBlocked)
	testkit.Fails(t, local(t, research.Config{Model: scripted.New()}), "verifyClaim", args{"claim": claim}, research.CodeNotConfigured)
}

func findings() args {
	return args{"findings": []args{
		{"source": "https://a.example/", "date": "2026", "content": "Tea has caffeine."},
		{"source": "Book <B>", "content": "Coffee has more caffeine than tea."},
	}}
}

func TestSynthesize(t *testing.T) {
	draft := func(text, second string) agent.ModelFunc {
		return scripted.Answer(args{"summary": "Both wake you.", "gaps": []string{"Cocoa"}, "insights": []args{
			{"text": text, "evidence": []args{{"source": 1, "quote": "Tea has caffeine"}, {"source": 2, "quote": second}}},
		}})
	}
	good := draft("Both have it.", "more caffeine")
	model := scripted.New(draft("Both have it.", "less caffeine"), draft("Both have it [7].", "more caffeine"), good)
	got := testkit.Succeeds[research.Synthesis](t, local(t, research.Config{Model: model}), "synthesize", findings())
	assert.Zero(t, model.Remaining())
	assert.Equal(t, []research.Point{{Text: "Both have it.", Citations: []int{1, 2}}}, got.Insights)
	assert.Equal(t, research.Citation{ID: 1, Source: "https://a.example/", Date: "2026", Quote: "Tea has caffeine"}, got.Citations[0])
	assert.Equal(t, "Both wake you.\n\n## Insights\n\nBoth have it. (https://a.example/) (Book \\<B>)\n\n## Gaps\n\nCocoa", got.Report)

	for style, want := range map[string]string{
		"footnote": `(?s)- Both have it\.\[\^1\]\[\^2\].*\n\[\^2\]: Book .*“more caffeine”`,
		"endnote":  `(?s)- Both have it\. \[1\] \[2\].*## Notes\n\n1\. https://a\.example/`,
	} {
		call := findings()
		call["citationStyle"], call["format"] = style, "bullets"
		assert.Regexp(t, want, testkit.Succeeds[research.Synthesis](t, local(t, research.Config{Model: good}), "synthesize", call).Report)
	}
}

func TestModelFailures(t *testing.T) {
	_, searchURLs := library(t, "/a")
	for name, call := range map[string]args{"extractClaims": {"text": "t"}, "verifyClaim": {"claim": claim}, "synthesize": findings()} {
		for code, model := range map[tooltag.Code]agent.Model{
			research.CodeNotConfigured:  nil,
			tooltag.CodeInvalidOutput:   scripted.Text("I would rather chat."),
			tooltag.CodeExecutionFailed: scripted.Fail(errors.New("down")),
		} {
			registry := local(t, research.Config{Model: model, SearchURLs: searchURLs})
			testkit.Fails(t, registry, name, call, code)
			testkit.Fails(t, registry, name, args{}, tooltag.CodeValidationFailed)
		}
	}
}
