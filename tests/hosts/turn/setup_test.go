//go:build hosts && linux

// Package turn_test runs the real hosts under rules about results, stops, rewrites and usage.
package turn_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

// A route is how tmpolicy is wired into a host.
type route bool

const (
	hooksAlone route = false
	underRun   route = true
)

// on runs a test on each host, under a policy's data.
func on(t *testing.T, all []hosts.Host, by route, mcp hosts.MCPMode, config string, test func(*testing.T, hosts.Scene)) {
	hosts.Each(t, all, hosts.Options{Agents: []string{"worker", "scout"}, MCP: mcp}, func(t *testing.T, s hosts.Scene) {
		s.WriteFile(".tmpolicy/data.yaml", config)
		if by == underRun {
			s.Prefix = []string{"tmpolicy", "run", "--"}
		} else {
			s.MustExec("tmpolicy", "install", s.Host.Adapter)
		}
		test(t, s)
	})
}

// addRecipe copies a rule from the cookbook.
func addRecipe(t *testing.T, s hosts.Scene, name string) {
	text, err := os.ReadFile(filepath.Join("../../../examples/cookbook", name, name+".rego"))
	require.NoError(t, err)
	s.WriteFile(".tmpolicy/"+name+".rego", string(text))
}

func allBut(host hosts.Host) []hosts.Host {
	return slices.DeleteFunc(slices.Clone(hosts.All), func(other hosts.Host) bool { return other.Name == host.Name })
}
