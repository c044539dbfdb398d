package copilot

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const baseURL = "COPILOT_PROVIDER_BASE_URL"

// settingsFile returns the path of one of the user's files, which are beside the folder of hooks.
func settingsFile(r *host.Run, name string) string {
	return filepath.Join(filepath.Dir(r.UserDir), name)
}

// setting returns one of the user's settings. Older releases kept them all in config.json.
func setting(r *host.Run, path string) (value gjson.Result) {
	for _, name := range []string{"settings.json", "config.json"} {
		text, _ := os.ReadFile(settingsFile(r, name)) // a file that is missing or broken sets nothing
		if text, err := hujson.Standardize(text); err == nil && !value.Exists() {
			value = gjson.GetBytes(text, path)
		}
	}
	return value
}

// covers reports whether a path is in one of a list of folders.
func covers(folders gjson.Result, path string) bool {
	return slices.ContainsFunc(folders.Array(), func(folder gjson.Result) bool {
		dir := folder.Str
		if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
			home, _ := os.UserHomeDir() // without one, the folder covers nothing
			dir = filepath.Join(home, rest)
		}
		return isWithin(dir, path)
	})
}

func isWithin(dir, path string) bool {
	resolve := func(path string) string {
		resolved, _ := filepath.EvalSymlinks(path) // a path that is missing stays as it is
		return cmp.Or(resolved, path)
	}
	below, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && filepath.IsLocal(below)
}

func trustsWorkspace(r *host.Run) bool {
	return r.Args.Has("--trust-folder") || os.Getenv("COPILOT_ALLOW_ALL") == "true" || covers(setting(r, "trustedFolders"), r.Workspace)
}

// reads counts on a project's hooks wherever Copilot may run them, since it has no call ids to tell a repeat by.
func reads(r *host.Run, wiring install.Wiring) bool {
	switch {
	case wiring.Scope == install.User:
		return true
	case r.Args.Has("-p", "--prompt") && !trustsWorkspace(r): // nobody is there to ask
		return false
	case r.InWorktree:
		return exec.Command("git", "-C", filepath.Dir(wiring.File), "cat-file", "-e", "HEAD:./"+filepath.Base(wiring.File)).Run() == nil
	}
	return true
}

func check(r *host.Run) (untrusted bool, err error) {
	if r.Args.Has("--connect") {
		return false, host.Elsewhere("--connect")
	}
	return len(r.Installed) == 1 && r.Installed[0].Scope == install.Project && !trustsWorkspace(r), checkSandbox(r)
}

// checkSandbox sees to it that hooks, which Copilot runs in its sandbox, can reach the daemon and find the policy.
func checkSandbox(r *host.Run) error {
	if r.Args.Has("--no-sandbox") || !r.Args.Has("--sandbox") && !setting(r, "sandbox.enabled").Bool() || os.Getenv("TMPOLICY_URL") != "" {
		return nil
	}
	r.NeedsDaemon = true
	granted := setting(r, "sandbox.userPolicy.filesystem")
	var hidden []string
	for _, path := range []string{r.StateDir, r.Policy} {
		if path != "" && !isWithin(r.Workspace, path) && !covers(granted.Get("readonlyPaths"), path) && !covers(granted.Get("readwritePaths"), path) {
			hidden = append(hidden, string(gjson.AppendJSONString(nil, path)))
		}
	}
	if hidden == nil {
		return nil
	}
	return fmt.Errorf("hooks run in Copilot's sandbox, which hides tmpolicy's files from them\nadd %s to sandbox.userPolicy.filesystem.readonlyPaths in %s",
		strings.Join(hidden, " and "), settingsFile(r, "settings.json"))
}

func upstream(r *host.Run) (host.Upstream, error) {
	found := host.Upstream{URL: os.Getenv(baseURL), Network: host.NetworkFrom(os.Getenv)}
	network := &found.Network
	network.RootFiles = append(network.RootFiles, os.Getenv("NODE_EXTRA_CA_CERTS"))
	if network.HTTPProxy == "" && network.HTTPSProxy == "" {
		network.HTTPProxy = setting(r, "proxyUrl").Str
		network.HTTPSProxy = network.HTTPProxy
	}
	switch {
	case found.URL == "":
		found.WhyNot = "GitHub's own models cannot be proxied, and " + baseURL + " is not set"
	case os.Getenv("COPILOT_PROXY_KERBEROS_SPN") != "" || setting(r, "proxyKerberosServicePrincipal").Exists():
		found.WhyNot = "the network's proxy asks for Kerberos, which tmpolicy's does not speak"
	}
	return found, nil
}

// wireUp hands the hooks over as a plugin.
func wireUp(r *host.Run) error {
	if r.Proxy != nil {
		r.Setenv(baseURL, r.Proxy.URL())
	}
	if r.Hooks == nil {
		return nil
	}
	if _, err := r.Write("plugin.json", []byte(`{"name": "tmpolicy", "hooks": "hooks.json"}`)); err != nil {
		return err
	}
	r.Args = slices.Insert(r.Args, 0, "--plugin-dir", r.TempDir)
	_, err := r.Write("hooks.json", r.Hooks)
	return err
}
