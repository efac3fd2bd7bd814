// Command research has one agent research a question and a second agent judge the answer.
//
//	go run ./examples/research [-model NAME] [question]
//
// It uses a real model if a provider's key or base URL is set, as examples/agent does, and the real
// web if SEARXNG_URL also names one or more SearXNG instances, separated by commas. Whatever is
// not set is played by a script and by local servers, and the program says so.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/examples/internal/provider"
	"github.com/tooltag/tooltag/tools/evaluation"
	"github.com/tooltag/tooltag/tools/research"
)

func main() {
	name := flag.String("model", "", "the model's `name`, if not the provider's usual one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	model, notice, err := provider.FromEnv(ctx, *name)
	if err == nil {
		if model != nil {
			fmt.Println(notice)
		}
		err = run(ctx, os.Stdout, model, os.Getenv("SEARXNG_URL"), strings.Join(flag.Args(), " "))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run stands in for a model that is nil and for searchURLs that are empty.
func run(ctx context.Context, out io.Writer, model agent.Model, searchURLs, question string) error {
	cfg := research.Config{Model: model, SearchURLs: strings.Split(searchURLs, ",")}
	if model == nil || searchURLs == "" {
		web := startLocalWeb()
		defer web.Close()
		cfg.SearchURLs = []string{web.URL}
		if model == nil {
			fmt.Fprintln(out, "No provider's key or base URL is set, so a scripted model plays both agents, on its own question.")
			model, question = script(web.URL), ""
			// Safe only because the script asks for nothing but the local pages.
			cfg.Model, cfg.AllowPrivate = model, true
		} else {
			fmt.Fprintln(out, "SEARXNG_URL is not set. A real model may not read private addresses, so it will have only the snippets.")
		}
		fmt.Fprintln(out, "Running offline: the search engine and its pages are local servers, and their facts are made up.")
	}
	return researchAndJudge(ctx, out, cfg, cmp.Or(question, localQuestion))
}

func researchAndJudge(ctx context.Context, out io.Writer, cfg research.Config, question string) error {
	researcher, err := agent.New(agent.Config{
		Name:         "Researcher",
		Instructions: "Search, read the best pages, and check the main claim with verifyClaim. Answer briefly, with the URLs that you relied on.",
		Model:        cfg.Model,
		Service:      research.New(cfg),
		MaxSteps:     15,
	})
	if err != nil {
		return err
	}
	judge, err := agent.New(agent.Config{
		Name:         "Judge",
		Instructions: "Score the answer with directScore, on directness and use of sources. Report the weighted score and the main weakness.",
		Model:        cfg.Model,
		Service:      evaluation.New(evaluation.Config{Model: cfg.Model}),
	})
	if err != nil {
		return err
	}
	ctx = agent.WithEvents(ctx, func(e agent.Event) {
		if e.Kind == agent.EventResult {
			fmt.Fprintf(out, "  %s %.70s\n    -> %.110s\n", e.Call.Name, string(e.Call.Arguments), e.Result.Text())
		}
	})

	fmt.Fprintf(out, "\nQuestion: %s\n\n", question)
	answer, err := researcher.Run(ctx, question)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nResearcher: %s\n\n", answer.Text)
	verdict, err := judge.Run(ctx, map[string]string{"question": question, "answer": answer.Text})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nJudge: %s\n", verdict.Text)
	return nil
}
