package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:     "hook HOST EVENT",
		GroupID: hostGroup,
		Short:   "Answer one of a host's hooks",
		Long: `Reads a hook's payload on standard input and writes the host's reply on standard output.
It starts the daemon if needed. A tool call that cannot be decided in time is denied,
unless the policy sets on_failure: open. tmpolicy-hook does the same, and starts faster.`,
		Example:            `  echo '{"session_id":"s1","tool_name":"Bash","tool_input":{"command":"ls"}}' | tmpolicy hook claude-code PreToolUse`,
		ValidArgs:          dialect.Names(),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			err := errors.New("usage: tmpolicy hook HOST EVENT < payload")
			if len(args) == 2 {
				err = client.Hook(args[0], args[1], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			if err != nil {
				return exitError{client.ExitBlocks, err}
			}
			return nil
		},
	})
}
