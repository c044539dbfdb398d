package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
)

type installCommand struct {
	user, dryRun bool
}

func init() {
	var c installCommand
	hosts := "\nHOST is one of: " + strings.Join(dialect.Names(), ", ") + "."
	for _, cmd := range []*cobra.Command{{
		Use:   "install HOST",
		Short: "Wire a host up to tmpolicy",
		Long: `Adds tmpolicy's hooks, or its plugin, to a host's settings: with --user your own, which govern
every folder, and otherwise this project's, which you can commit.
Every other setting stays as it is. Run it again after an upgrade.` + hosts,
		Example: `  tmpolicy install claude-code --user
  tmpolicy install codex --dry-run`,
		RunE: c.install,
	}, {
		Use:     "uninstall HOST",
		Short:   "Take tmpolicy out of a host's settings",
		Long:    "Removes what install added, and nothing else." + hosts,
		Example: "  tmpolicy uninstall claude-code",
		RunE:    c.uninstall,
	}} {
		cmd.GroupID, cmd.ValidArgs = hostGroup, dialect.Names()
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s takes one host: %s", cmd.Name(), strings.Join(dialect.Names(), ", "))
			}
			return nil
		}
		cmd.Flags().BoolVar(&c.user, "user", false, "change your own settings, which hold in every project")
		cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the change as a diff, and write nothing")
		root.AddCommand(cmd)
	}
}

func (c *installCommand) scope() install.Scope {
	if c.user {
		return install.User
	}
	return install.Project
}

func (c *installCommand) install(cmd *cobra.Command, args []string) error {
	adapter, err := adapters.For(args[0])
	if err != nil {
		return err
	}
	host := adapter.Install
	client, err := install.FindClient()
	if err != nil {
		return err
	}
	change, err := host.Install(c.scope(), ".", client)
	if err != nil {
		return err
	}
	if err := c.apply(cmd, change, "is up to date"); err != nil {
		return err
	}
	if trust := host.Trust[c.scope()]; trust != "" && !c.dryRun && !change.IsEmpty() {
		cmd.PrintErrln("tmpolicy:", trust)
	}
	if !c.dryRun && !host.CoversSubfolders(c.scope()) {
		cmd.PrintErrln("tmpolicy:", subfolderNotice(host))
	}
	return nil
}

func subfolderNotice(host install.Host) string {
	return fmt.Sprintf("a session that starts in a subfolder is not governed by these hooks; `%s` governs every folder", host.Command("install", install.User))
}

func (c *installCommand) uninstall(cmd *cobra.Command, args []string) error {
	adapter, err := adapters.For(args[0])
	if err != nil {
		return err
	}
	host := adapter.Install
	change, err := host.Uninstall(c.scope(), ".")
	if err != nil {
		return err
	}
	if err := c.apply(cmd, change, "has no hooks of tmpolicy's"); err != nil {
		return err
	}
	left, _ := host.Installed(".") // only for a hint
	for _, wiring := range left {
		if wiring.File != change.File {
			cmd.PrintErrf("tmpolicy: %s still has the hooks; remove them with `%s`\n", terminal.Safe(shortPath(wiring.File)), host.Command("uninstall", wiring.Scope))
		}
	}
	return nil
}

func (c *installCommand) apply(cmd *cobra.Command, change install.Change, unchanged string) error {
	out, file := cmd.OutOrStdout(), terminal.Safe(shortPath(change.File))
	switch {
	case change.IsEmpty():
		fmt.Fprintln(out, file, unchanged)
		return nil
	case c.dryRun:
		for line := range strings.Lines(string(diff.Diff(file, change.Before, file, change.After))) {
			fmt.Fprintln(out, terminal.Safe(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
		}
		return nil
	}
	if err := change.Apply(); err != nil {
		return err
	}
	verb := "updated"
	if change.Before == nil {
		verb = "created"
	} else if change.After == nil {
		verb = "removed"
	}
	fmt.Fprintln(out, terminal.PaletteFor(out).Paint(terminal.Green, verb), file)
	return nil
}

// shortPath makes a path in the working directory relative.
func shortPath(path string) string {
	dir, _ := os.Getwd() // without it, the path stays whole
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}
