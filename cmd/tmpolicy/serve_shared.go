package main

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
)

const replicaDrain = 5 * time.Second

// addServiceFlags gives serve what a shared service needs.
func addServiceFlags(cmd *cobra.Command, config *daemon.Config) {
	flags := cmd.Flags()
	flags.StringVar(&config.State.URLs, "state", "", "share the journal through NATS JetStream at these `URLS`, with commas between; or set TMPOLICY_STATE")
	flags.StringVar(&config.State.Stream, "state-stream", jetstream.DefaultStream, "the `NAME` of the stream for --state")
	flags.DurationVar(&config.State.Timeout, "state-timeout", jetstream.DefaultTimeout, "how long to wait for NATS before denying a call")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve --listen over TLS, with this PEM certificate `FILE`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM key `FILE` of --tls-cert")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.DurationVar(&config.Drain, "drain", 0, "how long to serve on after SIGTERM, with /readyz failing (default 5s with --state)")
}

// findState takes secrets from the environment, under the names that the nats command uses.
func findState(cmd *cobra.Command, config *daemon.Config) {
	state := &config.State
	state.URLs = cmp.Or(state.URLs, os.Getenv("TMPOLICY_STATE"))
	state.Credentials, state.CA = os.Getenv("NATS_CREDS"), os.Getenv("NATS_CA")
	state.Cert, state.Key = os.Getenv("NATS_CERT"), os.Getenv("NATS_KEY")
	if state.URLs != "" && !cmd.Flags().Changed("drain") {
		config.Drain = replicaDrain
	}
}
