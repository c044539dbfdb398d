package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollInterval = 2 * time.Millisecond
	maxLogBytes  = 4 << 20
	// A daemon may be on its way out when it is reached. It takes a crash to need more tries than these.
	maxStarts = 3
)

// IsDaemon is set by the program that can serve, whatever its file is called.
var IsDaemon bool

// Stamp tells a newer build of a program from an older one.
func Stamp(program string) int64 {
	info, err := os.Stat(program)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// DoOrStart is Do, but first starts a daemon if none is running, or only one of an older build.
func (c *Client) DoOrStart(method, target string, body []byte) ([]byte, error) {
	program, programErr := daemonProgram()
	c.stamp = Stamp(program)
	for starts := 0; ; starts++ {
		answer, err := c.Do(method, target, body)
		switch {
		case !errors.Is(err, ErrNoDaemon) || starts == maxStarts:
			return answer, err
		case programErr != nil:
			return nil, fmt.Errorf("%w, and there is no tmpolicy program beside this one or on PATH", ErrNoDaemon)
		}
		if err := c.start(program); err != nil {
			return nil, fmt.Errorf("the daemon did not start: %w", err)
		}
	}
}

func daemonProgram() (string, error) {
	self, err := os.Executable()
	if err == nil && IsDaemon {
		return self, nil
	}
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "tmpolicy")); err == nil {
		return beside, nil
	}
	return exec.LookPath("tmpolicy")
}

// start lets one of any number of clients start the daemon, while the others wait for it.
func (c *Client) start(program string) error {
	if err := c.Home.Make(); err != nil {
		return err
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.Deadline)
	defer cancel()
	turn := flock.New(c.Home.File("start.lock"))
	if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
		return err
	}
	defer func() { _ = turn.Unlock() }()
	if c.isListening() {
		return nil
	}

	exited, err := c.spawn(program)
	for err == nil && !c.isListening() {
		select {
		case <-exited:
			if !c.isListening() {
				err = errors.New(lastLine(c.Home.Log()))
			}
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return err
}

func (c *Client) isListening() bool {
	conn, err := c.Dial()
	return err == nil && conn.Close() == nil
}

func (c *Client) spawn(program string) (exited <-chan struct{}, err error) {
	if info, err := os.Stat(c.Home.Log()); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(c.Home.Log(), c.Home.Log()+".old") // at worst it grows on
	}
	log, err := os.OpenFile(c.Home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	daemon := exec.Command(program, "serve", "--on-demand")
	// It serves every workspace, so it takes nothing from this one.
	daemon.Dir, daemon.Env = string(c.Home), append(daemonEnvironment(), "TMPOLICY_HOME="+string(c.Home))
	daemon.Stdout, daemon.Stderr = log, log
	detach(daemon)
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		_ = daemon.Wait() // its log says why
		close(done)
	}()
	return done, nil
}

// daemonEnvironment keeps what it takes to reach a provider, and leaves out the host's keys.
func daemonEnvironment() (kept []string) {
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "HOME", "USERPROFILE", "SystemRoot", "ProgramData", "TEMP", "TMP",
	} {
		if value, set := os.LookupEnv(name); set {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

func lastLine(path string) string {
	text, _ := os.ReadFile(path) // without it, the message is just shorter
	lines := cmp.Or(strings.TrimSpace(string(text)), "it could not write why; is the disk full?")
	return fmt.Sprintf("%s (see %s)", strings.TrimPrefix(lines[strings.LastIndexByte(lines, '\n')+1:], "tmpolicy: "), path)
}
