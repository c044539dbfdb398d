// Package cli_test runs the transcripts in testdata against the built programs.
package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// bin holds the programs, and repo is the checkout.
var bin, repo string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if repo, err = filepath.Abs("../.."); err != nil {
		return 0, err
	}
	if bin, err = os.MkdirTemp("", "tmpolicy-bin"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	build := exec.Command("go", "build", "-o", bin, "./cmd/...")
	build.Dir = repo
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	return m.Run(), nil
}

// setUp gives a script the programs, $REPO, and a home and a daemon of its own.
func setUp(env *testscript.Env) error {
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("REPO", repo)
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("TMPOLICY_HOME", filepath.Join(env.WorkDir, "state"))
	stop := exec.Command(filepath.Join(bin, "tmpolicy"), "stop")
	stop.Env = env.Vars
	env.Defer(func() { _ = stop.Run() })
	return nil
}

// Set UPDATE=1 to rewrite the expected output in the scripts.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, RequireExplicitExec: true, UpdateScripts: os.Getenv("UPDATE") != ""})
}
