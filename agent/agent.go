// Package agent runs a language model in a loop with the tools of a [tooltag.Registry].
//
// [New] makes an [Agent] from a [Model] and some tools. [Agent.Run] returns the model's answer as text, and [RunAs]
// as a checked Go value. Each step of a run asks the model once, and dispatches the calls in its reply. A call that
// fails goes back to the model, and the run goes on.
//
// An agent keeps no history. All of a run is in its [Result], which can be saved as JSON and carried on with
// [Result.Continue] or [Result.Resume], in any process.
//
// The models of real providers are in the contrib modules. Package scripted has one for tests.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tooltag/tooltag"
)

const (
	defaultMaxSteps   = 10
	defaultMaxRetries = 2
)

// Config describes an [Agent]. Only Model is required.
type Config struct {
	// These make the system prompt, in this order.
	Name, Role, Description, Objective, Instructions string
	// InstructionsFunc computes more instructions at the start of each run. A resumed run keeps those that it had.
	InstructionsFunc func(context.Context) (string, error)

	Model Model
	Settings

	// Tools are the tools that the model may call. A run offers those that it finds at its start.
	Tools *tooltag.Registry
	// Service is a value whose tagged methods are tools too, such as the struct that holds the agent.
	Service any
	// Options apply to the tools of Service.
	Options []tooltag.Option
	// AnswerOptions apply to the tool that takes the answer of [RunAs]: a [tooltag.Rule], say, or the strict hint.
	AnswerOptions []tooltag.Option
	// InputRules are the custom validate rules of typed inputs, by name, as [tooltag.Rule] takes them.
	InputRules map[string]func(value any) error

	// MaxSteps limits the replies of the model in one run. The default is 10.
	MaxSteps int
	// WrapUp asks the model once more when the steps have run out, for the best answer that it can give without
	// tools. The run still ends with [ErrMaxSteps].
	WrapUp bool
	// Timeout limits one call of Run or RunAs. By default only the context does.
	Timeout time.Duration
	// MaxRetries is how often a request is repeated after a [TransientError]. The default is 2; negative means never.
	MaxRetries int

	// Logger takes the lint warnings of the tools. The default is [slog.Default].
	Logger *slog.Logger
}

// An Agent is a model with a prompt and tools. It is safe for concurrent use.
type Agent struct {
	cfg     Config
	prompt  string
	source  *tooltag.Registry // cfg.Tools, or an empty registry
	service []*tooltag.Tool
	inputs  inputTypes

	mu    sync.Mutex
	tools *toolset
}

// New returns an agent, or every fault in cfg. It logs the lint warnings of the agent's tools, and a run logs them
// again after the tools have changed.
func New(cfg Config) (*Agent, error) {
	cfg = cfg.clone()
	a := &Agent{cfg: cfg, prompt: cfg.prompt(), source: cfg.Tools, inputs: inputTypes{rules: cfg.InputRules}}
	if a.source == nil {
		a.source = tooltag.NewRegistry()
	}
	faults := cfg.faults()
	if cfg.Service != nil {
		own := tooltag.NewRegistry()
		if err := own.Register(cfg.Service, cfg.Options...); err != nil {
			faults = append(faults, fmt.Errorf("agent: Config.Service: %w", err))
		}
		a.service = own.Tools()
	}
	if _, err := a.currentTools(); err != nil {
		faults = append(faults, err)
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return a, nil
}

// Name returns the agent's name.
func (a *Agent) Name() string { return a.cfg.Name }

// Config returns what the agent was made from, to read, or to change and pass to [New].
func (a *Agent) Config() Config { return a.cfg.clone() }

func (c Config) clone() Config {
	c.Options, c.AnswerOptions, c.InputRules = slices.Clone(c.Options), slices.Clone(c.AnswerOptions), maps.Clone(c.InputRules)
	return c
}

// Run asks the model, and calls tools for it, until it answers. Result.Text is the answer.
//
// The input is a string; a [tooltag.Content] or a slice of them; a [Next]; or any other value, which is checked
// against its tags and sent as JSON.
//
// The result is never nil. A run that ends early returns an error that says why, and a result with all that it did.
func (a *Agent) Run(ctx context.Context, input any) (*Result, error) {
	_, res, err := a.run(ctx, input, nil)
	return res, err
}

func (a *Agent) logger() *slog.Logger { return cmp.Or(a.cfg.Logger, slog.Default()) }

// system returns the system prompt for a new run.
func (a *Agent) system(ctx context.Context) (string, error) {
	if a.cfg.InstructionsFunc == nil {
		return a.prompt, nil
	}
	computed, err := a.cfg.InstructionsFunc(ctx)
	if err != nil {
		return "", fmt.Errorf("agent: computing the instructions: %w", err)
	}
	return paragraphs(a.prompt, computed), nil
}

func (c Config) faults() (faults []error) {
	check := func(bad bool, message string) {
		if bad {
			faults = append(faults, errors.New("agent: Config."+message))
		}
	}
	check(c.Model == nil, "Model is required")
	check(c.MaxSteps < 0, "MaxSteps is negative")
	check(c.Timeout < 0, "Timeout is negative")
	check(c.MaxTokens < 0, "MaxTokens is negative")
	check(c.ToolChoice != ToolsAuto && c.ToolChoice != ToolsNone, "ToolChoice must be ToolsAuto or ToolsNone")
	check(c.Service == nil && len(c.Options) > 0, "Options apply to Service, which is nil; give them to the registry instead")
	return faults
}

func (c Config) prompt() string {
	label := func(prefix, text string) string {
		if blank(text) {
			return ""
		}
		return prefix + strings.TrimSpace(text)
	}
	identity := label("Your name: ", c.Name) + "\n" + label("Your role: ", c.Role)
	return paragraphs(identity, c.Description, label("Your objective: ", c.Objective), c.Instructions)
}

// paragraphs joins the texts that are not blank with empty lines.
func paragraphs(texts ...string) string {
	kept := make([]string, 0, len(texts))
	for _, text := range texts {
		if !blank(text) {
			kept = append(kept, strings.TrimSpace(text))
		}
	}
	return strings.Join(kept, "\n\n")
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
