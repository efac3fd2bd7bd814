package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
	"github.com/tooltag/tooltag/yamltool"
)

// finding is one line of lint's report.
type finding struct {
	Severity string `json:"severity"` // "error" or "warning"
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Tool     string `json:"tool,omitempty"`
	Code     string `json:"code,omitempty"`
	Message  string `json:"message"`
}

func fileFinding(severity string, p *yamltool.Problem) finding {
	return finding{Severity: severity, File: p.File, Line: p.Line, Message: p.Message}
}

func toolFinding(w tooltag.Warning) finding {
	return finding{Severity: "warning", Tool: w.Tool, Code: w.Code, Message: w.Message}
}

// String has the form that editors follow to a line.
func (f finding) String() string {
	text := f.Severity + ": " + f.Message
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
	} else if place := cmp.Or(f.File, f.Tool); place != "" {
		return place + ": " + text
	}
	return text
}

func (a *app) lintCommand() *cobra.Command {
	var provider dialectFlag
	var strict bool
	cmd := &cobra.Command{
		Use:   "lint SOURCE",
		Short: "Report broken files, and what would confuse a model",
		Example: `  tooltag lint ./tools --strict
  tooltag lint --dialect gemini -- go run ./myserver`,
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := onlySource(cmd, args)
			if err != nil {
				return err
			}
			box, err := a.open(cmd.Context(), src)
			if err != nil {
				return err
			}
			defer box.close()
			findings, err := lint(box, dialect.Dialect(provider))
			if err != nil {
				return err
			}
			if err := a.printFindings(box, findings); err != nil {
				return err
			}
			if len(box.faults) > 0 || strict && len(findings) > 0 {
				return &exitError{code: exitFailed}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	provider.addTo(cmd, "also check the tools against this provider")
	return cmd
}

func lint(box *toolbox, provider dialect.Dialect) ([]finding, error) {
	findings := []finding{}
	for _, p := range box.faults {
		findings = append(findings, fileFinding("error", p))
	}
	for _, p := range slices.Concat(box.unbound, box.warnings) {
		findings = append(findings, fileFinding("warning", p))
	}
	warnings := box.Lint()
	if provider != "" {
		_, more, err := dialect.Export(box.Registry, provider)
		if err != nil {
			return nil, err
		}
		warnings = slices.Concat(warnings, more)
	}
	for _, w := range warnings {
		findings = append(findings, toolFinding(w))
	}
	return findings, nil
}

func (a *app) printFindings(box *toolbox, findings []finding) error {
	if a.json {
		return a.printJSON(findings)
	}
	for _, f := range findings {
		fmt.Fprintln(a.stdout, printable(f.String()))
	}
	_, err := fmt.Fprintf(a.stdout, "%s, %s, %s\n",
		count(len(box.Tools()), "tool"), count(len(box.faults), "error"), count(len(findings)-len(box.faults), "warning"))
	return failed(err)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
