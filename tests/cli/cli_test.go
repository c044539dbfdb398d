// Package cli_test runs the transcripts in testdata against the built programs.
package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// bin holds the programs, and repo is the checkout. The programs take system for /etc/tmpolicy.
var bin, repo, system string

func TestMain(m *testing.M) {
	programs.Main(func(dir string) (err error) {
		bin, system = dir, filepath.Join(dir, "etc")
		if repo, err = programs.Root(); err != nil {
			return err
		}
		if err := programs.Build(bin, programs.SystemDirFlag(system), "./cmd/..."); err != nil {
			return err
		}
		m.Run()
		return nil
	})
}

// setUp gives a script the programs, $REPO, and a home and a daemon of its own.
func setUp(env *testscript.Env) error {
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("REPO", repo)
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("USERPROFILE", env.Getenv("HOME"))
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
