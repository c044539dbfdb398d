package hook

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

const (
	// One hook counts no more than this, so that it answers in time. The next ones go on from there.
	maxRepliesAtOnce = 1000
	maxBytesAtOnce   = 64 << 20
)

// Reply is one reply of a model, as a host's own record has it.
type Reply struct {
	// Session is "" for the one whose record it is. ID may be "".
	Session, ID, Model string
	engine.Tokens
}

// RowReader finds a reply in a row of a host's record. It returns nil for any other row.
type RowReader func(row gjson.Result) *Reply

// CountReplies reports the replies that a host has added to its record of the session, a file of JSON Lines.
// It reads only what is new. The formats are the hosts' own, so a record that cannot be read counts nothing.
func (s *Session) CountReplies(ctx context.Context, path string, read RowReader) error {
	var before state.Transcript
	isKnown, isProxied := false, s.call.Proxied
	err := s.call.Engine.Graph().Read(ctx, func(view *state.View) {
		session := view.Live(s.Identity.Session)
		if isKnown = session != nil; isKnown {
			before = transcriptOf(view, session)
			// Hooks know nothing of a proxy that the user has set up by hand.
			talk := state.Conversations.Get(view, session, "")
			isProxied = isProxied || talk != nil && talk.Proxied && !view.Root(session).Tree.Launched
		}
	})
	if err != nil || !isKnown || s.call.Remote {
		return err
	}
	after, replies := before, []Reply(nil)
	if isProxied {
		after.Proxied = true
	} else {
		after, replies = readReplies(path, before, read)
	}
	if after == before {
		return nil
	}
	// Hooks run in parallel, and only the one that moves the mark reports what lies before it.
	isClaimed := false
	err = s.call.Engine.Graph().Update(ctx, func(tx *state.Tx) error {
		session := tx.Live(s.Identity.Session)
		if isClaimed = session != nil && transcriptOf(&tx.View, session) == before; isClaimed {
			state.Transcripts.Put(tx, session, "", &after)
		}
		return nil
	})
	for _, reply := range replies {
		if err == nil && isClaimed {
			err = s.Count(ctx, reply)
		}
	}
	return err
}

func transcriptOf(view *state.View, session *state.Session) state.Transcript {
	if stored := state.Transcripts.Get(view, session, ""); stored != nil {
		return *stored
	}
	return state.Transcript{}
}

// Count reports one reply. That of a child that the graph does not know counts for this session.
func (s *Session) Count(ctx context.Context, reply Reply) error {
	id := s.Identity.Session
	if reply.Session != "" {
		if child, err := s.call.Engine.Session(ctx, reply.Session); err != nil {
			return err
		} else if child != nil && child.Root == id {
			id = child.ID
		}
	}
	event := engine.Event{Type: engine.Usage, Call: reply.ID, Model: reply.Model, Tokens: reply.Beyond(engine.Tokens{})}
	if err := s.call.Session(id).Send(ctx, event); !errors.Is(err, engine.ErrBadEvent) {
		return err
	}
	return nil // an odd row must not cost the hook its answer
}

// readReplies returns the replies after a mark, and the new mark.
func readReplies(path string, mark state.Transcript, read RowReader) (_ state.Transcript, replies []Reply) {
	info, err := os.Stat(path)
	switch {
	case err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular():
		return mark, nil
	case mark.Proxied || info.Size() < mark.Offset: // all of it has been counted, by the proxy or before it was rewritten
		return state.Transcript{Offset: info.Size()}, nil
	case info.Size() == mark.Offset:
		return mark, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return mark, nil
	}
	defer func() { _ = file.Close() }()
	start, rows := mark.Offset, bufio.NewReader(io.NewSectionReader(file, mark.Offset, info.Size()-mark.Offset))
	for len(replies) < maxRepliesAtOnce && mark.Offset-start < maxBytesAtOnce {
		row, err := rows.ReadBytes('\n')
		if err != nil {
			break // a row with no end is still being written
		}
		if mark.Offset += int64(len(row)); bytes.Contains(row, []byte(`"usage"`)) {
			replies = appendReply(replies, read(gjson.ParseBytes(row)), &mark)
		}
	}
	return mark, replies
}

// appendReply takes rows with one id for one reply. Claude Code writes a row for each block, with the tokens so far.
func appendReply(replies []Reply, reply *Reply, mark *state.Transcript) []Reply {
	switch {
	case reply == nil || reply.Total() == 0:
		return replies
	case reply.ID == "" || reply.ID != mark.Reply:
		mark.Reply, mark.Counted = reply.ID, reply.Tokens
		return append(replies, *reply)
	}
	more := reply.Beyond(mark.Counted)
	if mark.Counted = mark.Counted.Plus(more); len(replies) > 0 {
		replies[len(replies)-1].Tokens = replies[len(replies)-1].Plus(more)
	} else if more.Total() > 0 {
		replies = append(replies, Reply{Session: reply.Session, Model: reply.Model, Tokens: more})
	}
	return replies
}
