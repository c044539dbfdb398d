//go:build linux

package hosts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// binVariable carries the folder of built commands into the namespace, and so marks the second execution.
const binVariable = "TMPOLICY_TEST_BIN"

// Main is the body of a TestMain, and returns its exit status. It installs the hosts that are missing,
// builds the given packages (relative to the module's root) for every sandbox's PATH, and then runs
// the tests in a network namespace that has only loopback.
func Main(m *testing.M, packages ...string) int {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == mcpCommand:
		err = serveMCP(os.Stdin, os.Stdout, os.Args[2])
	case os.Getenv(binVariable) == "":
		err = runIsolated(context.Background(), packages)
	default:
		if err = raiseLoopback(); err == nil {
			return m.Run()
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "hosts:", err)
		return 1
	}
	return 0
}

func runIsolated(ctx context.Context, packages []string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	for _, host := range All {
		if err := host.release.install(ctx, cache); err != nil {
			return err
		}
	}

	bin, err := os.MkdirTemp("", "tmpolicy-bin-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	if len(packages) > 0 {
		if err := programs.Build(bin, packages...); err != nil {
			return err
		}
	}

	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"-n"}
	if os.Geteuid() != 0 {
		args = append(args, "-r")
	}
	tests := exec.CommandContext(ctx, "unshare", append(append(args, self), os.Args[1:]...)...)
	tests.Env = append(os.Environ(), binVariable+"="+bin)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := tests.Run(); err != nil {
		return fmt.Errorf("tests under unshare: %w", err)
	}
	return nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("bring loopback up", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// checkIsolation refuses to go on where a host could reach anything but the test's own servers.
func checkIsolation() error {
	if os.Getenv(binVariable) == "" {
		return errors.New("hosts only run in a network namespace: call hosts.Main from TestMain")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("hosts only run without a network, but %s is up", link.Name)
		}
	}
	return nil
}
