package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

func init() {
	var revoke bool
	cmd := &cobra.Command{
		Use:     "trust [DIR]",
		GroupID: hostGroup,
		Short:   "Let a project's policy rewrite calls",
		Long: `A policy folder that came with a project may change only a subagent's model, until you trust it.
Then it may replace the arguments of any call, also after later edits to it. DIR is by default the nearest .tmpolicy.`,
		Example: "  tmpolicy trust\n  tmpolicy trust --revoke",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := home.Policy(strings.Join(args, ""), ".")
			if err == nil {
				err = setTrust(dir, !revoke)
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), map[bool]string{false: "trusted", true: "no longer trusted:"}[revoke], dir)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the folder")
	root.AddCommand(cmd)
}

func setTrust(dir string, isTrusted bool) error {
	if dir == "" {
		return errors.New("there is no .tmpolicy here or above; name the folder")
	}
	if _, err := os.Stat(dir); err != nil && isTrusted {
		return err
	} else if strings.ContainsAny(dir, "\r\n") {
		return errors.New("a folder with a line break in its name cannot be trusted")
	}
	own, err := home.Find()
	if err != nil {
		return err
	}
	trusted, err := own.Trusted()
	if err = errors.Join(err, own.Make()); err != nil {
		return err
	}
	if trusted = slices.DeleteFunc(trusted, func(other string) bool { return home.IsSameFolder(dir, other) }); isTrusted {
		trusted = append(trusted, dir)
	}
	name, text := own.TrustFile(trusted)
	return atomic.WriteFile(name, strings.NewReader(text))
}
