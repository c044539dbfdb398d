package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

const (
	// format is the version of the subjects, and of the JSON on them.
	// Format 2 only adds kinds of record. A stream of format 1 is used as it is, since a replica need not be allowed to update it.
	format    = "2"
	formatKey = "tmpolicy.format"
	// A cluster that starts along with the replicas needs time to elect its leaders.
	startTime = 30 * time.Second
)

// openStream puts a connection to use, if the stream behind it will do.
func (j *Journal) openStream(ctx context.Context, conn *nats.Conn) error {
	// Before the stream is made, since an older server would make one without the settings that it does not know.
	if err := checkVersion(conn.ConnectedServerVersion()); err != nil {
		return err
	}
	api, err := js.New(conn)
	if err != nil {
		return err
	}
	err = persist(ctx, startTime, time.Second, func(ctx context.Context) error {
		// NATS reports this apart from the request, which just gets no answer.
		if err := conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
			return err
		}
		stream, err := api.Stream(ctx, j.options.Stream)
		if errors.Is(err, js.ErrStreamNotFound) {
			stream, err = j.createStream(ctx, api)
		}
		if err == nil {
			err = j.checkStream(stream.CachedInfo().Config)
		}
		if err == nil {
			j.link.Store(&link{conn, stream})
			err = j.beat(ctx)
		}
		return err
	})
	if errors.Is(err, nats.ErrNoResponders) {
		return errors.New("JetStream is not enabled, or has no leader")
	}
	return err
}

// checkVersion refuses 2.12.0 too, which has atomic batches but allows no message id in one.
func checkVersion(version string) error {
	found := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &found[0], &found[1], &found[2]); err == nil && slices.Compare(found, []int{2, 12, 1}) < 0 {
		return fmt.Errorf("the server is NATS %s, and the journal needs 2.12.1 or later", version)
	}
	return nil
}

// createStream asks for three copies first. Whether the server at hand names a cluster says
// nothing of JetStream's: it may be a leaf node, or have a name and no peers.
func (j *Journal) createStream(ctx context.Context, api js.JetStream) (js.Stream, error) {
	config := js.StreamConfig{
		Name: j.options.Stream, Description: "tmpolicy's session graph", Subjects: []string{j.subject(">")},
		Metadata: map[string]string{formatKey: format}, Storage: js.FileStorage, Replicas: 3,
		MaxMsgsPerSubject: 1, Discard: js.DiscardNew, AllowAtomicPublish: true, AllowMsgTTL: true,
		Duplicates: max(time.Minute, 2*j.options.Timeout),
	}
	stream, err := api.CreateStream(ctx, config)
	if codeOf(err) != codeNotClustered {
		return stream, err
	}
	config.Replicas = 1
	return api.CreateStream(ctx, config)
}

// checkStream refuses settings under which the stream would lose a tree, answer with an old one, or take a write twice.
func (j *Journal) checkStream(config js.StreamConfig) error {
	switch found := config.Metadata[formatKey]; {
	case found == "":
		return errors.New("tmpolicy did not make it; name another with --state-stream")
	case found != format && found != "1":
		return fmt.Errorf("it has format %s, and this build reads %s; upgrade tmpolicy", found, format)
	}
	for _, setting := range []struct {
		holds bool
		rule  string
	}{
		{config.AllowAtomicPublish && config.AllowMsgTTL, "allow_atomic and allow_msg_ttl must be on"},
		{!config.AllowDirect, "allow_direct must be off, since a follower may answer with an old tree"},
		{config.Retention == js.LimitsPolicy, "retention must be limits"},
		{config.MaxMsgsPerSubject == 1, "max_msgs_per_subject must be 1"},
		{config.MaxAge == 0, "max_age must be off"},
		{config.Discard == js.DiscardNew && !config.DiscardNewPerSubject, "discard must be new, and not per subject"},
		{config.SubjectDeleteMarkerTTL == 0, "subject_delete_marker_ttl must be off"},
		{config.Duplicates > j.options.Timeout, "duplicate_window must be longer than --state-timeout"},
	} {
		if !setting.holds {
			return errors.New("its " + setting.rule)
		}
	}
	return nil
}
