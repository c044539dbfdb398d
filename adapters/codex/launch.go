package codex

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const (
	secretVariable = "TMPOLICY_PROXY_SECRET"
	// projectVariable is what the built-in provider sends as host.ProjectHeader.
	projectVariable = "OPENAI_PROJECT"
)

// reads asks about a project's hooks, which Codex loads only in a project that it trusts.
func reads(r *host.Run, wiring install.Wiring) bool {
	switch {
	case r.Args.Has("--ignore-user-config"):
		return false
	case wiring.Scope == install.User:
		return true
	case r.InWorktree:
		return false
	}
	gates, answered := listGates(r)
	return !answered || slices.ContainsFunc(gates, func(g listedGate) bool { return g.source == "project" })
}

// check leaves trusting the hooks to the user: the host's one switch for that would trust a repository's too.
func check(r *host.Run) (untrusted bool, err error) {
	if option := r.Args.Which("--cloud", "--remote"); option != "" {
		return false, host.Elsewhere(option)
	}
	layers, err := settingsLayers(r)
	if err != nil {
		return false, err
	}
	layers = slices.DeleteFunc(layers, func(l settingsLayer) bool { return l.hooksSwitch() == nil })
	if last := len(layers) - 1; last >= 0 && !*layers[last].hooksSwitch() {
		return false, host.NoGate(layers[last].source)
	}
	gates, answered := listGates(r)
	gates = slices.DeleteFunc(gates, func(g listedGate) bool { return !g.enabled })
	if answered && len(gates) == 0 {
		return false, errors.New("tmpolicy's PreToolUse hook is off in Codex, so no call could be refused; turn it on under /hooks, or ask your administrator to allow it")
	}
	return !r.Args.Has("--dangerously-bypass-hook-trust") && !slices.ContainsFunc(gates, func(g listedGate) bool { return g.trusted }), nil
}

// hookOverrides returns the options that wire up the run's hooks.
func hookOverrides(r *host.Run) (options []string) {
	for hook, groups := range gjson.GetBytes(r.Hooks, "hooks").ForEach {
		var fields []string
		for name, value := range groups.Get("0.hooks.0").ForEach {
			if value.Type == gjson.String {
				value.Raw = tomlString(value.Str)
			}
			fields = append(fields, name.Str+"="+value.Raw)
		}
		options = append(options, "-c", fmt.Sprintf("hooks.%s=[{hooks=[{%s}]}]", hook.Str, strings.Join(fields, ",")))
	}
	return options
}

func wireUp(r *host.Run) error {
	overrides := hookOverrides(r)
	set := func(key, value string) { overrides = append(overrides, "-c", key+"="+tomlString(value)) }
	if r.Proxy != nil {
		provider, _, err := chosenProvider(r)
		if err != nil {
			return err
		}
		// Other users can read a command line, so the secret goes from a variable into a header.
		if provider == builtInProvider {
			project := os.Getenv(projectVariable)
			set("openai_base_url", r.Proxy.Origin)
			set("shell_environment_policy.set."+projectVariable, project) // the agent's commands get the real one
			r.Setenv(projectVariable, r.Proxy.Secret+project)
		} else {
			set("model_providers."+provider+".base_url", r.Proxy.Origin)
			set("model_providers."+provider+".env_http_headers."+host.SecretHeader, secretVariable)
			r.Setenv(secretVariable, r.Proxy.Secret)
		}
	}
	// Ours go with the user's last, since those of a subcommand replace those before it.
	r.Args = slices.Insert(r.Args, r.Args.Last("-c", "--config").End, overrides...)
	// A shared background server would see none of this run's variables.
	namesPolicy := slices.ContainsFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "TMPOLICY_POLICY=") })
	if namesPolicy && !r.Args.Has("--no-daemon", "exec", "e", "review") {
		r.Args = slices.Insert(r.Args, 0, "--no-daemon")
	}
	return nil
}
