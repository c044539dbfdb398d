package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

var eventNouns = map[engine.Type]string{
	engine.Request: "request", engine.Compaction: "compaction", engine.Prompt: "prompt", engine.ToolCall: "call", engine.ToolResult: "result",
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(count)) + " " + noun
}

func events(count int, event engine.Type) string {
	return counted(count, cmp.Or(eventNouns[event], string(event)+" event"))
}

func (c *Change) sentence() string {
	phrases := effects.RowOf(c.Effect).Diff
	if len(phrases) < 2 {
		phrases = []string{"gets " + c.Effect + " %s", "no longer gets " + c.Effect + " %s"}
	}
	words := phrases[0]
	switch c.Kind {
	case dropped:
		words = phrases[1]
	case reworded:
		words += " in other words"
	}
	return fmt.Sprintf("%s %s in %s", cmp.Or(c.Role, unnamed), fmt.Sprintf(words, "`"+c.Subject+"`"), events(c.Count, c.Event))
}

// Diff writes a line for each change and each gap, then the totals.
func (p Printer) Diff(diff Diff) {
	for _, change := range diff.Changes {
		notes := []string{change.Rule, "such as " + change.Example}
		if change.Shadow {
			notes[0] += ", in shadow"
		}
		p.linef("%s  %s", terminal.Safe(change.sentence()), p.dim("("+strings.TrimPrefix(strings.Join(notes, "; "), "; ")+")"))
	}
	if len(diff.Changes) > 0 {
		p.linef("")
	}
	if len(diff.Gaps) > 0 {
		p.linef("%s", p.Palette.Paint(terminal.Yellow, "Not replayed, so there may be more changes:"))
		for _, gap := range diff.Gaps {
			p.linef("  %s", terminal.Safe(fmt.Sprintf("%s needs %s in %s", gap.Rule, gap.Needs, events(gap.Count, gap.Event))))
		}
		if slices.ContainsFunc(diff.Gaps, func(gap *Gap) bool { return strings.Contains(gap.Needs, "input") }) {
			p.linef("  %s", p.dim("To see what these do, run them in shadow mode, or set config.log.text: true."))
		}
		p.linef("")
	}
	summary := fmt.Sprintf("%s of %s would change.", humanize.Comma(int64(diff.Changed)), counted(diff.Decisions, "decision"))
	if diff.Incomplete > 0 {
		summary += fmt.Sprintf(" %s could be replayed only in part.", humanize.Comma(int64(diff.Incomplete)))
	}
	p.linef("%s", p.bold(summary))
	if slices.ContainsFunc(diff.Changes, func(c *Change) bool { return effects.RowOf(c.Effect).Private }) {
		p.linef("%s", p.dim("Facts are replayed as they were logged, so what would follow from other facts is not counted."))
	}
	if len(diff.Folders) > 1 {
		p.linef("%s", p.dim(fmt.Sprintf("%d policy folders made these decisions. Pick one with --policy.", len(diff.Folders))))
	}
}
