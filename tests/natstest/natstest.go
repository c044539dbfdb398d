// Package natstest runs a real three-node JetStream cluster on loopback. Each node is a copy
// of the test's own process, so that it can be killed outright.
package natstest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const nodeVariable = "TMPOLICY_TEST_NATS_NODE"

// Password is what the clients of Start's cluster must present.
const Password = "open-sesame"

const (
	user         = "tmpolicy"
	passwordOnly = `authorization {user: "` + user + `", password: "` + Password + `"}`
)

// MaxPayload is far below the usual megabyte, so that tests reach it.
const MaxPayload = 64 << 10

// A process that Restart made is a node, and runs no tests.
func init() {
	config := os.Getenv(nodeVariable)
	if config == "" {
		return
	}
	options, err := server.ProcessConfigFile(config)
	var node *server.Server
	if err == nil {
		options.NoSigs = true
		node, err = server.NewServer(options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	node.ConfigureLogger()
	node.Start()
	_, _ = io.Copy(io.Discard, os.Stdin) // which ends with the test's process, however that ends
	os.Exit(0)
}

// Cluster is some nodes.
type Cluster struct {
	// Addresses are where the nodes take clients.
	Addresses []string
	// CPU is the processor time of the nodes that have ended.
	CPU time.Duration

	dir string
	// access is how a client gets in.
	access []nats.Option
	nodes  []*exec.Cmd
}

// Start returns once every node takes connections. The cluster may still be electing its leader.
func Start() (*Cluster, error) {
	return start(3, passwordOnly, nats.UserInfo(user, Password))
}

// StartAlone starts one node that is in no cluster. NATS handles its writes with other code.
func StartAlone() (*Cluster, error) {
	return start(1, passwordOnly, nats.UserInfo(user, Password))
}

func start(size int, security string, access ...nats.Option) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "tmpolicy-nats")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, access: access, nodes: make([]*exec.Cmd, size)}
	addresses, err := freeAddresses(2 * size)
	if err != nil {
		return nil, err
	}
	c.Addresses = addresses[:size]
	routes := addresses[size:]
	for n := range size {
		config := fmt.Sprintf(`server_name: "%d", listen: %q, max_payload: %d, log_file: %q
jetstream {store_dir: %q, max_file_store: 1GB}
%s
`, n, addresses[n], MaxPayload, c.file(n, ".log"), c.file(n, ""), security)
		if size > 1 {
			config += fmt.Sprintf(`cluster {name: test, listen: %q, no_advertise: true, routes: ["nats://%s"]}`, routes[n], strings.Join(routes, `", "nats://`))
		}
		if err := errors.Join(os.WriteFile(c.file(n, ".conf"), []byte(config), 0o600), c.Restart(n)); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (c *Cluster) file(node int, suffix string) string {
	return filepath.Join(c.dir, strconv.Itoa(node)+suffix)
}

// Restart starts a node that is not running, on the files that it had.
func (c *Cluster) Restart(node int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.Command(self)
	process.Env, process.Stderr = append(os.Environ(), nodeVariable+"="+c.file(node, ".conf")), os.Stderr
	if _, err := process.StdinPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	c.nodes[node] = process
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := nats.Connect(c.Addresses[node], c.access...)
		if err == nil {
			conn.Close()
			return nil
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(c.file(node, ".log")) // without it, the message is just shorter
			return fmt.Errorf("node %d did not start: %w\n%s", node, err, log)
		}
	}
}

// Kill ends a node with no chance to hand anything over.
func (c *Cluster) Kill(node int) {
	if process := c.nodes[node]; process != nil {
		_, _ = process.Process.Kill(), process.Wait()
		c.CPU += process.ProcessState.UserTime() + process.ProcessState.SystemTime()
		c.nodes[node] = nil
	}
}

// Signal sends a signal to a node, as to freeze it.
func (c *Cluster) Signal(node int, signal os.Signal) error {
	return c.nodes[node].Process.Signal(signal)
}

// Stop kills the nodes, and removes their files.
func (c *Cluster) Stop() {
	for node := range c.nodes {
		c.Kill(node)
	}
	_ = os.RemoveAll(c.dir)
}

// URL is that of some servers, with the password.
func URL(addresses ...string) string {
	prefix := "nats://" + user + ":" + Password + "@"
	return prefix + strings.Join(addresses, ","+prefix)
}

// URL is that of all the nodes.
func (c *Cluster) URL() string {
	return URL(c.Addresses...)
}

// With calls use with a connection of its own.
func (c *Cluster) With(use func(jetstream.JetStream) error) error {
	conn, err := nats.Connect(strings.Join(c.Addresses, ","), c.access...)
	if err != nil {
		return err
	}
	defer conn.Close()
	api, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	return use(api)
}

// Info describes a stream.
func (c *Cluster) Info(ctx context.Context, name string) (info *jetstream.StreamInfo, err error) {
	err = c.With(func(api jetstream.JetStream) error {
		stream, err := api.Stream(ctx, name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err
	})
	return info, err
}

// Leader returns the node that leads a stream.
func (c *Cluster) Leader(ctx context.Context, stream string) (int, error) {
	info, err := c.Info(ctx, stream)
	if err != nil {
		return 0, err
	}
	if node := slices.Index([]string{"0", "1", "2"}, info.Cluster.Leader); node >= 0 {
		return node, nil
	}
	return 0, errors.New("the stream has no leader")
}
