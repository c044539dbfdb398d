//go:build hosts

// Package opencode_test runs the real OpenCode, v2 and v1, under the plugin, and reads what the model server received.
package opencode_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

// world is one version of the host, with the plugin installed.
type world struct {
	hosts.Scene
	t *testing.T
}

// onBoth runs a test on each version. An empty policy stands for the team preset.
func onBoth(t *testing.T, policy string, options hosts.Options, test func(*testing.T, world)) {
	on(t, []hosts.Host{hosts.OpenCode2, hosts.OpenCode1}, policy, options, test)
}

func onV2(t *testing.T, policy string, options hosts.Options, test func(*testing.T, world)) {
	on(t, []hosts.Host{hosts.OpenCode2}, policy, options, test)
}

func on(t *testing.T, all []hosts.Host, policy string, options hosts.Options, test func(*testing.T, world)) {
	hosts.Each(t, all, options, func(t *testing.T, scene hosts.Scene) {
		w := world{scene, t}
		if policy == "" {
			w.MustExec("tmpolicy", "init", "--preset", "team")
		} else {
			w.WriteFile(".tmpolicy/data.yaml", policy)
		}
		w.MustExec("tmpolicy", "install", "opencode")
		test(t, w)
	})
}

func (w world) isV2() bool {
	return w.Host.Name == hosts.OpenCode2.Name
}

// graph returns each session as "agent<parent's agent status", parents first.
func (w world) graph() (nodes []string) {
	w.t.Helper()
	agents := map[string]string{}
	for _, session := range w.Sessions() {
		agents[session.ID] = session.Agent
		if !strings.HasPrefix(session.ID, "ses_") {
			w.t.Errorf("session %s does not have the host's id", session.ID)
		}
		if session.Parent == "" {
			nodes = append(nodes, session.Agent)
		} else {
			nodes = append(nodes, session.Agent+"<"+agents[session.Parent]+" "+string(session.Status))
		}
	}
	return nodes
}
