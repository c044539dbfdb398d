package daemon

import (
	"io"
	"net/http"
	"time"
)

// How long the daemon waits for a client.
const (
	headerTime = 10 * time.Second
	// bodyTime is for sending a whole request, and again for reading its answer.
	bodyTime = 30 * time.Second
	idleTime = 2 * time.Minute
)

// renewWriteTime starts the client's time anew, so that it is not charged for the wait for its answer.
func renewWriteTime(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bodyTime)) // a closed connection fails the write too
}

// streaming lets an exchange last any time, so long as the client never stalls it for bodyTime.
func streaming(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer renewWriteTime(w) // the server has yet to write the answer's end
		paced := *r
		if r.Body != http.NoBody {
			paced.Body = &streamingBody{ReadCloser: r.Body, control: http.NewResponseController(w)}
		}
		next.ServeHTTP(streamingWriter{w}, &paced)
	})
}

type streamingBody struct {
	io.ReadCloser
	control *http.ResponseController
	err     error
}

func (b *streamingBody) Read(into []byte) (n int, _ error) {
	// Past the body's end the server reads only to notice a hang-up, and would take a deadline for one.
	if b.err == nil {
		_ = b.control.SetReadDeadline(time.Now().Add(bodyTime)) // a closed connection fails the read too
		n, b.err = b.ReadCloser.Read(into)
	}
	return n, b.err
}

type streamingWriter struct{ http.ResponseWriter }

func (w streamingWriter) WriteHeader(status int) {
	renewWriteTime(w.ResponseWriter)
	w.ResponseWriter.WriteHeader(status)
}

func (w streamingWriter) Write(text []byte) (int, error) {
	renewWriteTime(w.ResponseWriter)
	return w.ResponseWriter.Write(text)
}

// Unwrap lets an http.ResponseController flush.
func (w streamingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
