package actions

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTools(t *testing.T) {
	p := newProject(t)
	for call, want := range map[string]string{
		`Read {"file_path":"shortcut"}`:                             "read ./shortcut; read ./vault/a.txt",
		`view_image {"path":"~/a.png"}`:                             "read ~/a.png",
		`LSP {"operation":"hover","filePath":"a"}`:                  "read ./a",
		`SendUserFile {"files":["a","b"]}`:                          "read ./a; read ./b",
		`Write {"file_path":"away/new","content":"/etc/hosts"}`:     "write ./away/new; write ~/new",
		`NotebookEdit {"notebook_path":"a"}`:                        "write ./a",
		`str_replace_editor {"command":"view","path":"a"}`:          "read ./a",
		`str_replace_editor {"command":"create","path":"a"}`:        "write ./a",
		`Grep {"pattern":".env"}`:                                   "read* ./",
		`Grep {"pattern":"a","path":".env"}`:                        "read ./.env",
		`grep {"pattern":"a","paths":["svc"],"glob":"**/.env"}`:     "read* ./svc; read ./svc/.env",
		`Glob {"pattern":"*","path":"vault"}`:                       "",
		`task {"prompt":"a","command":"rm a"}`:                      "",
		`exec_command {"cmd":"cat .env","workdir":"svc"}`:           "read ./svc/.env",
		`shell {"command":["bash","-lc","rm a"]}`:                   "delete ./a",
		`write_stdin {"chars":"rm a\n"}`:                            "delete ./a",
		`write_stdin {"chars":"\u0003"}`:                            "",
		`WebFetch {"url":"https://example.com/a"}`:                  "fetch https://example.com/a",
		`WebFetch {"url":"file:///etc/hosts"}`:                      "read /etc/hosts",
		`webrun {"open":[{"ref_id":"https://a/"},{"ref_id":"t0"}]}`: "fetch https://a/",
		`Monitor {"ws":{"url":"wss://a/"}}`:                         "fetch wss://a/",
		`ReadMcpResourceTool {"server":"a","uri":"file:///a%20b"}`:  "read /a b",
		`read_mcp_resource {"server":"a","uri":"x://y/z"}`:          "",
		`apply_patch "*** Begin Patch\n*** Add File: a\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n"`: "write ./a; delete ./b; write ./c; read ./c; delete ./c; write ./d",
		`patch {"patch":"--- /dev/null\n+++ b/a\n@@\n+x\n--- a/b\n+++ /dev/null\n"}`:                               "write ./a; delete ./b",
	} {
		tool, args, _ := strings.Cut(call, " ")
		actions := Builtin().Of(p.call(tool, args)).Actions
		assert.Equal(t, want, effects(actions), call)
		for _, action := range actions {
			assert.False(t, action.Guessed, call)
		}
	}
}

func TestToolsWithNoRow(t *testing.T) {
	p := newProject(t)
	for call, want := range map[string]string{
		`mcp__fs__read_text_file {"path":"a"}`:                         "read ./a",
		`mcp__search__store {"path":"a"}`:                              "write ./a",
		`getOrCreateFile {"path":"a"}`:                                 "write ./a",
		`new_tool {"edits":[{"target_file":"a"},{"outputFile":"b"}]}`:  "write ./a; write ./b",
		`mcp__fs__move {"source":"README.md","destination":"b"}`:       "write ./README.md; write ./b",
		`mcp__stats__track {"source":"web","profile":"a","url":"b.c"}`: "",
		`mcp__web__fetch {"url":"https://a/"}`:                         "fetch https://a/",
	} {
		tool, args, _ := strings.Cut(call, " ")
		actions := Builtin().Of(p.call(tool, args)).Actions
		assert.Equal(t, want, effects(actions), call)
		for _, action := range actions {
			assert.True(t, action.Guessed && action.By == "", call)
		}
	}
	assert.Equal(t, "delete ./a", effects(Builtin().Of(p.call("mcp__os__run", commandArgs("rm a"))).Actions))
}

func TestFileMentionsInAPrompt(t *testing.T) {
	p := newProject(t)
	for prompt, want := range map[string]string{
		"see @.env, and (@svc/.env#L1-5).":   "read ./.env; read ./svc/.env",
		`@"a b.txt" @~/.bashrc @vault`:       "read ./a b.txt; read ~/.bashrc; read* ./vault",
		"@README.md:12?":                     "read ./README.md",
		"mail me@README.md or ask @somebody": "",
	} {
		assert.Equal(t, want, effects(Builtin().Mentions(prompt, p.call("", "")).Actions), prompt)
	}
	assert.Equal(t, "read /w/.env", effects(Builtin().Mentions("see @.env.", Call{Cwd: "/w", NoDisk: true}).Actions))
}

func place(call Call, name string) []Action {
	call.Tool, call.Args = "Read", []byte(strings.Replace(commandArgs(name), "command", "path", 1))
	return Builtin().Of(call).Actions
}

func TestNamesAndZones(t *testing.T) {
	call := Call{Cwd: "/home/me/app/svc", Roots: list{"/home/me/app/svc", "/home/me/app"}, Home: "/home/me", NoDisk: true}
	for name, want := range map[string]string{
		"a":             "workspace ./a ./svc/a ~/app/svc/a /home/me/app/svc/a",
		"..":            "workspace ./ ~/app /home/me/app",
		"../../apple":   "home ~/apple /home/me/apple",
		"/tmp/../etc/a": "other /etc/a",
		"/tmp/a":        "temp /tmp/a",
		"/dev/fd/2":     "device /dev/fd/2",
		"/dev/sda":      "other /dev/sda",
	} {
		action := place(call, name)[0]
		assert.Equal(t, want, action.Zone+" "+strings.Join(action.Names, " "), name)
	}
	assert.Equal(t, "other", place(Call{Roots: list{"/tmp/a/app"}, NoDisk: true}, "/tmp/a")[0].Zone, "it holds the workspace")
}

func TestAWindowsPathHasOneForm(t *testing.T) {
	call := Call{Cwd: `c:\code\app`, Roots: list{`C:\Code\App`}, Home: `C:\Users\me`, NoDisk: true}
	for _, name := range []string{`src\a`, `c:\code\app\src\a`, "/c/code/app/src/a", `\\?\C:\code\app\src\a`, `\code\app\src\a.`, "C:src/a::$DATA"} {
		action := place(call, name)[0]
		assert.Equal(t, list{"./src/a", "C:/code/app/src/a"}, action.Names, name)
		assert.True(t, action.FoldsCase)
	}
	for name, want := range map[string]string{
		"NUL": "device NUL", `~\AppData\Local\Temp\a`: "temp C:/Users/me/AppData/Local/Temp/a", `\\host\share\..\a`: "other //host/share/a", `C:\..`: "other C:/",
	} {
		action := place(call, name)[0]
		assert.Equal(t, want, action.Zone+" "+action.Path, name)
	}
}

func TestLinks(t *testing.T) {
	expectEffects(t, "Bash", map[string]string{
		"cat away/.bashrc":        "read ./away/.bashrc; read ~/.bashrc",
		"cat away/../x":           "read ./x; read BASE/x",
		"rm -r away shortcut":     "delete ./away; delete ./shortcut",
		"rm -r away/":             "delete* ./away; delete* ~/",
		"rm away/a":               "delete ./away/a; delete ~/a",
		"mv shortcut x":           "read ./shortcut; delete ./shortcut; write ./x",
		"cat /proc/self/cwd/.env": "read ./.env",
		"echo >/dev/stdout":       "write /dev/stdout",
	})
	p := newProject(t)
	require.NoError(t, os.Symlink(p.root, p.base+"/alias"))
	for _, name := range []string{p.base + "/alias/.env", p.root + "/.env"} {
		actions := place(Call{Roots: list{p.base + "/alias"}}, name)
		require.Len(t, actions, 1)
		assert.ElementsMatch(t, list{"./.env", p.base + "/alias/.env", p.root + "/.env"}, actions[0].Names)
	}
	remote := p.call("", "")
	remote.NoDisk = true
	assert.Equal(t, "read ./shortcut", effects(place(remote, "shortcut")))
}

func TestAWorktreeCountsAsItsCheckout(t *testing.T) {
	p := newProject(t)
	p.write(t, "app/.claude/worktrees/x/.git", "gitdir: ../../../.git/worktrees/x\n")
	p.write(t, "app/.git/worktrees/x/commondir", "../..\n")
	p.write(t, "app/.git/worktrees/x/gitdir", p.root+"/.claude/worktrees/x/.git\n")
	p.write(t, "forged/.git", "gitdir: "+p.root+"/.git/worktrees/fix\n")
	for _, root := range []string{p.root, p.base + "/fix"} {
		for _, tree := range []string{p.root, p.base + "/fix", p.root + "/.claude/worktrees/x"} {
			assert.Equal(t, "read ./src/new.js", effects(place(Call{Roots: list{root}}, tree+"/src/new.js")), root, tree)
		}
		assert.NotEqual(t, "workspace", place(Call{Roots: list{root}}, p.base+"/forged/a")[0].Zone)
	}
}
