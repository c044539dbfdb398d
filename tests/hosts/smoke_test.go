//go:build hosts && linux

package hosts_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m)) }

// TestSmoke takes each unmodified host through all that a scenario can ask of it.
// The model server fails the test if the host breaks a provider's rule on the way.
func TestSmoke(t *testing.T) {
	for _, host := range hosts.Variants {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			box := hosts.New(t, host, server.URL, hosts.Options{Agents: []string{"team", "worker", "scout"}})
			server.Play(model.Conversations{
				"lead": {
					model.Do(box.Spawn("worker", "[[worker]] Do the work.", false)),
					box.Wait("The work is done."),
					model.Do(box.Spawn("scout", "[[background]] Write it down.", true)),
					box.Wait("It is written."),
					box.Compact(),
					model.Say("All done."),
				},
				"worker": {
					model.Do(box.Shell("echo $((6 * 7))").WithID("sum")),
					model.Do(box.Spawn("scout", "[[grandchild]] Read the notes.", false)),
					box.Wait("The notes are read."),
					model.Say("The work is done."),
				},
				"grandchild": {model.Do(box.Read("notes.txt").WithID("read")), model.Say("The notes are read.")},
				"background": {
					model.Do(box.Shell("sleep 1")), // Long enough for the lead to have to wait.
					model.Do(box.Write("out.txt", "one\ntwo\n")),
					model.Say("It is written."),
				},
			})

			prompt := hosts.Prompt{Text: "[[lead]] Start."}
			if host.NamedLead {
				prompt.Agent = "team"
			}
			output := box.MustExec(box.CommandLine(prompt)...)

			wantText(t, "the output", output.Stdout, "All done.")
			lead, worker := lastTurn(t, server, "lead"), lastTurn(t, server, "worker")
			if host.NamedLead {
				wantText(t, "the lead's request", lead.Text(), hosts.Instructions("team"))
			}
			wantText(t, "the worker's request", worker.Text(), hosts.Instructions("worker"))
			wantResult(t, worker, "sum", "42")
			wantResult(t, lastTurn(t, server, "grandchild"), "read", hosts.Notes)
			written, _ := box.ReadFile("out.txt")
			wantText(t, "out.txt", written, "one\ntwo\n")
			if asked := len(server.Compactions("lead")); asked != 1 || lead.Compactions != 1 {
				t.Errorf("%d summaries asked for and %d used, want one", asked, lead.Compactions)
			}
			if lead.Format != host.Format {
				t.Errorf("format = %s, want %s", lead.Format, host.Format)
			}
			for _, tool := range []string{host.Tools.Spawn, host.Tools.Shell, host.Tools.Write, host.Tools.Read} {
				if !lead.Offers(tool) {
					t.Errorf("%s is not among %q", tool, lead.Tools)
				}
			}
		})
	}
}

func TestResume(t *testing.T) {
	for _, host := range hosts.Variants {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			box := hosts.New(t, host, server.URL, hosts.Options{})
			box.Prefix = []string{"env", "WORD=prefixed"}
			server.Play(model.Conversations{"lead": {
				model.Do(box.Shell("echo $WORD").WithID("echo"), box.Read("notes.txt")),
				model.Say("First answer."),
				model.Say("Second answer."),
			}})

			box.Run("[[lead]] Start.")
			output := box.Resume("Go on.")

			wantText(t, "the output", output.Stdout, "Second answer.")
			wantResult(t, lastTurn(t, server, "lead"), "echo", "prefixed")
		})
	}
}

func TestManualCompaction(t *testing.T) {
	for _, host := range []hosts.Host{hosts.ClaudeCode, hosts.Copilot, hosts.CopilotResponses, hosts.CopilotMessages} {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			box := hosts.New(t, host, server.URL, hosts.Options{})
			server.Play(model.Conversations{"lead": {model.Do(box.Shell("ls")), model.Say("Listed.")}})

			box.Run("[[lead]] Start.")
			box.Resume("/compact")
			box.Resume("Go on.")

			if used := lastTurn(t, server, "lead").Compactions; used != 1 {
				t.Errorf("%d summaries used, want one", used)
			}
		})
	}
}

func TestMCP(t *testing.T) {
	for _, host := range []hosts.Host{hosts.OpenCode2, hosts.OpenCode1} {
		for name, mode := range map[string]hosts.MCPMode{"direct": hosts.DirectMCP, "code-mode": hosts.CodeModeMCP} {
			t.Run(host.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				server := model.Start(t)
				box := hosts.New(t, host, server.URL, hosts.Options{MCP: mode})
				server.Play(model.Conversations{"lead": {
					box.WaitForMCP(server),
					model.Do(box.MCP("list")),
					model.Do(box.MCP("erase").WithID("erase")),
				}})

				box.Run("[[lead]] Start.")

				wantResult(t, lastTurn(t, server, "lead"), "erase", "ran erase")
				if calls := box.MCPCalls(); !slices.Equal(calls, []string{"list", "erase"}) {
					t.Errorf("the server ran %q, want list and erase", calls)
				}
			})
		}
	}
}

func lastTurn(t *testing.T, server *model.Server, marker string) *model.Request {
	t.Helper()
	turns := server.Turns(marker)
	if len(turns) == 0 {
		t.Fatalf("[[%s]] never took a turn", marker)
	}
	return turns[len(turns)-1]
}

func wantResult(t *testing.T, r *model.Request, callID, want string) {
	t.Helper()
	result, _ := r.Result(callID)
	wantText(t, "the result of "+callID, result.Text, want)
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s lacks %q: %.300q", what, want, got)
	}
}
