package jetstream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tmpolicy/tmpolicy/state"
)

// Locate implements state.Journal.
func (j *Journal) Locate(ctx context.Context, id string) (string, error) {
	entry, err := j.Read(ctx, id, nil)
	if err != nil {
		return "", err
	}
	return entry.Root, nil
}

// Read asks the stream's leader. It takes one round trip, unless the tree has a new base.
func (j *Journal) Read(ctx context.Context, id string, known *state.Entry) (*state.Entry, error) {
	quorum := j.quorum(ctx)
	for torn := uint64(0); ; {
		message, err := j.last(ctx, j.idSubject(id))
		if err == nil {
			err = quorum.wait()
		}
		switch {
		case err != nil:
			return nil, err
		case known != nil && known.Version == message.Sequence:
			return known, nil
		case message.Sequence == 0:
			return &state.Entry{ID: id}, nil
		}
		entry, err := j.entryOf(ctx, id, message, baseOf(known))
		if !errors.Is(err, errTorn) || message.Sequence == torn {
			return entry, err
		}
		torn = message.Sequence // a commit has replaced the base since the head was read
	}
}

var errTorn = errors.New("the journal lacks a part of a tree")

func (j *Journal) entryOf(ctx context.Context, id string, message *js.RawStreamMsg, known base) (*state.Entry, error) {
	var found head
	if err := decode(message.Subject, message.Data, &found); err != nil {
		return nil, err
	}
	entry := &state.Entry{ID: id, Root: found.Root, Version: message.Sequence}
	if found.Root != id {
		return entry, nil
	}
	if found.Base != known.commit {
		var err error
		if known, err = j.readBase(ctx, found); err != nil {
			return nil, err
		}
	}
	entry.Records, entry.Memo = merge(known.records, fromWire(found.Changes, id)), known
	return entry, nil
}

func (j *Journal) readBase(ctx context.Context, of head) (base, error) {
	if of.Parts == 0 {
		return base{}, nil
	}
	var text []byte
	for n := range of.Parts {
		part, err := j.last(ctx, j.partSubject(of.Root, n))
		if err != nil {
			return base{}, err
		}
		if part.Header.Get(commitHeader) != of.Base {
			return base{}, errTorn
		}
		text = append(text, part.Data...)
	}
	var records []record
	err := decode(j.partSubject(of.Root, 0), text, &records)
	return base{of.Base, of.Parts, fromWire(records, of.Root)}, err
}

func (j *Journal) last(ctx context.Context, subject string) (*js.RawStreamMsg, error) {
	return j.get(ctx, func(ctx context.Context) (*js.RawStreamMsg, error) {
		return j.stream().GetLastMsgForSubject(ctx, subject)
	})
}

// get returns a message with sequence 0 when there is none.
func (j *Journal) get(ctx context.Context, ask func(context.Context) (*js.RawStreamMsg, error)) (message *js.RawStreamMsg, err error) {
	err = j.call(ctx, func(ctx context.Context) (err error) {
		if message, err = ask(ctx); errors.Is(err, js.ErrMsgNotFound) {
			message, err = &js.RawStreamMsg{}, nil
		}
		return err
	})
	return message, err
}

const (
	// A list that turns out longer than this is worth a consumer.
	shortList = 64
	bulkSize  = 2000
)

// Roots implements state.Journal.
func (j *Journal) Roots(ctx context.Context, filter state.Filter) ([]string, error) {
	subject := j.subject("root", "*", "*")
	if filter.Workspace != nil {
		subject = j.subject("root", token(*filter.Workspace), "*")
	} else if filter.Clue != "" {
		subject = j.subject("clue", token(filter.Clue), "*")
	}
	quorum, roots, next := j.quorum(ctx), map[string]string{}, uint64(1)
	visit := func(subject string, data []byte, sequence uint64) error {
		var found listing
		err := decode(subject, data, &found)
		delete(roots, subject)
		if found.Root != "" && (filter.ExpiresBefore.IsZero() || !found.Expires.After(filter.ExpiresBefore)) {
			roots[subject] = found.Root
		}
		next = sequence + 1
		return err
	}
	for walked := 0; ; walked++ {
		if from := next; walked == shortList {
			err := j.skim(ctx, subject, from, visit)
			if next > from {
				walked = 0 // a fetch gives up after a second, and the rest may be worth another consumer
			} else if err != nil {
				j.options.Logger.Warn("listing trees one by one, since a consumer failed", "error", err)
			}
		}
		// The leader has the last word, since a consumer may sit on a server that lags.
		message, err := j.get(ctx, func(ctx context.Context) (*js.RawStreamMsg, error) {
			return j.stream().GetMsg(ctx, next, js.WithGetMsgSubject(subject))
		})
		if err != nil || message.Sequence == 0 {
			return slices.Compact(slices.Sorted(maps.Values(roots))), cmp.Or(err, quorum.wait())
		}
		if err := visit(message.Subject, message.Data, message.Sequence); err != nil {
			return nil, err
		}
	}
}

// skim visits messages in bulk, in order, from a sequence on.
func (j *Journal) skim(ctx context.Context, subject string, from uint64, visit func(string, []byte, uint64) error) error {
	limited, cancel := context.WithTimeout(ctx, j.options.Timeout)
	defer cancel()
	consumer, err := j.stream().CreateConsumer(limited, js.ConsumerConfig{
		FilterSubject: subject, DeliverPolicy: js.DeliverByStartSequencePolicy, OptStartSeq: from,
		AckPolicy: js.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 5 * time.Second,
	})
	for delivered, more := uint64(0), true; err == nil && more; err = ctx.Err() {
		batch, err := consumer.FetchNoWait(bulkSize)
		if err != nil {
			return err
		}
		more = false
		for message := range batch.Messages() {
			place, err := message.Metadata()
			if delivered++; err != nil || place.Sequence.Consumer != delivered {
				return cmp.Or(err, errors.New("it missed a message"))
			}
			if err := visit(message.Subject(), message.Data(), place.Sequence.Stream); err != nil {
				return err
			}
			more = place.NumPending > 0
		}
		if err := batch.Error(); err != nil {
			return err
		}
	}
	return err
}
