package org_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSystemsPolicyFromArrivalToRemoval(t *testing.T) {
	m := newMachine(t)
	m.awaitGate("WebFetch", "allowed")

	write(t, system, denying("webfetch"))
	m.awaitGate("WebFetch", denial("webfetch"))
	health := m.ask("GET", "/healthz", "")
	assert.Equal(t, `["ok","org",`+health.Get("policies.0.dir").Raw+`]`, health.Get(`[status,policies.0.layer,policies.0.dir]`).Raw)
	assert.Equal(t, health.Get("policies.0.revision").Str, health.Get("org").Str)
	contains(t, m.run("doctor"), "ok    org policy   "+system+", revision "+health.Get("org").Str)

	write(t, system, files{"data.yaml": "config: ["})
	m.awaitTrouble("data.yaml:1")
	assert.Equal(t, denial("webfetch"), m.gate("WebFetch"))

	require.NoError(t, os.RemoveAll(system))
	m.run("stop")
	m.awaitGate("WebFetch", denial("webfetch"))
	assert.Equal(t, "allowed", m.gate("Read"))
	contains(t, m.run("doctor"), "to remove the organisation's policy, create the file "+filepath.Join(system, "disabled"))

	write(t, system, files{"disabled": ""})
	m.awaitGate("WebFetch", "allowed")
	require.NoError(t, os.RemoveAll(system))
	m.run("stop")
	m.awaitGate("WebFetch", "allowed")
}

func TestABrokenPolicyWithNoGoodOneDenies(t *testing.T) {
	for cause, content := range map[string]files{
		"data.yaml:1":               {"data.yaml": "config: ["},
		"opa.yaml: discovery: not":  {"opa.yaml": "discovery: {name: x}"},
		"a policy is one bundle":    {"opa.yaml": "bundles: {a: {resource: 'file:///a'}, b: {resource: 'file:///b'}}"},
		"it has none of":            {"opa.yaml": "labels: {}"},
		`option "bundels"`:          {"opa.yaml": "status: {console: true}\nbundels: {}"},
		"already defined at line 1": {"opa.yaml": "keys: {}\nstatus: {console: true}\nkeys: {}"},
		"a second YAML document":    {"opa.yaml": "status: {console: true}\n---\nbundles: {}"},
		"rename this to opa.yaml":   {"opa.yml": "bundles: {}"},
		"rename this to data.yaml":  {"data.yaml.txt": "config: {}"},
	} {
		t.Run(cause, func(t *testing.T) {
			m := newMachine(t)
			write(t, system, content)
			m.awaitGate("Read", cause)
			contains(t, m.gate("Read"), "(org rule policy)")
		})
	}
}

func TestAHooksDaemonKeepsTheLayerOfTheOneItReplaces(t *testing.T) {
	m := newMachine(t)
	m.serve("--org", write(t, t.TempDir(), denying("webfetch")))
	m.awaitGate("WebFetch", denial("webfetch"))
	m.run("stop")
	m.awaitGate("WebFetch", denial("webfetch"))

	m.run("stop")
	m.serve()
	assert.Equal(t, "allowed", m.gate("WebFetch"))
	m.run("stop")
	m.awaitGate("WebFetch", "allowed")
}

func TestEvalNamesTheLayer(t *testing.T) {
	m := newMachine(t)
	write(t, system, denying("edit"))
	write(t, m.work, files{
		".tmpolicy/data.yaml": denying("read")["data.yaml"],
		"events": `{"type":"request","session":"s","tools":["read","edit","webfetch"]}
{"type":"tool.call","session":"s","tool":"edit"}`,
	})
	contains(t, m.run("eval", "events"), `   1 s request
       remove  edit: role * denies edit (org)
       remove  read: role * denies read (project)
   2 s tool.call edit
       deny    role * denies edit (org rule tool_removal)
`)
	assert.Equal(t, `{"remove":[`+
		`{"tool":"webfetch","rule":"tool_removal","reason":"role * denies webfetch","layer":"org"},`+
		`{"tool":"read","rule":"tool_removal","reason":"role * denies read","layer":"project"}]}`+"\n{}\n", m.run("eval", "--json", "--org", write(t, t.TempDir(), denying("webfetch")), "events"))

	empty := t.TempDir()
	assert.Equal(t, "tmpolicy: the organisation's policy does not load: "+empty+" is missing, or holds no policy\n", m.run("eval", "--org", empty, "events"))
}
