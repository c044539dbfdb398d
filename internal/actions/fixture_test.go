package actions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// project is a home folder and a workspace on the disk, with links and a worktree.
type project struct {
	base, home, root string
}

func newProject(t testing.TB) project {
	if runtime.GOOS == "windows" {
		t.Skip("the project has POSIX paths and links")
	}
	base, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	p := project{base, base + "/home", base + "/app"}
	for name, text := range map[string]string{
		"home/.ssh/id_rsa": "", "home/.bashrc": "", "app/.env": "", "app/.env.example": "", "app/svc/.env": "", "app/src/a.js": "",
		"app/src/b.js": "", "app/README.md": "", "app/db/001.sql": "", "app/vault/a.txt": "", "app/a b.txt": "", "fix/src/a.js": "",
		"fix/.git":                         "gitdir: " + base + "/app/.git/worktrees/fix\n",
		"app/.git/worktrees/fix/commondir": "../..\n",
		"app/.git/worktrees/fix/gitdir":    base + "/fix/.git\n",
	} {
		p.write(t, name, text)
	}
	require.NoError(t, os.Symlink("vault/a.txt", p.root+"/shortcut"))
	require.NoError(t, os.Symlink(p.home, p.root+"/away"))
	return p
}

func (p project) write(t testing.TB, name, text string) {
	name = filepath.Join(p.base, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

func (p project) call(tool, args string) Call {
	return Call{Tool: tool, Args: []byte(args), Cwd: p.root, Roots: []string{p.root}, Home: p.home}
}

func commandArgs(line string) string {
	args, _ := json.Marshal(map[string]string{"command": line}) // a map of strings cannot fail
	return string(args)
}

func (p project) bash(line string) Result { return Builtin().Of(p.call("Bash", commandArgs(line))) }

// effects sums up all but the runs, as in "read ./a; delete* ./b". A "*" marks recursive, and a "~" partial.
func effects(actions []Action) string {
	var list []string
	for _, action := range actions {
		kind := action.Kind
		if action.Recursive {
			kind += "*"
		}
		if action.Partial {
			kind += "~"
		}
		switch action.Kind {
		case KindRun:
		case KindFetch:
			list = append(list, "fetch "+action.URL)
		case KindUnknown:
			list = append(list, strings.Join(strings.Fields(fmt.Sprint(kind, " ", action.Why, " ", action.Access, " ", strings.Join(action.Words, " "))), " "))
		default:
			list = append(list, kind+" "+action.Names[0])
		}
	}
	return strings.Join(list, "; ")
}

// runs sums up the runs, as in "git push origin --force; ls".
func runs(actions []Action) string {
	var list []string
	for _, action := range actions {
		if action.Kind == KindRun {
			list = append(list, strings.Join(append(append([]string{action.Program}, action.Operands...), action.Options...), " "))
		}
	}
	return strings.Join(list, "; ")
}
