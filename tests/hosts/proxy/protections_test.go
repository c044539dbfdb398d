//go:build hosts && linux

package proxy_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const hooksAlone = "running with hooks alone"

var hookHosts = []hosts.Host{hosts.ClaudeCode, hosts.Copilot, hosts.Codex}

func (w world) unsetenv(name string) {
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// tryWrite has the lead make a write that the policy denies, and checks that it was tmpolicy that refused it.
func (w world) tryWrite(flags ...string) hosts.Output {
	w.t.Helper()
	w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("~/out.txt", "text").WithID("write"))}})
	output := w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: flags})...)
	w.WantResult("lead", "write", "role main denies")
	return output
}

func TestCompanyNetworkTravelsWithTheLease(t *testing.T) {
	on(t, hookHosts, func(t *testing.T, w world) {
		w.Exec("tmpolicy", "doctor") // so that the daemon has none of it in its environment
		var flags []string
		switch w.Host.Adapter {
		case "claude-code":
			c := w.newCompany(tls.RequireAndVerifyClientCert)
			w.WriteFile("~/.claude/settings.json", fmt.Sprintf(`{"env": {"ANTHROPIC_BASE_URL": "https://models.test", "HTTP_PROXY": %q,
				"NO_PROXY": "other.test", "NODE_EXTRA_CA_CERTS": %q, "CLAUDE_CODE_CLIENT_CERT": %q, "CLAUDE_CODE_CLIENT_KEY": %q}}`, c.proxy, c.authority, c.certificate, c.key))
		case "copilot":
			c := w.newCompany(tls.NoClientCert)
			w.WriteFile("~/.copilot/settings.json", fmt.Sprintf(`{"proxyUrl": %q}`, c.proxy))
			w.Env = append(w.Env, "COPILOT_PROVIDER_BASE_URL=https://models.test/v1", "NODE_EXTRA_CA_CERTS="+c.authority)
		case "codex":
			c := w.newCompany(tls.NoClientCert)
			w.WriteFile("~/.codex/.env", fmt.Sprintf("HTTP_PROXY=%s\nexport HTTPS_PROXY=%[1]q\n", c.proxy))
			w.Env = append(w.Env, "CODEX_CA_CERTIFICATE="+c.authority)
			flags = []string{"-c", "model_providers.mock.base_url=https://models.test/v1"}
		}

		output := w.tryWrite(flags...)

		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
		assert.Contains(t, output.Stderr, "to continue this session, use `tmpolicy run -- "+w.Host.Command)
	})
}

func TestClaudeKeepsItsServerManagedSettings(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(t *testing.T, w world) {
		c := w.newCompany(tls.NoClientCert)
		w.unsetenv("ANTHROPIC_BASE_URL")
		w.Env = append(w.Env, "HTTPS_PROXY="+c.proxy, "NODE_EXTRA_CA_CERTS="+c.authority)
		w.WriteFile("~/.claude/remote-settings.json", serverManaged)
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("touch denied").WithID("touch")), model.Do(w.Write("out.txt", "text").WithID("write"))}})

		output := w.Run("[[lead]] Start.")

		w.WantFile("denied", false)
		w.WantResult("lead", "write", "role main denies")
		assert.Contains(t, output.Stderr, "server-managed settings")
		assert.NotContains(t, output.Stderr, "to continue")
	})
}

func TestCodexKeepsItsWorkspacesRouting(t *testing.T) {
	for plan, proxied := range map[string]bool{"plus": true, "enterprise": false} {
		t.Run(plan, func(t *testing.T) {
			on(t, []hosts.Host{hosts.Codex}, func(t *testing.T, w world) {
				c := w.newCompany(tls.NoClientCert)
				w.Env = append(w.Env, "HTTPS_PROXY="+c.proxy, "CODEX_CA_CERTIFICATE="+c.authority)
				claims := fmt.Sprintf(`{"exp": 4000000000, "https://api.openai.com/auth": {"chatgpt_plan_type": %q, "chatgpt_account_id": "a"}}`, plan)
				token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".dummy"
				w.WriteFile("~/.codex/auth.json", fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q,
					"tokens": {"id_token": %q, "access_token": %[2]q, "refresh_token": "dummy", "account_id": "a"}}`, time.Now().Format(time.RFC3339), token))

				output := w.tryWrite("-c", "model_provider=openai")

				assert.Equal(t, !proxied, strings.Contains(output.Stderr, hooksAlone), output.Stderr)
				assert.Equal(t, proxied, strings.Contains(w.LastTurn("lead").System, leadNote))
				assert.Equal(t, !proxied, w.LastTurn("lead").Header.Get("X-Openai-Account-Routing-Override") == "us")
				assert.Equal(t, "/backend-api/codex/responses", w.LastTurn("lead").Path)
			})
		})
	}
}

func TestCodexsSecretIsOnNoCommandLine(t *testing.T) {
	on(t, []hosts.Host{hosts.Codex}, func(t *testing.T, w world) {
		w.Env = append(w.Env, "CODEX_API_KEY=dummy", "OPENAI_PROJECT=proj_1")
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell(`echo "project=$OPENAI_PROJECT."; tr '\0' '\n' < /proc/$PPID/cmdline | grep openai_base_url`))}})

		w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: []string{"-c", "model_provider=openai", "-c", "openai_base_url=" + w.Server.URL + "/v1"}})...)

		last := w.LastTurn("lead")
		assert.Contains(t, last.System, leadNote)
		assert.Equal(t, "proj_1", last.Header.Get("OpenAI-Project"))
		assert.Contains(t, last.LastResult().Text, "project=proj_1.")
		assert.Regexp(t, `openai_base_url="http://127\.0\.0\.1:\d+"`, last.LastResult().Text)
	})
}

// In each case the host would not load the hooks that the project has, and a worktree would not have the policy.
func TestRunWiresItsOwnHooksWhereInstalledOnesAreNotLoaded(t *testing.T) {
	for _, c := range []struct {
		name  string
		hosts []hosts.Host
		flags []string
	}{
		{"worktree", hookHosts, []string{"--worktree"}},
		{"user settings alone", hookHosts[:1], []string{"--setting-sources", "user"}},
		{"untrusted", hookHosts[1:], nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			on(t, c.hosts, func(t *testing.T, w world) {
				w.MustExec("tmpolicy", "install", w.Host.Adapter)
				if c.name == "untrusted" {
					w.distrust()
					assert.Contains(t, w.Exec("tmpolicy", "doctor").Stdout, "FAIL  "+w.Host.Adapter)
				}
				w.tryWrite(c.flags...)
			})
		})
	}
}

func (w world) distrust() {
	w.WriteFile("~/.copilot/config.json", "{}")
	config, _ := w.ReadFile("~/.codex/config.toml")
	config, _, _ = strings.Cut(config, "[projects.")
	w.WriteFile("~/.codex/config.toml", config)
}

func TestCopilotRunsCommittedHooksInAWorktree(t *testing.T) {
	on(t, []hosts.Host{hosts.Copilot}, func(_ *testing.T, w world) {
		w.MustExec("sh", "-c", "tmpolicy install copilot && git add .github && git commit -qm 'Add hooks'")
		w.tryWrite("--worktree")
	})
}

func TestTrustNoticeIsOnlyForHooksThatAreNotTrusted(t *testing.T) {
	on(t, hookHosts, func(t *testing.T, w world) {
		w.MustExec("tmpolicy", "install", w.Host.Adapter)
		w.distrust()
		notice := func() string { return w.MustExec("tmpolicy", "run", "--", w.Host.Command, "--version").Stderr }
		assert.Contains(t, notice(), "trust")

		w.WriteFile("~/.claude.json", fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, w.Workspace))
		w.WriteFile("~/.copilot/config.json", fmt.Sprintf(`{"trustedFolders": [%q]}`, w.Workspace))
		if w.Host.Adapter == "codex" {
			w.approveCodexHooks()
		}
		assert.NotContains(t, notice(), "trust")
		assert.NotContains(t, w.MustExec("tmpolicy", "doctor").Stdout, "trust")
	})
}

// approveCodexHooks records what the user's approval of the project, and then of its hooks, would.
func (w world) approveCodexHooks() {
	config, _ := w.ReadFile("~/.codex/config.toml")
	config += fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", w.Workspace)
	w.WriteFile("~/.codex/config.toml", config)
	assert.Contains(w.t, w.Exec("tmpolicy", "doctor").Stdout, "FAIL  codex")
	const list = `mkfifo ~/in; exec 3<>~/in
		echo '{"id":0,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}
		{"id":1,"method":"hooks/list","params":{}}' >&3
		{ codex app-server <~/in 3>&- & } | grep -m1 currentHash`
	for _, hook := range gjson.Get(w.MustExec("sh", "-c", list).Stdout, "result.data.0.hooks").Array() {
		config += fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %s\n", hook.Get("key").Raw, hook.Get("currentHash").Raw)
	}
	w.WriteFile("~/.codex/config.toml", config)
}

func TestClaudeInTheBackgroundOutlivesRun(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(t *testing.T, w world) {
		w.WriteFile("~/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]},
			"projects": {%q: {"hasTrustDialogAccepted": true}}}`, w.Workspace))
		t.Cleanup(func() { w.Exec("claude", "daemon", "stop", "--any") })
		// The prompt has no marker, since the host quotes it in requests of its own.
		var refused atomic.Bool
		w.Server.Handle(func(r *model.Request) model.Reply {
			if r.Offers("Write") && len(r.Results()) == 0 {
				return model.Reply{Calls: []model.Call{w.Write("~/out.txt", "text")}}
			}
			refused.CompareAndSwap(false, strings.Contains(r.Text(), "role main denies"))
			return model.Reply{Text: "Done."}
		})

		output := w.MustExec("tmpolicy", "run", "--", "claude", "--bg", "Start.", "--permission-mode", "acceptEdits")

		assert.Contains(t, output.Stderr, hooksAlone)
		w.Await("the refusal", refused.Load)
	})
}
