// Command tooltag lists, checks, calls and serves tools from YAML files or from an MCP server.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit codes.
const (
	exitFailed      = 1 // the tool failed, or lint found faults
	exitUsage       = 2
	exitSource      = 3 // the tools could not all be loaded
	exitRefused     = 4 // no such tool, or bad arguments
	exitUnapproved  = 5
	exitInterrupted = 130
)

// exitError ends the program with a code. Its err is nil if all has been said.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }

// app is the program's surroundings, and the flags that its commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	client         *http.Client // nil for the default

	json         bool
	sse          bool
	dir          string
	headers, env []string
}

func main() {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(os.Args[1:]))
}

func (a *app) run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, stop)() // a second signal ends the program at once

	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	exit, hasCode := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !hasCode:
		a.say("tooltag: %v\nRun '%s --help' for usage.", err, cmd.CommandPath())
		return exitUsage
	case exit.err != nil:
		a.say("tooltag: %v", exit.err)
	}
	return exit.code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tooltag",
		Short: "List, check, call and serve tools for language models",
		Long: `List, check, call and serve tools for language models.

SOURCE is a YAML file, a folder of them, or the URL of an MCP server.
For an MCP server on standard input and output, leave SOURCE out and put its command after --.`,
		Example: `  tooltag list ./tools
  tooltag call ./tools get-weather city=Paris
  tooltag lint -- go run ./myserver
  tooltag serve ./tools`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON, for scripts")
	flags.StringVar(&a.dir, "dir", "", "the `folder` that commands run in (default: the current one)")
	flags.StringArrayVarP(&a.headers, "header", "H", nil, "send `'Name: value'` to an MCP URL")
	flags.StringArrayVarP(&a.env, "env", "e", nil, "pass `NAME[=value]` to an MCP command")
	flags.BoolVar(&a.sse, "sse", false, "use the older HTTP+SSE transport for an MCP URL")
	root.AddCommand(a.listCommand(), a.schemaCommand(), a.callCommand(), a.lintCommand(), a.serveCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
