package org_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestUpdateTamperingOutageAndRestart(t *testing.T) {
	m, server := newMachine(t), newControlPlane(t)
	write(t, system, server.config(verified))
	m.awaitGate("Read", "no policy is in force until this is fixed: bundle acme: request failed")

	server.publish(m.build(denying("edit"), "v1", server.privateKey))
	m.awaitGate("Edit", denial("edit"))
	second := m.build(denying("webfetch"), "v2", server.privateKey)
	server.publish(second)
	m.awaitGate("WebFetch", denial("webfetch"))
	eventually(t, `["v2"]`, server.reported)
	contains(t, m.run("doctor"), "ok    org policy   bundle acme@v2, revision")

	otherKey, _ := newKeys(t)
	for _, bad := range []struct {
		bundle []byte
		cause  string
	}{
		{tampered(t, second, `"webfetch":"deny"`, `"webfetch":"allow"`), "digest mismatch"},
		{m.build(denying("edit"), "v3", otherKey), "failed to verify"},
		{m.build(denying("edit"), "v3", ""), "missing .signatures.json"},
		{second[:len(second)/2], "unexpected EOF"},
		{nil, "request failed"},
	} {
		server.publish(bad.bundle)
		m.awaitTrouble(bad.cause)
		assert.Equal(t, denial("webfetch"), m.gate("WebFetch"))
	}

	m.run("stop")
	m.awaitGate("WebFetch", denial("webfetch"))
	m.awaitTrouble("request failed")
	eventually(t, `["v2","bundle_error"]`, server.reported)
	assert.Equal(t, "[]", m.ask("POST", "/v1/events", `{"type":"tool.call","session":"s","tool":"edit"}`).Get("[gate,errors]").Raw)
	write(t, m.work, files{"events": `{"type":"tool.call","session":"s","tool":"webfetch"}`})
	contains(t, m.run("eval", "events"), denial("webfetch"))

	write(t, system, files{"opa.yaml": "bundles: ["})
	m.run("stop")
	m.awaitGate("WebFetch", denial("webfetch"))
	write(t, system, server.config(verified))
	server.publish(m.build(denying("edit"), "v4", server.privateKey))
	m.awaitGate("WebFetch", "allowed")
	eventually(t, `["v4"]`, server.reported)
}

func TestAKeyMakesSignaturesRequired(t *testing.T) {
	m, server := newMachine(t), newControlPlane(t)
	server.publish(m.build(denying("edit"), "v1", ""))
	m.serve("--config", filepath.Join(write(t, t.TempDir(), server.config("")), "opa.yaml"))
	m.awaitGate("Read", "missing .signatures.json")
	server.publish(m.build(denying("edit"), "v1", server.privateKey))
	m.awaitGate("Edit", denial("edit"))
}

func TestUploadedDecisionsHoldNoText(t *testing.T) {
	m, server := newMachine(t), newControlPlane(t)
	server.publish(m.build(files{
		"echo.rego": "package tmpolicy.rules.echo\n" + `deny contains {"reason": sprintf("not %s", [input.args.command])}`,
		"mask.rego": "package system.log\n" + `mask contains "/input/workspace"`,
	}, "v1", server.privateKey))
	write(t, system, server.config(verified))
	write(t, m.work, files{".tmpolicy/data.yaml": "config: {log: {text: true}}"})
	m.serve()
	eventually(t, `["v1"]`, server.reported)
	m.ask("POST", "/v1/events", `{"type":"prompt","session":"s","text":"hunter2"}`)
	m.ask("POST", "/v1/events", `{"type":"tool.call","session":"s","tool":"task","call":"c0","args":{"subagent_type":"x","prompt":"hunter2","description":"hunter2"}}`)
	decision := m.ask("POST", "/v1/events", `{"type":"tool.call","session":"s","workspace":"/w","tool":"bash","call":"c1","args":{"command":"hunter2"}}`)
	assert.Equal(t, "not hunter2", decision.Get("gate.reason").Str)
	m.run("stop") // which sends what is left

	eventually(t, `"c1"`, server.uploaded)
	assert.False(t, strings.Contains(server.uploaded(), "hunter2"))
	assert.Equal(t, `["prompt","tool.call","tool.call"]`, gjson.Get(server.uploaded(), "#.input.type").Raw)
	assert.Equal(t, `["tmpolicy/decision",{"acme":{"revision":"v1"}},["/input/workspace"],"bash",`+
		`{"effect":"deny","layer":"org","reason":"not ‹withheld›","rule":"echo"}]`, gjson.Get(server.uploaded(), "2.[path,bundles,erased,input.tool,result.gate]").Raw)

	contains(t, m.run("explain", gjson.Get(server.uploaded(), "2.custom.local_id").Str), "not ‹withheld›")
	segments, err := filepath.Glob(filepath.Join(m.home, "decisions", "*.jsonl"))
	require.NoError(t, err)
	local, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	assert.False(t, strings.Contains(string(local), "hunter2"))
}

func (m *machine) opa(args ...string) string {
	m.t.Helper()
	if _, err := exec.LookPath("opa"); err != nil {
		m.t.Skip("this test needs opa on PATH")
	}
	cmd := exec.Command("opa", args...)
	cmd.Dir = m.work
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("opa %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestStockOPATakesOurBundles(t *testing.T) {
	m := newMachine(t)
	private, public := newKeys(t)
	policy := denying("edit")
	policy["opa.yaml"] = "services: {acme: {credentials: {bearer: {token: hunter2}}}}"
	m.build(policy, "v1", private)
	assert.Equal(t, "v1", gjson.Get(m.opa("inspect", "--format", "json", "bundle.tar.gz"), "manifest.revision").Str)
	m.opa("build", "--bundle", "bundle.tar.gz", "--verification-key", public, "--verification-key-id", "acme",
		"--signing-alg", "ES256", "--signing-key", private, "--output", "again.tar.gz")
	write(t, m.work, files{"event": `{"type":"request","session":"s","tools":["edit"]}`})
	assert.Equal(t, `["edit",[]]`+"\n", m.opa("eval", "--bundle", "again.tar.gz", "--input", "event", "--format", "raw", `[data.tmpolicy.decision.remove[0].tool, {x | x := data.services}]`))
}

func TestWeTakeStockOPAsBundles(t *testing.T) {
	m, server := newMachine(t), newControlPlane(t)
	m.run("init")
	folder := files{
		".manifest":       `{"revision":"stock","roots":["tmpolicy","config","lists"]}`,
		"lists/data.yaml": "banned: [glob]",
		"banned.rego": `package tmpolicy.rules.banned
import data.tmpolicy.lib.tools
deny contains {"reason": "banned"} if tools.canonical(input.tool) in data.lists.banned`,
	}
	maps.Copy(folder, denying("edit"))
	dir := write(t, filepath.Join(m.work, ".tmpolicy"), folder)
	stock := func(args ...string) []byte {
		m.opa(append([]string{"build", "--signing-key", server.privateKey, "--signing-alg", "ES256"}, args...)...)
		return m.built()
	}
	write(t, system, server.config(verified))
	for _, path := range []string{".tmpolicy", dir} {
		server.publish(stock("--bundle", path, "--revision", path))
		m.awaitGate("Glob", "banned (org rule banned)")
		eventually(t, "bundle acme@"+path+",", func() string { return m.ask("GET", "/healthz", "").Get("policies.0.dir").Str + "," })
		assert.Equal(t, denial("edit"), m.gate("Edit"))
	}
	active := server.reported
	eventually(t, filepath.Base(m.work), active)
	good := strings.TrimSuffix(active(), "]")

	// Stock OPA would run each of these.
	tiny := write(t, t.TempDir(), files{"p.rego": "package p\nx := 1"})
	for _, bad := range []struct {
		bundle []byte
		cause  string
	}{
		{stock("--bundle", tiny, "--target", "wasm", "--entrypoint", "p/x"), "not Wasm or plans"},
		{stock("--bundle", write(t, t.TempDir(), files{"data.yaml": "config: {limits: {depth: deep}}"})), "limits"},
		{stock("--bundle", tiny, "--target", "plan", "--entrypoint", "p/x"), "not Wasm or plans"},
	} {
		server.publish(bad.bundle)
		m.awaitTrouble(bad.cause)
		eventually(t, good+`,"bundle_error"]`, active)
	}
	m.run("stop")
	m.awaitGate("Glob", "banned (org rule banned)")
}
