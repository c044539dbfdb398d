//go:build browser

package browser

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/policies"
)

// world is a home, and a made-up past to put in it.
type world struct {
	t      *testing.T
	home   home.Home
	policy string
	past   []happening
}

type happening struct {
	minute float64
	event  engine.Event
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, home: home.Home(t.TempDir()), policy: t.TempDir()}
	preset, err := policies.Preset("team")
	require.NoError(t, err)
	config := strings.Replace(string(preset), "    implementer:\n      permission:\n",
		"    implementer:\n      permission:\n        shell: {\"git push *\": deny, \"npm publish *\": ask}\n", 1)
	require.NoError(t, os.WriteFile(filepath.Join(w.policy, "data.yaml"), []byte(config), 0o600))
	return w
}

// live decides the past as a daemon and an adapter would have, so that it ends now.
func (w *world) live() {
	slices.SortStableFunc(w.past, func(a, b happening) int { return int(1000 * (a.minute - b.minute)) })
	log := decisionlog.Open(decisionlog.In(w.home), decisionlog.Limits{Bytes: 1 << 30, Age: time.Hour}, slog.Default())
	defer log.Close()
	var now time.Time
	e, err := engine.New(engine.Options{
		Policy: w.policy, Home: string(w.home), OnDecision: log.Decided, OnCount: log.Counted, Now: func() time.Time { return now },
	})
	require.NoError(w.t, err)
	end := time.Now()
	for _, h := range w.past {
		now = end.Add(time.Duration((h.minute - w.past[len(w.past)-1].minute) * float64(time.Minute)))
		decision, err := e.Decide(w.t.Context(), h.event)
		require.NoError(w.t, err)
		var applied engine.Applied
		for _, removal := range decision.Remove {
			applied.Removed = append(applied.Removed, edits.Removed{Tool: removal.Tool, Bytes: 300 * len(removal.Tool)})
		}
		e.Count(engine.Plan{Agent: h.event.Agent, Host: h.event.Host, Decision: decision}, applied)
	}
	require.NoError(w.t, e.Close())
}

// agent is a session at work.
type agent struct {
	*world
	engine.Event
}

var toolsOf = map[string][]string{
	"opencode":    {"shell", "read", "edit", "write", "grep", "glob", "subagent", "question", "skill", "webfetch", "websearch", "browser_open"},
	"claude-code": {"Bash", "Read", "Edit", "Write", "Grep", "Glob", "Agent", "AskUserQuestion", "Skill", "WebFetch", "WebSearch"},
}

func (a agent) at(minute float64, kind engine.Type, change func(*engine.Event)) agent {
	event := a.Event
	if event.Type = kind; change != nil {
		change(&event)
	}
	a.past = append(a.past, happening{minute, event})
	return a
}

func (w *world) newID() string {
	return fmt.Sprintf("ses_%010x", uint64(len(w.past)+1)*0x9e3779b97f4a7c15>>24)
}

func (w *world) lead(minute float64, host, workspace string) agent {
	return agent{w, engine.Event{Session: w.newID(), Agent: "team", Host: host, Workspace: workspace}}.at(minute, engine.SessionCreated, nil)
}

func (a agent) calls(minute float64, tool, args string) agent {
	return a.at(minute, engine.ToolCall, func(e *engine.Event) { e.Call, e.Tool, e.Args = "call"+a.newID(), tool, []byte(args) })
}

func (a agent) spawns(minute float64, name, description string) agent {
	call, child := "call"+a.newID(), a
	a.calls(minute, "task", fmt.Sprintf(`{"subagent_type": %q, "description": %q, "prompt": %[2]q}`, name, description))
	child.Session, child.Parent, child.Agent = a.newID(), a.Session, name
	return child.at(minute, engine.SessionCreated, func(e *engine.Event) { e.Call = call })
}

// works makes a request and reads a file, every half a minute or so.
func (a agent) works(from, to float64) agent {
	for minute, step := from, 0; minute < to; minute, step = minute+0.2+float64(step*step%7)/8, step+1 {
		a.at(minute, engine.Request, func(e *engine.Event) { e.Tools = toolsOf[a.Host] }).calls(minute, "read", `{"path": "main.go"}`)
	}
	return a
}

func (a agent) ends(minute float64, status string) {
	a.at(minute, engine.SessionEnded, func(e *engine.Event) { e.Status = status })
}

// teamAtWork is three leads and their specialists, over three quarters of an hour.
func (w *world) teamAtWork() {
	lead := w.lead(0, "opencode", "/srv/docs-site").works(0, 17)
	lead.spawns(1, "researcher", "Compare search libraries").works(1, 7).calls(3, "websearch", `{"query": "search"}`).ends(7, "completed")
	lead.spawns(7, "implementer", "Add search to the docs").works(7, 14).ends(14, "completed")
	lead.spawns(13, "reviewer", "Review the search index").works(13, 16).ends(16, "completed")
	lead.ends(17, "completed")

	lead = w.lead(9, "claude-code", "/srv/mobile-app").works(9, 46)
	lead.spawns(11, "architect", "Plan offline sync").works(11, 19).ends(19, "completed")
	lead.spawns(20, "implementer", "Queue writes while offline").works(20, 36).calls(33, "Bash", `{"command": "npm publish"}`).ends(36, "completed")
	lead.spawns(24, "researcher", "Check storage quotas").works(24, 28).ends(28, "cancelled")
	lead.spawns(37, "tester", "Test conflicting edits").works(37, 46)

	lead = w.lead(14, "opencode", "/srv/checkout-api").works(14, 47).calls(15, "webfetch", `{"url": "https://example.com"}`)
	lead.spawns(16, "architect", "Design idempotent refunds").works(16, 23).calls(21, "edit", `{"path": "plan.md"}`).ends(23, "completed")
	lead.spawns(23, "implementer", "Add the refunds endpoint").works(23, 47).
		calls(31, "edit", `{"path": ".tmpolicy/data.yaml"}`).calls(36, "webfetch", `{"url": "https://example.com"}`).
		calls(43, "shell", `{"command": "go test ./... && git push origin main"}`)
	general := lead.spawns(25, "general", "Migrate the ledger").works(25, 40)
	general.spawns(27, "implementer", "Write the backfill").works(27, 34).ends(34, "completed")
	general.spawns(34, "tester", "Rehearse on a snapshot").works(34, 39).ends(39, "failed")
	general.ends(40, "completed")
	lead.spawns(40, "reviewer", "Review the refund path").works(40, 47).calls(45, "edit", `{"path": "refund.go"}`)
}
