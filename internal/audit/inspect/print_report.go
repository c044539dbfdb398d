package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
)

// figure says how a counter is shown. Those with the same column are added up in the tables.
type figure struct{ name, label, column string }

var figures = []figure{
	{counters.Decisions, "decisions", "decisions"},
	{counters.RemovalsDecided, "removals decided", ""},
	{counters.ToolsRemoved, "tools removed from requests", "removed"},
	{counters.BytesRemoved, "bytes removed", ""},
	{counters.TokensSaved, "tokens saved, estimated", "tokens"},
	{counters.CallsDenied, "calls denied", "denied"},
	{counters.CallsAsked, "calls held for approval", "asked"},
	{"prompts_denied", "prompts refused", "denied"},
	{"stops_denied", "stops refused", "denied"},
	{"calls_rewritten", "calls rewritten", "rewritten"},
	{counters.SecretsFound, "secrets found", "secrets"},
	{counters.NotesAdded, "notes added", "notes"},
	{counters.AdviceDelivered, "advice delivered", "advice"},
	{counters.CompactionLines, "compaction lines added", ""},
	{"lines_restored", "lines restored", "restored"},
	{counters.ShadowRemovals, "in shadow: would remove", "shadow"},
	{counters.ShadowCallsDenied, "in shadow: would deny", "shadow"},
	{counters.ShadowCallsAsked, "in shadow: would ask", "shadow"},
	{"shadow_prompts_denied", "in shadow: would refuse a prompt", "shadow"},
	{"shadow_stops_denied", "in shadow: would refuse a stop", "shadow"},
	{"shadow_calls_rewritten", "in shadow: would rewrite", "shadow"},
	{counters.ShadowSecretsFound, "in shadow: would redact", "shadow"},
	{counters.ShadowTexts, "in shadow: would add text", "shadow"},
	{counters.RuleErrors, "rule errors", "errors"},
	{counters.InputTokens, "input tokens", "input"},
	{counters.OutputTokens, "output tokens", "output"},
	{counters.CacheReadTokens, "tokens read from the cache", "cache"},
	{counters.CacheWriteTokens, "tokens written to the cache", "cache"},
	{decisionlog.Dropped, "entries that the log dropped", ""},
}

// Report writes the totals, then a table each by rule, role, host, model and tree. It leaves out what is all zero.
func (p Printer) Report(report Report) {
	totals := [][]string{{report.From.Local().Format(time.DateTime) + " to " + report.To.Local().Format(time.DateTime)}}
	tallies := maps.Clone(report.Totals)
	for _, f := range figures {
		if delete(tallies, f.name); report.Totals[f.name] > 0 {
			totals = append(totals, []string{f.label, number(report.Totals[f.name])})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		totals = append(totals, []string{strings.ReplaceAll(name, "_", " "), number(tallies[name])})
	}
	p.linef("%s", p.bold(totals[0][0]))
	p.table(totals[1:], false)
	p.breakdown("rule", report.ByRule)
	p.breakdown("role", report.ByRole)
	p.breakdown("host", report.ByHost)
	p.breakdown("model", report.ByModel)
	p.breakdown("largest trees", largest(report.ByTree))
}

func largest(trees map[string]Figures) map[string]Figures {
	const shown = 10
	total := func(tree string) (sum int) {
		for _, value := range trees[tree] {
			sum += value
		}
		return sum
	}
	ids := slices.SortedFunc(maps.Keys(trees), func(a, b string) int { return cmp.Or(total(b)-total(a), cmp.Compare(a, b)) })
	kept := map[string]Figures{}
	for _, id := range ids[:min(shown, len(ids))] {
		kept[id] = trees[id]
	}
	return kept
}

func number(value int) string {
	if value == 0 {
		return "-"
	}
	return humanize.Comma(int64(value))
}

func (p Printer) breakdown(title string, groups map[string]Figures) {
	header, cells := []string{title}, map[string]Figures{}
	for _, f := range figures {
		for key, group := range groups {
			if f.column == "" || group[f.name] == 0 {
				continue
			}
			if cells[key] == nil {
				cells[key] = Figures{}
			}
			if cells[key][f.column] += group[f.name]; !slices.Contains(header[1:], f.column) {
				header = append(header, f.column)
			}
		}
	}
	rows := [][]string{header}
	for _, key := range slices.Sorted(maps.Keys(cells)) {
		row := []string{cmp.Or(key, unnamed)}
		for _, column := range header[1:] {
			row = append(row, number(cells[key][column]))
		}
		rows = append(rows, row)
	}
	if len(rows) > 1 {
		p.linef("")
		p.table(rows, true)
	}
}

// table aligns the first column to the left, and the figures to the right.
func (p Printer) table(rows [][]string, hasHeader bool) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = terminal.Safe(row[i])
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	for n, row := range rows {
		line := runewidth.FillRight(row[0], widths[0])
		for i, cell := range row[1:] {
			line += "  " + runewidth.FillLeft(cell, widths[i+1])
		}
		if n == 0 && hasHeader {
			line = p.bold(line)
		}
		p.linef("%s", line)
	}
}
