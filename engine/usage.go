package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/state"
)

const (
	recentReplies = 16
	// A session's tokens for any further model are counted under otherModels.
	maxModels   = 32
	otherModels = "other"
)

var errCounted = errors.New("the reply has been counted")

// addUsage adds a reply's tokens to its session's. It returns errCounted if it has had the reply's id.
func addUsage(tx *state.Tx, session *state.Session, ev *Event) error {
	usage := state.Usage{Models: map[string]Tokens{}}
	if before := state.Usages.Get(&tx.View, session, ""); before != nil {
		maps.Copy(usage.Models, before.Models)
		usage.Recent = before.Recent
	}
	if ev.Call != "" {
		digest := delegation.Digest(ev.Call)[:12]
		if slices.Contains(usage.Recent, digest) {
			return errCounted
		}
		usage.Recent = append(slices.Clone(usage.Recent[max(0, len(usage.Recent)+1-recentReplies):]), digest)
	}
	model := ev.Model
	if _, isKnown := usage.Models[model]; !isKnown && len(usage.Models) >= maxModels {
		model = otherModels
	}
	usage.Models[model] = usage.Models[model].Plus(ev.Tokens)
	state.Usages.Put(tx, session, "", &usage)
	return nil
}
