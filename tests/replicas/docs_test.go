//go:build unix

package replicas_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

// The service is started by the page's own text, as a NATS user who has only the permissions that the page lists.
func TestTheDeploymentPageStartsAService(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/deployment.md")
	require.NoError(t, err)
	subjects := func(verb string) (found []string) {
		row := regexp.MustCompile(`(?m)^\| ` + verb + ` \|.*`).Find(page)
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllSubmatch(row, -1) {
			found = append(found, string(match[1]))
		}
		if found == nil {
			t.Fatal("the page has no row for ", verb)
		}
		return found
	}
	blocks := regexp.MustCompile("(?s)```sh\n([^`]*tmpolicy serve[^`]*)```").FindAllSubmatch(page, -1)
	require.Equal(t, 1, len(blocks))

	dir := t.TempDir()
	nodes, err := natstest.StartSecure(dir, subjects("Publish"), subjects("Subscribe"))
	require.NoError(t, err)
	t.Cleanup(nodes.Stop)
	require.NoError(t, natstest.WriteCertificate(filepath.Join(dir, "tls")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(token+"\n"), 0o600))
	script := string(blocks[0][1])
	for old, replacement := range map[string]string{
		"/etc/tmpolicy": policyOf(t, `config: {roles: {"*": {permission: {webfetch: deny}}}}`, ""), "0.0.0.0:8181": "127.0.0.1:0",
		"n1:4222": nodes.Addresses[0], "n2:4222": nodes.Addresses[1], "n3:4222": nodes.Addresses[2],
	} {
		require.Equal(t, 1, strings.Count(script, old))
		script = strings.Replace(script, old, replacement, 1)
	}
	var replicas [2]*server
	for i := range replicas {
		shell := exec.Command("sh", "-ec", script)
		shell.Dir, shell.Env, shell.SysProcAttr = dir, []string{"PATH=" + bin + ":/usr/bin:/bin"}, &syscall.SysProcAttr{Setpgid: true}
		replicas[i] = start(t, shell)
		t.Cleanup(func() { _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) })
	}

	local := laptop{t, []string{"HOME=" + t.TempDir(), "TMPOLICY_HOME=" + t.TempDir()}}
	defer local.run("", "tmpolicy", "stop")
	through := func(replica *server) laptop {
		return local.with("TMPOLICY_URL=https://"+replica.await().address, "TMPOLICY_TOKEN="+token, "TMPOLICY_CA="+filepath.Join(dir, "tls.crt"))
	}
	first, second := through(replicas[0]), through(replicas[1])
	eventually(t, "a call passes", func() bool { return first.use("Read") == "{}" })
	eventually(t, "the policy denies a call", func() bool { return strings.Contains(second.use("WebFetch"), "tool_removal") })
	require.Equal(t, "main  running  s  claude-code /w", second.run("", "tmpolicy", "sessions"))

	// A list this long is read through a consumer.
	const trees = 70
	for i := range trees {
		payload := `{"session_id":"` + strings.Repeat("t", i+1) + `","tool_name":"Read","tool_input":{}}`
		eventually(t, "a call passes", func() bool { return first.run(payload, "tmpolicy-hook", "claude-code", "PreToolUse") == "{}" })
	}
	require.Equal(t, trees+1, strings.Count(second.run("", "tmpolicy", "sessions"), "running"))
	for _, replica := range replicas {
		if log := replica.log(); strings.Contains(log, "Violation") || strings.Contains(log, "consumer failed") {
			t.Error("the permissions are not enough")
		}
	}
}
