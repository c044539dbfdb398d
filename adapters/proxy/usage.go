package proxy

import (
	"context"
	"net/http"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
)

// meteredWriter shows a reply to a meter on its way to the client.
type meteredWriter struct {
	http.ResponseWriter
	meter wire.Meter
}

func (w *meteredWriter) Write(chunk []byte) (int, error) {
	w.meter.Streamed = !strings.Contains(w.Header().Get("Content-Type"), "json") // one backend streams with no type
	_, _ = w.meter.Write(chunk)                                                  // it cannot fail
	return w.ResponseWriter.Write(chunk)
}

// Unwrap lets the reverse proxy flush.
func (w *meteredWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

func (p *Proxy) count(ctx context.Context, event engine.Event, meter *wire.Meter) {
	if meter.Flush(); meter.Total() == 0 {
		return
	}
	event.Type, event.Model, event.Tokens = engine.Usage, meter.Model, meter.Tokens
	if _, err := p.options.Engine.Decide(ctx, event); err != nil {
		p.options.Logger.Warn("a reply's usage was not counted", "session", event.Session, "error", err)
	}
}
