package jetstream

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

// These tests are of how a server is set up. The suite that every journal passes is in package state.

func settingsOf(t *testing.T, dir, config string) *server.Options {
	file := filepath.Join(dir, "nats.conf")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "listen: \"127.0.0.1:-1\"\njetstream {store_dir: %q}\n%s", dir, config), 0o600))
	options, err := server.ProcessConfigFile(file)
	require.NoError(t, err)
	options.NoSigs = true
	return options
}

func loneServer(t *testing.T, config string) *server.Server {
	node, err := server.NewServer(settingsOf(t, t.TempDir(), config))
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	if !node.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return node
}

func open(t *testing.T, options Options) (*Journal, error) {
	options.Timeout = 20 * time.Second // which allows for a busy machine
	journal, err := Open(t.Context(), options)
	if err == nil {
		t.Cleanup(func() { require.NoError(t, journal.Close()) })
	}
	return journal, err
}

func addRoot(t *testing.T, journal *Journal, id string) error {
	return state.New(journal).Update(t.Context(), func(tx *state.Tx) error {
		tx.Put(&state.Session{ID: id, Root: id, Tree: &state.Tree{}})
		return nil
	})
}

func TestEachWayInWorksOrSaysWhyNot(t *testing.T) {
	own, other := filepath.Join(t.TempDir(), "own"), filepath.Join(t.TempDir(), "other")
	require.NoError(t, errors.Join(natstest.WriteCertificate(own), natstest.WriteCertificate(other)))
	tls := func(more string) string {
		return fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, %s}", own+".crt", own+".key", other+".crt", more)
	}
	trusting := Options{URLs: "tls://", CA: own + ".crt"}
	for name, c := range map[string]struct {
		config  string
		options Options
		want    string
	}{
		"token":                {`authorization {token: "s3cret"}`, Options{URLs: "nats://s3cret@"}, ""},
		"encoded password":     {`authorization {user: me, password: "a,b/c@"}`, Options{URLs: "nats://me:a%2Cb%2Fc%40@"}, ""},
		"TLS":                  {tls(""), trusting, ""},
		"TLS first":            {tls("handshake_first: auto"), trusting, ""},
		"client certificate":   {tls("verify: true"), Options{URLs: "nats://", CA: own + ".crt", Cert: other + ".crt", Key: other + ".key"}, ""},
		"no certificate":       {tls("verify: true"), trusting, "tls"},
		"no key":               {tls("verify: true"), Options{URLs: "tls://", Cert: other + ".crt"}, "a client certificate needs both NATS_CERT and NATS_KEY"},
		"unknown authority":    {tls(""), Options{URLs: "tls://", CA: other + ".crt"}, "certificate signed by unknown authority"},
		"no TLS at the server": {"", trusting, "secure connection not available"},
		"missing credentials":  {"", Options{URLs: "nats://", Credentials: own + ".creds"}, own + ".creds"},
		"no permission": {
			`authorization {users: [{user: me, password: pw, permissions: {publish: "$JS.API.>"}}]}`, Options{URLs: "nats://me:pw@"},
			`Permissions Violation for Publish to "TMPOLICY.beat"`,
		},
		// A client sees the name of a cluster here, though there is none.
		"named but alone": {"cluster {name: planned}", Options{URLs: "nats://"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.URLs += loneServer(t, c.config).Addr().String()
			journal, err := open(t, c.options)
			if err == nil {
				err = addRoot(t, journal, "a")
			}
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAServerThatIsTooOldIsRefused(t *testing.T) {
	for _, version := range []string{"2.9.25", "2.11.17", "2.12.0"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = fmt.Fprintf(conn, "INFO {\"version\":%q,\"max_payload\":1048576,\"headers\":true}\r\nPONG\r\n", version)
				<-t.Context().Done()
				_ = conn.Close()
			}
		}()
		_, err = open(t, Options{URLs: "nats://" + listener.Addr().String()})
		if want := "the server is NATS " + version + ", and the journal needs 2.12.1 or later"; !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARefusalMakesTheJournalUnavailable(t *testing.T) {
	node := loneServer(t, `accounts {small {jetstream {max_file: 4KB}, users: [{user: me, password: pw}]}}`)
	journal, err := open(t, Options{URLs: "nats://me:pw@" + node.Addr().String()})
	require.NoError(t, err)
	refused := func(err error, want string) {
		t.Helper()
		if !errors.Is(err, state.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(addRoot(t, journal, strings.Repeat("a", 4000)), "resource limits exceeded for account")
	require.NoError(t, addRoot(t, journal, "small"))

	account, err := node.LookupAccount("small")
	require.NoError(t, err)
	require.NoError(t, account.DisableJetStream())
	_, err = journal.Read(t.Context(), "small", nil)
	refused(err, "JetStream not enabled for account")
}

func TestAConnectionThatTheClientGivesUpOnIsReplaced(t *testing.T) {
	node := loneServer(t, "")
	journal, err := open(t, Options{URLs: node.ClientURL()})
	require.NoError(t, err)
	require.NoError(t, node.ReloadOptions(settingsOf(t, filepath.Dir(node.StoreDir()), "max_payload: 64KB")))
	large := func(tx *state.Tx) error {
		tx.Put(&state.Session{ID: "a", Root: "a", Agent: strings.Repeat("a", 100<<10), Tree: &state.Tree{}})
		return nil
	}
	if err := state.New(journal).Update(t.Context(), large); !errors.Is(err, state.ErrUnavailable) {
		t.Fatalf("a write that was cut for the old limit got %v", err)
	}
	require.NoError(t, state.New(journal).Update(t.Context(), large))
}

func TestALongListIsReadInPages(t *testing.T) {
	journal, err := open(t, Options{URLs: loneServer(t, "").ClientURL()})
	require.NoError(t, err)
	const count = 2*bulkSize + 2*shortList
	for i := range count {
		require.NoError(t, journal.conn().Publish(journal.subject("root", "w", fmt.Sprint(i)), fmt.Appendf(nil, `{"root":"%d"}`, i)))
	}
	require.NoError(t, journal.beat(t.Context()))
	before := journal.conn().Stats().OutMsgs
	roots, err := journal.Roots(t.Context(), state.Filter{})
	if asked := journal.conn().Stats().OutMsgs - before; err != nil || len(roots) != count || asked > count/10 {
		t.Errorf("got %d roots in %d requests, and %v", len(roots), asked, err)
	}
}
