//go:build unix

package gates_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
)

func (p *project) result(text string) engine.Decision {
	decision, err := p.engine.Decide(p.Context(), engine.Event{Type: engine.ToolResult, Session: "s", Policy: p.policy("safe"), Text: text})
	require.NoError(p, err)
	require.Empty(p, decision.Errors)
	return decision
}

// madeUp returns a secret's body. Each secret here is put together from pieces, so that no scanner takes this file for a leak.
func madeUp(length int) string {
	return strings.Repeat("Q7ZK3M", 30)[:length]
}

func TestSecretsAreRedactedHoweverTheyArePrinted(t *testing.T) {
	p := newProject(t)
	key := func(kind, body string) string {
		return "-----BEGIN " + kind + "PRIVATE KEY-----\n" + body + "\n-----END " + kind + "PRIVATE KEY-----"
	}
	for _, text := range []string{
		"AKIA" + madeUp(16), "aws_secret_access_key = " + madeUp(40), `"SecretAccessKey": "` + madeUp(40) + `"`,
		"AccountKey=" + madeUp(86) + "==;", "ghp_" + madeUp(36), "github_pat_" + madeUp(82), "glpat-" + madeUp(20), "AIza" + madeUp(35),
		"ya29." + madeUp(90), "hf_" + madeUp(34), "Bearer eyJ" + madeUp(20) + ".eyJ" + madeUp(40) + "." + madeUp(43),
		"sk-ant-api03-" + madeUp(93), "sk-proj-" + madeUp(120), "//host/:_authToken=npm_" + madeUp(36), "pypi-AgE" + madeUp(90),
		"SG." + madeUp(22) + "." + madeUp(43), "xoxb-1234567890-" + madeUp(24), "https://hooks.slack.com/services/T01/B02/" + madeUp(24),
		"sk_live_" + madeUp(24), "hvs." + madeUp(24),
		key("", madeUp(64)+"\n"+madeUp(12)), key("OPENSSH ", madeUp(70)), key("RSA ", "Proc-Type: 4,ENCRYPTED\n\n"+madeUp(64)),
		key("EC ", "     2\t"+madeUp(64))[:120],
		"postgres://app:" + madeUp(12) + "@db:5432/app", "redis://:" + madeUp(12) + "@cache",
		"DB_PASSWORD=" + madeUp(10), `export API_KEY="` + madeUp(32) + `"`, "SECRET_KEY_BASE='" + madeUp(64) + "'\r", "GH_TOKEN=" + madeUp(20) + " make",
		"  DB_PASSWORD: " + madeUp(20), `{"access_token":"` + madeUp(40) + `","token_type":"bearer"}`, `{"Credentials":{"SecretAccessKey":"` + madeUp(40) + `"}}`,
		"> Authorization: Bearer " + madeUp(40), "Server=db;Password=" + madeUp(20) + ";", "x-api-key: " + madeUp(32), "DB_PASSWORD=p@(!" + madeUp(6),
		"whsec_" + madeUp(32), "dckr_pat_" + madeUp(27), "GOCSPX-" + madeUp(28), "SECRET_KEY = '" + madeUp(50) + "'",
	} {
		lines := "first\n" + text + "\nlast"
		inJSON, _ := json.Marshal(map[string]string{"output": lines})
		for _, printed := range []string{text, lines, string(inJSON), "Output: " + string(inJSON), "\x1b[31m" + text + "\n"} {
			redacted := p.result(printed).Text
			assert.Contains(t, redacted, "[redacted by tmpolicy: ", printed)
			assert.NotContains(t, redacted, madeUp(6), printed)
			assert.Empty(t, p.result(redacted).Redact, "a second time: "+redacted)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	p := newProject(t)
	for _, text := range []string{
		`SECRET_KEY = os.environ["SECRET_KEY"]`, "API_KEY=$API_KEY_2024", `TOKEN="${{ secrets.TOKEN }}"`, "API_KEY=your-key-here-123", "TOKEN=$(vault read x1)",
		"POSTGRES_PASSWORD=postgres", "connect(API_KEY=settings.api_key_v2)", "SSH_KEY=~/.ssh/id_ed25519", "MAX_TOKENS=100000000", "PASSED=12345678",
		"TOKEN_URL=https://example.org/oauth2/token", "CACHE_KEY=user:profile", "PASSWORD=\nPORT=12345678", "SECRET=<40 random bytes>",
		"postgres://user:password@localhost/db", "https://x:${TOKEN}@example.org", "http://localhost:8080/@scope/pkg", "git@example.org:a/b.git",
		"AKIAIOSFODNN7" + "EXAMPLE", "ghp_" + strings.Repeat("x", 36), "task-" + madeUp(40), "disk-proj-" + madeUp(40), "npm_package_devDependencies_typescript_eslint",
		`if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") { return "` + madeUp(64) + `" }`, "-----BEGIN CERTIFICATE-----\n" + madeUp(64),
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", `"integrity": "sha512-` + madeUp(86) + `=="`, "550e8400-e29b-41d4-a716-446655440000",
		"TOKENIZER=cl100k_base", "SORT_KEY=created_at_v2", "SECRET_NAME=prod/db/password-v2", "CACHE_KEY=v1-deps-linux", "postgres://app:app@localhost/app",
		"docker://alpine:3.19@sha256:9fceb02d", `{"nextPageToken":"` + madeUp(40) + `"}`, "password = base64.b16encode(raw)", `{"password":"${DB_PASSWORD}"}`,
	} {
		assert.Empty(t, p.result(text).Text, text)
	}
}

// Go's own source stands for ordinary code, and go.sum for a lock file.
func TestRealCodeIsLeftAlone(t *testing.T) {
	p, files := newProject(t), []string{"../../go.sum"}
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	for _, folder := range []string{"net", "os", "crypto/tls", "go", "cmd/go/internal"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(strings.TrimSpace(string(goRoot)), "src", folder), func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") && !strings.Contains(strings.TrimPrefix(name, strings.TrimSpace(string(goRoot))), "test") {
				files = append(files, name)
			}
			return err
		}))
	}
	require.Greater(t, len(files), 500)
	for _, name := range files {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Empty(t, p.result(string(text)).Redact, name)
	}
}
