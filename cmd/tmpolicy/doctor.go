package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

func init() {
	var policy string
	cmd := &cobra.Command{
		Use:     "doctor [HOST...]",
		GroupID: hostGroup,
		Short:   "Check the programs, the daemon, the policy and each host's wiring",
		Long: `Checks all that a hook in this folder depends on, and lists which decision works on which host.
It starts the daemon, as a hook would. The exit status is 1 when a check fails, as it does for a host
that is on PATH and not governed here. Name hosts to check only those.`,
		Example:   "  tmpolicy doctor\n  tmpolicy doctor claude-code",
		ValidArgs: dialect.Names(),
		RunE: func(cmd *cobra.Command, names []string) error {
			for _, name := range names {
				if _, err := adapters.For(name); err != nil {
					return err
				}
			}
			d := &doctor{out: cmd.OutOrStdout(), palette: terminal.PaletteFor(cmd.OutOrStdout())}
			d.checkClient()
			inForce := d.checkDaemon()
			d.checkService()
			d.checkOrg(inForce)
			d.checkPolicy(policy, inForce)
			for _, adapter := range adapters.All {
				if named := slices.Contains(names, adapter.Install.Name); named || len(names) == 0 {
					d.checkHost(adapter, policy, named)
				}
			}
			if err := printRoutes(d.out); err != nil || !d.failed {
				return err
			}
			return exitError{status: 1}
		},
	}
	cmd.Flags().StringVar(&policy, "policy", "", "the policy `DIR` (default: TMPOLICY_POLICY, or the nearest .tmpolicy)")
	root.AddCommand(cmd)
}

type doctor struct {
	out     io.Writer
	palette terminal.Palette
	failed  bool
}

type finding struct {
	word  string
	color terminal.Color
}

var (
	findingOK   = finding{"ok", terminal.Green}
	findingNote = finding{"note", terminal.Dim}
	findingWarn = finding{"warn", terminal.Yellow}
	findingFail = finding{"FAIL", terminal.Red}
)

func (d *doctor) report(f finding, subject, format string, args ...any) {
	d.failed = d.failed || f == findingFail
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintf(d.out, "%s  %-11s  %s\n", d.palette.Paint(f.color, fmt.Sprintf("%-4s", f.word)), subject, terminal.Safe(strings.TrimRight(line, "\n")))
		f.word, subject = "", ""
	}
}

func (d *doctor) checkClient() {
	switch found, err := install.FindClient(); {
	case err != nil:
		d.report(findingFail, "client", "%v", err)
	case len(found) > 1:
		d.report(findingWarn, "client", "no tmpolicy-hook beside %s or on PATH, so hooks start slower", found[0])
	default:
		d.report(findingOK, "client", "%s", found[0])
	}
}

// checkDaemon returns what the daemon has in force.
func (d *doctor) checkDaemon() []engine.PolicyStatus {
	var health daemon.Health
	c, err := client.New(dialect.HookDeadline)
	if err == nil {
		_, err = c.DoOrStart("GET", "/healthz", nil)
	}
	if err == nil {
		err = askDaemon("GET", "/healthz", &health)
	}
	switch {
	case errors.Is(err, client.ErrLate):
		d.report(findingFail, "daemon", "%v\nend its process, whose id is in %s; the next hook starts a new one", err, c.Home.Log())
	case err != nil:
		d.report(findingFail, "daemon", "%v", err)
	default:
		d.report(findingOK, "daemon", "process %d, in %s", health.PID, c.Home)
	}
	for _, trouble := range health.Journal {
		d.report(findingFail, "journal", "%s", trouble)
	}
	return health.Policies
}

// checkService asks what a hook would, since /readyz takes no token. No host has a hook of this name.
func (d *doctor) checkService() {
	remote, err := client.FindRemote()
	if remote == nil {
		return
	}
	var local *client.Client
	if err == nil {
		local, err = client.New(dialect.HookDeadline)
	}
	if err == nil {
		_, err = local.Relay(remote, "/v1/hooks/opencode/doctor", []byte("{}"))
	}
	if err == nil {
		ctx, cancel := context.WithDeadline(context.Background(), local.Deadline)
		defer cancel()
		_, err = daemon.AskRemote(ctx, remote, http.MethodGet, "/readyz", nil)
	}
	if err != nil {
		d.report(findingFail, "service", "%v", err)
		return
	}
	d.report(findingOK, "service", "%s decides, in place of the policy below", remote.URL)
}

func (d *doctor) checkPolicy(given string, inForce []engine.PolicyStatus) {
	status, err := policyStatus(given)
	dir := shortPath(status.Dir)
	switch {
	case err != nil:
		d.report(findingFail, "policy", "%v", err)
	case status.Error != "":
		meanwhile := "until it loads, the last policy that did stays in force; without one, every tool call is denied"
		if i := slices.IndexFunc(inForce, func(p engine.PolicyStatus) bool { return p.Layer == "" && p.Dir == status.Dir }); i >= 0 && inForce[i].Revision != "" {
			meanwhile = fmt.Sprintf("until it loads, revision %.12s stays in force", inForce[i].Revision)
		}
		d.report(findingFail, "policy", "%s\n%s", status.Error, meanwhile)
	case status.Dir == "":
		d.report(findingNote, "policy", "the built-in defaults; `tmpolicy init` starts your own")
	default:
		d.report(findingOK, "policy", "%s, revision %.12s", dir, status.Revision)
	}
	for _, warning := range status.Warnings {
		d.report(findingWarn, "policy", "%s", warning)
	}
}

// policyStatus loads the folder as it stands, whether or not the daemon works.
func policyStatus(given string) (status engine.PolicyStatus, err error) {
	dir, err := home.Policy(given, ".")
	if err != nil {
		return status, err
	}
	e, err := engine.New(engine.Options{Policy: dir})
	if err != nil {
		return status, err
	}
	return e.Reload(""), e.Close()
}

func printRoutes(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\ndecision\t%s\n", strings.Join(dialect.Names(), "\t"))
	for _, decision := range host.Decisions {
		fmt.Fprint(table, decision)
		for _, adapter := range adapters.All {
			fmt.Fprint(table, "\t", adapter.Routes[decision])
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "\nproxy: under `tmpolicy run` only. Without it a removed tool is still offered, and its calls are denied.")
	return table.Flush()
}
