package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// conversation is a shallow copy of a stored one, so its methods copy a slice or map before they change it.
type conversation struct{ state.Conversation }

// storedConversation leaves out the advice that is on pages.
func storedConversation(view *state.View, session *state.Session) (talk conversation) {
	if stored := state.Conversations.Get(view, session, ""); stored != nil {
		talk.Conversation = *stored
	}
	return talk
}

// conversationOf starts afresh after a change of agent. An agent named late is no change.
func conversationOf(tx *state.Tx, session *state.Session) *conversation {
	talk := new(storedConversation(&tx.View, session))
	if older := placedOnPages(&tx.View, session); older != nil {
		talk.Placed = append(older, talk.Placed...)
	}
	if talk.Agent != "" && !strings.EqualFold(strings.TrimSpace(talk.Agent), strings.TrimSpace(session.Agent)) {
		talk.startAfresh()
	}
	talk.Agent = session.Agent
	return talk
}

func (c *conversation) startAfresh() {
	c.Conversation = state.Conversation{Agent: c.Agent, Placed: c.Placed, Compacting: c.Compacting}
}

// forgetLost makes a late note due again once the message that carried it has left the history.
func (c *conversation) forgetLost(notes effects.List, anchors []string) {
	for _, note := range notes {
		isLost := func(p edits.Advice) bool { return p.Text == note.Detail && !slices.Contains(anchors, p.Anchor) }
		if slices.ContainsFunc(c.Placed, isLost) {
			c.Placed = slices.DeleteFunc(slices.Clone(c.Placed), isLost)
			c.Told = slices.DeleteFunc(slices.Clone(c.Told), func(digest string) bool { return digest == noteDigest(note) })
		}
	}
}

// isEditedByPlugin reports whether a proxy is looking at a request that a plugin has edited already.
func (c *conversation) isEditedByPlugin(info RequestInfo) bool {
	return info.Proxied && c.Edited && !c.Proxied
}

// fixTools returns the offered tools that are to go. A tool denied after it was offered stays,
// and its calls are refused, unless nothing can refuse them.
func (c *conversation) fixTools(offered []string, denied []Removal, ungated bool) (remove []Removal) {
	added := map[string]Removal{}
	for _, removal := range denied {
		_, gone := c.Removed[removal.Tool]
		if _, kept := slices.BinarySearch(c.Kept, removal.Tool); !gone && (!kept || ungated) {
			added[removal.Tool] = Removal{Rule: removal.Rule, Reason: removal.Reason, Layer: removal.Layer}
		}
	}
	if len(added) > 0 {
		maps.Copy(added, c.Removed)
		c.Removed = added
	}
	var fresh []string
	for _, tool := range offered {
		if why, gone := c.Removed[tool]; gone {
			remove = append(remove, Removal{Tool: tool, Rule: why.Rule, Reason: why.Reason, Layer: why.Layer})
		} else if _, kept := slices.BinarySearch(c.Kept, tool); !kept {
			fresh = append(fresh, tool)
		}
	}
	if fresh != nil {
		c.Kept = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Kept, fresh))))
	}
	return remove
}

// fixNotes returns the notes of the system prompt: those of the first request, less any that a hook had delivered.
func (c *conversation) fixNotes(notes effects.List) []Text {
	if !c.Edited {
		c.Edited = true
		c.Notes = DecisionOf(notes.Where(func(note effects.Item) bool { return !slices.Contains(c.Told, noteDigest(note)) })).Notes
	}
	return slices.Clone(c.Notes)
}

// untold hands out, as far as they fit, the notes that the model has not had.
func (c *conversation) untold(notes effects.List, fits func(effects.Item) bool) (due effects.List) {
	for _, note := range notes {
		if slices.ContainsFunc(c.Notes, func(sent Text) bool { return sent.ID == note.Subject && sent.Text == note.Detail }) {
			continue
		}
		if digest := noteDigest(note); !slices.Contains(c.Told, digest) && fits(note) {
			c.Told = append(slices.Clip(c.Told), digest)
			due = append(due, note)
		}
	}
	return due
}

// place adds new advice to the plan, after all that was placed before.
func (c *conversation) place(plan *Plan, fresh []Text, info RequestInfo) {
	placed := slices.Clip(c.Placed)
	for _, advice := range fresh {
		if advice.Placement == "system" {
			plan.Decision.Notes = append(plan.Decision.Notes, advice)
		} else {
			placed = append(placed, edits.Advice{Anchor: info.Tail, Text: advice.Text})
		}
	}
	if !info.Remote {
		c.Placed = placed
	}
	plan.Advice, plan.Decision.Advice = slices.Clone(placed), fresh
}

func noteDigest(note effects.Item) string {
	return delegation.Digest(note.Rule + "\x00" + note.Subject + "\x00" + note.Detail)[:16]
}
