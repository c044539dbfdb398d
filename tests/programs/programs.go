// Package programs builds tmpolicy's programs for the tests that run them.
package programs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the folder of the checkout.
func Root() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
}

// Build runs `go build` into a folder. The arguments are any flags, and then packages relative to Root.
func Build(bin string, args ...string) (err error) {
	// The linker is much faster without debugging information.
	build := exec.Command("go", append([]string{"build", "-ldflags=-w", "-o", bin}, args...)...)
	if build.Dir, err = Root(); err != nil {
		return err
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	return nil
}

// SystemDirFlag is for Build. It has the programs look for an organisation's policy in dir.
func SystemDirFlag(dir string) string {
	return "-ldflags=-w -X 'github.com/tmpolicy/tmpolicy/internal/org/site.systemDir=" + dir + "'"
}

// Main is the body of a TestMain. It gives run a scratch folder to build into, and removes it afterwards.
// Unless it fails first, run calls m.Run, whose status becomes the test binary's.
func Main(run func(bin string) error) {
	bin, err := os.MkdirTemp("", "tmpolicy-bin")
	if err == nil {
		if err = hideHosts(bin); err == nil {
			err = run(bin)
		}
		_ = os.RemoveAll(bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
