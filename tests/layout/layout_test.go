// Package layout_test holds the code to the shape that docs/architecture.md describes.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/tmpolicy/tmpolicy/"

// levels lists the folders from the bottom up. A package may import from its own folder, and from lower levels.
var levels = [][]string{
	{"internal/base"},
	{"schemas", "policies"},
	{"internal/actions"},
	{"internal/policy"},
	{"rules", "state"},
	{"delegation"},
	{"engine"},
	{"internal/audit"},
	{"internal/org"},
	{"adapters"},
	{"internal/authoring", "internal/service"},
	{"cmd"},
}

func TestImportsRunOneWay(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(output)) {
		packages := strings.Fields(line)
		if strings.HasPrefix(packages[0], module+"tests/") {
			continue
		}
		folder, level := placeOf(packages[0])
		require.NotEmpty(t, folder, "%s is in no group", packages[0])
		for _, imported := range packages[1:] {
			if otherFolder, otherLevel := placeOf(imported); otherFolder != folder && otherLevel >= level {
				t.Errorf("%s imports %s", packages[0], imported)
			}
			if strings.HasPrefix(packages[0], module+"adapters/") && imported == module+"adapters" && !strings.HasSuffix(packages[0], "test") {
				t.Errorf("%s imports its parent", packages[0])
			}
		}
	}
}

// placeOf gives the level -1 for another module's package.
func placeOf(path string) (folder string, level int) {
	for level, folders := range levels {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", module+folder+"/") {
				return folder, level
			}
		}
	}
	return "", -1
}

func TestWhatMustStayLightDoes(t *testing.T) {
	for folder, heavy := range map[string][]string{
		"cmd/tmpolicy-hook": {"crypto/tls", "net/http"},
		"engine":            {"github.com/nats-io/nats.go"},
		"cmd/tmpolicy":      {"github.com/nats-io/nats-server/v2/server"},
	} {
		for _, linked := range dependenciesOf(t, folder) {
			if slices.Contains(heavy, linked) {
				t.Errorf("%s links %s", folder, linked)
			}
		}
	}
}

func dependenciesOf(t *testing.T, folder string) []string {
	t.Helper()
	output, err := exec.Command("go", "list", "-deps", module+folder+"/...").Output()
	if err != nil || !strings.Contains(string(output), module+folder) {
		t.Fatalf("listing %s: %v", folder, err)
	}
	return strings.Fields(string(output))
}
