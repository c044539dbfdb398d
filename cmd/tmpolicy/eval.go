package main

import (
	"bufio"
	jsonv1 "encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/authoring/replay"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
)

type evalCommand struct {
	options           replay.Options
	org               string
	asJSON, showInput bool
}

func init() {
	var eval evalCommand
	cmd := &cobra.Command{
		Use:     "eval [FILE]",
		GroupID: policyGroup,
		Short:   "Replay events against a policy",
		Long: `Reads events as JSON Lines, from FILE or standard input, and tells what the policy decides.
It works in memory, and changes nothing. After a bad line the rest go on, and the exit status is 1.`,
		Example: `  echo '{"type":"request","session":"s1","agent":"reviewer","tools":["read","edit"]}' | tmpolicy eval --json
  tmpolicy eval --policy examples/policy --host opencode examples/opencode.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: eval.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&eval.options.Engine.Policy, "policy", "", "the policy `DIR` (default: TMPOLICY_POLICY, or the nearest .tmpolicy)")
	flags.StringVar(&eval.org, "org", "", orgUsage)
	flags.StringVar(&eval.options.Host, "host", "", "read the recorded hook payloads of this `HOST`")
	flags.BoolVar(&eval.asJSON, "json", false, "print one decision a line")
	flags.BoolVar(&eval.showInput, "show-input", false, "print what the rules receive, instead of decisions")
	root.AddCommand(cmd)
}

func (c *evalCommand) run(cmd *cobra.Command, args []string) (err error) {
	if c.options.Engine.Policy == "" {
		c.options.PolicyFor = rememberingPolicies()
	}
	if c.options.Engine.Policy, err = home.Policy(c.options.Engine.Policy, "."); err != nil {
		return err
	}
	if c.options.Engine.Org, err = offlineOrg(c.org); err != nil {
		return err
	}
	input, name := cmd.InOrStdin(), ""
	if len(args) == 1 && args[0] != "-" {
		if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name a file of events, and give a policy folder as --policy", args[0])
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		input, name = file, args[0]+": "
	}
	events, err := replay.New(c.options)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	account := &replay.Account{Out: out, Palette: terminal.PaletteFor(cmd.OutOrStdout())}
	isAccount, anyBad := !c.asJSON && !c.showInput, false
	err = events.Run(cmd.Context(), input, func(step replay.Step) error {
		for _, notice := range step.Notices {
			cmd.PrintErrf("tmpolicy: %sline %d: %s\n", terminal.Safe(name), step.Line, notice)
		}
		switch {
		case step.Err != nil:
			anyBad = true
			message := fmt.Sprintf("%sline %d: %v", name, step.Line, step.Err)
			if !isAccount {
				return printJSON(out, map[string]string{"error": message})
			}
			defer cmd.PrintErrln("tmpolicy:", terminal.Safe(message))
			return out.Flush()
		case c.showInput:
			return printInputs(out, step)
		case c.asJSON:
			return printJSON(out, step.Decision())
		}
		account.Tell(step)
		return nil
	}, out.Flush)
	if isAccount && err == nil {
		account.Close()
	}
	if flushErr := out.Flush(); err == nil {
		err = flushErr
	}
	if err == nil && anyBad {
		return exitError{status: 1}
	}
	return err
}

func printInputs(out io.Writer, step replay.Step) error {
	for _, trace := range step.Traces {
		input, err := ast.JSON(trace.Project().Input)
		if err != nil {
			return err
		}
		encoder := jsonv1.NewEncoder(out) // OPA's numbers are that package's
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(input); err != nil {
			return err
		}
	}
	return nil
}

// rememberingPolicies looks for each workspace's policy folder once.
func rememberingPolicies() func(string) (string, error) {
	found := map[string]func() (string, error){}
	return func(workspace string) (string, error) {
		if found[workspace] == nil {
			found[workspace] = sync.OnceValues(func() (string, error) { return home.Policy("", workspace) })
		}
		return found[workspace]()
	}
}
