package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

const excerptLength = 72

// Account tells a replay in words. It leaves out the events on which the policy had no opinion.
type Account struct {
	Out     io.Writer
	Palette terminal.Palette

	// standing holds each session's last tools and notes, which are told only when they change.
	standing      map[string]effects.List
	events, shown int
}

type row struct {
	color      terminal.Color
	verb, text string
}

// Tell writes what was decided in a step.
func (a *Account) Tell(step Step) {
	for _, trace := range step.Traces {
		if trace.Superseded {
			continue
		}
		a.events++
		rows := append(a.newRows(trace), unseenRows(trace)...)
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

// newRows tells the decision. The tools and notes are told only when they differ from the session's last.
func (a *Account) newRows(trace *engine.Trace) []row {
	isStanding := func(item effects.Item) bool { return item.Effect == effects.Remove || item.Effect == effects.Notes }
	if a.standing == nil {
		a.standing = map[string]effects.List{}
	}
	standing := trace.Items.Where(isStanding)
	if standing == nil || !slices.Equal(standing, a.standing[trace.Session]) {
		if standing != nil {
			a.standing[trace.Session] = standing
		}
		return rowsOf(trace.Items)
	}
	return rowsOf(slices.DeleteFunc(slices.Clone(trace.Items), isStanding))
}

// unseenRows tells what is in the layers' verdicts, and not in the decision.
func unseenRows(trace *engine.Trace) (rows []row) {
	for _, layer := range trace.Layers {
		suffix := ""
		if len(trace.Layers) > 1 {
			suffix = from(layer.Name)
		}
		isQueued := func(item effects.Item) bool {
			return trace.Event.Type != engine.Request && item.Effect == effects.Advice
		}
		for _, r := range rowsOf(layer.Verdict.Items.Where(isQueued)) {
			rows = append(rows, row{terminal.Dim, "queue", r.text + suffix})
		}
		for _, r := range rowsOf(layer.Verdict.Shadow.Without(func(item effects.Item) bool { return item.Effect == effects.Redact })) {
			rows = append(rows, row{terminal.Dim, "shadow", r.verb + " " + r.text + suffix})
		}
	}
	return rows
}

var (
	verbs  = map[string]string{effects.Notes: "note", effects.Advice: "advise"}
	colors = map[string]terminal.Color{effects.Notes: terminal.Cyan, effects.Keep: terminal.Cyan, effects.Advice: terminal.Yellow}
)

func rowsOf(items effects.List) (rows []row) {
	for i, item := range items {
		r := row{color: cmp.Or(colors[item.Effect], terminal.Red), verb: cmp.Or(verbs[item.Effect], item.Effect)}
		switch {
		case item.Effect == effects.Remove:
			// The tools that go for one reason share a row.
			isAlike := func(other effects.Item) bool { return other.Detail == item.Detail && other.Layer == item.Layer }
			if slices.IndexFunc(items, isAlike) < i {
				continue
			}
			r.text = strings.Join(items.Of(effects.Remove).Where(isAlike).Subjects(), ", ") + ": " + item.Detail + from(item.Layer)
		case item.Effect == effects.Delegates:
			if item.Field("child") == "" && items.Of(effects.Deny, effects.Ask) != nil {
				continue
			}
			r = delegationRow(item.Delegation())
		case item.Effect == effects.Failed:
			r.text = item.Rule + ": " + item.Detail + from(item.Layer)
		case item.Subject == "" || item.Detail == "":
			r.text = fmt.Sprintf("%s (%s)", item.Subject+item.Detail, effects.RuleName(item.Rule, item.Layer))
		default:
			r.text = excerpt(item.Subject+": "+item.Detail) + from(item.Layer)
		}
		rows = append(rows, r)
	}
	return rows
}

func delegationRow(found *engine.Delegation) row {
	words := []string{cmp.Or(found.AgentType, found.Name), cmp.Or(found.Child, found.ID), found.Status}
	if found.Background != nil && *found.Background {
		words = append(words, "in the background")
	}
	return row{terminal.Green, found.Kind, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ") + from(found.Layer)}
}

// from ends a row with its layer, when there is more than one.
func from(layer string) string {
	if layer == "" {
		return ""
	}
	return " (" + layer + ")"
}

func excerpt(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", excerptLength, text); short != text {
		return short + "…"
	}
	return text
}
