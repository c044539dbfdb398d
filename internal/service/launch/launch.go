// Package launch runs a host with hooks and the model proxy wired up for that one run. It works
// through flags, variables and temporary files, and changes none of the user's settings.
package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

// Options say what to run.
type Options struct {
	// Command is the host's program and its arguments.
	Command []string
	// Policy and Upstream replace those that would be found.
	Policy, Upstream string
	// Tell is given what the user should know before the host starts, and after it exits.
	Tell func(string)
}

type run struct {
	host.Run
	adapter host.Adapter
	tell    func(string)
}

// Run runs the host until it exits, and returns its exit status.
func Run(ctx context.Context, options Options) (status int, err error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	adapter, err := adapterFor(options.Command[0])
	if err != nil {
		return 0, err
	}
	r, err := newRun(adapter, options)
	if err != nil {
		return 0, err
	}
	if found, _ := home.FindPolicy(options.Policy, r.Workspace); found.InProject && (options.Policy != "" || r.InWorktree) {
		r.Setenv("TMPOLICY_POLICY", filepath.Dir(r.Policy)) // to name the folder itself would be to trust it
	} else if r.Policy != "" && (options.Policy != "" || r.InWorktree) {
		r.Setenv("TMPOLICY_POLICY", r.Policy)
	}
	if err := r.findHooks(); err != nil {
		return 0, err
	}
	lease, err := r.startProxy(ctx, options.Upstream)
	if err != nil {
		return 0, err
	}
	if r.NeedsDaemon {
		if err := keepDaemon(ctx); err != nil {
			return 0, err
		}
	}
	if r.TempDir, err = os.MkdirTemp("", "tmpolicy-run-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(r.TempDir) }()
	if err := adapter.Launch.Wire(&r.Run); err != nil {
		return 0, err
	}

	status, err = r.supervise(lease.lost)
	if err == nil && (r.EditsRequests || lease.edited.Load()) {
		r.tell(fmt.Sprintf("to continue this session, use `tmpolicy run -- %s %s`; without `run` its tools and system text change, "+
			"which loses the prompt cache and can invalidate its thinking", adapter.Launch.Command, adapter.Launch.Continue))
	}
	return status, err
}

func newRun(adapter host.Adapter, options Options) (r *run, err error) {
	r = &run{Run: host.Run{Args: slices.Clone(options.Command[1:])}, adapter: adapter, tell: options.Tell}
	r.InWorktree = r.Args.Has(adapter.Launch.Worktree...)
	if r.Program, err = exec.LookPath(options.Command[0]); err != nil {
		return nil, err
	}
	if r.Workspace, err = filepath.Abs(r.Args.Last("-C", "--cd").Value); err != nil {
		return nil, err
	}
	if r.Policy, err = home.Policy(options.Policy, r.Workspace); err != nil {
		return nil, err
	}
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	userFile, err := adapter.Install.File(install.User, r.Workspace)
	r.StateDir, r.UserDir = string(state), filepath.Dir(userFile)
	return r, err
}

// adapterFor goes by the program's name.
func adapterFor(program string) (host.Adapter, error) {
	base := strings.ToLower(filepath.Base(program))
	var commands []string
	for _, adapter := range adapters.All {
		if adapter.Launch.Command == strings.TrimSuffix(base, filepath.Ext(base)) {
			return adapter, nil
		}
		commands = append(commands, adapter.Launch.Command)
	}
	slices.Sort(commands)
	return host.Adapter{}, fmt.Errorf("cannot wire up %q; run one of: %s\nfor another client, use `tmpolicy serve --proxy`", program, strings.Join(commands, ", "))
}
