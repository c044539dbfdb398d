package engine

import (
	"fmt"
	"maps"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// capRefusals overrules a layer that has sent the agent back too often, since most hosts would go on for ever.
// Each layer has its own count, so that a project cannot use up the organisation's.
func capRefusals(tx *state.Tx, session *state.Session, items effects.List, most int) effects.List {
	if !items.Has(effects.DenyStop) {
		state.Stops.Delete(tx, session, "")
		return items
	}
	before := state.Refusals{}
	if stored := state.Stops.Get(&tx.View, session, ""); stored != nil {
		before = *stored
	}
	after := maps.Clone(before)
	var upheld effects.List
	told := items.Of(effects.Tell)
	for _, refusal := range items.Of(effects.DenyStop) {
		if before[refusal.Layer] < most {
			upheld, after[refusal.Layer] = append(upheld, refusal), before[refusal.Layer]+1
		} else {
			text := fmt.Sprintf("an agent was sent back %d times, and may now stop despite this: %s", most, refusal.Detail)
			told = append(told, effects.Item{Effect: effects.Tell, Rule: refusal.Rule, Layer: refusal.Layer, Detail: text})
		}
	}
	state.Stops.Put(tx, session, "", &after)
	return items.Replace(effects.DenyStop, upheld).Replace(effects.Tell, told)
}
