package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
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
