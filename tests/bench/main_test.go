// Package bench_test measures tmpolicy against baselines in the same run, and reports ratios.
package bench_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// buildPrograms builds packages, relative to the module's root, as a release does, and returns their folder.
func buildPrograms(tb testing.TB, packages ...string) string {
	tb.Helper()
	bin := tb.TempDir()
	build := exec.Command("go", append([]string{"build", "-trimpath", "-o", bin}, packages...)...)
	build.Dir, build.Env = filepath.Join("..", ".."), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	return bin
}
