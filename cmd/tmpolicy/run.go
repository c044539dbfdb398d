package main

import (
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/service/launch"
)

func init() {
	var options launch.Options
	cmd := &cobra.Command{
		Use:     "run [flags] -- HOST [ARGUMENT...]",
		GroupID: hostGroup,
		Short:   "Launch a host with hooks and the model proxy, for that run only",
		Long: `Launches claude, copilot, codex or opencode under the policy, and changes none of its settings.
Denied tools leave the model's requests, and notes go into the system prompt. The host keeps
the provider that it is set up for. The exit status is the host's.`,
		Example: `  tmpolicy run -- claude
  tmpolicy run --policy ~/policies/strict -- codex exec "Review this branch."`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Command = args
			options.Tell = func(notice string) { cmd.PrintErrln("tmpolicy:", terminal.Safe(notice)) }
			status, err := launch.Run(cmd.Context(), options)
			if err == nil && status != 0 {
				return exitError{status: status}
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.Policy, "policy", "", "the policy `DIR`, in place of the nearest .tmpolicy")
	flags.StringVar(&options.Upstream, "upstream", "", "the provider's base `URL`, in place of the one that the host is set up for")
	root.AddCommand(cmd)
}
