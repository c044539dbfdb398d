package state_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

func replicasOn(t *testing.T, options jetstream.Options) (stores [3]*state.Store) {
	for i := range stores {
		stores[i] = state.New(openStream(t, options))
	}
	return stores
}

func atOnce(t *testing.T, count int, do func(i int) error) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			if err := do(i); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func increment(id string) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		session, count := tx.Session(id), 0
		if session == nil {
			return nil
		}
		if fact := state.Facts.Get(&tx.View, session, "n"); fact != nil {
			count, _ = strconv.Atoi(string(fact.Value))
		}
		return setFact(id, "n", fmt.Sprint(count+1))(tx)
	}
}

func ifFree(id string, change func(*state.Tx) error) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		if tx.Session(id) != nil {
			return nil
		}
		return change(tx)
	}
}

func TestReplicasAgreeWithOneStore(t *testing.T) {
	stores, model, random := replicasOn(t, newStream(t)), state.New(nil), rand.New(rand.NewPCG(1, 2))
	ids := strings.Fields("a b c d e f g h")
	for range 500 {
		stores[0].SweepSoon(1)
		id, other := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))]
		change := []func(*state.Tx) error{
			ifFree(id, addRoot(id)), increment(id), link(id, other), link(id, other), link(id, ""), remove(id), ifFree(other, setAlias(id, other)),
			setFact(id, other, `"`+strings.Repeat(id, random.IntN(5000))+`"`),
		}[random.IntN(8)]
		expect(t, fmt.Sprint(stores[random.IntN(3)].Update(t.Context(), change)), fmt.Sprint(model.Update(t.Context(), change)))
		expect(t, lookUp(t, stores[random.IntN(3)], other, id), lookUp(t, model, other, id))
	}
	expect(t, graphOf(t, stores[1]), graphOf(t, model))
}

func TestNoWriteIsLostWhileTreesMergeAndSplit(t *testing.T) {
	stores := replicasOn(t, newStream(t))
	require.NoError(t, stores[0].Update(t.Context(), all(addRoot("top"), addRoot("a"), addChild("b", "a"))))
	atOnce(t, 90, func(i int) error {
		change := []func(*state.Tx) error{increment("top"), increment("a"), increment("b"), link("a", "top"), link("a", "")}[i%5]
		return stores[i%3].Update(t.Context(), change)
	})
	require.NoError(t, stores[0].Update(t.Context(), link("a", "top")))
	for _, store := range stores {
		expect(t, lookUp(t, store, "top", "a", "b"), "top/top{n=18} top/a{n=18} top/b{n=18}")
	}
}

func TestOneReplicaGetsAnIDThatAllWant(t *testing.T) {
	stores := replicasOn(t, newStream(t))
	require.NoError(t, stores[0].Update(t.Context(), all(addRoot("a"), addRoot("b"), addChild("c", "b"))))
	for round := range 12 {
		id := fmt.Sprint("id", round)
		ways := []func(*state.Tx) error{addRoot(id), addRoot(id), addChild(id, "a"), addChild(id, "a"), addChild(id, "b"), setAlias("c", id)}
		var took [3]bool
		var looked sync.WaitGroup
		looked.Add(3)
		atOnce(t, 3, func(i int) error {
			together := sync.OnceFunc(func() { looked.Done(); looked.Wait() })
			return stores[i].Update(t.Context(), func(tx *state.Tx) error {
				tx.Session("a")
				tx.Session("b")
				took[i] = false
				defer together()
				return ifFree(id, all(ways[(round+i)%len(ways)], func(*state.Tx) error { took[i] = true; return nil }))(tx)
			})
		})
		expect(t, strings.Count(fmt.Sprint(took), "true"), 1)
		for _, store := range stores {
			expect(t, lookUp(t, store, id), lookUp(t, stores[0], id))
		}
	}
}

// counted counts round trips.
type counted struct {
	state.Journal
	trips atomic.Int64
}

func (c *counted) Read(ctx context.Context, id string, known *state.Entry) (*state.Entry, error) {
	c.trips.Add(1)
	return c.Journal.Read(ctx, id, known)
}

func (c *counted) Append(ctx context.Context, records []state.Record, basis []*state.Entry) ([]*state.Entry, error) {
	c.trips.Add(1)
	return c.Journal.Append(ctx, records, basis)
}

func TestARequestAsksAboutATreeOnce(t *testing.T) {
	journal := &counted{Journal: openStream(t, newStream(t))}
	store, look := state.New(journal), ifFree("a", addRoot("a"))
	trips := func(changes ...func(*state.Tx) error) int64 {
		ctx := store.Begin(t.Context())
		for _, change := range changes {
			require.NoError(t, store.Update(ctx, change))
		}
		return journal.trips.Swap(0)
	}
	got := [...]int64{trips(look, look), trips(look, look, look), trips(increment("a"), look), trips(look, increment("a")), trips(look, addChild("b", "a"))}
	expect(t, got, [...]int64{2, 1, 1, 2, 3})
}

func TestAReplicaForgetsIdleTreesAndHistoryTakesNoRoom(t *testing.T) {
	options := newStream(t)
	store := state.New(openStream(t, options))
	for i := range 30 {
		store.SweepSoon(2000)
		id := fmt.Sprint(i)
		require.NoError(t, store.Update(t.Context(), addRoot(id)))
		for range 3 {
			require.NoError(t, store.Update(t.Context(), increment(id)))
		}
	}
	expect(t, [2]bool{store.View().Session("0") != nil, store.View().Session("29") != nil}, [2]bool{false, true})
	expect(t, lookUp(t, store, "0"), "0/0{n=3}")
	info, err := running.Info(t.Context(), options.Stream)
	require.NoError(t, err)
	expect(t, info.State.Msgs, 30*2+1) // a head and a listing each, and the beat
	expect(t, info.Config.Replicas, 3)
}

// A filter returns what to pass on of some bytes, and whether to hang up then.
type filter func(data []byte) (passed []byte, hangUp bool)

// tamper returns the URL of a way to a node that goes through a filter, in both directions.
func tamper(t *testing.T, address string, through filter) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(from, to net.Conn) {
		defer func() { _, _ = from.Close(), to.Close() }()
		for buffer := make([]byte, 1<<16); ; {
			n, readErr := from.Read(buffer)
			passed, hangUp := through(buffer[:n])
			if _, err := to.Write(passed); err != nil || readErr != nil || hangUp {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if node, err := net.Dial("tcp", address); err == nil {
				go pass(client, node)
				go pass(node, client)
			}
		}
	}()
	return natstest.URL(listener.Addr().String())
}

func TestAMergeThatIsCutShortChangesNothing(t *testing.T) {
	t.Parallel()
	options := newStream(t)
	other := storeWith(t, openStream(t, options), addRoot("top"), addRoot("a"), addChild("b", "a"))
	var cut atomic.Bool
	options.Timeout, options.URLs = 3*time.Second, tamper(t, running.Addresses[0], func(data []byte) ([]byte, bool) {
		sent, _, commits := bytes.Cut(data, []byte("Nats-Batch-Commit"))
		cut.CompareAndSwap(false, commits)
		return sent, commits
	})
	err := state.New(openStream(t, options)).Update(t.Context(), link("a", "top"))
	expect(t, [2]bool{errors.Is(err, state.ErrUnavailable), cut.Load()}, [2]bool{true, true})
	expect(t, graphOf(t, other), "a/a a/b top/top")
	require.NoError(t, other.Update(t.Context(), link("a", "top")))
	expect(t, graphOf(t, other), "top/top top/a top/b")
}

func TestAWriteWhoseAcknowledgementIsLostCountsOnce(t *testing.T) {
	options := newStream(t)
	alone, err := natstest.StartAlone()
	require.NoError(t, err)
	t.Cleanup(alone.Stop)
	for _, nodes := range []*natstest.Cluster{running, alone} {
		options.URLs = nodes.URL()
		other := storeWith(t, openStream(t, options), addRoot("a"))
		var armed, sent atomic.Bool
		options.URLs = tamper(t, nodes.Addresses[0], func(data []byte) ([]byte, bool) {
			if bytes.Contains(data, []byte(js.MsgIDHeader+":")) && armed.CompareAndSwap(true, false) {
				sent.Store(true)
			}
			if bytes.Contains(data, []byte(`{"stream":`)) && sent.CompareAndSwap(true, false) {
				return nil, true
			}
			return data, false
		})
		store := state.New(openStream(t, options))
		for _, c := range []struct {
			change func(*state.Tx) error
			want   string
		}{
			{increment("a"), "a/a{n=1} -"},
			{all(increment("a"), ifFree("b", addChild("b", "a"))), "a/a{n=2} a/b"}, // which takes a batch
		} {
			armed.Store(true)
			require.NoError(t, store.Update(t.Context(), c.change))
			expect(t, armed.Load() || sent.Load(), false)
			expect(t, lookUp(t, store, "a", "b"), c.want)
			expect(t, lookUp(t, other, "a", "b"), c.want)
		}
	}
}

func TestAStreamThatWouldNotDoIsRefused(t *testing.T) {
	options := newStream(t)
	openStream(t, options)
	info, err := running.Info(t.Context(), options.Stream)
	require.NoError(t, err)
	for want, spoil := range map[string]func(*js.StreamConfig){
		"it has format 99":                      func(c *js.StreamConfig) { c.Metadata = map[string]string{"tmpolicy.format": "99"} },
		"tmpolicy did not make it":              func(c *js.StreamConfig) { c.Metadata = nil },
		"allow_direct must be off":              func(c *js.StreamConfig) { c.AllowDirect = true },
		"max_age must be off":                   func(c *js.StreamConfig) { c.MaxAge = time.Hour },
		"retention must be limits":              func(c *js.StreamConfig) { c.Retention = js.InterestPolicy },
		"duplicate_window must be":              func(c *js.StreamConfig) { c.Duplicates = time.Second },
		"subject_delete_marker_ttl must be off": func(c *js.StreamConfig) { c.SubjectDeleteMarkerTTL = time.Minute },
	} {
		config := info.Config
		spoil(&config)
		require.NoError(t, running.With(func(api js.JetStream) error {
			_, err := api.UpdateStream(t.Context(), config)
			return err
		}))

		if _, err := jetstream.Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoErrorQuotesAPassword(t *testing.T) {
	options := newStream(t)
	host := running.Addresses[0]
	const malformed = " is not like nats://[USER:PASSWORD@]HOST[:PORT]; percent-encode any punctuation in a password"
	for urls, want := range map[string]string{
		"nats://me:hunter2@" + host:             "connecting to NATS at " + host + ": nats: Authorization Violation",
		"nats://me:hunter%2@" + host:            "NATS URL 1" + malformed,
		"nats://me:12/hunter@" + host:           "NATS URL 1" + malformed,
		"nats://me:12,hunter@" + host:           "NATS URL 2" + malformed,
		"nats://" + host + ",me:hunter@" + host: "NATS URL 2" + malformed,
	} {
		options.URLs = urls
		_, err := jetstream.Open(t.Context(), options)
		expect(t, fmt.Sprint(err), want)
	}
}
