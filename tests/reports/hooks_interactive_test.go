package reports_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

const oneRunning = `{limits: {running_children: 1}}`

// bareSpawn is as the interactive host sends it: it does not say whether the child runs in the background.
func bareSpawn(id string) fields {
	return fields{"tool_name": "Agent", "tool_use_id": id, "tool_input": fields{"subagent_type": "worker", "prompt": "Work."}}
}

func (h hooked) startBackgroundChild(where fields) {
	h.fire("PreToolUse", where, bareSpawn("c1"))
	h.fire("SubagentStart", where, asChild("a1", "worker"))
	h.fire("PostToolUse", where, bareSpawn("c1"), fields{"tool_response": fields{"status": "async_launched", "agentId": "a1"}})
}

func (h hooked) session(id string) engine.Session {
	h.t.Helper()
	session, err := h.engine.Session(h.t.Context(), id)
	require.NoError(h.t, err)
	require.NotNil(h.t, session)
	return *session
}

func TestEscEndsOnlyAChildWhoseCallIsOpen(t *testing.T) {
	h := newHooked(t, "claude-code", oneRunning)
	h.fire("PreToolUse", bareSpawn("c0"))
	h.fire("SubagentStart", asChild("a0", "worker"))
	h.fire("Interrupt")
	assert.EqualValues(t, "cancelled", h.session("a0").Status)

	h.startBackgroundChild(nil)
	h.fire("Interrupt")
	assert.EqualValues(t, "running", h.session("a1").Status)
}

func TestBackgroundChildFollowsTheSessionThatReplacesItsParent(t *testing.T) {
	for _, c := range [][2]string{{"clear", "next"}, {"resume", "next"}, {"resume", "root"}} {
		h, here, next := newHooked(t, "claude-code", oneRunning), fields{"cwd": t.TempDir()}, fields{"session_id": c[1]}
		h.startBackgroundChild(here)
		h.fire("SessionEnd", here, fields{"reason": c[0]})
		h.fire("SessionStart", here, fields{"session_id": "another terminal", "source": "startup"})
		h.fire("SessionStart", here, next, fields{"source": c[0]})

		assert.Equal(t, c[1], h.session("a1").Parent)
		assert.Equal(t, c[1] != "root", h.session("root").Status == "completed")
		assert.Contains(t, h.fire("PreToolUse", here, next, bareSpawn("c2")), "the limit of 1")
		h.fire("SubagentStop", here, next, asChild("a1", "worker"))
		assert.Equal(t, "{}", h.fire("PreToolUse", here, next, bareSpawn("c3")))
	}
}

func TestChildThatMissedTheHandoverMovesAtItsNextCall(t *testing.T) {
	h, next := newHooked(t, "claude-code", oneRunning), fields{"session_id": "next"}
	h.startBackgroundChild(nil)
	h.fire("PreToolUse", next, asChild("a1", "worker"), fields{"tool_name": "Read"})
	assert.Contains(t, h.fire("PreToolUse", next, bareSpawn("c2")), "the limit of 1")
}

func TestForkedSkillIsFoundWhereverTheHostLooks(t *testing.T) {
	const forks, plain = "---\ncontext: fork\n---\n", "---\ndescription: d\n---\ncontext: fork\n"
	root := t.TempDir()
	for path, text := range map[string]string{
		"project/.claude/skills/a/SKILL.md":                     forks,
		"project/.claude/skills/folder/SKILL.md":                "\ufeff---\r\nname: named\r\ndescription: a: b [\r\ncontext: 'fork' # why\r\n---\r\n",
		"project/.claude/commands/group/command.md":             forks,
		"project/.claude/skills/plain/SKILL.md":                 plain,
		"project/.claude/skills/both/SKILL.md":                  plain,
		"config/skills/both/SKILL.md":                           forks,
		"config/plugins/cache/market/kit/1.0/skills/b/SKILL.md": forks,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	h := newHooked(t, "claude-code", `{roles: {"*": {permission: {subagent: deny}}}}`)
	where := fields{"cwd": filepath.Join(root, "project", "src"), "transcript_path": filepath.Join(root, "config", "projects", "p", "root.jsonl")}
	for name, isForked := range map[string]bool{
		"a": true, "/a": true, "folder": true, "named": true, "group:command": true, "both": true, "kit:b": true,
		"plain": false, "unknown": false, "": false, "../skills/a": false,
	} {
		reply := h.fire("PreToolUse", where, fields{"tool_name": "Skill", "tool_use_id": name, "tool_input": fields{"skill": name}})
		assert.Equal(t, isForked, reply != "{}", "%s: %s", name, reply)
	}
}

func messageIn(reply string) string {
	return gjson.Get(reply, "systemMessage").Str
}

var readUse = fields{"tool_name": "Read"}

func TestEachBreakOfThePolicyIsToldOnce(t *testing.T) {
	h := newHooked(t, "codex", `{}`)
	save := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(h.engine.Reload("").Dir, "data.yaml"), []byte(text), 0o600))
		h.engine.Reload("")
	}
	for range 2 {
		save("config: [")
		assert.Regexp(t, "^tmpolicy: the policy does not load.*data.yaml.*tmpolicy check", messageIn(h.fire("PreToolUse", readUse)))
		assert.Equal(t, "{}", h.fire("PreToolUse", readUse))
		save("config: {}")
		assert.Equal(t, "{}", h.fire("PreToolUse", readUse))
	}
}

func TestMessageAboutAChildWaitsForAHookOfTheLead(t *testing.T) {
	h := newHooked(t, "claude-code", `{}`)
	const rule = "package tmpolicy.rules.watch\n" + `tell contains {"text": "a \u001b[2J read"} if input.tool == "Read"`
	require.NoError(t, os.WriteFile(filepath.Join(h.engine.Reload("").Dir, "watch.rego"), []byte(rule), 0o600))
	require.Empty(t, h.engine.Reload("").Error)

	assert.Equal(t, "{}", h.fire("PreToolUse", asChild("a1", "worker"), readUse))
	assert.Equal(t, `tmpolicy: a \x1b[2J read (rule watch)`, messageIn(h.fire("Stop")))
	assert.Equal(t, "{}", h.fire("PreToolUse", readUse))
	assert.NotEmpty(t, messageIn(h.fire("PreToolUse", fields{"session_id": "other"}, readUse)), "another session has not been told")
}

func (h hooked) start(source string, call hook.Call) string {
	call.Engine, call.Name, call.Payload = h.engine, "SessionStart", []byte(`{"session_id":"root","source":"`+source+`"}`)
	reply, err := adapters.Handle(h.t.Context(), h.host, call)
	require.NoError(h.t, err)
	return messageIn(string(reply))
}

func TestIgnoredPolicyIsToldOnce(t *testing.T) {
	h, call := newHooked(t, "claude-code", `{}`), hook.Call{Ignored: "/tmp/.tmpolicy"}
	assert.Contains(t, h.start("startup", call), "/tmp/.tmpolicy belongs to another user")
	assert.Empty(t, h.start("resume", call))
}

func TestResumeWithoutTheProxyIsToldIfItChangesThePrefix(t *testing.T) {
	for _, c := range []struct {
		tool                string
		before, now, isTold bool
	}{
		{"Edit", true, false, true},
		{"Edit", true, true, false},
		{"Read", true, false, false},
		{"Edit", false, false, false}, // a proxy that was set up by hand
	} {
		h := newHooked(t, "claude-code", `{roles: {"*": {permission: {edit: deny}}}}`)
		h.start("startup", hook.Call{Proxied: c.before})
		_, err := h.engine.Plan(t.Context(), engine.Event{Type: engine.Request, Session: "root", Tools: []string{c.tool}}, engine.RequestInfo{Proxied: true})
		require.NoError(t, err)
		assert.Equal(t, c.isTold, h.start("resume", hook.Call{Proxied: c.now}) != "", "%+v", c)
	}
}
