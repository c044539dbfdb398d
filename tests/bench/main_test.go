// Package bench_test measures tmpolicy against baselines in the same run, and reports ratios.
package bench_test

import (
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// buildPrograms builds packages, relative to the module's root, and returns their folder.
func buildPrograms(tb testing.TB, packages ...string) string {
	tb.Helper()
	bin := tb.TempDir()
	if err := programs.Build(bin, packages...); err != nil {
		tb.Fatal(err)
	}
	return bin
}
