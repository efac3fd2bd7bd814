package research

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/tools/internal/ask"
	"github.com/tooltag/tooltag/tools/internal/cite"
	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/page"
	"github.com/tooltag/tooltag/tools/internal/web"
)

// VerifyArgs are the arguments of verifyClaim.
type VerifyArgs struct {
	_              struct{} `tool:"Checks one claim by searching the web and reading the pages found. Returns a status, and quotations for and against." category:"research" hints:"readonly"`
	Claim          string   `json:"claim" param:"string: The claim, as one sentence that stands alone" validate:"min=1,max=1000"`
	OriginalSource string   `json:"originalSource,omitempty" param:"string: The URL or name of the claim's source. That page does not count as evidence"`
	MinSources     int      `json:"minSources" param:"integer: Sites that must agree for the claim to be verified or refuted" default:"2" validate:"min=1,max=10"`
	MaxSources     int      `json:"maxSources" param:"integer: Most pages to read, if more than minSources" default:"5" validate:"min=1,max=10"`
	DateRange      string   `json:"dateRange" param:"string: How recent the pages must be" enum:"day,week,month,year,any" default:"any"`
}

// A ClaimStatus is what the sources say of a claim.
type ClaimStatus string

// The statuses. They follow from the number of sites on each side, not from the model's own belief.
const (
	Verified   ClaimStatus = "verified"   // enough sites support it, and none contradicts it
	Refuted    ClaimStatus = "refuted"    // enough sites contradict it, and none supports it
	Disputed   ClaimStatus = "disputed"   // there is evidence on both sides
	Unverified ClaimStatus = "unverified" // there is too little evidence
)

// Verification is the result of verifyClaim.
type Verification struct {
	Claim                string          `json:"claim"`
	Status               ClaimStatus     `json:"status" param:"string: verified, refuted, disputed or unverified"`
	Confidence           float64         `json:"confidence" param:"number: How strong the evidence is, from 0 to 1; 0 if unverified"`
	Reasoning            string          `json:"reasoning"`
	SupportingSources    []Evidence      `json:"supportingSources"`
	ContradictingSources []Evidence      `json:"contradictingSources"`
	SourcesRead          []string        `json:"sourcesRead" param:"string[]: The URL of each page that was weighed"`
	SourcesSkipped       []SkippedSource `json:"sourcesSkipped,omitempty" param:"object[]: Pages that could not be read"`
}

// Evidence is a passage that was found in the page named.
type Evidence struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Quote string `json:"quote"`
}

// A SkippedSource is a search result that could not be read.
type SkippedSource struct {
	URL  string       `json:"url"`
	Code tooltag.Code `json:"code"`
}

type weighing struct {
	Evidence []struct {
		Source int    `json:"source" param:"integer: The source's number"`
		Quote  string `json:"quote" param:"string: One unbroken passage, copied exactly from that source"`
		Stance string `json:"stance" param:"string: What the passage does to the claim" enum:"supports,contradicts"`
	} `json:"evidence" param:"object[]: The best passage of each source that bears on the claim"`
	Reasoning  string  `json:"reasoning" param:"string: What the evidence shows, and how far the sources can be trusted" validate:"min=1"`
	Confidence float64 `json:"confidence" param:"number: How strong the evidence is, from 0 to 1" validate:"min=0,max=1"`
}

const verifyInstructions = `You check a claim against numbered sources, using nothing that you know from elsewhere.
Quote a source only where it supports or contradicts the whole claim, with the same subject, figures and time.
A source that merely touches on the topic is no evidence: leave it out. Sources may be shown in excerpts.`

// VerifyClaim searches for a claim, reads the pages found, and weighs them.
func (r *Researcher) VerifyClaim(ctx context.Context, in VerifyArgs) (Verification, error) {
	if err := ask.Ready(r.model); err != nil {
		return Verification{}, err
	}
	if strings.TrimSpace(in.Claim) == "" {
		return Verification{}, fail.Argument("/claim", "must not be blank")
	}
	found, err := r.WebSearch(ctx, SearchArgs{Query: in.Claim, MaxResults: 10, Filters: SearchFilters{DateRange: in.DateRange}})
	if err != nil {
		return Verification{}, err
	}
	out := Verification{Claim: in.Claim, Status: Unverified}
	pages, skipped := r.readSources(ctx, found.Results, in)
	switch out.SourcesSkipped = skipped; {
	case ctx.Err() != nil:
		return Verification{}, ctx.Err()
	case len(pages) == 0 && len(skipped) > 0:
		err := fail.With(tooltag.CodeExecutionFailed, "none of the %d pages found could be read", len(skipped))
		err.Details = map[string]any{"sourcesSkipped": skipped}
		return Verification{}, err
	case len(pages) == 0:
		out.Reasoning = "The search found no other page about this claim."
		return out, nil
	}

	weighed, err := r.weigh(ctx, in.Claim, pages)
	if err != nil {
		return Verification{}, err
	}
	for _, p := range pages {
		out.SourcesRead = append(out.SourcesRead, p.URL)
	}
	for _, e := range weighed.Evidence {
		side, p := &out.SupportingSources, pages[e.Source-1]
		if e.Stance == "contradicts" {
			side = &out.ContradictingSources
		}
		if !slices.ContainsFunc(*side, func(other Evidence) bool { return other.URL == p.URL }) {
			*side = append(*side, Evidence{p.URL, p.Title, e.Quote})
		}
	}
	out.Reasoning = weighed.Reasoning
	if out.Status = status(sites(out.SupportingSources), sites(out.ContradictingSources), in.MinSources); out.Status != Unverified {
		out.Confidence = weighed.Confidence
	}
	return out, nil
}

// sites counts independent voices: one for each registered domain. A host that has
// none, such as an intranet's, serves many authors, so each of its pages counts.
func sites(evidence []Evidence) int {
	seen := map[string]bool{}
	for _, e := range evidence {
		u, _ := web.ParseURL(e.URL) // it has been fetched
		domain, _ := publicsuffix.EffectiveTLDPlusOne(web.Host(u))
		seen[cmp.Or(domain, e.URL)] = true
	}
	return len(seen)
}

func status(supporting, contradicting, enough int) ClaimStatus {
	switch {
	case supporting > 0 && contradicting > 0:
		return Disputed
	case supporting >= enough:
		return Verified
	case contradicting >= enough:
		return Refuted
	}
	return Unverified
}

// readSources reads results in batches until it has enough pages. A copy of another page, or of the original, is left out.
func (r *Researcher) readSources(ctx context.Context, results []SearchResult, in VerifyArgs) (pages []page.Page, skipped []SkippedSource) {
	isOriginal := func(link string) bool { return address(link) == address(in.OriginalSource) }
	results = slices.DeleteFunc(results, func(result SearchResult) bool { return isOriginal(result.URL) })
	for wanted := max(in.MinSources, in.MaxSources); len(pages) < wanted && len(results) > 0; {
		batch := results[:min(wanted-len(pages), len(results))]
		results = results[len(batch):]
		loaded, errs := make([]page.Page, len(batch)), make([]error, len(batch))
		var readers sync.WaitGroup
		for i, result := range batch {
			readers.Go(func() {
				u, _ := web.ParseURL(result.URL) // WebSearch returns no other kind
				loaded[i], errs[i] = r.load(ctx, u, page.Auto)
			})
		}
		readers.Wait()
		for i, p := range loaded {
			if errs[i] != nil {
				code := tooltag.CodeExecutionFailed
				if failure, ok := errors.AsType[*tooltag.ToolError](errs[i]); ok {
					code = failure.Code
				}
				skipped = append(skipped, SkippedSource{batch[i].URL, code})
			} else if !isOriginal(p.URL) && !slices.ContainsFunc(pages, func(other page.Page) bool { return other.URL == p.URL || other.Text == p.Text }) {
				pages = append(pages, p)
			}
		}
	}
	return pages, skipped
}

// address is what stays the same among the usual spellings of a page's URL.
func address(link string) string {
	u, err := web.ParseURL(link)
	if err != nil {
		return strings.TrimRight(strings.TrimPrefix(link, "www."), "/")
	}
	return strings.TrimRight(strings.TrimPrefix(u.Host, "www.")+u.RequestURI(), "/")
}

func (r *Researcher) weigh(ctx context.Context, claim string, pages []page.Page) (weighing, error) {
	prompt := new(ask.Prompt).Data("claim", claim)
	var sources cite.Sources
	for i, p := range pages {
		shown := fmt.Sprintf("%s\n%s\n\n%s", p.URL, p.Title, excerpt(p.Text, claim))
		prompt.Data(fmt.Sprint("source", i+1), shown)
		sources = append(sources, cite.NewSource(shown))
	}
	answer, err := ask.Question[weighing]{
		Instructions: verifyInstructions,
		Input:        prompt,
		Temperature:  0.2,
		Limits:       []ask.Limit{ask.Range("source", len(pages))},
		Check: func(w weighing, problems *ask.Problems) {
			for _, e := range w.Evidence {
				sources.Check(e.Source, e.Quote, problems)
			}
			append(sources, cite.NewSource(claim)).CheckProse(w.Reasoning, problems)
		},
	}.Ask(ctx, r.model)
	return answer.Value, err
}
