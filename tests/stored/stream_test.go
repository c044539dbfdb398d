//go:build unix

package stored_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

type message struct {
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header,omitempty"`
	Data    string      `json:"data"`
}

// readStream puts a stream's settings and messages on a new server, and reads them as a replica would.
func readStream(t *testing.T, dir string) []any {
	config, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	messages, err := os.ReadFile(filepath.Join(dir, "messages.jsonl"))
	require.NoError(t, err)
	node, err := natstest.StartAlone()
	require.NoError(t, err)
	defer node.Stop()
	require.NoError(t, node.With(func(api js.JetStream) error {
		_, err := api.Conn().RequestWithContext(t.Context(), "$JS.API.STREAM.CREATE."+jetstream.DefaultStream, config)
		require.NoError(t, err)
		for line := range bytes.Lines(messages) {
			var m message
			require.NoError(t, json.Unmarshal(line, &m))
			_, err := api.PublishMsg(t.Context(), &nats.Msg{Subject: m.Subject, Header: m.Header, Data: []byte(m.Data)})
			require.NoError(t, err)
		}
		return nil
	}))

	journal, err := jetstream.Open(t.Context(), jetstream.Options{URLs: node.URL(), Timeout: 20 * time.Second})
	require.NoError(t, err)
	var items []any
	for _, filter := range []state.Filter{{Workspace: new("/srv/demo")}, {ExpiresBefore: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)}, {Clue: "b1"}, {Clue: "a1"}} {
		roots, err := journal.Roots(t.Context(), filter)
		require.NoError(t, err)
		items = append(items, roots)
	}
	return append(items, readGraph(t, journal)...)
}
