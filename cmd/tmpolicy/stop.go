package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:     "stop",
		GroupID: hostGroup,
		Short:   "End the daemon",
		Long:    "Ends the daemon and waits for it to exit. Nothing is lost, and the next hook starts a new one.",
		Example: "  tmpolicy stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := stopDaemon(cmd.Context())
			if errors.Is(err, client.ErrNoDaemon) {
				cmd.PrintErrln("tmpolicy: no daemon is running")
				return nil
			}
			return err
		},
	})
}

func stopDaemon(ctx context.Context) error {
	c, err := client.New(dialect.HookDeadline)
	if err != nil {
		return err
	}
	if _, err := c.Do("POST", "/v1/stop", nil); err != nil {
		return err
	}
	unlock, err := daemon.Lock(ctx, c.Home)
	if err != nil {
		return fmt.Errorf("waiting for the daemon to exit: %w", err)
	}
	unlock()
	return nil
}

// stopOnDemandDaemon clears the way for a daemon that the user runs. It leaves another such one alone.
func stopOnDemandDaemon(ctx context.Context) error {
	var health daemon.Health
	switch err := askDaemon("GET", "/healthz", &health); {
	case errors.Is(err, client.ErrNoDaemon):
		return nil
	case err != nil:
		return err
	case !health.OnDemand:
		return fmt.Errorf("a daemon is running already, as process %d; end it with `tmpolicy stop`", health.PID)
	}
	return stopDaemon(ctx)
}
