// Package layout_test holds the code to the shape that docs/architecture.md describes.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tmpolicy/tmpolicy/"

func TestImportsRunOneWay(t *testing.T) {
	for folder, forbidden := range map[string][]string{
		"adapters":   {"cmd"},
		"engine":     {"cmd", "adapters"},
		"delegation": {"cmd", "adapters", "engine", "rules"},
		"rules":      {"cmd", "adapters", "engine", "delegation", "state"},
		"state":      {"cmd", "adapters", "engine", "delegation", "rules"},
	} {
		output, err := exec.Command("go", "list", "-deps", module+folder+"/...").Output()
		if err != nil || !strings.Contains(string(output), module+folder) {
			t.Fatalf("listing %s: %v", folder, err)
		}
		for _, dependency := range strings.Fields(string(output)) {
			path, ours := strings.CutPrefix(dependency, module)
			if top, _, _ := strings.Cut(path, "/"); ours && slices.Contains(forbidden, top) {
				t.Errorf("%s depends on %s", folder, path)
			}
		}
	}
}
