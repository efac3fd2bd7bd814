package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/mcptool"
	"github.com/tooltag/tooltag/yamltool"
)

// source says where tools come from, and how they are opened.
type source struct {
	path    string // a file or a folder
	url     string
	command []string

	dryRun  bool
	serving bool // for a model, and not for the person at the terminal
	options []tooltag.Option
	confirm func(ctx context.Context, question string) (bool, error)
}

// parseSource takes the source out of a command's arguments, and returns the rest.
func parseSource(cmd *cobra.Command, args []string) (source, []string, error) {
	switch dash := cmd.ArgsLenAtDash(); {
	case dash >= 0 && dash == len(args):
		return source{}, nil, errors.New("-- must be followed by the command of an MCP server")
	case dash >= 0:
		return source{command: args[dash:]}, args[:dash], nil
	case len(args) == 0:
		return source{}, nil, errors.New("name a YAML file or folder, an MCP URL, or an MCP command after --")
	case strings.HasPrefix(args[0], "http://") || strings.HasPrefix(args[0], "https://"):
		return source{url: args[0]}, args[1:], nil
	}
	return source{path: args[0]}, args[1:], nil
}

// onlySource is parseSource for a command that takes nothing else.
func onlySource(cmd *cobra.Command, args []string) (source, error) {
	src, rest, err := parseSource(cmd, args)
	if len(rest) > 0 {
		err = fmt.Errorf("unexpected argument %q; %s takes one source, and an MCP command goes after --", rest[0], cmd.Name())
	}
	return src, err
}

// toolbox is an open source.
type toolbox struct {
	*tooltag.Registry
	faults   []*yamltool.Problem // files that did not load
	unbound  []*yamltool.Problem // function tools, which are sound but need a Go host
	warnings []*yamltool.Problem
	close    func()
}

func (a *app) open(ctx context.Context, src source) (*toolbox, error) {
	if err := a.checkFlags(src); err != nil {
		return nil, err
	}
	opts := []tooltag.Option{tooltag.Logger(slog.New(slog.DiscardHandler)), tooltag.MaxOutputBytes(math.MaxInt32)}
	if src.serving {
		opts = []tooltag.Option{tooltag.Logger(a.logger())}
	}
	box := &toolbox{Registry: tooltag.NewRegistry(append(opts, src.options...)...), close: func() {}}
	if src.url == "" && src.command == nil {
		if err := a.load(box, src); err != nil {
			return nil, &exitError{exitSource, err}
		}
		return box, nil
	}
	server, err := a.server(src)
	if err != nil {
		return nil, err
	}
	connection, err := mcptool.Connect(ctx, box.Registry, server)
	if err != nil {
		return nil, &exitError{exitSource, err}
	}
	box.close = func() { _ = connection.Close() } // how the server ends is no part of the outcome
	return box, nil
}

// checkFlags refuses a flag that the source would ignore.
func (a *app) checkFlags(src source) error {
	switch {
	case src.url == "" && (a.sse || a.headers != nil):
		return errors.New("--header and --sse are for an MCP URL")
	case src.command == nil && a.env != nil:
		return errors.New("--env is for an MCP command after --; YAML tools read their variables from this command's own environment")
	case src.url != "" && a.dir != "":
		return errors.New("--dir is for YAML tools or an MCP command")
	}
	return nil
}

func (a *app) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func (a *app) load(box *toolbox, src source) error {
	info, err := os.Stat(src.path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s: no such file or folder; an MCP URL starts with http, and an MCP command goes after --", src.path)
	} else if err != nil {
		return err
	}
	opts := &yamltool.Options{Client: a.client, Dir: a.dir, DryRun: src.dryRun}
	opts.Warn = func(p *yamltool.Problem) { box.warnings = append(box.warnings, p) }

	var tools []*tooltag.Tool
	folder := src.path
	if info.IsDir() {
		tools, err = yamltool.Load(os.DirFS(folder), opts)
	} else {
		folder = filepath.Dir(src.path)
		tools, err = yamltool.LoadFile(os.DirFS(folder), filepath.Base(src.path), opts)
	}
	for _, p := range yamltool.Problems(err) {
		if errors.Is(p, yamltool.ErrNoFunction) {
			box.unbound = append(box.unbound, p)
		} else {
			box.faults = append(box.faults, p)
		}
	}
	for _, p := range slices.Concat(box.faults, box.unbound, box.warnings) {
		p.File = filepath.Join(folder, p.File)
	}
	switch {
	case len(tools) > 0:
		return box.Register(tools)
	case err == nil:
		return fmt.Errorf("%s holds no tools; a tool is a .yaml or .yml file with name, description and execution", src.path)
	}
	return nil
}

func (a *app) server(src source) (mcptool.Server, error) {
	if src.command != nil {
		server := mcptool.Stdio{Command: src.command[0], Args: src.command[1:], Env: make(map[string]string), Dir: a.dir,
			Trusted: !src.serving, Confirm: src.confirm}
		if src.serving {
			server.Stderr = a.stderr
		}
		for _, entry := range a.env {
			name, value, given := strings.Cut(entry, "=")
			if !given {
				if value, given = os.LookupEnv(name); !given {
					return nil, fmt.Errorf("--env %s: that variable is not set", name)
				}
			}
			server.Env[name] = value
		}
		return server, nil
	}
	server := mcptool.HTTP{URL: src.url, Headers: make(map[string]string), Client: a.client, Trusted: !src.serving, Confirm: src.confirm}
	for _, header := range a.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header takes 'Name: value'")
		}
		server.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if a.sse {
		return mcptool.SSE(server), nil
	}
	return server, nil
}

// reportSkipped says which files gave no tool, and returns an error if any is broken.
func (a *app) reportSkipped(box *toolbox) error {
	for _, p := range slices.Concat(box.faults, box.unbound) {
		a.say("%v", p)
	}
	if len(box.faults) > 0 || len(box.unbound) > 0 && len(box.Tools()) == 0 {
		return &exitError{code: exitSource}
	}
	return nil
}
