// Package jetstream keeps the journal in a NATS JetStream stream, which replicas share.
//
// The stream keeps the last message on each subject, so a tree's history takes no room:
//
//	STREAM.id.ID              a root's head; or which tree holds the id; or that none does
//	STREAM.part.ID.N          the base of a tree that has outgrown its head
//	STREAM.root.WORKSPACE.ID  a root and its expiry, for listing
//	STREAM.clue.CLUE.ID       a root whose tree has that state.Filter.Clue
//	STREAM.beat               nothing: its acknowledgement proves a quorum
//
// All names are hashed, since they may hold any character. A commit is one message, or an
// atomic batch, and expects the last sequence of each id that it rests on.
package jetstream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// The defaults of Options.
const (
	DefaultStream  = "TMPOLICY"
	DefaultTimeout = 2 * time.Second
)

// Options say where the journal is.
type Options struct {
	// URLs are NATS servers, with commas between. Each may have a user and password, or a token.
	URLs   string
	Stream string
	// Credentials is a .creds file. CA, Cert and Key are PEM files, for TLS.
	Credentials, CA, Cert, Key string
	// Timeout is how long a read or write may take. After one that fails, all fail at once until NATS answers again.
	Timeout time.Duration
	Logger  *slog.Logger
}

// Journal is a shared state.Journal.
type Journal struct {
	options Options
	link    atomic.Pointer[link]
	health  health
	// life ends at Close.
	life context.Context
	end  context.CancelFunc
}

// Open connects to NATS, and makes the stream if need be: with three copies on a cluster, and otherwise one.
func Open(ctx context.Context, options Options) (*Journal, error) {
	options.Stream, options.Timeout = cmp.Or(options.Stream, DefaultStream), cmp.Or(options.Timeout, DefaultTimeout)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	hosts, err := hostsOf(options.URLs)
	if err != nil {
		return nil, err
	}
	j := &Journal{options: options}
	j.life, j.end = context.WithCancel(context.Background())
	conn, err := j.connect()
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", hosts, err)
	}
	if err := j.openStream(ctx, conn); err != nil {
		j.end()
		conn.Close()
		return nil, fmt.Errorf("opening the stream %s at %s: %w", options.Stream, hosts, err)
	}
	options.Logger.Info("connected to NATS", "address", conn.ConnectedAddr())
	return j, nil
}

// Shared implements state.Journal.
func (*Journal) Shared() bool {
	return true
}

// Close closes the connection.
func (j *Journal) Close() error {
	j.end()
	j.conn().Close()
	return nil
}
