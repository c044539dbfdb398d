package jetstream

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// link is a connection, and the stream as it is reached through that.
type link struct {
	conn   *nats.Conn
	stream js.Stream
}

func (j *Journal) conn() *nats.Conn {
	return j.link.Load().conn
}

func (j *Journal) stream() js.Stream {
	return j.link.Load().stream
}

// hostsOf checks URLs, since the parser's own errors would quote a password.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		server, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(text), "/"))
		if err != nil || server.Hostname() == "" || server.Path+server.RawQuery+server.Fragment != "" ||
			server.Scheme != "nats" && server.Scheme != "tls" && server.Scheme != "ws" && server.Scheme != "wss" {
			return "", fmt.Errorf("NATS URL %d is not like nats://[USER:PASSWORD@]HOST[:PORT]; percent-encode any punctuation in a password", len(hosts)+1)
		}
		hosts = append(hosts, server.Host)
	}
	return strings.Join(hosts, ", "), nil
}

func (j *Journal) connect() (*nats.Conn, error) {
	options, log := j.options, j.options.Logger
	settings := []nats.Option{
		nats.Name("tmpolicy"), nats.MaxReconnects(-1), nats.ReconnectWait(probeInterval), nats.IgnoreAuthErrorAbort(),
		nats.FlusherTimeout(options.Timeout), nats.NoCallbacksAfterClientClose(),
		// A server that freezes keeps its connections open. Two unanswered pings move to another, with time left to ask there.
		nats.PingInterval(max(options.Timeout/8, probeInterval)), nats.MaxPingsOutstanding(2),
		// A write that waited in a buffer could land long after its call was denied.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost a NATS server", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected to NATS again", "address", conn.ConnectedAddr()) }),
		nats.ClosedHandler(j.redial),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error("NATS reports a fault", "error", err) }),
	}
	if options.Credentials != "" {
		settings = append(settings, nats.UserCredentials(options.Credentials))
	}
	if options.CA != "" {
		settings = append(settings, nats.RootCAs(options.CA))
	}
	if (options.Cert == "") != (options.Key == "") {
		return nil, errors.New("a client certificate needs both NATS_CERT and NATS_KEY")
	}
	if options.Cert != "" {
		settings = append(settings, nats.ClientCert(options.Cert, options.Key))
	}
	return nats.Connect(options.URLs, settings...)
}

// redial replaces a connection that the client has given up on. It does that after any error from the
// server that it does not know, such as the one for a max_payload that was lowered by a reload.
func (j *Journal) redial(lost *nats.Conn) {
	j.options.Logger.Error("NATS has closed the connection", "error", lost.LastError())
	for ; j.life.Err() == nil; time.Sleep(probeInterval) {
		conn, err := j.connect()
		if err != nil {
			continue
		}
		if err := j.openStream(j.life, conn); err == nil && j.life.Err() == nil {
			return
		}
		conn.Close()
	}
}
