package replicas_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

// laptop runs the programs as a developer would.
type laptop struct {
	t   *testing.T
	env []string
}

func (l laptop) with(env ...string) laptop {
	return laptop{l.t, slices.Concat(l.env, env)}
}

func (l laptop) run(stdin, program string, args ...string) string {
	l.t.Helper()
	command := exec.Command(filepath.Join(bin, program), args...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stdin, command.Stderr = bin, l.env, strings.NewReader(stdin), &stderr
	output, err := command.Output()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s%s", args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func (l laptop) use(tool string) string {
	l.t.Helper()
	return l.run(`{"session_id":"s","cwd":"/w","tool_name":"`+tool+`","tool_input":{}}`, "tmpolicy-hook", "claude-code", "PreToolUse")
}

// isRefused checks that a call which the policy allows is denied, and why.
func (l laptop) isRefused(cause string) {
	l.t.Helper()
	if reply := l.use("Read"); !strings.Contains(reply, `"permissionDecision":"deny"`) || !strings.Contains(reply, cause) {
		l.t.Errorf("got %s, want a denial with %q", reply, cause)
	}
}

func TestHooksReachAServiceOverTLS(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "tls")
	require.NoError(t, natstest.WriteCertificate(name))
	cert, key := name+".crt", name+".key"
	policy := policyOf(t, `config: {roles: {"*": {permission: {webfetch: deny}}}}`, "")
	service := launch(t, append(onNewStream(policy), "--tls-cert", cert, "--tls-key", key)...).await()
	local := laptop{t, []string{"HOME=" + t.TempDir(), "TMPOLICY_HOME=" + t.TempDir(), "TMPOLICY_POLICY=" + policyOf(t, "config: {on_failure: open}", "")}}
	defer local.run("", "tmpolicy", "stop")
	remote := local.with("TMPOLICY_URL=https://"+service.address+"/", "TMPOLICY_TOKEN="+token, "TMPOLICY_CA="+cert)
	require.Equal(t, "", local.run("", "tmpolicy", "sessions"))

	eventually(t, "the local daemon is up", func() bool { return remote.use("Read") == "{}" })
	if reply := remote.use("WebFetch"); !strings.Contains(reply, `"deny"`) || !strings.Contains(reply, "tool_removal") {
		t.Error(reply)
	}
	require.Equal(t, "main  running  s  claude-code /w", remote.run("", "tmpolicy", "sessions"))
	require.Equal(t, "", local.run("", "tmpolicy", "sessions"))
	require.Equal(t, `{"place":{"socket":"","query":"","fails_open":false}}`, remote.run("{}", "tmpolicy-hook", "opencode", "locate"))

	if report := remote.run("", "tmpolicy", "doctor"); !strings.Contains(report, service.address+" decides") {
		t.Error(report)
	}

	governed := launch(t, "--org", policy).await()
	remote.with(governed.Env...).isRefused("this machine has an organisation's policy")
	remote.with("TMPOLICY_TOKEN=wrong").isRefused("TMPOLICY_TOKEN as a bearer token")
	remote.with("TMPOLICY_TOKEN=").isRefused("TMPOLICY_URL needs TMPOLICY_TOKEN")
	remote.with("TMPOLICY_CA=").isRefused("certificate")
	remote.with("TMPOLICY_CA=" + key).isRefused("holds no PEM certificate")

	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<h1>Sign in</h1>") }))
	defer portal.Close()
	remote.with("TMPOLICY_URL=" + portal.URL).isRefused("the answer is not tmpolicy's")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	remote.with("TMPOLICY_URL=https://" + silent.Addr().String()).isRefused("in time")

	service.kill()
	remote.isRefused("the policy service at https://" + service.address)
	if reply := remote.run("{}", "tmpolicy-hook", "opencode", "session.context"); !strings.HasPrefix(reply, `{"error":"the policy service at`) {
		t.Error(reply)
	}
}

func TestAServiceOpensNoFileThatAClientNames(t *testing.T) {
	service, dir := launch(t).await(), t.TempDir()
	hook := func(name, fields string) {
		payload := fmt.Sprintf(`{"session_id":"lead","transcript_path":%q,%s}`, filepath.Join(dir, "lead.jsonl"), fields)
		require.True(t, passed(service.ask("POST", "/v1/hooks/claude-code/"+name, []byte(payload))))
	}
	const spawning = `"tool_name":"Agent","tool_input":{"subagent_type":"worker","prompt":"do %s"},"tool_use_id":"%[1]s"`
	hook("PreToolUse", fmt.Sprintf(spawning, "first"))
	hook("PreToolUse", fmt.Sprintf(spawning, "second"))
	hook("SubagentStart", `"agent_id":"child","agent_type":"worker"`)
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "lead", "subagents"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lead", "subagents", "agent-child.meta.json"), []byte(`{"toolUseId":"second"}`), 0o600))
	hook("PreToolUse", `"agent_id":"child","agent_type":"worker","tool_name":"Read","tool_input":{}`)
	require.Equal(t, "[sub_lead_first]", fmt.Sprint(service.sessions()[1].Aliases)) // the guess that the file would have put right
}
