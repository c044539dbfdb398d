package jetstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tmpolicy/tmpolicy/state"
)

const (
	// A leader that is cut off answers reads for seconds. But its successor takes at least four to be
	// elected, so whatever it says this soon after a quorum has acknowledged a write is still the truth.
	leaseTime     = 100 * time.Millisecond
	probeInterval = 250 * time.Millisecond
	// A request to a leader that has died gets no answer, so a timeout is spent on several.
	tryTime = 500 * time.Millisecond
)

// health is what is known of the cluster's quorum.
type health struct {
	// outage is set from a failure until the next acknowledged beat.
	outage atomic.Pointer[error]

	mu sync.Mutex
	// proved is when the last acknowledged write was sent, and latest the last beat.
	proved time.Time
	latest *proof
}

// proof is a beat, shared by all who need one at about the time that it was sent.
type proof struct {
	sent time.Time
	done chan struct{}
	err  error
}

func (p *proof) wait() error {
	if p == nil {
		return nil
	}
	<-p.done
	return p.err
}

func (h *health) prove(sent time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if sent.After(h.proved) {
		h.proved = sent
	}
}

// quorum returns nil during a lease, and otherwise a beat to wait for. It runs beside the read that needs it.
func (j *Journal) quorum(ctx context.Context) *proof {
	h := &j.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.proved) < leaseTime {
		return nil
	}
	if h.latest == nil || time.Since(h.latest.sent) >= leaseTime {
		beat := &proof{sent: time.Now(), done: make(chan struct{})}
		h.latest = beat
		go func() {
			defer close(beat.done)
			beat.err = j.call(context.WithoutCancel(ctx), j.beat)
		}()
	}
	return h.latest
}

func (j *Journal) beat(ctx context.Context) error {
	_, err := j.send(ctx, []*nats.Msg{{Subject: j.subject("beat")}}, false)
	return err
}

// Ping fails unless a quorum answers.
func (j *Journal) Ping(ctx context.Context) error {
	if outage := j.health.outage.Load(); outage != nil {
		return *outage
	}
	return j.quorum(ctx).wait()
}

// call tries something until the timeout. During an outage it fails at once, so that no queue builds up.
func (j *Journal) call(ctx context.Context, try func(context.Context) error) error {
	if outage := j.health.outage.Load(); outage != nil {
		return *outage
	}
	err := persist(ctx, j.options.Timeout, tryTime, try)
	switch {
	case err == nil, ctx.Err() != nil, errors.Is(err, state.ErrConflict):
		return err
	case !isPassing(err): // such as a full account. The next call may be smaller, or a read.
		return fmt.Errorf("%w: %w", state.ErrUnavailable, err)
	}
	cause := "NATS JetStream has no quorum, or is not answering"
	if !j.conn().IsConnected() {
		cause = "no NATS server can be reached"
	}
	outage := fmt.Errorf("%w: %s", state.ErrUnavailable, cause)
	if j.health.outage.CompareAndSwap(nil, &outage) {
		j.options.Logger.Error("denying tool calls until the journal answers", "cause", cause, "error", errors.Join(err, j.conn().LastError()))
		go j.awaitRecovery()
	}
	return outage
}

func (j *Journal) awaitRecovery() {
	for j.life.Err() == nil {
		ctx, cancel := context.WithTimeout(context.Background(), j.options.Timeout/2)
		err := j.beat(ctx)
		cancel()
		if !isPassing(err) {
			j.health.outage.Store(nil)
			j.options.Logger.Info("the journal answers again")
			return
		}
		time.Sleep(probeInterval)
	}
}

// persist repeats a try while its fault may pass, and returns the last one.
func persist(ctx context.Context, total, each time.Duration, try func(context.Context) error) error {
	deadline := time.Now().Add(total)
	for pause := time.Millisecond; ; pause = min(2*pause, probeInterval/2) {
		limited, cancel := context.WithTimeout(ctx, min(each, time.Until(deadline)))
		err := try(limited)
		if limited.Err() != nil {
			each += each / 2 // the server may be slow rather than gone
		}
		cancel()
		if !isPassing(err) || ctx.Err() != nil || time.Until(deadline) < pause {
			return err
		}
		time.Sleep(pause)
	}
}

// JetStream's error codes.
const (
	codeNoPeers         js.ErrorCode = 10005
	codeWrongSequence   js.ErrorCode = 10071
	codeNotClustered    js.ErrorCode = 10074
	codeDuplicateSoon   js.ErrorCode = 10158
	codeSubjectBusy     js.ErrorCode = 10164
	codeBatchIncomplete js.ErrorCode = 10176
	codeBatchDuplicate  js.ErrorCode = 10201
	codeStoreFailed     js.ErrorCode = 10077
)

var errUnsettled = errors.New("a write is still under way")

func codeOf(err error) js.ErrorCode {
	if refusal, ok := errors.AsType[*js.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

func isPassing(err error) bool {
	if err == nil {
		return false
	}
	if refusal, ok := errors.AsType[*js.APIError](err); ok {
		switch refusal.ErrorCode {
		case codeNoPeers, codeDuplicateSoon, codeBatchIncomplete:
			return true
		case codeStoreFailed, js.JSErrCodeJetStreamNotEnabledForAccount:
			return false
		}
		return refusal.Code == http.StatusServiceUnavailable || refusal.Code == http.StatusTooManyRequests
	}
	for _, passing := range []error{
		errUnsettled, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected, nats.ErrConnectionClosed,
	} {
		if errors.Is(err, passing) {
			return true
		}
	}
	_, broken := errors.AsType[net.Error](err)
	return broken
}
