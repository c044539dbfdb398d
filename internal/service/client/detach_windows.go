package client

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps the daemon off the hook's console, which the host may close. Go passes on no handle that it is not given.
func detach(daemon *exec.Cmd) {
	daemon.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
