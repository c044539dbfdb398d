//go:build hosts

package opencode_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/client"
	"github.com/tmpolicy/tmpolicy/internal/home"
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
		w.server.Play(model.Conversations{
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
		for _, turn := range w.turns("reviewer", 3) {
			if slices.ContainsFunc(denied, turn.Offers) || !turn.Offers("read") || !turn.Offers(w.Host.Tools.Shell) {
				t.Errorf("the reviewer is offered %v", turn.Tools)
			}
			wantCount(t, "the reviewer's request", turn.Text(), board, 0)
			wantCount(t, "the reviewer's request", turn.Text(), split, 0)
			wantCount(t, "the reviewer's system text", turn.System, reportNote, 1)
		}
		w.wantFile("review.txt", false)
		w.wantResult("reviewer", "read", hosts.Notes)
		if w.isV2() {
			w.wantResult("reviewer", "write", "role reviewer denies edit")
		} else {
			w.wantResult("reviewer", "write", "unavailable tool") // v1 refuses it before any hook
		}

		for _, turn := range w.turns("outsider", 2) {
			if slices.ContainsFunc(denied, func(tool string) bool { return !turn.Offers(tool) }) {
				t.Errorf("an agent with no role is offered only %v", turn.Tools)
			}
			for _, text := range []string{board, split, reportNote, "tmpolicy"} {
				wantCount(t, "the request of an agent with no role", turn.Text(), text, 0)
			}
		}
		w.wantFile("outsider.txt", true)

		for i, turn := range w.turns("lead", 6) {
			wantCount(t, "the lead's system text", turn.System, board, 1)
			wantCount(t, "the lead's request", turn.Text(), reportNote, 0)
			wantCount(t, "the lead's request", turn.Text(), restore, turn.Compactions)
			wantCount(t, "the lead's request", turn.Text(), split, min(i, 1)-turn.Compactions)
		}
		summarizer := w.server.Compactions("lead")
		if len(summarizer) != 1 {
			t.Fatalf("%d compactions, want 1", len(summarizer))
		}
		wantCount(t, "the summarizer's request", summarizer[0].Text(), goalLine, 1)
		for _, request := range w.server.Requests() {
			if request.Kind == model.Side {
				wantCount(t, "a title request", request.Text(), board, 0)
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
	daemon := client.Client{Home: home.Home(w.Path(stateDir)), Deadline: time.Now().Add(w.Timeout)}
	body, err := daemon.Do("GET", "/v1/report", nil)
	if err != nil {
		w.t.Fatal(err)
	}
	var report engine.Report
	if err := json.Unmarshal(body, &report); err != nil {
		w.t.Fatal(err)
	}

	turns := w.turns("reviewer", 1)
	got, want := 0, len(turns)*(len(w.turns("outsider", 1)[0].Tools)-len(turns[0].Tools))
	if !w.isV2() {
		want += len(turns) // v1 asks the plugin about `question` before it drops that tool itself
	}
	for _, counter := range report.Counters {
		if counter.Name == engine.ToolsRemoved && counter.Role == "reviewer" {
			got += counter.Value
		}
	}
	if got != want {
		w.t.Errorf("%d tools counted as removed from the reviewer, and %d are missing from the wire", got, want)
	}
	if lines, advice := report.Total(engine.CompactionLines), report.Total(engine.AdviceDelivered); lines != 6 || advice != 2 {
		w.t.Errorf("counted %d lines and %d pieces of advice, want 6 and 2", lines, advice)
	}
}

func TestSummarizerHearsOfARunningChild(t *testing.T) {
	onBoth(t, "config: {roles: {lead: {}}}", hosts.Options{Agents: []string{"lead", "worker"}}, func(t *testing.T, w world) {
		compacted := make(chan struct{})
		w.server.Play(model.Conversations{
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

		line := `Subagent "` + w.turns("worker", 1)[0].Header.Get("x-opencode-session-id") + `" ("worker") is still running`
		wantCount(t, "the summarizer's request", w.server.Compactions("lead")[0].Text(), line, 1)
		turns := w.turns("lead", 3)
		wantCount(t, "the request after the summary", turns[slices.IndexFunc(turns, func(r *model.Request) bool { return r.Compactions == 1 })].Text(), line, 1)
		if got, want := w.graph(), []string{"lead", "worker<lead completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
	})
}
