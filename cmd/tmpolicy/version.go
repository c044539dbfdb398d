package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	opa "github.com/open-policy-agent/opa/v1/version"
	"github.com/spf13/cobra"
)

// version is set in release builds. Others have the module's version, if Go knows it.
var version string

func init() {
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, build.Main.Version)
	}
	root.Version = fmt.Sprintf("%s (OPA %s, %s, %s/%s)", version, opa.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	root.SetVersionTemplate("tmpolicy {{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  tmpolicy version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "tmpolicy", root.Version) },
	})
}
