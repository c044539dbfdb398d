package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	// MaxBodyBytes limits a model request, both as sent and decompressed.
	MaxBodyBytes = 64 << 20
	// A larger buffer is too rare to be worth keeping.
	maxPooledBytes = 16 << 20
)

var (
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	errTooLarge = &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over %d MiB", MaxBodyBytes>>20)}
)

// body is a model request's, in pooled buffers.
type body struct {
	// text is the JSON, decompressed.
	text []byte
	// pieces go upstream: what the client sent, until edited says otherwise.
	pieces net.Buffers
	edited bool

	// The transport may still be reading when the handler is done, and must not see the next request's bytes.
	mu       sync.RWMutex
	borrowed []*bytes.Buffer
}

func readBody(r *http.Request) (*body, error) {
	if r.ContentLength > MaxBodyBytes {
		return nil, errTooLarge
	}
	b := &body{}
	sent, err := b.fill(r.Body, int(max(r.ContentLength, 0)))
	b.text, b.pieces = sent, net.Buffers{sent}
	if err == nil {
		err = b.decompress(strings.Join(r.Header.Values("Content-Encoding"), ","))
	}
	if err == nil {
		return b, nil
	}
	b.release()
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, errTooLarge
	} else if _, refused := errors.AsType[*refusal](err); refused {
		return nil, err
	}
	return nil, unreadable(err)
}

func unreadable(cause error) error {
	return &refusal{http.StatusBadRequest, "cannot read the request: " + cause.Error()}
}

func (b *body) fill(from io.Reader, expected int) ([]byte, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	b.borrowed = append(b.borrowed, buffer)
	buffer.Grow(expected + bytes.MinRead)
	size, err := buffer.ReadFrom(io.LimitReader(from, MaxBodyBytes+1))
	if size > MaxBodyBytes {
		return nil, errTooLarge
	}
	return buffer.Bytes(), err
}

// decoders has a reader for each Content-Encoding.
var decoders = map[string]func(io.Reader) (io.ReadCloser, error){
	"gzip":    func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"x-gzip":  func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"deflate": zlib.NewReader,
	"br":      func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
	"zstd": func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBodyBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	},
}

func (b *body) decompress(encoding string) error {
	if encoding = strings.ToLower(encoding); encoding == "" || encoding == "identity" {
		return nil
	} else if !slices.Contains([]string{"gzip", "x-gzip", "zstd"}, encoding) {
		return &refusal{http.StatusUnsupportedMediaType, "the request's Content-Encoding must be gzip, zstd or none"}
	}
	decoder, err := decoders[encoding](bytes.NewReader(b.text))
	if err != nil {
		return err
	}
	defer func() { _ = decoder.Close() }()
	b.text, err = b.fill(decoder, len(b.text))
	return err
}

// replace sets the edited text, unless that is the same as the client's.
func (b *body) replace(pieces net.Buffers) {
	if len(pieces) != 1 || !bytes.Equal(pieces[0], b.text) {
		b.pieces, b.edited = pieces, true
	}
}

// attachTo returns a copy of the request that carries this body.
func (b *body) attachTo(r *http.Request) *http.Request {
	out := *r
	if b.edited && r.Header.Get("Content-Encoding") != "" {
		out.Header = r.Header.Clone()
		out.Header.Del("Content-Encoding")
	}
	out.ContentLength, out.TransferEncoding = 0, nil
	for _, piece := range b.pieces {
		out.ContentLength += int64(len(piece))
	}
	// GetBody lets the transport try again on a connection that the upstream had closed.
	out.Body, out.GetBody = b.open(), func() (io.ReadCloser, error) { return b.open(), nil }
	return &out
}

func (b *body) open() io.ReadCloser {
	return io.NopCloser(&bodyReader{b, slices.Clone(b.pieces)})
}

func (b *body) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, buffer := range b.borrowed {
		if buffer.Reset(); buffer.Cap() <= maxPooledBytes {
			buffers.Put(buffer)
		}
	}
	b.borrowed = nil
}

type bodyReader struct {
	body *body
	left net.Buffers
}

func (r *bodyReader) Read(into []byte) (int, error) {
	r.body.mu.RLock()
	defer r.body.mu.RUnlock()
	if r.body.borrowed == nil && len(r.left) > 0 {
		return 0, http.ErrBodyReadAfterClose
	}
	return r.left.Read(into)
}
