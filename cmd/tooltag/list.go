package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/issue"
	"github.com/tooltag/tooltag/internal/jsontree"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list SOURCE [TOOL...]",
		Short: "Show the tools, or the parameters of the named ones",
		Example: `  tooltag list ./tools
  tooltag list ./tools get-weather
  tooltag list http://localhost:8080/mcp --json`,
		ValidArgsFunction: a.completeTools,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withTools(cmd, args, func(r *tooltag.Registry, named bool) error {
				defs := definitions(r)
				switch {
				case a.json:
					return a.printJSON(defs)
				case !named:
					return a.printTools(defs)
				}
				for i, def := range defs {
					if i > 0 {
						fmt.Fprintln(a.stdout)
					}
					if err := a.printParameters(def); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
}

// withTools gives show the tools that the arguments name, or else all of them. Broken files are reported after that.
func (a *app) withTools(cmd *cobra.Command, args []string, show func(r *tooltag.Registry, named bool) error) error {
	src, names, err := parseSource(cmd, args)
	if err != nil {
		return err
	}
	box, err := a.open(cmd.Context(), src)
	if err != nil {
		return err
	}
	defer box.close()
	for _, name := range names {
		if _, ok := box.Lookup(name); !ok {
			skipped := a.reportSkipped(box)
			return cmp.Or[error](skipped, &exitError{exitRefused, errors.New(noSuchTool(box.Registry, name))})
		}
	}
	chosen := box.Filter(func(t *tooltag.Tool) bool { return len(names) == 0 || slices.Contains(names, t.Name()) })
	return cmp.Or(show(chosen, len(names) > 0), a.reportSkipped(box))
}

func noSuchTool(r *tooltag.Registry, name string) string {
	var names []string
	for _, tool := range r.Tools() {
		names = append(names, tool.Name())
	}
	return fmt.Sprintf("no tool is named %q", name) + issue.Suggest(name, names)
}

func definitions(r *tooltag.Registry) []tooltag.Definition {
	defs := []tooltag.Definition{}
	for _, tool := range r.Tools() {
		defs = append(defs, tool.Definition())
	}
	return defs
}

// inputSchema is nil, which reads as empty, only for a schema that no registry would hold.
func inputSchema(def tooltag.Definition) *jsontree.Value {
	schema, _ := jsontree.Parse(def.InputSchema)
	return schema
}

func (a *app) printTools(defs []tooltag.Definition) error {
	var rows [][]string
	for _, def := range defs {
		rows = append(rows, []string{def.Name, effect(def.Hints), def.Description})
	}
	return a.printTable([]string{"NAME", "EFFECT", "DESCRIPTION"}, rows)
}

func effect(h tooltag.Hints) string {
	text := "writes"
	if h.ReadOnly {
		text = "reads"
	} else if h.Destructive {
		text = "destroys"
	}
	if h.Approval {
		text += ", asks"
	}
	return text
}

func (a *app) printParameters(def tooltag.Definition) error {
	fmt.Fprintf(a.stdout, "%s (%s)\n%s\n\n", def.Name, effect(def.Hints), printable(def.Description))
	schema := inputSchema(def)
	var rows [][]string
	for _, m := range schema.Get("properties").Fields() {
		need := "optional"
		if slices.ContainsFunc(schema.Get("required").Elems(), func(name *jsontree.Value) bool { return name.Text == m.Key }) {
			need = "required"
		} else if d := m.Value.Get("default"); d != nil {
			need = oneLine(d.String(), 24)
		}
		text := m.Value.Get("description").Str()
		if enum := m.Value.Get("enum"); enum != nil {
			text = enum.String() + " " + text
		}
		rows = append(rows, []string{m.Key, cmp.Or(strings.Join(types(m.Value), "|"), "any"), need, text})
	}
	return a.printTable([]string{"PARAMETER", "TYPE", "DEFAULT", "DESCRIPTION"}, rows)
}

// types lists the JSON types that a schema names.
func types(schema *jsontree.Value) []string {
	var names []string
	for _, name := range append([]*jsontree.Value{schema.Get("type")}, schema.Get("type").Elems()...) {
		if name.Str() != "" {
			names = append(names, name.Str())
		}
	}
	for _, option := range slices.Concat(schema.Get("anyOf").Elems(), schema.Get("oneOf").Elems()) {
		names = append(names, types(option)...)
	}
	return names
}

// printTable cuts the last column to the terminal's width.
func (a *app) printTable(head []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	const gap, narrowest = 2, 24
	rows = slices.Insert(rows, 0, head)
	last := len(head) - 1
	room, _ := terminal(a.stdout)
	for column := 0; column < last && room > 0; column++ {
		widest := 0
		for _, row := range rows {
			widest = max(widest, len(row[column]))
		}
		room = max(room-widest-gap, narrowest)
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, gap, ' ', 0)
	for _, row := range rows {
		for _, cell := range row[:last] {
			fmt.Fprint(w, oneLine(cell, 0), "\t")
		}
		fmt.Fprintln(w, oneLine(row[last], room))
	}
	return failed(w.Flush())
}
