package adapters_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/host"
)

var update = flag.Bool("update", false, "write dialect/table.go")

// The hook client cannot link the hosts' packages, so it gets a copy of their dialects.
func TestTheClientKnowsEveryHost(t *testing.T) {
	const path = "dialect/table.go"
	want := "// Code generated from adapters.All by `go generate ./adapters`. DO NOT EDIT.\n\npackage dialect\n\nvar all = []Dialect{\n"
	for _, adapter := range adapters.All {
		want += "\t" + strings.NewReplacer("dialect.Dialect", "", "dialect.Layout", "Layout").Replace(fmt.Sprintf("%#v", adapter.Dialect)) + ",\n"
	}
	table, err := format.Source([]byte(want + "}\n"))
	if err == nil && *update {
		err = os.WriteFile(path, table, 0o600)
	}
	require.NoError(t, err)
	if got, _ := os.ReadFile(path); !bytes.Equal(got, table) {
		t.Errorf("%s is stale; run `go generate ./adapters`", path)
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
