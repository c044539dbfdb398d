package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/authoring/scaffold"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/policies"
)

type initCommand struct {
	preset  string
	imports []string
}

func init() {
	var c initCommand
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		GroupID: policyGroup,
		Short:   "Start a policy folder, or refresh its copy of the built-in rules",
		Long: `Writes a commented data.yaml, an example rule with its test, and builtin/, a copy of the
built-in rules for stock OPA and editors. DIR is the policy folder, by default .tmpolicy.
Run it again after an upgrade: it refreshes builtin/, and never overwrites your files.`,
		Example: `  tmpolicy init
  tmpolicy init --preset team
  tmpolicy init --import opencode.json --import .claude/agents`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.preset, "preset", "safe", "start from the config with this `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(policies.Presets(), cobra.ShellCompDirectiveNoFileComp)) // defined just above
	cmd.Flags().StringArrayVar(&c.imports, "import", nil, "make roles from the opencode.json, or the folder of Claude Code agents, at this `PATH`")
	cmd.MarkFlagsMutuallyExclusive("preset", "import")
	root.AddCommand(cmd)
}

func (c *initCommand) run(cmd *cobra.Command, args []string) error {
	dir := home.PolicyDirName
	if len(args) == 1 {
		dir = args[0]
	}
	var imported scaffold.Imported
	config, err := policies.Preset(c.preset)
	if len(c.imports) > 0 {
		imported, err = scaffold.Import(cmd.Context(), c.imports)
		config = []byte(imported.Config)
	}
	if err != nil {
		return err
	}
	result, err := scaffold.Init(dir, config)
	out, palette := cmd.OutOrStdout(), terminal.PaletteFor(cmd.OutOrStdout())
	for _, change := range result.Changes {
		line := palette.Paint(terminal.Green, fmt.Sprintf("%-7s", change.Verb)) + " " + terminal.Safe(filepath.Join(dir, change.File))
		if change.Remark != "" {
			line += palette.Paint(terminal.Dim, "  ("+change.Remark+")")
		}
		fmt.Fprintln(out, line)
	}
	if err != nil {
		return err
	}
	if len(result.Changes) == 0 {
		fmt.Fprintln(out, terminal.Safe(dir), "is up to date")
	}
	for _, caveat := range imported.Caveats {
		cmd.PrintErrln("tmpolicy: check:", terminal.Safe(caveat))
	}
	switch {
	case result.KeptConfig && len(c.imports) > 0:
		fmt.Fprint(out, imported.Roles)
		return errors.New("the folder has a config already, so nothing was imported; merge the roles above into it")
	case result.KeptConfig && cmd.Flags().Changed("preset"):
		cmd.PrintErrln("tmpolicy: the folder has a config already, so --preset was not used")
	}
	return nil
}

// completeFolder completes a command's only argument as a folder.
func completeFolder(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveFilterDirs
}
