package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

// caller makes one call.
type caller struct {
	*app
	yes, dryRun bool
	timeout     time.Duration

	progress *progress
	unasked  bool // a call needed approval, and nobody could be asked
}

func (a *app) callCommand() *cobra.Command {
	c := &caller{app: a}
	cmd := &cobra.Command{
		Use:   "call SOURCE TOOL [JSON | KEY=VALUE... | -]",
		Short: "Call a tool",
		Example: `  tooltag call ./tools get-weather city=Paris days=3
  tooltag call ./tools get-weather '{"city":"Paris"}' --dry-run
  tooltag call ./tools get-weather < arguments.json
  tooltag call searchContacts email=ada -- go run ./myserver`,
		ValidArgsFunction: a.completeCall,
		RunE:              c.run,
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; a tool's own arguments are written key=value", err)
	})
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "approve the call without asking")
	cmd.Flags().BoolVarP(&c.dryRun, "dry-run", "n", false, "show what would be sent, with secrets masked")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 0, "give up after this long, as in 30s")
	return cmd
}

func (c *caller) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	src, args, err := parseSource(cmd, args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return errors.New("name the tool to call; tooltag list shows them")
	}
	c.progress = newProgress(c.stderr, args[0])
	src.dryRun, src.confirm = c.dryRun, c.confirm
	connecting, cancel := c.withTimeout(ctx)
	defer cancel()
	box, err := c.open(connecting, src)
	if err != nil {
		return err
	}
	defer box.close()

	call := tooltag.Call{Name: args[0]}
	var def tooltag.Definition
	if tool, ok := box.Lookup(call.Name); ok {
		def = tool.Definition()
		for _, p := range box.faults {
			c.say("%v", p)
		}
	} else if err := c.reportSkipped(box); err != nil {
		return err // the tool may well be in a broken file
	} else {
		return c.report(notFound(box.Registry, call.Name))
	}
	if call.Arguments, err = c.arguments(ctx, args[1:], inputSchema(def)); err != nil {
		return err
	}

	registry := box.Registry
	if c.dryRun {
		call.Decision = tooltag.Approved
		if src.path == "" {
			if registry, err = standIn(def); err != nil {
				return failed(err)
			}
		}
	}
	result := c.dispatch(ctx, registry, call)
	if result.Pending != nil {
		call = *result.Pending
		if ok, err := c.confirm(ctx, fmt.Sprintf("%s\nRun %s?", indent(call.Arguments), call.Name)); err != nil {
			return failed(err)
		} else if !c.unasked {
			if call.Decision = tooltag.Denied; ok {
				call.Decision = tooltag.Approved
			}
			result = c.dispatch(ctx, registry, call)
		}
	}
	return c.report(result)
}

// notFound suggests a name. The core would run a tool whose name differs only in case, but on arguments that were
// read without its schema.
func notFound(r *tooltag.Registry, name string) tooltag.ToolResult {
	return (&tooltag.ToolError{Code: tooltag.CodeToolNotFound, Message: noSuchTool(r, name)}).Result()
}

// standIn returns a registry whose one tool checks arguments as a server's tool would, and sends nothing.
func standIn(def tooltag.Definition) (*tooltag.Registry, error) {
	r := tooltag.NewRegistry()
	return r, r.Register(tooltag.Raw(def, func(_ context.Context, call tooltag.Call) (any, error) {
		return yamltool.Plan{Arguments: call.Arguments}, nil
	}))
}

// withTimeout bounds one step, so that the time a person takes to answer does not count.
func (c *caller) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.timeout > 0 {
		return context.WithTimeout(ctx, c.timeout)
	}
	return context.WithCancel(ctx)
}

func (c *caller) dispatch(ctx context.Context, r *tooltag.Registry, call tooltag.Call) tooltag.ToolResult {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	c.progress.show()
	defer c.progress.hide()
	return r.Dispatch(tooltag.WithProgress(ctx, c.progress.report), call)
}

func (c *caller) confirm(ctx context.Context, question string) (bool, error) {
	if c.yes {
		return true, nil
	}
	if c.progress.hide() {
		defer c.progress.show()
	}
	ok, err := c.ask(ctx, question)
	if c.unasked = errors.Is(err, errNoTerminal); c.unasked {
		return false, nil
	}
	return ok, err
}
