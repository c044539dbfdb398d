package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/explain"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
)

const (
	rememberedReplays   = 1 << 16
	rememberedRevisions = 256
	// Models choose agents' names and servers choose tools', so past this many rows those are run together.
	maxRows = 10000
	others  = "(others)"
)

// Diff is what a candidate policy would have decided otherwise.
type Diff struct {
	Decisions int `json:"decisions"`
	// Changed counts the decisions that differ, and Incomplete those of which some rule could not be replayed.
	Changed    int `json:"changed"`
	Incomplete int `json:"incomplete"`
	// Folders are the projects' policy folders that made the decisions, with "" for the built-in defaults.
	Folders []string  `json:"folders"`
	Changes []*Change `json:"changes"`
	Gaps    []*Gap    `json:"gaps"`
}

// Change is one difference, wherever it came up.
type Change struct {
	Difference
	Tally
}

// Difference is an item that a role gains or loses, or whose words change.
type Difference struct {
	Role  string      `json:"role"`
	Event engine.Type `json:"event"`
	// Kind is added, dropped or reworded.
	Kind    string `json:"kind"`
	Effect  string `json:"effect"`
	Subject string `json:"subject,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Shadow  bool   `json:"shadow,omitzero"`
}

// The kinds of Difference.
const (
	added    = "added"
	dropped  = "dropped"
	reworded = "reworded"
)

// Gap is a rule that may decide otherwise now, and that could not be replayed.
type Gap struct {
	Lack
	Tally
}

// Lack is what a rule needs and the log does not have.
type Lack struct {
	Rule  string      `json:"rule"`
	Event engine.Type `json:"event"`
	Needs string      `json:"needs"`
}

// Tally counts decisions, and has the id of the last.
type Tally struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
}

// replayed holds the rows that a body counts towards.
type replayed struct{ changes, gaps []*Tally }

type differ struct {
	dir       decisionlog.Dir
	candidate *rules.Policy
	// unchanged holds, by revision, the rules whose logged items are reused where they cannot be replayed.
	unchanged *lru.Cache[string, []string]
	changes   map[Difference]*Change
	gaps      map[Lack]*Gap
}

// Scope says which layer of which decisions a candidate stands in for.
type Scope struct {
	Layer string
	// Dir, unless it is "", picks the decisions of one project's policy folder.
	Dir string
}

// Compare replays the log against a candidate. Each decision is replayed on the graph as it was logged.
func Compare(ctx context.Context, log *decisionlog.Reader, candidate *rules.Policy, scope Scope) (diff Diff, _ error) {
	d := &differ{dir: log.Dir, candidate: candidate, changes: map[Difference]*Change{}, gaps: map[Lack]*Gap{}}
	d.unchanged, _ = lru.New[string, []string](rememberedRevisions) // the sizes are positive
	known, _ := lru.New[string, replayed](rememberedReplays)
	folders := map[string]bool{}
	for entry, err := range log.Entries() {
		if err != nil {
			return diff, err
		}
		layer := scope.layerOf(entry.Body)
		if layer == nil {
			continue
		}
		rows, isKnown := known.Get(entry.Digest)
		if !isKnown {
			if rows, err = d.replay(ctx, entry.Body, layer); err != nil {
				return diff, fmt.Errorf("replaying decision %s: %w", entry.ID, err)
			}
			known.Add(entry.Digest, rows)
			folders[projectOf(entry.Body)] = true
		}
		diff.Decisions++
		diff.Changed += count(rows.changes, entry.ID)
		diff.Incomplete += count(rows.gaps, entry.ID)
	}
	diff.Folders = slices.Sorted(maps.Keys(folders))
	diff.Changes = slices.SortedFunc(maps.Values(d.changes), func(a, b *Change) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), b.Count-a.Count, cmp.Compare(fmt.Sprint(a.Difference), fmt.Sprint(b.Difference)))
	})
	diff.Gaps = slices.SortedFunc(maps.Values(d.gaps), func(a, b *Gap) int { return cmp.Compare(fmt.Sprint(a.Lack), fmt.Sprint(b.Lack)) })
	return diff, nil
}

func (s Scope) layerOf(body *decisionlog.Body) *decisionlog.Layer {
	for i := range body.Layers {
		if layer := &body.Layers[i]; layer.Name == s.Layer && (s.Dir == "" || s.Dir == projectOf(body)) {
			return layer
		}
	}
	return nil
}

func projectOf(body *decisionlog.Body) string {
	return body.Layers[len(body.Layers)-1].Dir
}

// count adds a decision to some rows, and returns 1 if there were any.
func count(rows []*Tally, id string) int {
	for _, row := range rows {
		row.Count, row.Example = row.Count+1, id
	}
	return min(1, len(rows))
}

func (d *differ) replay(ctx context.Context, body *decisionlog.Body, layer *decisionlog.Layer) (rows replayed, _ error) {
	logged, err := newRecording(layer)
	if err != nil {
		return rows, err
	}
	var verdict *effects.Verdict
	if len(logged.Withheld) == 0 {
		if verdict, err = d.candidate.Eval(ctx, logged.input, logged); err != nil {
			return rows, err
		}
	}
	var assumed []string
	if verdict == nil || logged.missed || verdict.Volatile {
		if assumed, rows.gaps, err = d.findGaps(ctx, logged, body.Type); err != nil {
			return rows, err
		}
		if verdict, err = d.candidate.Assuming(assumed, &layer.Verdict).Eval(ctx, logged.input, logged); err != nil {
			return rows, err
		}
	}
	if body.Type == engine.ToolResult {
		rows.gaps = append(rows.gaps, d.redactionGaps(verdict, layer)...)
	}
	// What an assumed rule did to the graph is not replayed, so it is not compared.
	items := func(verdict *effects.Verdict) []effects.Item {
		return slices.DeleteFunc(itemsWith(verdict, body, layer), func(item effects.Item) bool {
			return item.Effect == effects.Redact || item.Row().Bookkeeping && assumed != nil && (item.Rule == "" || slices.Contains(assumed, item.Rule))
		})
	}
	for _, difference := range differences(items(&layer.Verdict), items(verdict)) {
		difference.Role, difference.Event = counters.RoleOf(body.Agent), body.Type
		if d.changes[difference] == nil && len(d.changes) >= maxRows {
			difference.Role, difference.Subject = others, others
		}
		if d.changes[difference] == nil {
			d.changes[difference] = &Change{Difference: difference}
		}
		if row := &d.changes[difference].Tally; !slices.Contains(rows.changes, row) {
			rows.changes = append(rows.changes, row)
		}
	}
	return rows, nil
}

// itemsWith lists a layer's verdict together with the other layer's effects, so that what the
// other removes or denies in any case is no change.
func itemsWith(verdict *effects.Verdict, body *decisionlog.Body, layer *decisionlog.Layer) []effects.Item {
	items := verdictItems(verdict, body.Tool)
	if len(body.Layers) == 1 {
		return items
	}
	org, project := &body.Layers[0].Verdict, verdict
	if layer.Name == effects.OrgLayer {
		org, project = verdict, &body.Layers[1].Verdict
	}
	isApplied := func(item effects.Item) bool { return !item.Row().Bookkeeping && !item.Shadow }
	return append(shown(effects.Combine(org, project).Items, body.Tool).Where(isApplied), slices.DeleteFunc(items, isApplied)...)
}

// findGaps returns the rules whose logged items are reused, and a row for each that may have changed.
func (d *differ) findGaps(ctx context.Context, logged *recording, event engine.Type) (assumed []string, rows []*Tally, _ error) {
	unchanged := d.unchangedSince(logged.Layer)
	// An unchanged rule need be asked again only if another's gate or removal may have hidden its items.
	if was := logged.Verdict; was.Items.Of(effects.Deny, effects.Ask, effects.Remove) == nil && was.Shadow == nil {
		assumed = slices.Clone(unchanged)
	}
	accounts, err := explain.Accounts(ctx, d.candidate, logged.input, logged, assumed)
	for _, account := range accounts {
		lacking := logged.lacks(account)
		if lacking == nil {
			continue
		}
		assumed = append(assumed, account.Rule)
		if slices.Contains(unchanged, account.Rule) {
			continue
		}
		rows = append(rows, d.gap(Lack{account.Rule, event, strings.Join(lacking, ", ")}))
	}
	return assumed, rows, err
}

// redactionGaps has a row for each rule whose patterns may have changed. The log never holds a result that had a secret.
func (d *differ) redactionGaps(verdict *effects.Verdict, layer *decisionlog.Layer) (rows []*Tally) {
	for _, item := range slices.Concat(verdict.Items, layer.Verdict.Items).Of(effects.Redact) {
		if slices.Contains(d.unchangedSince(layer), item.Rule) {
			continue
		}
		if row := d.gap(Lack{item.Rule, engine.ToolResult, "the secrets"}); !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (d *differ) gap(lack Lack) *Tally {
	if d.gaps[lack] == nil {
		d.gaps[lack] = &Gap{Lack: lack}
	}
	return &d.gaps[lack].Tally
}

func (d *differ) unchangedSince(layer *decisionlog.Layer) []string {
	if !layer.SameBuiltins() {
		return nil
	}
	names, isKnown := d.unchanged.Get(layer.Revision)
	if !isKnown {
		// Without the old source, every rule may have changed.
		if before, err := policyOf(d.dir, layer); err == nil {
			names = explain.Unchanged(d.candidate, before)
		}
		d.unchanged.Add(layer.Revision, names)
	}
	return names
}

// differences leaves out what no model would notice: which rule has an effect, and a removal's reason.
func differences(before, after []effects.Item) (found []Difference) {
	add := func(kind string, item effects.Item) {
		found = append(found, Difference{Kind: kind, Effect: item.Effect, Subject: item.Subject, Rule: item.Rule, Shadow: item.Shadow})
	}
	for _, item := range after {
		readsLike := func(logged effects.Item) bool {
			return likeness(item)(logged) && (item.Detail == logged.Detail || isWithheld(logged.Detail))
		}
		switch i := slices.IndexFunc(before, likeness(item)); {
		case i < 0:
			add(added, item)
		case !item.Shadow && item.Row().Detail == "text" && !slices.ContainsFunc(before, readsLike):
			add(reworded, item)
		}
	}
	for _, item := range before {
		if !item.Shadow && !slices.ContainsFunc(after, likeness(item)) {
			add(dropped, item)
		}
	}
	return found
}

// likeness returns a test for items that have the same effect on the same thing.
func likeness(i effects.Item) func(effects.Item) bool {
	return func(other effects.Item) bool {
		isSameSubject := i.Subject == other.Subject || i.Rule == other.Rule && (isWithheld(i.Subject) || isWithheld(other.Subject))
		return i.Effect == other.Effect && i.Shadow == other.Shadow && isSameSubject && (i.Effect != effects.Failed || i.Rule == other.Rule)
	}
}
