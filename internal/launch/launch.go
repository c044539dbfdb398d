// Package launch runs a host with hooks and the model proxy wired up for that one run. It works
// through flags, variables and temporary files, and changes none of the user's settings.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/claudecode"
	"github.com/tmpolicy/tmpolicy/adapters/codex"
	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/adapters/opencode"
	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/internal/client"
	"github.com/tmpolicy/tmpolicy/internal/home"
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

// driver is how one host is wired up.
type driver struct {
	host install.Host
	// upstream returns where the host would send its requests or, in its place, why the proxy cannot come between.
	upstream func(*run) (url, whyNot string, err error)
	wire     func(*run) error
}

// drivers goes by the host's own command.
var drivers = map[string]driver{
	"opencode": {host: opencode.Adapter.Install, wire: wireOpenCode},
	"claude":   {claudecode.Adapter.Install, claudeUpstream, wireClaude},
	"copilot":  {copilot.Adapter.Install, copilotUpstream, wireCopilot},
	"codex":    {codex.Adapter.Install, codexUpstream, wireCodex},
}

// run is a host that is about to start.
type run struct {
	driver
	// name is the command as users know it, and program its file.
	name, program string
	args, env     []string
	workspace     string
	tell          func(string)
	// dir is private, and lasts as long as the run.
	dir string
	// hooks is the text that wires them up, or nil when the host has them already.
	hooks []byte
	// proxy is nil when there is none.
	proxy *lease
}

// Run runs the host until it exits, and returns its exit status.
func Run(ctx context.Context, options Options) (status int, err error) {
	r := &run{args: slices.Clone(options.Command[1:]), tell: options.Tell}
	if err := r.choose(options.Command[0]); err != nil {
		return 0, err
	}
	if r.workspace, err = filepath.Abs(lastValue(r.args, "-C", "--cd")); err != nil {
		return 0, err
	}
	policy, err := home.Policy(options.Policy, r.workspace)
	if err != nil {
		return 0, err
	}
	if options.Policy != "" {
		r.setenv("TMPOLICY_POLICY", policy)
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
		r.setenv(client.ProxyVariable, "")
	case outer != "" && strings.HasPrefix(upstream, outer+"/"):
		// In a run within a run, a second proxy would add everything again.
	default:
		if r.proxy, err = takeLease(ctx, upstream, r.workspace, policy); err != nil {
			return 0, fmt.Errorf("starting the proxy: %w", err)
		}
		defer r.proxy.end()
		lost = r.proxy.lost
		r.setenv(client.ProxyVariable, r.proxy.origin())
		r.keepLoopbackDirect()
	}
	if r.dir, err = os.MkdirTemp("", "tmpolicy-run-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(r.dir) }()
	if err := r.wire(r); err != nil {
		return 0, err
	}
	return r.supervise(lost)
}

// choose finds the driver for a program.
func (r *run) choose(program string) (err error) {
	base := strings.ToLower(filepath.Base(program))
	r.name = strings.TrimSuffix(base, filepath.Ext(base))
	if r.driver = drivers[r.name]; r.wire == nil {
		return fmt.Errorf("cannot wire up %q; run one of: %s\nfor another client, use `tmpolicy serve --proxy`",
			program, strings.Join(slices.Sorted(maps.Keys(drivers)), ", "))
	}
	r.program, err = exec.LookPath(program)
	return err
}

// findHooks leaves hooks that are installed to do the job, since a second set would report everything twice.
func (r *run) findHooks() error {
	installed, err := r.host.Installed(r.workspace)
	if err != nil {
		return err
	}
	if file := r.host.SwitchedOff(r.workspace); file != "" {
		return fmt.Errorf("%s turns all hooks off, so no call could be refused", file)
	}
	if len(installed) > 0 {
		if trust := r.host.Trust[installed[0].Scope]; trust != "" {
			r.tell(trust)
		}
		return nil
	}
	hookClient, err := install.FindClient()
	if err == nil {
		r.hooks, err = r.host.Settings(hookClient)
	}
	return err
}

// findUpstream returns "" for a run without the proxy.
func (r *run) findUpstream(given string) (upstream string, err error) {
	whyNot := "its plugin edits the requests"
	find := r.upstream
	if find != nil {
		upstream, whyNot, err = find(r)
	}
	switch {
	case whyNot != "" && given != "":
		return "", fmt.Errorf("--upstream cannot apply to %s: %s", r.name, whyNot)
	case whyNot != "" && find != nil:
		r.tell("running with hooks alone, so denied tools are refused but stay listed: " + whyNot)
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
			r.setenv("no_proxy", strings.TrimPrefix(direct+",127.0.0.1", ","))
			r.setenv("NO_PROXY", strings.TrimPrefix(direct+",127.0.0.1", ","))
		}
	}
}

func (r *run) setenv(name, value string) {
	r.env = append(r.env, name+"="+value)
}

// write makes a temporary file, and returns its path.
func (r *run) write(name string, text []byte) (string, error) {
	path := filepath.Join(r.dir, name)
	return path, os.WriteFile(path, text, 0o600)
}

// userDir returns the folder of the host's own settings.
func (r *run) userDir() (string, error) {
	file, err := r.host.File(install.User, r.workspace)
	return filepath.Dir(file), err
}
