package claudecode

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

func reads(r *host.Run, wiring install.Wiring) bool {
	if wiring.Scope == install.User {
		return loadsSource(r, userSource)
	}
	return loadsSource(r, projectSource) && !r.InWorktree
}

func check(r *host.Run) (untrusted bool, err error) {
	if option := r.Args.Which("--bare", "--safe-mode"); option != "" {
		return false, host.NoGate(option)
	}
	if option := r.Args.Which("--cloud", "--environment", "--desktop"); option != "" {
		return false, host.Elsewhere(option)
	}
	if r.Hooks != nil && len(r.Args) > 0 && r.Args[0] == "remote-control" {
		return false, host.Elsewhere("`claude remote-control`")
	}
	s, err := readSettings(r)
	if err != nil {
		return false, err
	}
	if s.callsAnthropic() {
		s = slices.Insert(s, 0, serverSettings(r))
	}
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		if isOn(s.getenv(name)) {
			return false, host.NoGate(name)
		}
	}
	if i := slices.IndexFunc(s, func(l settingsLayer) bool { return l.get("disableAllHooks").Exists() }); i >= 0 && s[i].get("disableAllHooks").Bool() {
		return false, host.NoGate("disableAllHooks in " + s[i].file)
	}
	if file := s.managedHooksOnly(); file != "" {
		return false, fmt.Errorf("%s allows only managed hooks, so no call could be refused; ask your administrator to add tmpolicy's", file)
	}
	return len(r.Installed) == 1 && r.Installed[0].Scope == install.Project && !trustsWorkspace(r), nil
}

// managedHooksOnly returns the file that blocks all but managed hooks, unless tmpolicy's are among those.
func (s settings) managedHooksOnly() (file string) {
	for _, layer := range s {
		switch {
		case layer.source != managedSource:
		case strings.Contains(layer.get("hooks.PreToolUse").Raw, "tmpolicy"):
			return ""
		case layer.get("allowManagedHooksOnly").Bool():
			file = layer.file
		}
	}
	return file
}

// detachingOption returns the option by which a session goes on after the host's process has exited, or "".
func detachingOption(r *host.Run) string {
	if len(r.Args) > 0 && r.Args[0] == "agents" {
		return "`claude agents`"
	}
	return r.Args.Which("--bg", "--background", "--tmux")
}

// wireUp adds to the user's own --settings, since the host reads only one.
func wireUp(r *host.Run) error {
	if r.Hooks == nil && r.Proxy == nil && detachingOption(r) == "" {
		return nil
	}
	text, err := givenSettings(r)
	set := func(path string, value any) {
		if err == nil {
			text, err = sjson.SetBytes(text, path, value)
		}
	}
	for hook, groups := range gjson.GetBytes(r.Hooks, "hooks").ForEach {
		set("hooks."+hook.Str+".-1", groups.Get("0").Value())
	}
	if r.Proxy != nil {
		set("env."+baseURL, r.Proxy.URL())
		set("env.CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
		for _, name := range host.NoProxyVariables {
			set("env."+name, r.Proxy.NoProxy)
		}
		r.Setenv(baseURL, r.Proxy.URL())
	}
	write := r.Write
	if detachingOption(r) != "" {
		// The service that starts the session may have been running before, with other variables.
		set("env.TMPOLICY_HOME", r.StateDir)
		for _, entry := range slices.Concat(os.Environ(), r.Env) {
			if policy, isPolicy := strings.CutPrefix(entry, "TMPOLICY_POLICY="); isPolicy {
				set("env.TMPOLICY_POLICY", policy)
			}
		}
		write = func(name string, text []byte) (string, error) { return writeLasting(r.StateDir, name, text) }
	}
	if err != nil {
		return fmt.Errorf("--settings: %w", err)
	}
	for _, given := range slices.Backward(r.Args.Flags("--settings")) {
		r.Args = slices.Delete(r.Args, given.Start, given.End)
	}
	file, err := write("settings.json", text)
	r.Args = slices.Insert(r.Args, 0, "--settings", file)
	return err
}

// writeLasting makes a file that outlives the run. Its name comes from its text, so runs that are alike share one.
func writeLasting(stateDir, name string, text []byte) (string, error) {
	path := filepath.Join(stateDir, "background", fmt.Sprintf("%.8x-%s", sha256.Sum256(text), name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, atomic.WriteFile(path, bytes.NewReader(text))
}
