package main

import (
	"fmt"
	"html"
	"os"
	"os/signal"
	"syscall"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/ui"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
)

func init() {
	var (
		port   uint16
		policy string
		noOpen bool
	)
	cmd := &cobra.Command{
		Use:     "ui",
		GroupID: inspectGroup,
		Short:   "Watch sessions and decisions in a browser",
		Long: `Serves a read-only page on this machine until you interrupt it, and prints its address.
The address holds a token that is new each time: without it, the page shows nothing.`,
		Example: `  tmpolicy ui
  tmpolicy ui --port 7777 --no-open    # for ssh -L 7777:127.0.0.1:7777`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Find()
			if err == nil {
				policy, err = home.Policy(policy, ".")
			}
			if err != nil {
				return err
			}
			server, err := ui.Listen(port, ui.Options{Log: decisionlog.In(dir), Policy: policy, Flush: flushLog, Sessions: loadSessions})
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			fmt.Fprintln(cmd.OutOrStdout(), server.URL())
			if !noOpen && terminal.Is(cmd.OutOrStdout()) {
				doorway := dir.File(fmt.Sprintf("ui-%d.html", os.Getpid()))
				defer func() { _ = os.Remove(doorway) }()
				go func() {
					if openThrough(dir, doorway, server.URL()) != nil {
						cmd.PrintErrln("tmpolicy: open that address in a browser")
					}
				}()
			}
			return server.Serve(ctx)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this loopback `PORT` (default: any that is free)")
	cmd.Flags().StringVar(&policy, "policy", "", "a policy `DIR` to show the matrix of, besides those in the log")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	root.AddCommand(cmd)
}

// openThrough hands the browser a private file that leads to the page. Other users can read a
// command line, so the address itself must not go on one.
func openThrough(dir home.Home, file, url string) error {
	if err := dir.Make(); err != nil {
		return err
	}
	page := `<!doctype html><meta http-equiv="refresh" content="0;url=` + html.EscapeString(url) + `">`
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		return err
	}
	return browser.OpenFile(file)
}
