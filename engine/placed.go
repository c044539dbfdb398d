package engine

import (
	"slices"
	"strconv"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/state"
)

// The journal writes a row whole. So a conversation's own row has only its latest advice, and the rest
// is in pages that no longer change. Otherwise each turn would write all the earlier advice again.
const advicePerPage = 16

func pageKey(number int) string {
	return "placed/" + strconv.Itoa(number)
}

// placedOnPages returns the older advice of a session's conversation, in order.
func placedOnPages(view *state.View, session *state.Session) (placed []edits.Advice) {
	for number := 0; ; number++ {
		page := state.Conversations.Get(view, session, pageKey(number))
		if page == nil {
			return placed
		}
		placed = append(placed, page.Placed...)
	}
}

// store writes the rows that have changed.
func (c *conversation) store(tx *state.Tx, session *state.Session) {
	own, number := c.Conversation, 0
	for ; len(own.Placed) > advicePerPage; number++ {
		page := own.Placed[:advicePerPage]
		if old := state.Conversations.Get(&tx.View, session, pageKey(number)); old == nil || !slices.Equal(old.Placed, page) {
			state.Conversations.Put(tx, session, pageKey(number), &state.Conversation{Placed: slices.Clone(page)})
		}
		own.Placed = own.Placed[advicePerPage:]
	}
	deletePages(tx, session, number)
	own.Placed = slices.Clone(own.Placed)
	state.Conversations.Put(tx, session, "", &own)
}

func deletePages(tx *state.Tx, session *state.Session, from int) {
	for ; state.Conversations.Get(&tx.View, session, pageKey(from)) != nil; from++ {
		state.Conversations.Delete(tx, session, pageKey(from))
	}
}
