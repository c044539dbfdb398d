package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	idleConnections = 64
	// pingTime is how long an HTTP/2 connection may be silent before it is pinged, and then before it is given up.
	pingTime = 15 * time.Second
)

// pool holds the connections to the upstream. After a change of network they all go silent without
// closing, so once a request gets no answer, the next one starts on a new connection.
type pool struct {
	current atomic.Pointer[http.Transport]
	// template is only cloned, and never sends.
	template *http.Transport
}

func newPool(network *Network) (*pool, error) {
	p := &pool{template: newTransport()}
	if network != nil {
		if err := network.configure(p.template); err != nil {
			return nil, err
		}
	}
	p.current.Store(p.template.Clone())
	return p, nil
}

func (p *pool) RoundTrip(r *http.Request) (*http.Response, error) {
	transport := p.current.Load()
	response, err := transport.RoundTrip(r)
	if err != nil {
		p.current.CompareAndSwap(transport, p.template.Clone())
		transport.CloseIdleConnections() // replies that are streaming go on
	}
	return response, err
}

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true // the client says what it accepts, and decodes it
	transport.MaxIdleConnsPerHost = idleConnections
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingTime, PingTimeout: pingTime}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return bulkConn{conn}, nil
	}
	return transport
}

// bulkConn sends a body in large writes. It is all in memory by then, and the usual 32 KiB
// at a time costs more in system calls than all the editing but the scan.
type bulkConn struct{ net.Conn }

var bulkBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

func (c bulkConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := bulkBuffers.Get().(*[128 << 10]byte)
	defer bulkBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}
