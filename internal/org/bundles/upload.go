package bundles

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/open-policy-agent/opa/v1/server"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
)

const uploadFormat = 1

// Bounds on what waits to be scrubbed. OPA's buffer, which comes next, has its own.
const (
	maxQueuedUploads = 4096
	maxQueuedBytes   = 32 << 20
)

// uploads carries decisions to OPA's plugin, which masks and compresses them on the caller's goroutine.
type uploads struct {
	queue          chan upload
	bytes, dropped atomic.Int64
	stop, done     chan struct{}
}

type upload struct {
	decisionlog.Pending
	at                 time.Time
	id, call, revision string
}

// Decided is for engine.Options.OnDecision. It never waits: with no room, it drops the decision.
func (f *Feed) Decided(trace *engine.Trace) {
	if f.logs == nil {
		return
	}
	next := upload{Pending: decisionlog.Take(trace), at: trace.At, id: trace.ID, call: trace.Event.Call}
	if state := f.State(); trace.Layers[0].Policy == state.Policy {
		next.revision = state.Revision
	}
	if f.uploads.bytes.Add(int64(next.Bytes)) <= maxQueuedBytes {
		select {
		case f.uploads.queue <- next:
			return
		default:
		}
	}
	f.uploads.bytes.Add(-int64(next.Bytes))
	f.uploads.dropped.Add(1)
}

func (f *Feed) startUploads() {
	if f.logs == nil {
		return
	}
	u := &f.uploads
	u.queue, u.stop, u.done = make(chan upload, maxQueuedUploads), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(u.done)
		exporter := decisionlog.NewExporter()
		for {
			select {
			case next := <-u.queue:
				f.send(exporter, next)
			case <-u.stop:
				for range len(u.queue) {
					f.send(exporter, <-u.queue)
				}
				return
			}
		}
	}()
}

func (f *Feed) stopUploads() {
	if f.logs != nil {
		close(f.uploads.stop)
		<-f.uploads.done
	}
}

func (f *Feed) send(exporter decisionlog.Exporter, next upload) {
	info, err := f.describe(exporter, next)
	if err == nil {
		err = f.logs.Log(context.Background(), info)
	}
	if err != nil {
		f.options.Logger.Error("cannot upload a decision", "error", err)
	}
	if f.uploads.bytes.Add(-int64(next.Bytes)) == 0 {
		if dropped := f.uploads.dropped.Swap(0); dropped > 0 {
			f.options.Logger.Warn("decisions came too fast to upload", "dropped", dropped)
		}
	}
}

// describe takes the input from the first layer, so that an organisation's `log.text` is the one that counts.
func (f *Feed) describe(exporter decisionlog.Exporter, next upload) (*server.Info, error) {
	body, err := exporter.Body(next.Pending)
	if err != nil {
		return nil, err
	}
	var input map[string]any
	var result any
	decision, err := json.Marshal(body.Decision)
	if err := errors.Join(err, util.UnmarshalJSON(body.Layers[0].Input, &input), util.UnmarshalJSON(decision, &result)); err != nil {
		return nil, err
	}
	if _, hasCall := input["call"]; hasCall {
		input["call"] = next.call
	}
	// The local id is unique on one machine only. It is for `tmpolicy explain` there.
	custom := map[string]any{"format": uploadFormat}
	if next.id != "" {
		custom["local_id"] = next.id
	}
	for _, layer := range body.Layers {
		custom[layer.Name+"_revision"] = layer.Revision
	}
	info := &server.Info{
		DecisionID: uuid.NewString(), Path: "tmpolicy/decision", Timestamp: next.at,
		Input: new(any(input)), Results: &result, Custom: custom,
	}
	if next.revision != "" {
		info.Bundles = map[string]server.BundleInfo{f.bundle: {Revision: next.revision}}
	}
	return info, nil
}
