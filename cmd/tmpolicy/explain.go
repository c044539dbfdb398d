package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
)

func init() {
	var (
		options logOptions
		filter  inspect.Filter
	)
	cmd := &cobra.Command{
		Use:     "explain ID",
		GroupID: inspectGroup,
		Short:   "Show why a decision came out as it did",
		Long: `Shows the rules that fired, with file and line in the policy as it was then, and what they
read of the graph. "tmpolicy log" lists ids; "last" stands for the latest decision.`,
		Example: `  tmpolicy explain hpmq3k0x1c
  tmpolicy explain last --gates    # why was that call refused?`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"last"},
		RunE: func(cmd *cobra.Command, args []string) error {
			explanation, err := readLog(cmd, options, func(log *decisionlog.Reader) (inspect.Explanation, error) {
				entry, err := findDecision(log, args[0], filter)
				if err != nil {
					return inspect.Explanation{}, err
				}
				return inspect.Explain(cmd.Context(), log.Dir, entry)
			})
			switch {
			case errors.Is(err, decisionlog.ErrNotFound):
				return fmt.Errorf("%w; `tmpolicy log` lists those that are", err)
			case err != nil:
				return err
			case options.asJSON:
				return printJSON(cmd.OutOrStdout(), explanation)
			}
			printerFor(cmd).Explanation(explanation)
			return nil
		},
	}
	cmd.Flags().BoolVar(&options.asJSON, "json", false, "print the explanation as an object")
	cmd.Flags().StringVar(&filter.Session, "session", "", "with last: the latest of the session with this `ID`")
	cmd.Flags().BoolVar(&filter.Gates, "gates", false, "with last: the latest call that was denied or held for approval")
	root.AddCommand(cmd)
}

func findDecision(log *decisionlog.Reader, id string, filter inspect.Filter) (decisionlog.Entry, error) {
	if id == "last" {
		latest, err := inspect.Recent(log, filter, 1)
		if err == nil && len(latest) == 0 {
			err = errNoDecisions
		}
		if err != nil {
			return decisionlog.Entry{}, err
		}
		id = latest[0].ID
	}
	return log.Dir.Find(id)
}
