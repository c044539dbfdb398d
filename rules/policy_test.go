package rules

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/policies"
)

type files = map[string]string

const mine = "package tmpolicy.rules.mine\n"

func folderOf(t *testing.T, texts files) string {
	dir := t.TempDir()
	for name, text := range texts {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func open(dir string) *Folder { return OpenFolder(dir, "", slog.New(slog.DiscardHandler)) }

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestLoadErrorsNameFileLineAndField(t *testing.T) {
	const misspelt = "config:\n  roles:\n    a:\n      permission:\n        edit: dney\n"
	const itsError = `5: config.roles.a.permission.edit: must be one of allow, ask, deny; did you mean "deny"?`
	for _, c := range [][3]string{
		{"data.yaml", misspelt, itsError},
		{"data.yaml", "\xef\xbb\xbf" + misspelt, itsError},
		{"data.yaml", strings.ReplaceAll(misspelt, "\n", "\r\n"), itsError},
		{"data.yaml", utf16(misspelt), itsError},
		{"data.yaml", "config:\n  roles: {}\n\tnotes: []\n", "3: a tab indents this line"},
		{"data.yaml", "config:\n  roles: {}\n  roles: {}\n", `3: mapping key "roles" already defined at line 2`},
		{"data.yaml", "config:\n  rolse: {}\n", `2: config.rolse: unknown key, which no rule reads; did you mean "roles"?`},
		{"data.yaml", "config:\n  notes:\n    - {id: a, text: b}\n    - {id: c}\n", "4: config.notes.1: missing field 'text'"},
		{"data.yaml", "\nroles: {}\n", "2: roles: belongs under `config:`"},
		{"data.yaml", "graph: {}\n", "1: graph: this name is reserved"},
		{"data.yaml", "# nothing\n", "1: the file is empty"},
		{"data.yaml", "- a\n", "1: the file must hold a mapping"},
		{"data.yaml", "config: {}\n---\n---\nconfig: {}\n", "3: a second YAML document"},
		{"data.yaml", "config: {}\n---\na: b: c\n", "3: mapping values are not allowed"},
		{"config/data.json", "{\n\t\"limits\": {\"depth\": -1}\n}", "2: config.limits.depth: must be >= 0"},
		{"a.rego", "", "1: empty module"},
		{"a.rego", mine + "\ndeny contains if }", "3: unexpected"},
		{"a.rego", utf16(mine + "\r\ndeny contains x"), "3: var x is unsafe"},
		{"a.rego", mine + "deny if input.tool", "2: deny must be a set"},
		{"a.rego", mine + "default deny := false", "2: deny must be a set"},
		{"a.rego", "package tmpolicy.rules.a.b", "1: a rule's package is tmpolicy.rules.<name>"},
		{"a.rego", "package tmpolicy.lib.tools", "1: package tmpolicy.lib.tools is built in"},
		{"a.rego", mine + "x := http.send({})", "2: undefined function http.send"},
		{"a.rego", mine + `x := crypto.x509.parse_and_verify_certificates("")`, "2: undefined function crypto.x509.parse_and_verify_certificates"},
		{"a.rego", mine + `x := net.lookup_ip_addr("")`, "2: undefined function net.lookup_ip_addr"},
		{"a.rego", mine + "x := opa.runtime().env", "2: undefined function opa.runtime"},
	} {
		dir := folderOf(t, files{c[0]: c[1]})
		status := open(dir).Status()
		if want := filepath.Join(dir, c[0]) + ":" + c[2]; status.Policy != nil || !strings.HasPrefix(status.Err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", c[1], status.Err, want)
		}
	}
}

func TestWhatAFolderPutsInForce(t *testing.T) {
	const denyEdit = `config: {roles: {"*": {permission: {edit: deny}}}`
	note := func(text string) string { return `notes contains {"id": "n", "text": ` + text + "}" }
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"empty config": {files{"data.yaml": "config:\n"}, `{}`},
		"switched off": {files{"data.yaml": denyEdit + `, rules: {tool_removal: {enabled: off}}}`}, `{}`},
		"replaced": {
			files{"data.yaml": denyEdit + "}", "a.rego": "package tmpolicy.rules.tool_removal\n" + note(`"ours"`)},
			`{"notes":[{"id":"n","rule":"tool_removal","text":"ours"}]}`,
		},
		"own setting": {
			files{"data.yaml": "config: {motto: hi}", "sub/a.rego": mine + note("data.config.motto")},
			`{"notes":[{"id":"n","rule":"mine","text":"hi"}]}`,
		},
		"ignored files": {files{"builtin/a.rego": "}", "a_test.rego": "}", ".git/a.json": "}", "README.md": "}"}, `{}`},
	} {
		status := open(folderOf(t, c.files)).Status()
		if status.Err != nil {
			t.Errorf("%s: %v", name, status.Err)
			continue
		}
		input := ast.MustParseTerm(`{"type": "request", "session": "s", "tools": ["edit"]}`).Value.(ast.Object)
		verdict, err := status.Policy.Eval(t.Context(), input, nil)
		require.NoError(t, err)
		if got, _ := json.Marshal(verdict); string(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPresetsLoad(t *testing.T) {
	for _, name := range policies.Presets() {
		text, err := policies.Preset(name)
		require.NoError(t, err)
		_, err = Compile(policyfile.Source{Files: files{"data.yaml": string(text)}})
		require.NoError(t, err)
	}
}

func TestFolderFollowsRenamesAndSwappedLinks(t *testing.T) {
	keeping := func(days string) string {
		return folderOf(t, files{"data.yaml": "config: {retention: {idle_days: " + days + "}}"})
	}
	link := filepath.Join(t.TempDir(), "policy")
	if err := os.Symlink(keeping("1"), link); err != nil {
		t.Skip(err)
	}
	folder := open(link)
	expect := func(days time.Duration, broken bool) {
		t.Helper()
		folder.checkedAt.Add(int64(-2 * ReloadInterval))
		if status := folder.Status(); status.Policy.IdleLife.Duration() != days*24*time.Hour || (status.Err != nil) != broken {
			t.Errorf("got %v, %v; want %d days", status.Policy.IdleLife.Duration(), status.Err, days)
		}
	}
	expect(1, false)
	require.NoError(t, os.Rename(filepath.Join(keeping("2"), "data.yaml"), filepath.Join(link, "data.yaml")))
	expect(2, false)
	require.NoError(t, os.Remove(link))
	expect(2, true)
	require.NoError(t, os.Symlink(keeping("3"), link))
	expect(3, false)
}

func TestLosingTheConfigLiftsNothing(t *testing.T) {
	dir, store := folderOf(t, files{"data.yaml": "config: {retention: {idle_days: 1}}", "mine.rego": mine}), t.TempDir()
	restart := func() *Folder { return OpenFolder(dir, store, slog.New(slog.DiscardHandler)) }
	running := restart()
	running.Reload()
	require.NoError(t, os.Remove(filepath.Join(dir, "data.yaml")))
	for _, folder := range []*Folder{running, restart()} {
		folder.Reload()
		assert.ErrorContains(t, folder.Status().Err, "has lost its data.yaml")
		assert.Equal(t, 24*time.Hour, folder.Status().Policy.IdleLife.Duration())
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data.yaml"), []byte("config: {}"), 0o600))
	running.Reload()
	assert.NoError(t, running.Status().Err)
}
