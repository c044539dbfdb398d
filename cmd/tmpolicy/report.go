package main

import (
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
)

func init() {
	var options logOptions
	cmd := &cobra.Command{
		Use:     "report",
		GroupID: inspectGroup,
		Short:   "Count what the policy did, by rule, role and host",
		Long: `Adds up the decision log: tools removed, tokens saved, gates, advice, lines restored, what
shadow mode held back, and rule errors. The daemon's /metrics has the same counters.`,
		Example: `  tmpolicy report --since 7d
  tmpolicy report --json | jq .by_role.reviewer`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := readLog(cmd, options, inspect.Count)
			switch {
			case err != nil:
				return err
			case options.asJSON:
				return printJSON(cmd.OutOrStdout(), report)
			case len(report.Counters) == 0:
				cmd.PrintErrln("tmpolicy: the log has no decisions to count")
			default:
				printerFor(cmd).Report(report)
			}
			return nil
		},
	}
	options.addTo(cmd, "print the figures as an object")
	root.AddCommand(cmd)
}
