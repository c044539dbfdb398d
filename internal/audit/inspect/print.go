package inspect

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

const (
	excerptLength = 100
	unnamed       = "(unnamed)"
)

// Printer writes for a terminal. Whatever came from an event or a policy is made safe first.
type Printer struct {
	Out     io.Writer
	Palette terminal.Palette
}

func (p Printer) linef(format string, args ...any) {
	fmt.Fprintln(p.Out, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func (p Printer) dim(text string) string  { return p.Palette.Paint(terminal.Dim, text) }
func (p Printer) bold(text string) string { return p.Palette.Paint(terminal.Bold, text) }

// Decisions writes a heading for each decision, and its items below.
func (p Printer) Decisions(decisions []Decision) {
	for _, decision := range decisions {
		p.decision(decision)
	}
}

func (p Printer) decision(d Decision) {
	p.linef("%s  %s  %s %s  %s", p.Palette.Paint(terminal.Cyan, d.ID), p.dim(d.At.Local().Format(time.DateTime)),
		p.bold(cmp.Or(d.Agent, unnamed)), terminal.Safe(strings.TrimSpace(string(d.Type)+" "+d.Tool)), p.dim(d.Session))
	p.items("  ", d.Items)
}

var effectColors = map[string]terminal.Color{
	effects.Remove: terminal.Red, effects.Deny: terminal.Red, effects.Failed: terminal.Red,
	effects.Ask: terminal.Yellow, "advice": terminal.Yellow, effects.Delegates: terminal.Green,
}

func (p Printer) items(indent string, items []effects.Item) {
	for _, item := range joinRemovals(items) {
		color, source := cmp.Or(effectColors[item.Effect], terminal.Cyan), ""
		if rule := strings.TrimSpace(item.Layer + " " + item.Rule); item.Shadow {
			color, source = terminal.Dim, "("+rule+", in shadow)"
		} else if rule != "" {
			source = "(" + rule + ")"
		}
		text := strings.Join(slices.DeleteFunc([]string{item.Subject, excerpt(item)}, func(part string) bool { return part == "" }), ": ")
		p.linef("%s%s %s %s", indent, p.Palette.Paint(color, fmt.Sprintf("%-10s", item.Effect)), terminal.Safe(text), p.dim(source))
	}
}

// joinRemovals gives the removals of each rule one item.
func joinRemovals(items []effects.Item) (joined []effects.Item) {
	for _, item := range items {
		i := slices.IndexFunc(joined, func(other effects.Item) bool {
			return item.Effect == effects.Remove && other.Effect == effects.Remove && other.Rule == item.Rule && other.Layer == item.Layer && other.Shadow == item.Shadow
		})
		if i < 0 {
			joined = append(joined, item)
		} else if joined[i].Subject += ", " + item.Subject; joined[i].Detail != item.Detail {
			joined[i].Detail = ""
		}
	}
	return joined
}

// excerpt cuts short the texts that are meant for a model.
func excerpt(item effects.Item) string {
	text := strings.Join(strings.Fields(item.Detail), " ")
	if short := fmt.Sprintf("%.*s", excerptLength, text); short != text && !IsGate(item) && item.Effect != effects.Failed {
		return short + "…"
	}
	return text
}

// Explanation writes the decision, then each layer's rules and reads.
func (p Printer) Explanation(explanation Explanation) {
	p.decision(explanation.Decision)
	if len(explanation.Items) == 0 {
		p.linef("  no opinion")
	}
	for _, layer := range explanation.Layers {
		p.linef("\n%s %s %s", p.bold("The "+layer.Name+" policy:"), terminal.Safe(cmp.Or(layer.Dir, "the built-in defaults")), p.dim("revision "+cmp.Or(layer.Revision, "none")))
		if layer.Caveat != "" {
			p.linef("  %s", p.Palette.Paint(terminal.Yellow, layer.Caveat))
		}
		for _, firing := range layer.Rules {
			p.firing(firing)
		}
		if len(layer.Reads) > 0 {
			p.linef("\n  %s", p.bold("Read from the graph"))
		}
		for _, read := range layer.Reads {
			p.linef("    %s = %s", terminal.Safe(pathOf(read)), p.dim(cmp.Or(string(read.Value), "nothing")))
		}
		p.linef("\n  %s\n    %s", p.bold("Input"), p.dim(string(layer.Input)))
		if len(layer.Withheld) > 0 {
			p.linef("    not logged: %s", terminal.Safe(strings.Replace(strings.Join(layer.Withheld, ", "), decisionlog.OtherFields, "unknown fields", 1)))
		}
	}
}

func (p Printer) firing(firing Firing) {
	p.linef("\n  %s", p.bold("Rule "+firing.Rule))
	for _, item := range firing.Items {
		p.items("    ", []effects.Item{{Effect: item.Effect, Subject: item.Subject, Detail: item.Detail}})
	}
	if firing.Lacks != nil && firing.Clauses != nil {
		p.linef("    %s", p.dim("It reads "+strings.Join(firing.Lacks, ", ")+", which the log lacks. It was one of these:"))
	}
	for _, clause := range firing.Clauses {
		p.linef("    at %s  %s", p.Palette.Paint(terminal.Cyan, fmt.Sprintf("%s:%d", clause.File, clause.Line)), p.dim(clause.Head))
	}
}

func pathOf(read decisionlog.Read) string {
	path := "data.graph"
	for i, step := range read.Path {
		if i == 0 {
			path += "." + step
		} else {
			path += fmt.Sprintf("[%q]", step)
		}
	}
	return path
}
