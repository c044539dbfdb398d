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
		for _, dependency := range dependenciesOf(t, folder) {
			path, ours := strings.CutPrefix(dependency, module)
			if top, _, _ := strings.Cut(path, "/"); ours && slices.Contains(forbidden, top) {
				t.Errorf("%s depends on %s", folder, path)
			}
		}
	}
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
