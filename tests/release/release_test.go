//go:build release

// Package release_test installs tmpolicy as users do, and runs it outside the checkout.
// It tests what is committed, and the archives that GoReleaser left in dist/.
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func run(t *testing.T, dir string, env []string, stdin string, argv ...string) string {
	t.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stdin = dir, env, strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, output)
	}
	return string(output)
}

// govern has the programs in bin start a policy, replay recorded traffic, and refuse a call through a daemon.
func govern(t *testing.T, bin, examples string) {
	t.Helper()
	dir, tmpolicy := t.TempDir(), filepath.Join(bin, "tmpolicy")
	env := []string{"TMPOLICY_HOME=" + t.TempDir()}
	defer run(t, dir, env, "", tmpolicy, "stop")
	const call = `{"session_id":"s","agent_type":"architect","tool_name":"Bash","tool_input":{"command":"ls"}}`
	for _, step := range []struct {
		argv []string
		want string
	}{
		{[]string{tmpolicy, "version"}, "tmpolicy v0."},
		{[]string{tmpolicy, "init", "--preset", "team"}, ".tmpolicy"},
		{[]string{tmpolicy, "eval", "--policy", examples + "/policy", "--host", "opencode", examples + "/opencode.jsonl"}, "role worker denies edit"},
		{[]string{tmpolicy + "-hook", "claude-code", "PreToolUse"}, "role architect denies shell"},
	} {
		if output := run(t, dir, env, call, step.argv...); !strings.Contains(output, step.want) {
			t.Errorf("%v printed %q, want it to hold %q", step.argv, output, step.want)
		}
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	const module = "github.com/tmpolicy/tmpolicy"
	repo, bin := strings.TrimSpace(run(t, ".", nil, "", "git", "rev-parse", "--show-toplevel")), t.TempDir()
	commit := strings.TrimSpace(run(t, repo, nil, "", "git", "rev-parse", "HEAD"))
	env := append(os.Environ(), "GOBIN="+bin, "GOPRIVATE="+module, "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repo+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run(t, t.TempDir(), env, "", "go", "install", module+"/cmd/...@"+commit)
	govern(t, bin, repo+"/examples")
}

func TestArchives(t *testing.T) {
	archive := func(platform string) string {
		found, _ := filepath.Glob("../../dist/tmpolicy_*_" + platform + ".*")
		if len(found) != 1 {
			t.Fatalf("found %v for %s, want one archive; run `make release`", found, platform)
		}
		return found[0]
	}
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64"} {
		archive(platform)
	}
	dir := t.TempDir()
	run(t, ".", nil, "", "tar", "-xf", archive(runtime.GOOS+"_"+runtime.GOARCH), "-C", dir)
	govern(t, dir, dir+"/examples")
}
