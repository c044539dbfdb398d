package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// conversation is a shallow copy of a stored one, so its methods copy a slice or map before they change it.
type conversation struct{ state.Conversation }

// conversationOf starts afresh after a change of agent. An agent named late is no change.
func conversationOf(tx *state.Tx, session *state.Session) *conversation {
	talk := &conversation{}
	if stored := state.Conversations.Get(&tx.View, session, ""); stored != nil {
		talk.Conversation = *stored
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
func (c *conversation) forgetLost(notes []rules.Text, anchors []string) {
	for _, note := range notes {
		isLost := func(p state.Placed) bool { return p.Text == note.Text && !slices.Contains(anchors, p.Anchor) }
		if slices.ContainsFunc(c.Placed, isLost) {
			c.Placed = slices.DeleteFunc(slices.Clone(c.Placed), isLost)
			c.Told = slices.DeleteFunc(slices.Clone(c.Told), func(digest string) bool { return digest == noteDigest(note) })
		}
	}
}

// isAnothers reports whether a proxy is looking at a request that a plugin has edited already.
func (c *conversation) isAnothers(seam Seam) bool {
	return seam.Proxied && c.Edited && !c.Proxied
}

// fixTools returns the offered tools that are to go. A tool denied after it was offered stays,
// and its calls are refused, unless nothing can refuse them.
func (c *conversation) fixTools(offered []string, denied []rules.Removal, ungated bool) (remove []rules.Removal) {
	added := map[string]state.Removal{}
	for _, removal := range denied {
		_, gone := c.Removed[removal.Tool]
		if _, kept := slices.BinarySearch(c.Kept, removal.Tool); !gone && (!kept || ungated) {
			added[removal.Tool] = state.Removal{Rule: removal.Rule, Reason: removal.Reason, Layer: removal.Layer}
		}
	}
	if len(added) > 0 {
		maps.Copy(added, c.Removed)
		c.Removed = added
	}
	var fresh []string
	for _, tool := range offered {
		if why, gone := c.Removed[tool]; gone {
			remove = append(remove, rules.Removal{Tool: tool, Rule: why.Rule, Reason: why.Reason, Layer: why.Layer})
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
func (c *conversation) fixNotes(notes []rules.Text) (fixed []rules.Text) {
	if !c.Edited {
		c.Edited = true
		for _, note := range notes {
			if !slices.Contains(c.Told, noteDigest(note)) {
				c.Notes = append(c.Notes, state.Text(note))
			}
		}
	}
	for _, note := range c.Notes {
		fixed = append(fixed, rules.Text(note))
	}
	return fixed
}

// untold hands out, as far as they fit, the notes that the model has not had.
func (c *conversation) untold(notes []rules.Text, fits func(rules.Text) bool) (due []rules.Text) {
	for _, note := range notes {
		if slices.ContainsFunc(c.Notes, func(sent state.Text) bool { return sent.ID == note.ID && sent.Text == note.Text }) {
			continue
		}
		if digest := noteDigest(note); !slices.Contains(c.Told, digest) && fits(note) {
			c.Told = append(slices.Clip(c.Told), digest)
			due = append(due, note)
		}
	}
	return due
}

func (c *conversation) place(edits *Edits, fresh []rules.Text, seam Seam) {
	placed := slices.Clip(c.Placed)
	for _, advice := range fresh {
		if advice.Placement == "system" {
			edits.Notes = append(edits.Notes, advice)
		} else {
			placed = append(placed, state.Placed{Anchor: seam.Tail, Text: advice.Text})
		}
	}
	if !seam.Remote {
		c.Placed = placed
	}
	edits.Advice, edits.Fresh = slices.Clone(placed), fresh
}

func noteDigest(note rules.Text) string {
	return delegation.Digest(note.Rule + "\x00" + note.ID + "\x00" + note.Text)[:16]
}
