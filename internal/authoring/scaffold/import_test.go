package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImport(t *testing.T) {
	for name, test := range map[string]struct{ file, text, want string }{
		"v1 with comments": {"opencode.jsonc", `{
			"tools": {"write": false}, // the older way
			"permission": {"bash": {"*": "ask", "git *": "allow", "git push *": "deny",}, "doom_loop": "ask"},
			"agent": {"plan": {"permission": {"webfetch": "deny"}}, "no": {"permission": "deny"}}} // end`, `
    # Check: doom_loop is no tool, so it is left out; keep it in OpenCode's config
    "*":
      permission:
        edit: deny
        bash:
          "*": ask
          "git *": allow
          "git push *": deny
    plan:
      permission:
        webfetch: deny
    "no":
      permission:
        "*": deny
`},
		"v2, where a later rule overrides a narrower one": {"opencode.json", `{"agents": {"a": {"permissions": [
			{"action": "shell", "resource": "git push *", "effect": "allow"},
			{"action": "*", "resource": "*", "effect": "deny"},
			{"action": "read", "resource": "*", "effect": "allow"}]}}}`, `
    "*": {}
    a:
      permission:
        "*": deny
        read: allow
`},
		"patterns for files": {"opencode.json", `{"permission": {"read": {"*": "allow", "*.env": "deny"}}}`, `
    "*":
      permission:
        read:
          "*": allow
          "*.env": deny
`},
		"an overlap, in which the stricter wins": {"opencode.json", `{"permission": {"bash": {"* --force": "deny", "git push origin *": "allow"}}}`, `
    # Check: role "*": a call such as "bash git push origin --force" was allow, and is now deny
    "*":
      permission:
        bash:
          "* --force": deny
          "git push origin *": allow
`},
		"an agent that lifts a global rule": {"opencode.json", `{"permission": {"edit": "deny"}, "agent": {"a": {"permission": {"edit": "allow"}}, "b": {}}}`, `
    # Check: role "*" binds every agent, and "a" lifts deny on "edit *", so that rule is only in the named roles
    # Check: role "*": a call such as "edit x" was deny, and is now allow
    "*": {}
    a:
      permission:
        edit: allow
    b:
      permission:
        edit: deny
`},
		"fields that are not read": {"x.md", "---\ndisallowed-tools: Edit\npermission:\n  edit: deny\npermissionMode: plan\n---\n", `
    # Check: "x.md" has "disallowed-tools", which is left out; only tools and disallowedTools are read
    # Check: "x.md" has "permission", which is left out; only tools and disallowedTools are read
    "*": {}
    x: {}
`},
		"an allow-list": {"x.md", "---\r\nname: fixer\r\ndescription: Use when: it breaks\r\ntools: Edit, Agent(a, b), Bash(git diff:*), mcp__github\r\n---\r\n", `
    "*": {}
    fixer:
      permission:
        "*": deny
        Edit: allow
        Agent:
          a: allow
          b: allow
        Bash:
          "git diff *": allow
        "mcp__github__*": allow
        Write: deny
        NotebookEdit: deny
`},
		"a tool that edit implies": {"x.md", "---\ndisallowedTools:\n- NotebookEdit\n---", `
    "*": {}
    x:
      permission:
        NotebookEdit: deny
`},
		"bad effect":  {"o.json", `{"agent": {"a": {"permission": {"edit": "dney"}}}}`, `o.json: agent "a": "edit" has the effect "dney"; did you mean "deny"?`},
		"bad kind":    {"o.json", `{"permission": {"edit": {"*": 1}}}`, `o.json: the value at "/permission/edit/*" is not of the kind that OpenCode takes`},
		"other files": {"o.json", `{"name": "x"}`, `o.json has no permissions or agents to import`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, test.file, test.text)
			imported, err := Import(t.Context(), []string{test.file})
			got := "\n" + imported.Roles
			if err != nil {
				got = err.Error()
			}
			if got != test.want || !strings.Contains(imported.Config, imported.Roles) {
				t.Errorf("got %s\nwant %s", got, test.want)
			}
		})
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
}

// An upgrade replaces and removes the files that another version wrote, and saves none of them.
func TestInitAfterAnUpgrade(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "data.yaml", "config: {}")
	write(t, "builtin/tmpolicy/decision.rego", strings.ReplaceAll(stamped("package tmpolicy\n"), "\n", "\r\n"))
	write(t, "builtin/tmpolicy/rules/gone/gone.rego", stamped("package tmpolicy.rules.gone\n"))
	result, err := Init(".", nil)
	if err != nil || len(result.Changes) != 1 || result.Changes[0].Verb != "updated" {
		t.Errorf("got %v, %v", result, err)
	}
	if _, err := os.Stat("builtin/tmpolicy/rules/gone"); !os.IsNotExist(err) {
		t.Errorf("the old rule is still there: %v", err)
	}
}
