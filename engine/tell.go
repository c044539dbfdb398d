package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// Messages for the human belong to the root, since one person watches a whole tree. They are kept in
// two of its queues: the texts that wait for a host to show them, and digests of all that were raised.
const (
	waitingKey = "tell"
	raisedKey  = "told"
	// Past these the oldest goes, so a message that is forgotten may be told again.
	maxWaiting = 8
	maxRaised  = 64
)

// Message is for the human alone: its Text, and the Rule that has it told.
type Message struct {
	Text  string `json:"text"`
	Rule  string `json:"rule"`
	Layer string `json:"layer,omitempty"`
}

// raiseMessages queues what a decision has to tell, and leaves in it only what the tree has not been told.
func raiseMessages(tx *state.Tx, session *state.Session, items effects.List) effects.List {
	root := tx.Root(session)
	failures := items.Where(func(item effects.Item) bool { return item.Effect == effects.Failed && item.Rule == effects.PolicyRule })
	if failures == nil {
		forgetPolicyFailures(tx, root)
	}
	for _, failure := range failures {
		first, _, _ := strings.Cut(failure.Detail, "\n")
		raise(tx, root, effects.Item{Rule: effects.PolicyRule, Detail: fmt.Sprintf("%.800s. Run `tmpolicy check`.", strings.TrimSuffix(first, "."))})
	}
	return items.Replace(effects.Tell, items.Of(effects.Tell).Where(func(item effects.Item) bool { return raise(tx, root, item) }))
}

// raise reports whether the message is new.
func raise(tx *state.Tx, root *state.Session, message effects.Item) bool {
	digest, raised := delegation.Digest(message.Detail)[:16], queued(&tx.View, root, raisedKey)
	if slices.ContainsFunc(raised, func(old state.Queued) bool { return old.ID == digest }) {
		return false
	}
	push := func(key string, text effects.Text, most int) {
		items := append(slices.Clone(queued(&tx.View, root, key)), state.Queued{Text: text})
		setQueue(tx, root, key, items[max(0, len(items)-most):])
	}
	push(raisedKey, effects.Text{ID: digest, Rule: message.Rule}, maxRaised)
	push(waitingKey, effects.Text{Text: fmt.Sprintf("%.1000s", message.Detail), Rule: message.Rule, Layer: message.Layer}, maxWaiting)
	return true
}

// forgetPolicyFailures is for a policy that loads. Word of an earlier failure is out of date, and the next one is news.
func forgetPolicyFailures(tx *state.Tx, root *state.Session) {
	isFailure := func(item state.Queued) bool { return item.Rule == effects.PolicyRule }
	if slices.ContainsFunc(queued(&tx.View, root, raisedKey), isFailure) {
		for _, key := range []string{raisedKey, waitingKey} {
			setQueue(tx, root, key, slices.DeleteFunc(slices.Clone(queued(&tx.View, root, key)), isFailure))
		}
	}
}

func queued(view *state.View, session *state.Session, key string) []state.Queued {
	if queue := state.Queues.Get(view, session, key); queue != nil {
		return queue.Items
	}
	return nil
}

func setQueue(tx *state.Tx, session *state.Session, key string, items []state.Queued) {
	if len(items) == 0 {
		state.Queues.Delete(tx, session, key)
	} else {
		state.Queues.Put(tx, session, key, &state.Queue{Items: items})
	}
}

// Messages takes those that wait to be shown in a root session, after raising any notices of the caller's own.
// It is for an adapter that can show them only at some events, and may change. Others read Decision.Tell.
func (e *Engine) Messages(ctx context.Context, id string, notices ...string) (messages []Message, err error) {
	isDue := len(notices) > 0
	err = e.store.Read(ctx, func(view *state.View) {
		session := view.Live(id)
		isDue = isDue || session != nil && queued(view, session, waitingKey) != nil
	})
	if !isDue || err != nil {
		return nil, err
	}
	err = e.store.Update(ctx, func(tx *state.Tx) error {
		messages = nil
		root := tx.Live(id)
		if root == nil || root.Parent != "" {
			return nil
		}
		for _, notice := range notices {
			raise(tx, root, effects.Item{Detail: notice})
		}
		for _, item := range queued(&tx.View, root, waitingKey) {
			messages = append(messages, Message{item.Text.Text, item.Rule, item.Layer})
		}
		setQueue(tx, root, waitingKey, nil)
		return nil
	})
	return messages, err
}
