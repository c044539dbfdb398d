//go:build unix

package client

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// firstExtraFile follows standard input, output and error.
	firstExtraFile = 3
	// usualFileLimit bounds the search for open descriptors on a system that does not list them.
	usualFileLimit = 1024
)

// detach keeps the daemon out of the hook's process group, which the host may kill. It also withholds
// the descriptors that this process inherited, or the daemon would hold its starter's locks and pipes open.
func detach(daemon *exec.Cmd) {
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A nil entry is closed in the child alone. Close-on-exec would also take it from the host that `run` starts.
	daemon.ExtraFiles = make([]*os.File, lastInheritedFile()+1-firstExtraFile)
}

func lastInheritedFile() int {
	last := usualFileLimit - 1
	open, _ := os.ReadDir("/dev/fd") // without the list, the usual limit has to do
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			last = max(last, fd)
		}
	}
	for ; last >= firstExtraFile; last-- {
		if flags, err := unix.FcntlInt(uintptr(last), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			break
		}
	}
	return last
}
