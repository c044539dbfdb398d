package adapters_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
)

func TestTheClientAndTheDaemonKnowTheSameHosts(t *testing.T) {
	var names []string
	for _, adapter := range adapters.All {
		names = append(names, adapter.Dialect.Name)
	}
	if !slices.Equal(names, dialect.Names()) {
		t.Errorf("there are adapters for %q, and dialects for %q", names, dialect.Names())
	}
}

func TestEveryAdapterIsComplete(t *testing.T) {
	decisions := slices.Sorted(slices.Values(host.Decisions))
	for _, adapter := range adapters.All {
		name := adapter.Dialect.Name
		if routed := slices.Sorted(maps.Keys(adapter.Routes)); !slices.Equal(routed, decisions) {
			t.Errorf("%s has routes for %q, want %q", name, routed, decisions)
		}
		if adapter.Install.Name != name {
			t.Errorf("%s installs as %q", name, adapter.Install.Name)
		}
	}
}
