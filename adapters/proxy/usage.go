package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
)

// meteredWriter shows a reply to a meter on its way to the client.
type meteredWriter struct {
	http.ResponseWriter
	meter wire.Meter
	// packed is a compressed reply, which is read once it is whole.
	packed []byte
}

func (w *meteredWriter) Write(chunk []byte) (int, error) {
	w.meter.Streamed = !strings.Contains(w.Header().Get("Content-Type"), "json") // one backend streams with no type
	if decoders[w.encoding()] == nil {
		_, _ = w.meter.Write(chunk) // it cannot fail
	} else if len(w.packed) < maxPooledBytes {
		w.packed = append(w.packed, chunk...)
	}
	return w.ResponseWriter.Write(chunk)
}

func (w *meteredWriter) encoding() string {
	return strings.ToLower(w.Header().Get("Content-Encoding"))
}

// finish reads the rest. Of a reply that broke off, it reads what there is.
func (w *meteredWriter) finish() *wire.Meter {
	if w.packed != nil {
		if text, err := decoders[w.encoding()](bytes.NewReader(w.packed)); err == nil {
			_, _ = io.CopyN(&w.meter, text, MaxBodyBytes)
			_ = text.Close()
		}
	}
	w.meter.Flush()
	return &w.meter
}

// Unwrap lets the reverse proxy flush.
func (w *meteredWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

func (p *Proxy) count(ctx context.Context, event engine.Event, reply *meteredWriter) {
	meter := reply.finish()
	if meter.Total() == 0 {
		return
	}
	event.Type, event.Model, event.Tokens = engine.Usage, meter.Model, meter.Tokens
	if _, err := p.options.Engine.Decide(ctx, event); err != nil {
		p.options.Logger.Warn("a reply's usage was not counted", "session", event.Session, "error", err)
	}
}
