package daemon

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// shutdownTime is how long requests in flight get to finish.
const shutdownTime = 3 * time.Second

// proxyHandler serves a model proxy, and counts the requests that still need the engine.
type proxyHandler struct {
	next    http.Handler
	editing atomic.Int64
}

func (h *proxyHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.editing.Add(1)
	edited := sync.OnceFunc(func() { h.editing.Add(-1) })
	defer edited()
	// The proxy asks for a connection to the upstream once it has edited the request.
	trace := &httptrace.ClientTrace{GetConn: func(string) { edited() }}
	h.next.ServeHTTP(w, r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
}

// shutDown closes the servers' addresses, and returns once no request of theirs needs the engine.
func (d *daemon) shutDown(servers []*http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	for _, server := range servers {
		if proxy, isProxy := server.Handler.(*proxyHandler); isProxy && d.OnDemand {
			d.finishReplies(server)
			for proxy.editing.Load() > 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
		} else if server.Shutdown(ctx) != nil {
			_ = server.Close() // cuts off those that took too long
		}
	}
}

// finishReplies frees a proxy's port for the next daemon, and lets the replies that are under way stream on.
// A reply can take minutes, and the user has paid for it. Only a signal cuts it short.
func (d *daemon) finishReplies(server *http.Server) {
	portIsFree := make(chan struct{})
	server.RegisterOnShutdown(func() { close(portIsFree) })
	d.replies.Go(func() {
		if server.Shutdown(d.signalled) != nil {
			_ = server.Close()
		}
	})
	<-portIsFree
}
