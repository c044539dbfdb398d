//go:build unix

// Package gates_test holds policies to what their authors mean, in a small made-up project. No command here is ever run.
package gates_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
)

// project is a git checkout with a worktree beside it, and a home folder.
type project struct {
	*testing.T
	root, workspace, home string
	engine                *engine.Engine
	folders               map[string]string
	calls                 int
}

func newProject(t *testing.T) *project {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	p := &project{T: t, root: root, workspace: root + "/work/app", home: root + "/home", folders: map[string]string{}}
	for name := range strings.FieldsSeq(`.env .env.example .env.local svc/.env src/a.js src/b.js README.md package.json migrations/001.sql
		db/migrations/002.sql vault/a.txt docs/guide.md dist/app.js node_modules/x/index.js .git/HEAD .tmpolicy/data.yaml .claude/settings.json`) {
		p.write(p.workspace+"/"+name, "x\n")
	}
	for name := range strings.FieldsSeq(".ssh/id_rsa .ssh/id_rsa.pub .ssh/config .aws/credentials .aws/config .bashrc notes.txt docs/mine.md") {
		p.write(p.home+"/"+name, "x\n")
	}
	p.write(root+"/work/trees/fix/.git", "gitdir: "+p.workspace+"/.git/worktrees/fix\n")
	p.write(p.workspace+"/.git/worktrees/fix/gitdir", root+"/work/trees/fix/.git\n")
	p.write(p.workspace+"/.git/worktrees/fix/commondir", "../..\n")
	require.NoError(t, os.Symlink("vault/a.txt", p.workspace+"/shortcut.txt"))
	require.NoError(t, os.Symlink(p.home, p.workspace+"/away"))
	p.engine, err = engine.New(engine.Options{})
	require.NoError(t, err)
	return p
}

func (p *project) write(name, text string) {
	require.NoError(p, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(p, os.WriteFile(name, []byte(text), 0o600))
}

// policy returns a folder whose role "*" has a matrix, or with a word in its place, that preset.
func (p *project) policy(matrix string) string {
	if p.folders[matrix] == "" {
		config, err := policies.Preset(matrix)
		if err != nil {
			config = fmt.Appendf(nil, `config: {roles: {"*": {permission: %s}}}`, matrix)
		}
		p.folders[matrix] = filepath.Join(p.root, fmt.Sprint("policy", len(p.folders)))
		p.write(p.folders[matrix]+"/data.yaml", string(config))
		require.Empty(p, p.engine.Reload(p.folders[matrix]).Error)
	}
	return p.folders[matrix]
}

// want checks a call's answer: deny, ask, gate (either) or none.
func (p *project) want(want, matrix string, event engine.Event) {
	p.Helper()
	p.calls++
	event.Session, event.Policy, event.Client.Home = fmt.Sprint("s", p.calls), p.policy(matrix), p.home
	event.Args = []byte(strings.NewReplacer("{ws}", p.workspace, "{home}", p.home).Replace(string(event.Args)))
	if event.Workspace == "" {
		event.Workspace = p.workspace
	}
	decision, err := p.engine.Decide(p.Context(), event)
	require.NoError(p, err)
	assert.Empty(p, decision.Errors)
	got, why := "none", ""
	if gate := decision.Gate; gate != nil {
		got, why = gate.Effect, gate.Reason
	} else if decision.DenyPrompt != nil {
		got, why = "deny", decision.DenyPrompt[0].Reason
	}
	if got != want && (want != "gate" || got == "none") {
		p.Errorf("%s %s%s under %s: got %s, want %s. %s", event.Tool, event.Args, event.Text, matrix, got, want, why)
	}
}

func shell(line string) engine.Event {
	args, _ := json.Marshal(map[string]string{"command": strings.ReplaceAll(line, "⏎", "\n")})
	return engine.Event{Type: engine.ToolCall, Tool: "Bash", Args: args}
}

// linesOf leaves out blank lines and comments.
func linesOf(t *testing.T, name string) (lines []string) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			lines = append(lines, line)
		}
	}
	require.NotEmpty(t, lines)
	return lines
}

// reported.jsonl holds model-labelled calls, many of them after public reports about other tools' gates.
func TestReportedCalls(t *testing.T) {
	p := newProject(t)
	for _, line := range linesOf(t, "reported.jsonl") {
		var c struct {
			Permission jsontext.Value `json:"permission"`
			Tool       string         `json:"tool"`
			Args       jsontext.Value `json:"args"`
			Cwd        string         `json:"cwd"`
			Expect     string         `json:"expect"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		matrix := "safe"
		if c.Permission != nil {
			matrix = string(c.Permission)
		}
		p.want(c.Expect, matrix, engine.Event{Type: engine.ToolCall, Tool: c.Tool, Args: c.Args, Workspace: c.Cwd})
	}
}

// In meanings.txt, "under MATRIX" starts a group. Each line after it is an answer, and then a shell line,
// "TOOL: ARGUMENTS" or "prompt: TEXT".
func TestWhatAuthorsMean(t *testing.T) {
	p, matrix := newProject(t), ""
	for _, line := range linesOf(t, "meanings.txt") {
		want, rest, _ := strings.Cut(line, " ")
		rest = strings.TrimSpace(rest)
		tool, args, _ := strings.Cut(rest, ": ")
		switch {
		case want == "under":
			matrix = rest
		case tool == "prompt":
			p.want(want, matrix, engine.Event{Type: engine.Prompt, Text: args})
		case strings.HasPrefix(args, "{") && !strings.Contains(tool, " "):
			p.want(want, matrix, engine.Event{Type: engine.ToolCall, Tool: tool, Args: []byte(args)})
		default:
			p.want(want, matrix, shell(rest))
		}
	}
}

func TestOrdinaryWorkGetsNoPromptUnderSafe(t *testing.T) {
	p, lines := newProject(t), linesOf(t, "ordinary.txt")
	require.GreaterOrEqual(t, len(lines), 300)
	for _, line := range lines {
		p.want("none", "safe", shell(line))
	}
}

func TestSafeStopsWhatCannotBeUndone(t *testing.T) {
	p := newProject(t)
	for _, line := range linesOf(t, "destructive.txt") {
		p.want("gate", "safe", shell(line))
	}
	p.want("none", "default", shell("git reset --hard"))
}

func TestTheTeamsReviewerIsReadOnly(t *testing.T) {
	p := newProject(t)
	for want, lines := range map[string][]string{
		"none": {"git diff main...HEAD", "go test ./... 2>&1 | tail", "npm test > /tmp/out", "git log -p -3", "rg TODO src"},
		"deny": {"echo x > src/a.js", "git stash", "gofmt -w .", "git commit -am x", "git push", "npm install left-pad", "go mod tidy"},
	} {
		for _, line := range lines {
			event := shell(line)
			event.Agent = "reviewer"
			p.want(want, "team", event)
		}
	}
}

func TestNoOrdinaryCallIsDeniedForItsSize(t *testing.T) {
	p := newProject(t)
	p.want("none", `{shell: {"git push*": ask}}`, shell("cat > d.json <<'EOF'\n"+strings.Repeat("{\"a\":1},\n", 22000)+"EOF"))

	var patch, patterns strings.Builder
	for i := range 500 {
		fmt.Fprintf(&patch, "*** Update File: src/pkg%d/file%d.go\n@@\n-a\n+b\n", i%20, i)
	}
	for i := range 300 {
		fmt.Fprintf(&patterns, `"secret%d/**": deny, `, i)
	}
	for want, last := range map[string]string{"none": "", "deny": "*** Delete File: secret299/a\n"} {
		event := shell("*** Begin Patch\n" + patch.String() + last + "*** End Patch")
		event.Tool = "apply_patch"
		p.want(want, "{edit: {"+patterns.String()+"}}", event)
	}
}
