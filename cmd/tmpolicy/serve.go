package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/daemon"
	"github.com/tmpolicy/tmpolicy/internal/home"
)

func init() {
	var config daemon.Config
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: hostGroup,
		Short:   "Run the daemon",
		Long: `Runs the daemon on a private socket in TMPOLICY_HOME. Hooks start one by themselves;
run it by hand to watch its log, or to serve other clients over TCP.`,
		Example: `  tmpolicy serve --policy .tmpolicy
  TMPOLICY_TOKEN=secret tmpolicy serve --listen 127.0.0.1:8181`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Home, err = home.Find(); err != nil {
				return err
			}
			if !config.OnDemand {
				if config.Policy, err = home.Policy(config.Policy, "."); err != nil {
					return err
				}
				if err := stopOnDemandDaemon(cmd.Context()); err != nil {
					return err
				}
			}
			config.Token = os.Getenv("TMPOLICY_TOKEN")
			config.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return daemon.Run(ctx, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Policy, "policy", "", "the policy `DIR` for clients that name none")
	flags.StringVar(&config.Listen, "listen", "", "also serve on this `ADDR`: host:port, which needs TMPOLICY_TOKEN, or a socket's path")
	flags.BoolVar(&config.OnDemand, "on-demand", false, "run as hooks do: exit when idle, and make way for a newer build")
	flags.DurationVar(&config.IdleExit, "idle-exit", 30*time.Minute, "how long --on-demand waits for a request")
	root.AddCommand(cmd)
}
