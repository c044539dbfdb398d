package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
	"github.com/tmpolicy/tmpolicy/rules"
)

func init() {
	var config daemon.Config
	var logMiB, logDays uint32
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: hostGroup,
		Short:   "Run the daemon",
		Long: `Runs the daemon on a private socket in TMPOLICY_HOME. Hooks start one by themselves;
run it by hand to watch its log, or to serve other clients over TCP.`,
		Example: `  tmpolicy serve --policy .tmpolicy
  TMPOLICY_TOKEN=secret tmpolicy serve --listen 127.0.0.1:8181
  TMPOLICY_TOKEN=secret tmpolicy serve --listen 0.0.0.0:8181 --tls-cert tls.crt --tls-key tls.key --state nats://n1,nats://n2,nats://n3
  tmpolicy serve --proxy :8080 --upstream https://api.anthropic.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Home, err = home.Find(); err != nil {
				return err
			}
			if config.Org, err = site.Named(config.Org.Dir, config.Org.Config); err != nil {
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
			config.Log = decisionlog.Limits{Bytes: int64(logMiB) << 20, Age: time.Duration(min(max(logDays, 1), 36500)) * 24 * time.Hour}
			findState(cmd, &config)
			config.Token = os.Getenv("TMPOLICY_TOKEN")
			config.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			rules.OnRunaway(func(policy, rule string) {
				// All that was acknowledged is in the journal, and a shutdown would give the rule seconds more.
				config.Logger.Error("exiting, since a rule takes ever more memory and cannot be stopped; it is set aside", "policy", policy, "rule", rule)
				os.Exit(1)
			})
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return daemon.Run(ctx, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Policy, "policy", "", "the policy `DIR` for clients that name none")
	flags.StringVar(&config.Org.Dir, "org", "", orgUsage)
	flags.StringVar(&config.Org.Config, "config", "", "OPA's configuration `FILE`, for bundles, status and decision logs (default: opa.yaml in the --org folder)")
	flags.StringVar(&config.Listen, "listen", "", "also serve on this `ADDR`: host:port, which needs TMPOLICY_TOKEN, or a socket's path")
	flags.StringVar(&config.Proxy, "proxy", "", "serve the model proxy on this `ADDR`: host:port, or :port for loopback")
	flags.StringVar(&config.Upstream, "upstream", "", "the `URL` of the provider that --proxy forwards to")
	cmd.MarkFlagsRequiredTogether("proxy", "upstream")
	flags.Uint32Var(&logMiB, "log-size", 256, "keep this many `MiB` of decision log; 0 turns it off")
	flags.Uint32Var(&logDays, "log-days", 30, "keep decisions for this many `DAYS`, at least 1")
	flags.BoolVar(&config.OnDemand, "on-demand", false, "run as hooks do: exit when idle, and make way for a newer build")
	flags.DurationVar(&config.IdleExit, "idle-exit", 30*time.Minute, "how long --on-demand waits for a request")
	addServiceFlags(cmd, &config)
	root.AddCommand(cmd)
}
