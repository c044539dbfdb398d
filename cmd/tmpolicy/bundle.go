package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/org/bundles"
)

type bundleCommand struct {
	options         bundles.BuildOptions
	output, keyFile string
}

func init() {
	var c bundleCommand
	cmd := &cobra.Command{
		Use:     "bundle [DIR]",
		GroupID: policyGroup,
		Short:   "Build and sign an OPA bundle from a policy folder",
		Long: `Checks a policy folder, and writes it as a standard OPA bundle for daemons to fetch.
Tests and opa.yaml are left out. The built-in rules go in, so that stock OPA can evaluate it.`,
		Example: `  tmpolicy bundle policy --signing-key private.pem --revision "$(git rev-parse HEAD)"
  opa inspect bundle.tar.gz`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "bundle.tar.gz", "the `FILE` to write")
	flags.StringVarP(&c.options.Revision, "revision", "r", "", "the `NAME` that status reports show (default: a digest of the folder)")
	flags.StringVar(&c.keyFile, "signing-key", "", "sign with the private key, or HMAC secret, in this `FILE`")
	flags.StringVar(&c.options.Algorithm, "signing-alg", "RS256", "the signing `ALGORITHM`")
	flags.StringVar(&c.options.KeyID, "key-id", "", "the `ID` of the public key, for daemons whose configuration names none")
	root.AddCommand(cmd)
}

func (c *bundleCommand) run(cmd *cobra.Command, args []string) error {
	dir, err := folderToWorkOn(args)
	if err != nil {
		return err
	}
	policy, err := compileFolder(dir)
	if err != nil {
		return err
	}
	if len(policy.Source.Files) == 0 {
		return fmt.Errorf("%s holds no policy", dir)
	}
	signed := "not signed"
	if cmd.Flags().Changed("signing-key") { // an unset variable in a script must not give an unsigned bundle
		text, err := os.ReadFile(c.keyFile)
		if err != nil {
			return fmt.Errorf("reading the signing key: %w", err)
		}
		if len(bytes.TrimSpace(text)) == 0 {
			return fmt.Errorf("the signing key %s is empty", c.keyFile)
		}
		c.options.Key, signed = text, "signed with "+c.options.Algorithm
	}
	archive, err := bundles.Build(policy, c.options)
	if err != nil {
		return err
	}
	// A server may be handing the old file out, and must be able to read the new one.
	_, statErr := os.Stat(c.output)
	if err = atomic.WriteFile(c.output, bytes.NewReader(archive)); err == nil && statErr != nil {
		err = os.Chmod(c.output, 0o644)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Safe(fmt.Sprintf("wrote %s: revision %s, %s", c.output, cmp.Or(c.options.Revision, policy.Revision), signed)))
	return err
}
