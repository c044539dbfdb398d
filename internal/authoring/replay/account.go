package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/rules"
)

const excerptLength = 72

// Account tells a replay in words. It leaves out the events on which the policy had no opinion.
type Account struct {
	Out     io.Writer
	Palette terminal.Palette

	// standing holds each session's last tools and notes, which are told only when they change.
	standing      map[string]string
	events, shown int
}

type row struct {
	color      terminal.Color
	verb, text string
}

// Tell writes what was decided in a step.
func (a *Account) Tell(step Step) {
	for _, trace := range step.Traces {
		a.events++
		rows := slices.Concat(a.standingRows(trace), rowsOf(trace.Decision))
		if trace.Org == nil {
			rows = append(rows, unseenRows(trace.Event, trace.Project.Verdict, "")...)
		} else {
			rows = slices.Concat(rows, unseenRows(trace.Event, trace.Org.Verdict, engine.OrgLayer), unseenRows(trace.Event, trace.Project.Verdict, engine.ProjectLayer))
		}
		if len(rows) == 0 {
			continue
		}
		a.shown++
		fmt.Fprintf(a.Out, "%s %s %s\n",
			a.Palette.Paint(terminal.Dim, fmt.Sprintf("%4d", step.Line)),
			a.Palette.Paint(terminal.Bold, cmp.Or(trace.Agent, trace.Session)),
			terminal.Safe(strings.TrimSpace(string(trace.Event.Type)+" "+trace.Event.Tool)))
		for _, r := range rows {
			fmt.Fprintf(a.Out, "       %s %s\n", a.Palette.Paint(r.color, fmt.Sprintf("%-7s", r.verb)), terminal.Safe(r.text))
		}
	}
}

// Close writes the totals.
func (a *Account) Close() {
	fmt.Fprintln(a.Out, a.Palette.Paint(terminal.Dim, fmt.Sprintf("Events: %d. With nothing new to tell: %d.", a.events, a.events-a.shown)))
}

func (a *Account) standingRows(trace *engine.Trace) []row {
	rows := append(removalRows(trace.Decision.Remove), textRows(terminal.Cyan, "note", trace.Decision.Notes)...)
	if len(rows) == 0 || a.standing[trace.Session] == fmt.Sprint(rows) {
		return nil
	}
	if a.standing == nil {
		a.standing = map[string]string{}
	}
	a.standing[trace.Session] = fmt.Sprint(rows)
	return rows
}

// unseenRows tells what is in one layer's verdict, and not in the decision.
func unseenRows(event *engine.Event, verdict *rules.Verdict, layer string) (rows []row) {
	if event.Type != engine.Request {
		rows = textRows(terminal.Dim, "queue", verdict.Advice)
	}
	if verdict.Shadow != nil {
		rows = append(rows, shadowRows(verdict.Shadow)...)
	}
	for i := range rows {
		rows[i].text += from(layer)
	}
	return rows
}

// from ends a row with its layer, when there is more than one.
func from(layer string) string {
	if layer == "" {
		return ""
	}
	return " (" + layer + ")"
}

// removalRows gives each reason one row.
func removalRows(removals []rules.Removal) (rows []row) {
	var reasons []string
	tools := map[string][]string{}
	for _, removal := range removals {
		if removal.Reason += from(removal.Layer); tools[removal.Reason] == nil {
			reasons = append(reasons, removal.Reason)
		}
		tools[removal.Reason] = append(tools[removal.Reason], removal.Tool)
	}
	for _, reason := range reasons {
		rows = append(rows, row{terminal.Red, "remove", strings.Join(tools[reason], ", ") + ": " + reason})
	}
	return rows
}

func textRows(color terminal.Color, verb string, texts []rules.Text) (rows []row) {
	for _, text := range texts {
		rows = append(rows, row{color, verb, excerpt(text.ID+": "+text.Text) + from(text.Layer)})
	}
	return rows
}

func gateRows(gate *rules.Gate) []row {
	if gate == nil {
		return nil
	}
	return []row{{terminal.Red, gate.Effect, fmt.Sprintf("%s (%s)", gate.Reason, engine.RuleName(gate.Rule, gate.Layer))}}
}

func rowsOf(decision *engine.Decision) []row {
	rows := slices.Concat(textRows(terminal.Cyan, "keep", decision.Keep), textRows(terminal.Yellow, "advise", decision.Advice), gateRows(decision.Gate))
	if found := decision.Delegation; found != nil && (found.Child != "" || decision.Gate == nil) {
		words := []string{cmp.Or(found.AgentType, found.Name), cmp.Or(found.Child, found.ID), found.Status}
		if found.Background != nil && *found.Background {
			words = append(words, "in the background")
		}
		rows = append(rows, row{terminal.Green, found.Kind, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ") + from(found.Layer)})
	}
	for _, failure := range decision.Errors {
		rows = append(rows, row{terminal.Red, "error", failure.Rule + ": " + failure.Message + from(failure.Layer)})
	}
	return rows
}

func shadowRows(shadow *rules.Effects) []row {
	rows := slices.Concat(
		removalRows(shadow.Remove), textRows("", "note", shadow.Notes), textRows("", "keep", shadow.Keep),
		textRows("", "advise", shadow.Advice), gateRows(shadow.Gate))
	for i, r := range rows {
		rows[i] = row{terminal.Dim, "shadow", r.verb + " " + r.text}
	}
	return rows
}

func excerpt(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", excerptLength, text); short != text {
		return short + "…"
	}
	return text
}
