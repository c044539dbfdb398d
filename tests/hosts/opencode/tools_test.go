//go:build hosts

package opencode_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// The key is spelt as on Claude Code, and is a glob, so no list of names could have been made ahead.
const mcpPolicy = `config: {roles: {"*": {permission: {"mcp__demo__er*": deny}}}}`

func TestMCPTools(t *testing.T) {
	for name, mode := range map[string]hosts.MCPMode{"direct": hosts.DirectMCP, "code-mode": hosts.CodeModeMCP} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, mcpPolicy, hosts.Options{MCP: mode}, func(t *testing.T, w world) {
				w.Server.Play(model.Conversations{"lead": {
					w.WaitForMCP(w.Server), model.Do(w.MCP("erase")), model.Do(w.MCP("list")), model.Say("Done."),
				}})
				w.Run("[[lead]] Start.")

				if calls := w.MCPCalls(); !slices.Equal(calls, []string{"list"}) {
					t.Errorf("the MCP server ran %q, want only list", calls)
				}
				for _, turn := range w.Turns("lead", 3) {
					if turn.Offers("demo_erase") {
						t.Errorf("the lead is offered %v", turn.Tools)
					}
				}
			})
		})
	}
}

func TestCodeModeCatalogue(t *testing.T) {
	const tool = "worktree_create"
	policy := `config: {roles: {build: {permission: {"opencode_worktree_c*": deny}}}}`
	onV2(t, policy, hosts.Options{Agents: []string{"worker"}}, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"lead":   {model.Do(w.Spawn("worker", "[[worker]] Work.", false)), model.Say("Done.")},
			"worker": {model.Say("Worked.")},
		})
		w.Run("[[lead]] Start.")

		for _, turn := range w.Turns("lead", 2) {
			w.WantCount("the lead's request", turn.Text(), tool, 0)
			if !strings.Contains(turn.System, "worktree_list") {
				t.Error("the lead lost a tool that no rule denies")
			}
		}
		if !strings.Contains(w.Turns("worker", 1)[0].System, tool) {
			t.Error("the worker inherited what only the lead is denied")
		}
	})
}

func TestAsk(t *testing.T) {
	onBoth(t, `config: {roles: {"*": {permission: {shell: {"touch *": ask}}}}}`, hosts.Options{}, func(_ *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"alone":    {model.Do(w.Shell("cd . && touch alone.txt").WithID("touch")), model.Say("Done.")},
			"approved": {model.Do(w.Shell("touch approved.txt")), model.Say("Done.")},
		})
		w.Exec(w.CommandLine(hosts.Prompt{Text: "[[alone]] Start."})...)
		w.Turns("alone", 1)
		w.WantFile("alone.txt", false)
		if !w.isV2() {
			w.WantResult("alone", "touch", "cannot ask")
			return
		}
		w.MustExec(append(w.CommandLine(hosts.Prompt{Text: "[[approved]] Start."}), "--auto")...)
		w.WantFile("approved.txt", true)
	})
}

// A project's plugin does not follow a session into another folder.
func TestMoveNeedsApproval(t *testing.T) {
	onV2(t, familyPolicy, hosts.Options{}, func(_ *testing.T, w world) {
		w.WriteFile("~/elsewhere/file", "")
		move := `return tools.opencode.session_move({directory: "` + w.Path("~/elsewhere") + `"})`
		w.Server.Play(model.Conversations{"lead": {
			model.Do(model.Tool("execute", map[string]string{"code": move})), model.Do(w.Shell("touch here.txt")), model.Say("Done."),
		}})
		w.Run("[[lead]] Start.")

		w.WantFile("here.txt", true)
	})
}
