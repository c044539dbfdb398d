// Package launch runs a host with hooks and the model proxy wired up for that one run. It works
// through flags, variables and temporary files, and changes none of the user's settings.
package launch

import (
	"cmp"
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
	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

// Options say what to run.
type Options struct {
	// Command is the host's program and its arguments.
	Command []string
	// Policy and Upstream replace those that would be found.
	Policy, Upstream string
	// Tell is given what the user should know before the host starts.
	Tell func(string)
}

type run struct {
	host.Run
	adapter host.Adapter
}

// Run runs the host until it exits, and returns its exit status.
func Run(ctx context.Context, options Options) (status int, err error) {
	r, err := newRun(options)
	if err != nil {
		return 0, err
	}
	policy, err := home.Policy(options.Policy, r.Workspace)
	if err != nil {
		return 0, err
	}
	if options.Policy != "" {
		r.Setenv("TMPOLICY_POLICY", policy)
	}
	if err := r.findHooks(); err != nil {
		return 0, err
	}
	upstream, err := r.findUpstream(options.Upstream)
	if err != nil {
		return 0, err
	}

	var lost <-chan error
	switch outer := os.Getenv(client.ProxyVariable); {
	case upstream == "":
		r.Setenv(client.ProxyVariable, "")
	case outer != "" && strings.HasPrefix(upstream, outer+"/"):
		// In a run within a run, a second proxy would add everything again.
	default:
		lease, err := takeLease(ctx, upstream, r.Workspace, policy)
		if err != nil {
			return 0, fmt.Errorf("starting the proxy: %w", err)
		}
		defer lease.end()
		r.Proxy, lost = &host.Endpoint{Origin: "http://" + lease.address.String(), Secret: lease.Secret}, lease.lost
		r.Setenv(client.ProxyVariable, r.Proxy.Origin)
		r.keepLoopbackDirect()
	}
	if r.TempDir, err = os.MkdirTemp("", "tmpolicy-run-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(r.TempDir) }()
	if err := r.adapter.Launch.Wire(&r.Run); err != nil {
		return 0, err
	}
	return r.supervise(lost)
}

func newRun(options Options) (r *run, err error) {
	r = &run{Run: host.Run{Args: slices.Clone(options.Command[1:]), Tell: options.Tell}}
	if r.adapter, err = adapterFor(options.Command[0]); err != nil {
		return nil, err
	}
	if r.Program, err = exec.LookPath(options.Command[0]); err != nil {
		return nil, err
	}
	if r.Workspace, err = filepath.Abs(r.Args.Last("-C", "--cd").Value); err != nil {
		return nil, err
	}
	userFile, err := r.adapter.Install.File(install.User, r.Workspace)
	r.UserDir = filepath.Dir(userFile)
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

// findHooks leaves hooks that are installed to do the job, since a second set would report everything twice.
func (r *run) findHooks() error {
	installed, err := r.adapter.Install.Installed(r.Workspace)
	if err != nil {
		return err
	}
	if file := r.adapter.Install.SwitchedOff(r.Workspace); file != "" {
		return fmt.Errorf("%s turns all hooks off, so no call could be refused", file)
	}
	if len(installed) > 0 {
		if trust := r.adapter.Install.Trust[installed[0].Scope]; trust != "" {
			r.Tell(trust)
		}
		return nil
	}
	hookClient, err := install.FindClient()
	if err == nil {
		r.Hooks, err = r.adapter.Install.Settings(hookClient)
	}
	return err
}

// findUpstream returns "" for a run without the proxy.
func (r *run) findUpstream(given string) (upstream string, err error) {
	whyNot := "its plugin edits the requests"
	find := r.adapter.Launch.Upstream
	if find != nil {
		upstream, whyNot, err = find(&r.Run)
	}
	switch {
	case whyNot != "" && given != "":
		return "", fmt.Errorf("--upstream cannot apply to %s: %s", r.adapter.Launch.Command, whyNot)
	case whyNot != "" && find != nil:
		r.Tell("running with hooks alone, so denied tools are refused but stay listed: " + whyNot)
		fallthrough
	case whyNot != "":
		return "", nil
	case err != nil && given == "":
		return "", err
	}
	upstream = cmp.Or(given, upstream)
	_, err = proxy.ParseUpstream(upstream)
	return upstream, err
}

// keepLoopbackDirect stops the host from sending what is meant for our proxy to the user's.
func (r *run) keepLoopbackDirect() {
	isSet := func(name string) bool { return os.Getenv(name) != "" || os.Getenv(strings.ToUpper(name)) != "" }
	if slices.ContainsFunc([]string{"http_proxy", "https_proxy", "all_proxy"}, isSet) {
		if direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")); direct != "*" {
			r.Setenv("no_proxy", strings.TrimPrefix(direct+",127.0.0.1", ","))
			r.Setenv("NO_PROXY", strings.TrimPrefix(direct+",127.0.0.1", ","))
		}
	}
}
