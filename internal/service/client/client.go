// Package client talks to the daemon, and starts one when needed.
//
// A hook is a process per tool call, so what this package links is paid for on every call.
// That is why it writes its own one-shot HTTP/1.0 request rather than import net/http.
package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

// BuildHeader carries the build stamp of the daemon that the client would start. A daemon
// that a hook started, from an older build, answers 409 and exits.
const BuildHeader = "Tmpolicy-Build"

// A client that notices its deadline over pauseSign late has been paused, and gives the daemon timeAfterPause more.
const (
	pauseSign      = 250 * time.Millisecond
	timeAfterPause = time.Second
)

// ErrNoDaemon is the cause when nothing is listening.
var ErrNoDaemon = errors.New("no daemon is running")

// Client is the way to one user's daemon.
type Client struct {
	Home home.Home
	// Deadline is when to give up.
	Deadline time.Time

	stamp int64
}

// New returns a client that gives up after a time.
func New(patience time.Duration) (*Client, error) {
	dir, err := home.Find()
	return &Client{Home: dir, Deadline: time.Now().Add(patience)}, err
}

// Do sends a request to a daemon that is running, and returns the body of its answer.
func (c *Client) Do(method, target string, body []byte) ([]byte, error) {
	conn, err := c.Dial()
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(c.Deadline); err != nil {
		return nil, err
	}
	head := fmt.Appendf(nil, "%s %s HTTP/1.0\r\n%s: %d\r\nContent-Length: %d\r\n\r\n", method, target, BuildHeader, c.stamp, len(body))
	// A daemon that refuses a request stops reading it, and its answer says why.
	_, writeErr := (&net.Buffers{head, body}).WriteTo(conn)
	answer, readErr := io.ReadAll(conn)
	if errors.Is(readErr, os.ErrDeadlineExceeded) && writeErr == nil && time.Since(c.Deadline) > pauseSign {
		// This process was not running either, as after Ctrl-Z, so the answer may be there already.
		_ = conn.SetDeadline(time.Now().Add(timeAfterPause)) // a closed connection fails the read too
		var rest []byte
		rest, readErr = io.ReadAll(conn)
		answer = append(answer, rest...)
	}
	body, err = parseAnswer(answer)
	if timeout, ok := errors.AsType[net.Error](errors.Join(writeErr, readErr)); ok && timeout.Timeout() && errors.Is(err, errHungUp) {
		return nil, ErrLate
	}
	return body, err
}

var errHungUp = fmt.Errorf("%w: it hung up", ErrNoDaemon)

// parseAnswer takes only a whole answer, since a host would read half a denial as no objection.
func parseAnswer(answer []byte) ([]byte, error) {
	head, body, complete := bytes.Cut(answer, []byte("\r\n\r\n"))
	_, length, hasLength := strings.Cut(string(head), "\r\nContent-Length: ")
	if length, _, _ = strings.Cut(length, "\r\n"); !complete || hasLength && length != strconv.Itoa(len(body)) {
		return nil, errHungUp
	}
	_, status, _ := strings.Cut(string(head), " ")
	switch status, _, _ = strings.Cut(status, " "); status {
	case "200":
		return body, nil
	case "409":
		return nil, fmt.Errorf("%w: an older one is making way", ErrNoDaemon)
	default:
		if message := gjson.GetBytes(body, "error").Str; message != "" {
			return nil, errors.New(message)
		}
		return nil, fmt.Errorf("the daemon answered with status %q", status)
	}
}

// ErrLate is the cause when a daemon is there, but silent.
var ErrLate = errors.New("the daemon did not answer in time")

// Dial connects to the daemon's socket.
func (c *Client) Dial() (net.Conn, error) {
	socket, err := c.Home.Socket()
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, ErrNoDaemon
	}
	return conn, nil
}
