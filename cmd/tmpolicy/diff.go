package main

import (
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

func init() {
	var (
		options logOptions
		scope   = inspect.Scope{Layer: effects.ProjectLayer}
		asOrg   bool
	)
	cmd := &cobra.Command{
		Use:     "diff DIR",
		GroupID: policyGroup,
		Short:   "Show what a policy would have decided otherwise",
		Long: `Replays the decision log against the policy in DIR, and sums up what would change. It names
each changed rule that it could not replay because the log lacks text, or a part of the graph.`,
		Example: `  cp -r .tmpolicy next && $EDITOR next/data.yaml
  tmpolicy diff next
  tmpolicy diff next --policy .tmpolicy --since 7d --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			candidate, err := compileFolder(home.PolicyIn(args[0]))
			if err == nil && scope.Dir != "" {
				scope.Dir, err = home.Policy(scope.Dir, ".")
			}
			if err != nil {
				return err
			}
			if asOrg {
				scope.Layer = effects.OrgLayer
			}
			diff, err := readLog(cmd, options, func(log *decisionlog.Reader) (inspect.Diff, error) {
				return inspect.Compare(cmd.Context(), log, candidate, scope)
			})
			switch {
			case err != nil:
				return err
			case options.asJSON:
				return printJSON(cmd.OutOrStdout(), diff)
			case diff.Decisions == 0 && asOrg:
				cmd.PrintErrln("tmpolicy: the log has no such decisions under an organisation's policy; without --org, DIR stands in for the project's")
			case diff.Decisions == 0:
				cmd.PrintErrln("tmpolicy: the log has no decisions to replay")
			default:
				printerFor(cmd).Diff(diff)
			}
			return nil
		},
	}
	options.addTo(cmd, "print the changes and gaps as an object")
	cmd.Flags().StringVar(&scope.Dir, "policy", "", "replay only the decisions of the project whose policy is in this `DIR`")
	cmd.Flags().BoolVar(&asOrg, "org", false, "try DIR in place of the organisation's policy, not the project's")
	root.AddCommand(cmd)
}
