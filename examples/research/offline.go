package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/scripted"
	"github.com/tooltag/tooltag/tools/evaluation"
	"github.com/tooltag/tooltag/tools/research"
)

const (
	localQuestion = "When was the Skerry Point lighthouse first lit?"
	historyText   = "The Skerry Point lighthouse was first lit on 3 March 1871."
	registerText  = "Skerry Point has shown a light since 1871."
)

type object = map[string]any

// startLocalWeb serves two pages, and a search in SearXNG's format that always finds them.
func startLocalWeb() *httptest.Server {
	pages := []struct{ path, title, text string }{
		{"/history", "A history of Skerry Point", historyText},
		{"/register", "Register of lights", registerText},
	}
	mux := http.NewServeMux()
	for _, page := range pages {
		mux.HandleFunc(page.path, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<html><title>%s</title><nav>Home</nav><main><h1>%[1]s</h1><p>%s</p></main></html>", page.title, page.text)
		})
	}
	mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		var results []object
		for _, page := range pages {
			results = append(results, object{"url": "http://" + r.Host + page.path, "title": page.title, "content": page.text})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"results": results})
	})
	return httptest.NewServer(mux)
}

// script plays every model of the run, in order. The tools that it calls really run.
func script(web string) agent.Model {
	answer := "It was first lit on 3 March 1871 (" + web + "/history)."
	score := func(criterion string, score int, reason string) object {
		return object{"criterion": criterion, "evidence": []string{answer}, "justification": reason, "score": score, "improvement": "Cite the register too."}
	}
	return scripted.New(
		scripted.Call("webSearch", object{"query": "Skerry Point lighthouse first lit"}),
		scripted.Call("readUrl", object{"url": web + "/history"}),
		scripted.Call("verifyClaim", object{"claim": "The Skerry Point lighthouse was first lit in 1871"}),
		scripted.Answer(object{ // inside verifyClaim
			"evidence": []object{
				{"source": 1, "quote": historyText, "stance": "supports"},
				{"source": 2, "quote": registerText, "stance": "supports"},
			},
			"reasoning": "Both pages give 1871.", "confidence": 0.9,
		}),
		reporting(func(v research.Verification) string { return fmt.Sprintf("%s The year is %s.", answer, v.Status) }),

		scripted.Call("directScore", object{"prompt": localQuestion, "response": answer, "criteria": []evaluation.Criterion{
			{Name: "Directness", Description: "It answers what was asked", Weight: 0.6},
			{Name: "Sources", Description: "It shows where its facts come from", Weight: 0.4},
		}}),
		scripted.Answer(object{ // inside directScore
			"scores":  []object{score("Directness", 5, "It gives the date at once."), score("Sources", 4, "It cites one page.")},
			"summary": object{"assessment": "It is direct, but cites only one page.", "strengths": []string{}, "weaknesses": []string{}, "priorities": []string{}},
		}),
		reporting(func(s evaluation.Scores) string {
			return fmt.Sprintf("%v out of 5. %s", s.WeightedScore, s.Summary.Assessment)
		}),
	)
}

// reporting replies with a text made from the last tool's result.
func reporting[T any](text func(T) string) agent.ModelFunc {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		result, err := tooltag.As[T](req.Messages[len(req.Messages)-1].Results[0])
		if err != nil {
			return agent.Response{}, err
		}
		return scripted.Text(text(result))(ctx, req)
	}
}
