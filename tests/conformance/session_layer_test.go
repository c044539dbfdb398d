package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
)

type layerCase struct {
	named
	Config struct {
		Roles      jsontext.Value `json:"roles"`
		Scope      bool           `json:"scope"`
		Note       string         `json:"note"`
		NoteAgents []string       `json:"note_agents"`
		Settings   settings       `json:"settings"`
	} `json:"config"`
	Steps    []layerStep `json:"steps"`
	Settings struct {
		Enabled     bool `json:"split_enabled"`
		BriefTokens int  `json:"brief_tokens"`
		MaxCriteria int  `json:"max_criteria"`
		Tail        bool `json:"tail"`
	} `json:"want_settings"`
	Report struct {
		Removed         map[string]int `json:"removed"`
		NotePushed      bool           `json:"notePushed"`
		CompactionLines int            `json:"compactionLines"`
		TMOffered       bool           `json:"tmInRequestSurface"`
		SplitSeen       int            `json:"splitSeen"`
		SplitAdvised    int            `json:"splitAdvised"`
		SplitThrew      int            `json:"splitThrew"`
	} `json:"want_report"`
}

type layerStep struct {
	Hook     string         `json:"hook"`
	Agent    string         `json:"agent"`
	Session  string         `json:"session_id"`
	Tools    []string       `json:"tools"`
	System   []string       `json:"system"`
	Messages []struct{}     `json:"messages"`
	Tool     string         `json:"tool"`
	Input    jsontext.Value `json:"input"`
	Want     struct {
		Verdict   string   `json:"verdict"`
		Removed   []string `json:"removed"`
		NoteAdded bool     `json:"note_added"`
		Lines     []int    `json:"compaction_added"`
		Armed     int      `json:"armed_tokens"`
		Advice    *struct {
			Where  string `json:"where"`
			Tokens int    `json:"tokens"`
		} `json:"advice"`
	} `json:"want"`
}

// topics are our compaction lines, in the order of the original's numbers.
var topics = []string{"goal", "reply_format", "handles", "children", "sources", "todo"}

// teamLines are the two that are not built in, since only the team preset has them.
var teamLines = settings{"keep": jsontext.Value(`[{"id": "reply_format", "text": "Keep the reply format."}, {"id": "handles", "text": "Keep the handles."}]`)}

func TestSessionLayer(t *testing.T) {
	conform(t, "session_layer", func(t *testing.T, c layerCase) (original, ours outcome) {
		run := layerRun{t, c, start(t, c.config(t)), outcome{}}
		for i, step := range c.Steps {
			run.step(i, step)
		}
		run.report()
		run.settings()
		return c.original(), run.ours
	})
}

func (c layerCase) config(t *testing.T) config {
	var roles map[string]role
	if c.Config.Roles.Kind() == '"' {
		roles = defaultRoles(t)
	} else if err := json.Unmarshal(c.Config.Roles, &roles); err != nil {
		t.Fatal(err)
	}
	if !c.Config.Scope {
		roles["*"] = role{}
	}
	// dynamicTail has no raw counterpart: placement is one of two words.
	split := settings{"placement": jsontext.Value(`"` + placement(c.Settings.Tail) + `"`)}
	for ours, theirs := range map[string]string{"enabled": "splitAdvice", "brief_tokens": "splitBriefTokens", "max_criteria": "splitMaxCriteria"} {
		if value, set := c.Config.Settings[theirs]; set {
			split[ours] = jsontext.Value(strings.ToLower(string(value)))
		}
	}
	return config{Roles: roles, AlwaysOffered: readTools, Split: split, Compaction: teamLines, Notes: []note{{ID: "board", Text: c.Config.Note, Agents: c.Config.NoteAgents}}}
}

func placement(tail bool) string {
	if tail {
		return "tail"
	}
	return "system"
}

func (c layerCase) original() outcome {
	o := outcome{}
	for i, step := range c.Steps {
		want := step.Want
		o.flag(at(i, "in scope"), cmp.Or(want.Verdict, "ours") == "ours")
		o.set(at(i, "removed"), strings.Join(want.Removed, " "))
		o.flag(at(i, "note"), want.NoteAdded)
		for _, line := range want.Lines {
			o[at(i, "lines")] += fmt.Sprint(line)
		}
		o.count(at(i, "armed"), want.Armed)
		if want.Advice != nil {
			o[at(i, "advice")] = fmt.Sprint(want.Advice.Where, " ", want.Advice.Tokens)
		}
	}
	for agent, total := range c.Report.Removed {
		o.count("total removed "+agent, total)
	}
	o.flag("total notes", c.Report.NotePushed)
	o.flag("total tm_ offered", c.Report.TMOffered)
	o.count("total lines", c.Report.CompactionLines)
	o.count("total briefs", c.Report.SplitSeen)
	o.count("total advice", c.Report.SplitAdvised)
	o.count("total errors", c.Report.SplitThrew)
	if s := c.Settings; s.Enabled {
		o["settings"] = fmt.Sprint(s.BriefTokens, s.MaxCriteria, " ", placement(s.Tail))
	}
	return o
}

// layerRun plays an adapter that applies and counts all that the engine plans.
type layerRun struct {
	t    *testing.T
	c    layerCase
	s    *subject
	ours outcome
}

func (r layerRun) step(i int, step layerStep) {
	event := engine.Event{Type: engine.Compaction, Session: r.c.sessionAt(i, step.Session), Agent: step.Agent}
	// Every session in scope has lines to keep, and asking for them fixes nothing.
	inScope := len(r.s.decide(r.t, event).Keep) > 0
	r.ours.flag(at(i, "in scope"), inScope)

	switch step.Hook {
	case "execute.before":
		event.Type, event.Call, event.Tool, event.Args = engine.ToolCall, fmt.Sprint("call-", i), step.Tool, step.Input
		r.s.decide(r.t, event)
		for _, advice := range r.s.verdict.Advice {
			r.ours.count(at(i, "armed"), figuresOf(r.t, advice).tokens)
		}
		event.Type = engine.ToolResult
		r.s.decide(r.t, event)
		return
	case "context":
		event.Type, event.Tools = engine.Request, step.Tools
	}
	var info engine.RequestInfo
	if r.c.Settings.Tail && step.Messages != nil || !r.c.Settings.Tail && step.System != nil {
		info.Tail = "last"
	}
	r.apply(i, step, must(r.s.Plan(r.t.Context(), event, info))(r.t), inScope)
}

func (r layerRun) apply(i int, step layerStep, plan engine.Plan, inScope bool) {
	applied, d := engine.Applied{Keep: len(plan.Keep)}, &plan.Decision
	var removed, advised []string
	for _, removal := range d.Remove {
		removed = append(removed, removal.Tool)
		applied.Removed = append(applied.Removed, edits.Removed{Tool: removal.Tool})
	}
	if inScope {
		applied.Offered = slices.DeleteFunc(step.Tools, func(tool string) bool { return slices.Contains(removed, tool) })
	}
	var numbers []int
	for _, line := range d.Keep {
		numbers = append(numbers, slices.Index(topics, line.ID))
	}
	slices.Sort(numbers) // a team's lines come after the built-in ones
	for _, number := range numbers {
		r.ours[at(i, "lines")] += fmt.Sprint(number)
	}
	d.Notes = slices.DeleteFunc(d.Notes, func(text engine.Text) bool { return text.ID != "board" })
	r.ours.flag(at(i, "note"), len(d.Notes) > 0)
	fresh := d.Advice
	d.Advice = nil
	for _, text := range fresh {
		if text.ID == "board" {
			r.ours[at(i, "note")], d.Notes = "as advice", append(d.Notes, text)
			continue
		}
		d.Advice = append(d.Advice, text)
		advised = append(advised, fmt.Sprint(cmp.Or(text.Placement, "tail"), " ", figuresOf(r.t, text).tokens))
	}
	r.ours.set(at(i, "removed"), strings.Join(removed, " "))
	r.ours.set(at(i, "advice"), strings.Join(advised, ", "))
	r.s.Count(plan, applied)
}

func (r layerRun) report() {
	report := r.s.Report()
	for _, counter := range report.Counters {
		if counter.Name == counters.ToolsRemoved {
			r.ours.count("total removed "+counter.Role, counter.Value)
		}
	}
	r.ours.flag("total notes", report.Total(counters.NotesAdded) > 0)
	r.ours.flag("total tm_ offered", slices.ContainsFunc(report.Offered, func(tool string) bool { return strings.HasPrefix(tool, "tm_") }))
	r.ours.count("total lines", report.Total(counters.CompactionLines))
	r.ours.count("total briefs", report.Total("briefs_measured"))
	r.ours.count("total advice", report.Total(counters.AdviceDelivered))
	r.ours.count("total errors", report.Total(counters.RuleErrors))
}

// settings reads the resolved settings off the advice for a brief with more criteria than any limit allows.
func (r layerRun) settings() {
	agent := slices.Max(slices.Collect(maps.Keys(r.c.config(r.t).Roles))) // any role will do
	args := jsontext.Value(`{"prompt": "` + strings.Repeat(`- do it\n`, 51) + `"}`)
	r.s.decide(r.t, engine.Event{Type: engine.ToolCall, Session: "settings", Agent: agent, Tool: "subagent", Args: args})
	for _, advice := range r.s.verdict.Advice {
		figures := figuresOf(r.t, advice)
		r.ours["settings"] = fmt.Sprint(figures.maxTokens, figures.maxCriteria, " ", cmp.Or(advice.Placement, "tail"))
	}
}
