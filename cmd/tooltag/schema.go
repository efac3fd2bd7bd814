package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/dialect"
	"github.com/tooltag/tooltag/internal/naming"
)

// dialectFlag is a flag that takes only a known dialect.
type dialectFlag dialect.Dialect

func dialectNames() []string {
	return []string{string(dialect.OpenAIChat), string(dialect.OpenAIResponses), string(dialect.Anthropic),
		string(dialect.Gemini), string(dialect.Bedrock), string(dialect.Ollama)}
}

func (d *dialectFlag) String() string { return string(*d) }

func (d *dialectFlag) Type() string { return "name" }

func (d *dialectFlag) Set(name string) error {
	i := slices.IndexFunc(dialectNames(), func(known string) bool { return naming.Fold(known) == naming.Fold(name) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(dialectNames(), ", "))
	}
	*d = dialectFlag(dialectNames()[i])
	return nil
}

func (d *dialectFlag) addTo(cmd *cobra.Command, usage string) {
	cmd.Flags().VarP(d, "dialect", "d", usage+": "+strings.Join(dialectNames(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("dialect", cobra.FixedCompletions(dialectNames(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (a *app) schemaCommand() *cobra.Command {
	var provider dialectFlag
	cmd := &cobra.Command{
		Use:   "schema SOURCE [TOOL...]",
		Short: "Print the definitions, or a provider's tool list",
		Example: `  tooltag schema ./tools get-weather
  tooltag schema ./tools --dialect anthropic`,
		ValidArgsFunction: a.completeTools,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withTools(cmd, args, func(r *tooltag.Registry, _ bool) error {
				if provider == "" {
					return a.printJSON(definitions(r))
				}
				list, warnings, err := dialect.Export(r, dialect.Dialect(provider))
				if err != nil {
					return err
				}
				for _, w := range warnings {
					a.say("%v", toolFinding(w))
				}
				return a.printJSON(list)
			})
		},
	}
	provider.addTo(cmd, "print the list as this provider takes it")
	return cmd
}
