package bench_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

const serviceClients = 16

// service is some `tmpolicy serve` processes, and what has been measured of them.
type service struct {
	*testing.B
	name      string
	cluster   *natstest.Cluster // nil when the journal is embedded
	servers   []*exec.Cmd
	urls      []string
	client    *http.Client
	scattered bool

	latencies []time.Duration
	loaded    time.Duration
}

func startService(b *testing.B, name, bin, policy string, replicas int) *service {
	s := &service{B: b, name: name, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: serviceClients}}}
	args := []string{"serve", "--policy", policy, "--listen", "127.0.0.1:0"}
	if replicas > 1 {
		var err error
		s.cluster, err = natstest.Start()
		s.must(err)
		b.Cleanup(s.cluster.Stop)
		args = append(args, "--state", s.cluster.URL())
	}
	b.Cleanup(func() { s.stop() })
	for range replicas {
		server := exec.Command(filepath.Join(bin, "tmpolicy"), args...)
		server.Env = []string{"TMPOLICY_HOME=" + b.TempDir(), "TMPOLICY_TOKEN=bench"}
		log, err := server.StderrPipe()
		s.must(err)
		s.must(server.Start())
		s.servers = append(s.servers, server)
		for lines := bufio.NewScanner(log); len(s.urls) < len(s.servers); {
			if !lines.Scan() {
				b.Fatal("the server did not start")
			}
			if _, rest, found := strings.Cut(lines.Text(), "listening address="); found {
				s.urls = append(s.urls, "http://"+strings.Fields(rest)[0]+"/v1/events")
			}
		}
		go func() { _, _ = io.Copy(io.Discard, log) }()
	}
	return s
}

func (s *service) must(err error) {
	if err != nil {
		s.Fatal(err)
	}
}

// stop returns the servers' processor time.
func (s *service) stop() (cpu time.Duration) {
	for _, server := range s.servers {
		_, _ = server.Process.Kill(), server.Wait()
		cpu += server.ProcessState.UserTime() + server.ProcessState.SystemTime()
	}
	return cpu
}

func (s *service) send(tree int, event []byte) error {
	if s.scattered {
		tree = rand.Int()
	}
	request, err := http.NewRequest(http.MethodPost, s.urls[tree%len(s.urls)], bytes.NewReader(event))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer bench")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || bytes.Contains(answer, []byte(`"journal"`))) {
		err = fmt.Errorf("%s answered %s", s.name, answer)
	}
	return err
}

func (s *service) load(trees [][][]byte) {
	var group errgroup.Group
	group.SetLimit(serviceClients)
	start := time.Now()
	for i, tree := range trees {
		group.Go(func() (err error) {
			for n := 0; n < len(tree) && err == nil; n++ {
				err = s.send(i, tree[n])
			}
			return err
		})
	}
	s.must(group.Wait())
	s.loaded += time.Since(start)
}

func (s *service) percentile(p int) float64 {
	slices.Sort(s.latencies)
	return float64(s.latencies[len(s.latencies)*p/100].Microseconds())
}

// BenchmarkReplicas sends the same traffic over loopback to one daemon on SQLite, and to three replicas on
// three NATS nodes: sticky keeps each tree on one replica, and scattered picks one for each event.
// Latency is one client's, with the services taking turns. Processor time includes starting up.
func BenchmarkReplicas(b *testing.B) {
	bin, policy, g := buildPrograms(b, "./cmd/tmpolicy"), b.TempDir(), traffic.New(1, 70)
	require.NoError(b, os.WriteFile(filepath.Join(policy, "data.yaml"), []byte(traffic.Policy()), 0o600))
	services := []*service{startService(b, "embedded", bin, policy, 1), startService(b, "sticky", bin, policy, 3), startService(b, "scattered", bin, policy, 3)}
	services[2].scattered = true
	embedded := services[0]

	var allTrees, allEvents, loadEvents float64
	newTrees := func(count int) (trees [][][]byte, events float64) {
		for range count {
			var tree [][]byte
			for _, event := range g.Tree() {
				text, err := json.Marshal(event)
				embedded.must(err)
				tree = append(tree, text)
			}
			trees, events = append(trees, tree), events+float64(len(tree))
		}
		allTrees, allEvents = allTrees+float64(count), allEvents+events
		return trees, events
	}
	for b.Loop() {
		trees, _ := newTrees(6)
		for i, tree := range trees {
			for _, event := range tree {
				for _, s := range services {
					start := time.Now()
					s.must(s.send(i, event))
					s.latencies = append(s.latencies, time.Since(start))
				}
			}
		}
		trees, events := newTrees(3 * serviceClients)
		loadEvents += events
		for _, s := range services {
			s.load(trees)
		}
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(allEvents/allTrees, "events/tree")
	for _, s := range services {
		figures := map[string]float64{
			"p50-µs": s.percentile(50), "p99-µs": s.percentile(99), "events/s": loadEvents / s.loaded.Seconds(),
			"cpu-µs/event": float64(s.stop().Microseconds()) / allEvents,
		}
		if s.cluster != nil {
			info, err := s.cluster.Info(b.Context(), jetstream.DefaultStream)
			s.must(err)
			s.cluster.Stop()
			figures["p50/embedded"], figures["rate/embedded"] = s.percentile(50)/embedded.percentile(50), embedded.loaded.Seconds()/s.loaded.Seconds()
			figures["nats-cpu-µs/event"] = float64(s.cluster.CPU.Microseconds()) / allEvents
			figures["messages/event"], figures["bytes/tree"] = float64(info.State.LastSeq)/allEvents, float64(info.State.Bytes)/allTrees
		}
		for unit, value := range figures {
			b.ReportMetric(value, s.name+"-"+unit)
		}
	}
}
