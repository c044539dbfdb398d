//go:build hosts

package opencode_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	board      = "## Team Blackboard"
	split      = "## Team Split"
	restore    = "## After compaction"
	goalLine   = "Keep the user's goal"
	reportNote = "Another agent reads your reply"
)

// The server refuses any request that does not extend the one before, so every test here checks that too.
func TestTeamPreset(t *testing.T) {
	onBoth(t, "", hosts.Options{Agents: []string{"team", "reviewer", "outsider"}}, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("reviewer", "[[reviewer]] Review this."+strings.Repeat(" Look closely.", 1500), false)),
				model.Do(w.Spawn("outsider", "[[outsider]] Write a file.", false)),
				model.Do(w.Read("notes.txt")),
				w.Compact(),
				model.Do(w.Read("notes.txt")),
				model.Say("Done."),
			},
			"reviewer": {model.Do(w.Write("review.txt", "no").WithID("write")), model.Do(w.Read("notes.txt").WithID("read")), model.Say("Reviewed.")},
			"outsider": {model.Do(w.Write("outsider.txt", "yes")), model.Say("Written.")},
		})
		w.RunAs("team", "[[lead]] Have the notes reviewed.")

		denied := []string{"edit", "write", "webfetch", "skill", w.Host.Tools.Spawn}
		for _, turn := range w.Turns("reviewer", 3) {
			if slices.ContainsFunc(denied, turn.Offers) || !turn.Offers("read") || !turn.Offers(w.Host.Tools.Shell) {
				t.Errorf("the reviewer is offered %v", turn.Tools)
			}
			w.WantCount("the reviewer's request", turn.Text(), board, 0)
			w.WantCount("the reviewer's request", turn.Text(), split, 0)
			w.WantCount("the reviewer's system text", turn.System, reportNote, 1)
		}
		w.WantFile("review.txt", false)
		w.WantResult("reviewer", "read", hosts.Notes)
		if w.isV2() {
			w.WantResult("reviewer", "write", "role reviewer denies edit")
		} else {
			w.WantResult("reviewer", "write", "unavailable tool") // v1 refuses it before any hook
		}

		for _, turn := range w.Turns("outsider", 2) {
			if slices.ContainsFunc(denied, func(tool string) bool { return !turn.Offers(tool) }) {
				t.Errorf("an agent with no role is offered only %v", turn.Tools)
			}
			for _, text := range []string{board, split, reportNote, "tmpolicy"} {
				w.WantCount("the request of an agent with no role", turn.Text(), text, 0)
			}
		}
		w.WantFile("outsider.txt", true)

		for i, turn := range w.Turns("lead", 6) {
			w.WantCount("the lead's system text", turn.System, board, 1)
			w.WantCount("the lead's request", turn.Text(), reportNote, 0)
			w.WantCount("the lead's request", turn.Text(), restore, turn.Compactions)
			w.WantCount("the lead's request", turn.Text(), split, min(i, 1)-turn.Compactions)
		}
		summarizer := w.Server.Compactions("lead")
		if len(summarizer) != 1 {
			t.Fatalf("%d compactions, want 1", len(summarizer))
		}
		w.WantCount("the summarizer's request", summarizer[0].Text(), goalLine, 1)
		for _, request := range w.Server.Requests() {
			if request.Kind == model.Side {
				w.WantCount("a title request", request.Text(), board, 0)
			}
		}

		if got, want := w.graph(), []string{"team", "reviewer<team completed", "outsider<team completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
		w.wantCountsOfTheWire()
	})
}

// wantCountsOfTheWire holds the counters against what the server received.
func (w world) wantCountsOfTheWire() {
	report, turns := w.Report(), w.Turns("reviewer", 1)
	got, want := 0, len(turns)*(len(w.Turns("outsider", 1)[0].Tools)-len(turns[0].Tools))
	if !w.isV2() {
		want += len(turns) // v1 asks the plugin about `question` before it drops that tool itself
	}
	for _, counter := range report.Counters {
		if counter.Name == counters.ToolsRemoved && counter.Role == "reviewer" {
			got += counter.Value
		}
	}
	if got != want {
		w.t.Errorf("%d tools counted as removed from the reviewer, and %d are missing from the wire", got, want)
	}
	if lines, advice := report.Total(counters.CompactionLines), report.Total(counters.AdviceDelivered); lines != 7 || advice != 2 {
		w.t.Errorf("counted %d lines and %d pieces of advice, want 7 and 2", lines, advice)
	}
}

func TestSummarizerHearsOfARunningChild(t *testing.T) {
	onBoth(t, "config: {roles: {lead: {}}}", hosts.Options{Agents: []string{"lead", "worker"}}, func(t *testing.T, w world) {
		compacted := make(chan struct{})
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", "[[worker]] Take your time.", true)),
				w.Compact(),
				func(*model.Request) model.Reply { close(compacted); return model.Reply{} },
				w.Wait("Worked."),
				model.Say("Done."),
			},
			"worker": {func(*model.Request) model.Reply {
				select {
				case <-compacted:
				case <-t.Context().Done():
				}
				return model.Reply{Text: "Worked."}
			}},
		})
		w.RunAs("lead", "[[lead]] Start.")

		line := `Subagent "` + w.Turns("worker", 1)[0].Header.Get("x-opencode-session-id") + `" ("worker") is still running`
		w.WantCount("the summarizer's request", w.Server.Compactions("lead")[0].Text(), line, 1)
		turns := w.Turns("lead", 3)
		w.WantCount("the request after the summary", turns[slices.IndexFunc(turns, func(r *model.Request) bool { return r.Compactions == 1 })].Text(), line, 1)
		if got, want := w.graph(), []string{"lead", "worker<lead completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
	})
}
