// Command tmpolicy governs coding agents with Rego policies.
//
// Results go to standard output, and everything else to standard error after "tmpolicy: ".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

// The groups of commands in the help.
const (
	policyGroup  = "policy"
	hostGroup    = "host"
	inspectGroup = "inspect"
)

var root = &cobra.Command{
	Use:   "tmpolicy",
	Short: "Govern coding agents with one folder of Rego policy",
	Example: `  tmpolicy init --preset team    # write .tmpolicy/
  tmpolicy install opencode      # wire a host up to it
  tmpolicy sessions              # see who is running`,
	SilenceUsage:     true,
	SilenceErrors:    true,
	PersistentPreRun: func(*cobra.Command, []string) { isUnderway = true },
}

// isUnderway says that the command line was understood.
var isUnderway bool

func usageOf(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}

// plainFlagHelp blanks out what the flag library writes after every switch.
func plainFlagHelp() {
	const clutter = "[=true|false]"
	cobra.AddTemplateFunc("plain", strings.NewReplacer(clutter, strings.Repeat(" ", len(clutter))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plain"))
}

// exitError ends the program with a status. Without a cause, all has been said already.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// ballast is never touched, so it takes no memory. It makes the collector wait for some garbage
// while the heap is small, and, unlike a higher GOGC, makes no odds once the heap is large.
var ballast = make([]byte, 48<<20)

func main() {
	client.IsDaemon = true
	root.AddGroup(
		&cobra.Group{ID: policyGroup, Title: "Write a policy:"},
		&cobra.Group{ID: hostGroup, Title: "Govern a host:"},
		&cobra.Group{ID: inspectGroup, Title: "See what happened:"},
	)
	plainFlagHelp()
	cmd, err := root.ExecuteContextC(context.Background())
	runtime.KeepAlive(ballast)
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  "); line != "" {
			fmt.Fprintln(os.Stderr, "tmpolicy:", terminal.Safe(line))
		}
	}
	if !isUnderway {
		fmt.Fprintf(os.Stderr, "tmpolicy: usage: %s; see `%s --help`\n", usageOf(cmd), cmd.CommandPath())
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		os.Exit(exit.status)
	}
	os.Exit(1)
}

// printJSON writes a value on one line.
func printJSON(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}
