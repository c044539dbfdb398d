package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

// keepAliveInterval is far below the time after which an idle daemon exits.
const keepAliveInterval = 5 * time.Second

// findHooks leaves installed hooks to do the job if the host will load them, since a second set would report everything twice.
func (r *run) findHooks() error {
	if err := r.findInstalled(); err != nil {
		return err
	}
	for _, wiring := range r.Installed {
		if !wiring.Current {
			r.tell(fmt.Sprintf("%s differs from what this build installs; run `%s`", wiring.File, r.adapter.Install.Command("install", wiring.Scope)))
		}
	}
	if len(r.Installed) == 0 {
		hookClient, err := install.FindClient()
		if err != nil {
			return err
		}
		if r.Hooks, err = r.adapter.Install.Settings(hookClient); err != nil {
			return err
		}
	}
	untrusted, err := r.adapter.Launch.Check(&r.Run)
	if untrusted {
		r.tell(r.trustNotice())
	}
	return err
}

func (r *run) findInstalled() (err error) {
	if file := r.adapter.Install.SwitchedOff(r.Workspace); file != "" {
		return host.NoGate(file)
	}
	r.Installed, err = r.adapter.Install.Installed(r.Workspace)
	r.Installed = slices.DeleteFunc(r.Installed, func(wiring install.Wiring) bool { return !r.adapter.Launch.Reads(&r.Run, wiring) })
	return err
}

func (r *run) trustNotice() string {
	return cmp.Or(r.adapter.Install.Trust[install.User], r.adapter.Install.Trust[install.Project])
}

// Inspect is for a host that has hooks installed. It returns why they would not govern a session that
// the user starts here without `run`, or else a notice if the host will first ask for trust.
func Inspect(adapter host.Adapter, policy string) (notice string, err error) {
	r, err := newRun(adapter, Options{Command: []string{adapter.Launch.Command}, Policy: policy})
	if err == nil {
		err = r.findInstalled()
	}
	if err != nil {
		return "", err
	}
	if len(r.Installed) == 0 {
		return "", errors.New(cmp.Or(r.trustNotice(), "it does not load these hooks here"))
	}
	untrusted, err := adapter.Launch.Check(&r.Run)
	switch {
	case err != nil || !untrusted:
		return "", err
	case adapter.Install.SkipsUntrusted:
		return "", errors.New(r.trustNotice())
	}
	return r.trustNotice(), nil
}

// keepDaemon has a daemon running for as long as ctx lasts.
func keepDaemon(ctx context.Context) error {
	wake := func() error {
		c, err := client.New(leasePatience)
		if err == nil {
			_, err = c.DoOrStart(http.MethodGet, "/healthz", nil)
		}
		return err
	}
	go func() {
		for ticks := time.Tick(keepAliveInterval); ; {
			select {
			case <-ticks:
				_ = wake() // a hook that finds no daemon says so itself
			case <-ctx.Done():
				return
			}
		}
	}()
	return wake()
}
