package jetstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tmpolicy/tmpolicy/state"
)

const (
	// Every read fetches the head, so changes past this size are rolled up into the base.
	maxHeadBytes = 8 << 10
	maxPartBytes = 512 << 10
	headerRoom   = 1 << 10
	// A server takes 1,000 messages in a batch, and drops a peer that has 64 MiB waiting.
	maxMessages  = 1000
	maxTreeBytes = 16 << 20
	// A tombstone outlasts any request that read what it replaced.
	tombstoneLife = "10m"
)

// commit is the messages of one Append.
type commit struct {
	*Journal
	id       string
	messages []*nats.Msg
	err      error
}

// Append sees a write through even if the caller has gone. If it fails with
// state.ErrUnavailable, the write may yet land, whole and once.
func (j *Journal) Append(ctx context.Context, records []state.Record, basis []*state.Entry) ([]*state.Entry, error) {
	entries, moved, err := regroup(basis, records)
	if err != nil || len(basis) == 0 {
		return nil, err
	}
	c := &commit{Journal: j, id: rand.Text()}
	for id, root := range moved {
		c.put(j.idSubject(id), head{Root: root}, root == "")
	}
	heads := make([]head, len(entries))
	for i, entry := range entries {
		old := &state.Entry{}
		if i < len(basis) {
			old = basis[i]
		}
		heads[i] = c.rollUp(baseOf(old), entry)
		c.relist(old, entry)
	}
	for i, entry := range entries {
		if message := c.put(j.idSubject(entry.ID), heads[i], entry.Root == ""); i < len(basis) {
			message.Header.Set(js.ExpectedLastSubjSeqHeader, strconv.FormatUint(basis[i].Version, 10))
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	last, err := c.publish(context.WithoutCancel(ctx))
	if last == 0 {
		return nil, err
	}
	for i, entry := range entries {
		entry.Version = last - uint64(len(entries)-1-i)
	}
	return entries, nil
}

// regroup returns what each entry of a basis becomes, then any further trees, and the new root of each
// other id that changes trees. A row follows its session, and goes with it.
func regroup(basis []*state.Entry, changes []state.Record) (entries []*state.Entry, moved map[string]string, err error) {
	var before []state.Record
	byID := make(map[string]*state.Entry, len(basis))
	for _, old := range basis {
		before = append(before, old.Records...)
		byID[old.ID] = &state.Entry{ID: old.ID}
		entries = append(entries, byID[old.ID])
	}
	after := merge(before, changes)
	was, is := rootsByID(before), rootsByID(after)
	for _, record := range after {
		if record.Root = is[record.Session]; record.Root == "" {
			continue
		}
		tree := byID[record.Root]
		if tree == nil && was[record.Root] != "" { // a subagent becomes a root, and its old tree vouches for that
			tree = &state.Entry{ID: record.Root}
			byID[tree.ID], entries = tree, append(entries, tree)
		}
		if tree == nil || was[record.Session] == "" && byID[record.Session] == nil {
			return nil, nil, fmt.Errorf("the basis lacks %q, or its tree", record.Session)
		}
		tree.Records = append(tree.Records, record)
	}
	for _, entry := range entries {
		entry.Root = is[entry.ID]
	}
	moved = map[string]string{}
	for id, root := range was {
		if is[id] != root && byID[id] == nil {
			moved[id] = is[id]
		}
	}
	return entries, moved, nil
}

func rootsByID(records []state.Record) map[string]string {
	roots := map[string]string{}
	for _, record := range records {
		if record.Names() {
			roots[record.Session] = record.Root
		}
	}
	return roots
}

func (c *commit) encode(value any) []byte {
	text, err := json.Marshal(value, verbatim)
	c.err = errors.Join(c.err, err)
	return text
}

func (c *commit) put(subject string, value any, tombstone bool) *nats.Msg {
	message := c.add(subject, c.encode(value))
	if tombstone {
		message.Header.Set(js.MsgTTLHeader, tombstoneLife)
	}
	return message
}

func (c *commit) add(subject string, data []byte) *nats.Msg {
	message := &nats.Msg{Subject: subject, Header: nats.Header{}, Data: data}
	c.messages = append(c.messages, message)
	return message
}

// rollUp returns an entry's head, having written a new base if the changes since the old one would not fit.
func (c *commit) rollUp(old base, entry *state.Entry) head {
	room := int(min(maxPartBytes, c.conn().MaxPayload()-headerRoom))
	next, changes := old, toWire(state.Diff(old.records, entry.Records))
	switch {
	case entry.Records == nil:
		next, changes = base{}, nil
	case len(c.encode(changes)) > min(maxHeadBytes, room/2):
		next, changes = base{commit: c.id, records: entry.Records}, nil
		text := c.encode(toWire(entry.Records))
		if len(text) > maxTreeBytes {
			c.err = fmt.Errorf("the tree of %q would be over %d MiB", entry.ID, maxTreeBytes>>20)
		}
		for part := range slices.Chunk(text, room) {
			c.add(c.partSubject(entry.ID, next.parts), part).Header.Set(commitHeader, c.id)
			next.parts++
		}
	}
	for n := next.parts; n < old.parts; n++ {
		c.put(c.partSubject(entry.ID, n), nil, true)
	}
	entry.Memo = next
	return head{Root: entry.Root, Base: next.commit, Parts: next.parts, Changes: changes}
}

func (c *commit) relist(old, entry *state.Entry) {
	were, are := c.listingsOf(old), c.listingsOf(entry)
	for subject := range were {
		if _, stays := are[subject]; !stays {
			c.put(subject, listing{}, true)
		}
	}
	for subject, is := range are {
		if was, listed := were[subject]; !listed || !is.Expires.Equal(was.Expires) {
			c.put(subject, is, false)
		}
	}
}

// listingsOf returns a tree's listings by subject.
func (j *Journal) listingsOf(entry *state.Entry) map[string]listing {
	listings := map[string]listing{}
	for _, record := range entry.Records {
		switch {
		case record.Kind == state.SessionRecord && record.Session == entry.ID:
			listings[j.subject("root", token(record.Workspace), token(entry.ID))] = listing{entry.ID, record.Expires}
		case record.Kind == state.ClueRecord:
			listings[j.subject("clue", token(record.Key), token(entry.ID))] = listing{Root: entry.ID}
		}
	}
	return listings
}

// publish returns the sequence of the last message, or 0 if an earlier try has stored them.
// Every try has the same message id. A lone server checks that before an expected sequence only in
// a batch, so a message that is sent again goes as one: otherwise it would conflict with itself.
func (c *commit) publish(ctx context.Context) (last uint64, err error) {
	if len(c.messages) > maxMessages {
		return 0, fmt.Errorf("one change may move or delete about %d sessions at most", maxMessages)
	}
	c.messages[0].Header.Set(js.MsgIDHeader, c.id)
	tries := 0
	err = c.call(ctx, func(ctx context.Context) error {
		tries++
		last, err = c.send(ctx, c.messages, len(c.messages) > 1 || tries > 1)
		switch code := codeOf(err); {
		case code == codeBatchDuplicate:
			return nil
		case code == codeSubjectBusy && tries > 1:
			return errUnsettled // should the other write fail, an earlier try could still land
		case code == codeSubjectBusy, code == codeWrongSequence:
			return state.ErrConflict
		}
		return err
	})
	return last, err
}

// send publishes messages atomically, in one round trip. It returns the last one's sequence, or 0 for a duplicate.
func (j *Journal) send(ctx context.Context, messages []*nats.Msg, asBatch bool) (uint64, error) {
	sent, last := time.Now(), messages[len(messages)-1]
	if asBatch {
		batch := rand.Text()
		for i, message := range messages {
			message.Header.Set("Nats-Batch-Id", batch)
			message.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		}
		last.Header.Set("Nats-Batch-Commit", "1")
	}
	for _, message := range messages[:len(messages)-1] {
		if err := j.conn().PublishMsg(message); err != nil {
			return 0, err
		}
	}
	reply, err := j.conn().RequestMsgWithContext(ctx, last)
	if err != nil {
		return 0, err
	}
	var ack struct {
		js.PubAck
		Error *js.APIError `json:"error"`
	}
	switch err := json.Unmarshal(reply.Data, &ack); {
	case err != nil:
		return 0, fmt.Errorf("reading JetStream's acknowledgement: %w", err)
	case ack.Error != nil:
		return 0, ack.Error
	case ack.Duplicate:
		return 0, nil
	}
	j.health.prove(sent)
	return ack.Sequence, nil
}
