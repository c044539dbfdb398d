// Package jetstream keeps the journal in a NATS JetStream stream, which replicas share.
//
// The stream keeps the last message on each subject, so a tree's history takes no room:
//
//	STREAM.id.ID              a root's head; or which tree holds the id; or that none does
//	STREAM.part.ID.N          the base of a tree that has outgrown its head
//	STREAM.root.WORKSPACE.ID  a root and its expiry, for listing
//	STREAM.beat               nothing: its acknowledgement proves a quorum
//
// Ids and workspaces are hashed, since they may hold any character. A commit is one message, or an
// atomic batch, and expects the last sequence of each id that it rests on.
package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// The defaults of Options.
const (
	DefaultStream  = "TMPOLICY"
	DefaultTimeout = 2 * time.Second
)

const (
	// format is the version of the subjects, and of the JSON on them.
	format    = "1"
	formatKey = "tmpolicy.format"
	// A cluster that starts along with the replicas needs time to elect its leaders.
	startTime = 30 * time.Second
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
	conn    *nats.Conn
	stream  js.Stream
	health  health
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
	if j.conn, err = connect(options); err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", hosts, err)
	}
	if err := j.openStream(ctx); err != nil {
		j.conn.Close()
		return nil, fmt.Errorf("opening the stream %s at %s: %w", options.Stream, hosts, err)
	}
	return j, nil
}

// hostsOf checks URLs, since the parser's own errors would quote a password.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		server, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(text), "/"))
		if err != nil || server.Hostname() == "" || server.Path+server.RawQuery+server.Fragment != "" ||
			server.Scheme != "nats" && server.Scheme != "tls" && server.Scheme != "ws" && server.Scheme != "wss" {
			return "", fmt.Errorf("NATS URL %d is not like nats://[USER:PASSWORD@]HOST[:PORT]; percent-encode any punctuation in a password", len(hosts)+1)
		}
		hosts = append(hosts, server.Host)
	}
	return strings.Join(hosts, ", "), nil
}

func connect(options Options) (*nats.Conn, error) {
	log := options.Logger
	settings := []nats.Option{
		nats.Name("tmpolicy"), nats.MaxReconnects(-1), nats.ReconnectWait(probeInterval), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second), nats.FlusherTimeout(options.Timeout), nats.NoCallbacksAfterClientClose(),
		// A write that waited in a buffer could land long after its call was denied.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost a NATS server", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected to NATS again", "address", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error("NATS reports a fault", "error", err) }),
	}
	if options.Credentials != "" {
		settings = append(settings, nats.UserCredentials(options.Credentials))
	}
	if options.CA != "" {
		settings = append(settings, nats.RootCAs(options.CA))
	}
	if options.Cert != "" || options.Key != "" {
		settings = append(settings, nats.ClientCert(options.Cert, options.Key))
	}
	return nats.Connect(options.URLs, settings...)
}

func (j *Journal) openStream(ctx context.Context) error {
	api, err := js.New(j.conn)
	if err != nil {
		return err
	}
	wanted := js.StreamConfig{
		Name: j.options.Stream, Description: "tmpolicy's session graph", Subjects: []string{j.subject(">")},
		Metadata: map[string]string{formatKey: format}, Storage: js.FileStorage, Replicas: 1,
		MaxMsgsPerSubject: 1, Discard: js.DiscardNew, AllowAtomicPublish: true, AllowMsgTTL: true,
		Duplicates: max(time.Minute, 2*j.options.Timeout),
	}
	if j.conn.ConnectedClusterName() != "" {
		wanted.Replicas = 3
	}
	err = persist(ctx, startTime, time.Second, func(ctx context.Context) (err error) {
		if j.stream, err = api.Stream(ctx, wanted.Name); errors.Is(err, js.ErrStreamNotFound) {
			j.stream, err = api.CreateStream(ctx, wanted)
		}
		if err == nil {
			err = checkStream(j.stream.CachedInfo().Config)
		}
		if err == nil {
			err = j.beat(ctx)
		}
		return err
	})
	if errors.Is(err, nats.ErrNoResponders) {
		return errors.New("JetStream is not enabled, or has no leader")
	}
	return err
}

// checkStream refuses settings under which the stream would lose a tree, or answer with an old one.
func checkStream(config js.StreamConfig) error {
	switch found := config.Metadata[formatKey]; {
	case found == "":
		return errors.New("tmpolicy did not make it; name another with --state-stream")
	case found != format:
		return fmt.Errorf("it has format %s, and this build reads %s; upgrade tmpolicy", found, format)
	case !config.AllowAtomicPublish || !config.AllowMsgTTL:
		return errors.New("it must allow atomic batches and message TTLs, which need NATS 2.12 or later")
	case config.AllowDirect:
		return errors.New("allow_direct must be off, since a follower may answer with an old tree")
	case config.MaxMsgsPerSubject != 1 || config.MaxAge != 0 || config.Discard != js.DiscardNew || config.DiscardNewPerSubject:
		return errors.New("it must have max_msgs_per_subject 1, discard new, and neither max_age nor discard_new_per_subject")
	}
	return nil
}

// Shared implements state.Journal.
func (*Journal) Shared() bool {
	return true
}

// Close closes the connection.
func (j *Journal) Close() error {
	j.conn.Close()
	return nil
}
