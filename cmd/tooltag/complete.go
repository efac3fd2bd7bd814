package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
)

// localTools loads the files that a half-typed command names. Pressing tab never starts or contacts a server.
func (a *app) localTools(cmd *cobra.Command, path string) *tooltag.Registry {
	box, err := a.open(cmd.Context(), source{path: path, dryRun: true})
	if err != nil {
		return tooltag.NewRegistry()
	}
	return box.Registry
}

func (a *app) completeTools(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var names []cobra.Completion
	for _, def := range definitions(a.localTools(cmd, args[0])) {
		if strings.HasPrefix(def.Name, prefix) && !slices.Contains(args[1:], def.Name) {
			names = append(names, cobra.CompletionWithDesc(def.Name, oneLine(def.Description, 60)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeCall(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) < 2 {
		return a.completeTools(cmd, args, prefix)
	}
	var keys []cobra.Completion
	if tool, ok := a.localTools(cmd, args[0]).Lookup(args[1]); ok {
		for _, m := range inputSchema(tool.Definition()).Get("properties").Fields() {
			if strings.HasPrefix(m.Key, prefix) {
				keys = append(keys, cobra.CompletionWithDesc(oneLine(m.Key, 0)+"=", oneLine(m.Value.Get("description").Str(), 60)))
			}
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
